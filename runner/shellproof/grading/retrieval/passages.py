"""Cuts a project's source into passages: its functions, and what lies between them."""

import ast
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shellproof.files.patterns import matches_in_case
from shellproof.grading.patch.python_claims import Function
from shellproof.grading.patch.python_tests import parse
from shellproof.grading.patch.syntax_trees import FUNCTIONS, field, walk
from shellproof.grading.trees import File, Files, text_of
from shellproof.grading.variants.outlines import language_of, line_of, parse_target

MOST_LINES, MOST_LINE_LENGTH = 40, 500
_NOT_ITS_OWN_CODE = ("**/vendor/", "**/node_modules/", "dist/", "docs/", "examples/", "bench*/", "**/*.min.js", ".*/")
_TYPES = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration", "type_spec")


@dataclass(frozen=True)
class Passage:
    path: str
    first: int
    last: int
    # The function or type that it is a part of, after the names of those around it. Empty outside any.
    names: tuple[str, ...]
    text: str

    @property
    def name(self) -> str:
        return ".".join(self.names)


def words_of(text: str) -> list[str]:
    """The words in names such as `parseHTTPDate` and `max_age`, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)]


def passages_of(snapshot: Files, test_paths: Sequence[str]) -> list[Passage]:
    """Every line of source code outside the tests is in one passage, unless it is blank or minified."""
    skipped = [*test_paths, *_NOT_ITS_OWN_CODE]
    paths = (path for path in sorted(snapshot) if language_of(path) and not matches_in_case(path, skipped))
    return [each for path in paths for each in _cut(path, snapshot[path])]


def _cut(path: str, file: File) -> Iterator[Passage]:
    lines = text_of(file).split("\n")
    owners: list[tuple[str, ...]] = [()] * len(lines)
    for first, last, name in _definitions(path, file.data):
        # A comment above a definition is about it.
        while first > 1 and re.match(r"\s*(?:#|//|/?\*)", lines[first - 2]):
            first -= 1
        owners[first - 1 : last] = [(*each, name) for each in owners[first - 1 : last]]
    for names, group in itertools.groupby(range(len(lines)), key=owners.__getitem__):
        rows = list(group)
        for part in (rows[start : start + MOST_LINES] for start in range(0, len(rows), MOST_LINES)):
            filled = [row for row in part if lines[row].strip()]
            if filled and max(len(lines[row]) for row in filled) <= MOST_LINE_LENGTH:
                yield Passage(path, filled[0] + 1, filled[-1] + 1, names, "\n".join(lines[filled[0] : filled[-1] + 1]))


def _definitions(path: str, source: bytes) -> Iterator[tuple[int, int, str]]:
    """The first and last line of each named function and type, the outer ones first."""
    if language_of(path) == "python":
        for each in ast.walk(module) if (module := parse(source)) else ():
            if isinstance(each, Function | ast.ClassDef):
                yield min(node.lineno for node in (each, *each.decorator_list)), each.end_lineno or 0, each.name
        return
    for node in walk(root) if (root := parse_target(path, source)) else ():
        if node.type in (*FUNCTIONS, *_TYPES) and node.parent:
            # A function with no name takes that of the variable or property which holds it.
            holders = (field(node.parent, key) for key in ("name", "left", "key") if node.parent.type != "arguments")
            if name := field(node, "name") or next(filter(None, holders), "").rpartition(".")[2]:
                yield line_of(node), node.end_point.row + 1, name
