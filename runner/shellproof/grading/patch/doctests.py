"""Reads doctests. An example that shows an output is an assertion."""

import ast
import doctest
import re
from pathlib import PurePosixPath

from shellproof.grading.patch.python_tests import parse
from shellproof.grading.patch.reading import Claim, Reading, Strength

# pytest runs a file of text as one test.
TEXT_SUFFIXES = (".txt", ".rst", ".md", ".doctest")
EXAMPLE = re.compile(r"(?m)^[ \t]*>>> ")


def read_text_file(path: str, text: str) -> list[Reading] | None:
    """None for a file with no examples, which is data."""
    reading = _read(path, PurePosixPath(path).name, text, 1)
    return [reading] if reading else None


def read_docstrings(path: str, source: bytes) -> list[Reading]:
    """Each has the dotted name that follows the module's in a report."""
    module = parse(source)
    holders = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
    documented = [node for node in ast.walk(module) if isinstance(node, holders)] if module else []
    found = (
        _read(path, getattr(node, "name", PurePosixPath(path).stem), text, node.body[0].lineno)
        for node in documented
        if (text := ast.get_docstring(node, clean=False))
    )
    return list(filter(None, found))


def _read(path: str, name: str, text: str, first_line: int) -> Reading | None:
    try:
        examples = [each for each in doctest.DocTestParser().get_examples(text) if not each.options.get(doctest.SKIP)]
    except ValueError:
        # pytest reports the damaged example.
        examples = []
    if not EXAMPLE.search(text):
        return None
    checks = tuple(
        Claim(claim := f"{each.source.strip()} == {each.want.strip()}", Strength.EXACT, first_line + each.lineno, claim)
        for each in examples
        if each.want.strip() not in ("", "...") or each.source.startswith("assert ")
    )
    quote = f"{path}:{checks[0].line}: {checks[0].quote}" if checks else f"{path}: no example shows an output"
    source = "".join(each.source + each.want for each in examples)
    return Reading(path, (), name, len(checks), quote, line=first_line, source=source, checks=checks)
