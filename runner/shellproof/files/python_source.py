"""Parses Python from any thread."""

import ast
import threading

# Python 3.11 keeps one count of depth for all threads, and raises SystemError when two build a tree at once.
_one_at_a_time = threading.Lock()


def parse_python(source: str | bytes) -> ast.Module:
    with _one_at_a_time:
        return ast.parse(source)
