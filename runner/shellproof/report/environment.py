"""The Jinja environment that every template is rendered in."""

import functools
from pathlib import Path

import jinja2

from shellproof.report import cause_groups, escape, matrix, processes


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
        "text": escape.md_text,
        "prose": escape.md_prose,
        "code": escape.md_code,
        "block": escape.md_block,
        "visible": escape.visible,
        "one_line": escape.one_line,
        "shorten": escape.shorten,
        "tree": processes.process_tree,
        "leaks": processes.leak_summary,
        "sign": matrix.sign_of,
        "by_cause": cause_groups.group_by_cause,
    }
    return environment
