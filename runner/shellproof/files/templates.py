"""The Jinja environment that every page and report is rendered in."""

from pathlib import Path

import jinja2
from markupsafe import Markup

from shellproof.files import escape


def html_prose(line: str) -> Markup:
    """Escaped text, in which what stands between a pair of backticks is shown as code."""
    parts = enumerate(escape.code_parts(line))
    return Markup().join(Markup("<code>%s</code>") % part if index % 2 else part for index, part in parts)


def template_environment(*folders: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders),
        autoescape=jinja2.select_autoescape(("html.j2", "xml.j2")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters |= {
        "text": escape.md_text,
        "prose": escape.md_prose,
        "code": escape.md_code,
        "code_parts": escape.code_parts,
        "html_prose": html_prose,
        "block": escape.md_block,
        "visible": escape.visible,
        "one_line": escape.one_line,
        "shorten": escape.shorten,
    }
    return environment
