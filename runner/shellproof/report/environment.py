"""The Jinja environment that every template is rendered in."""

import functools
from pathlib import Path

import jinja2

from shellproof.report import inert, processes


@functools.cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=jinja2.select_autoescape(("html.j2", "xml.j2")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters |= {
        "text": inert.md_text,
        "code": inert.md_code,
        "block": inert.md_block,
        "visible": inert.visible,
        "one_line": inert.one_line,
        "shorten": inert.shorten,
        "tree": processes.process_tree,
        "leaks": processes.leak_summary,
    }
    return environment
