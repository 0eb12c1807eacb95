"""The templates of the fixture lab's reports."""

import functools
from pathlib import Path

import jinja2

from shellproof.files.templates import template_environment
from shellproof.shell.report import causes, matrix, processes


@functools.cache
def templates() -> jinja2.Environment:
    environment = template_environment(Path(__file__).with_name("templates"))
    environment.filters |= {
        "tree": processes.process_tree,
        "leaks": processes.leak_summary,
        "sign": matrix.sign_of,
        "by_cause": causes.group_by_cause,
    }
    return environment
