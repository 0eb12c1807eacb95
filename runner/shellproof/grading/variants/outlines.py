"""Parses a target in JavaScript, Java or Go, and edits its text by the places of its nodes."""

from collections.abc import Iterable
from typing import NamedTuple

from shellproof.grading.evidence.reports import JAVASCRIPT_SUFFIXES
from shellproof.grading.parsers import Node, go, java
from shellproof.grading.patch.javascript_tests import parse_javascript
from shellproof.grading.patch.syntax_trees import FUNCTIONS, ancestors, parse


class TextEdit(NamedTuple):
    start: int
    end: int
    text: str


def language_of(path: str) -> str:
    by_suffix = {".py": "python", ".java": "java", ".go": "go"} | dict.fromkeys(JAVASCRIPT_SUFFIXES, "javascript")
    return next((language for suffix, language in by_suffix.items() if path.endswith(suffix)), "")


def parse_target(path: str, source: bytes) -> Node | None:
    """None for another language, and for a file that the parser doesn't wholly understand."""
    if (language := language_of(path)) == "javascript":
        root = parse_javascript(path, source)
    elif language in ("java", "go"):
        root = parse((java if language == "java" else go).language(), source)
    else:
        return None
    return None if root.has_error else root


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="surrogateescape") if node else ""


def line_of(node: Node) -> int:
    return node.start_point.row + 1


def function_around(node: Node) -> Node | None:
    return next((each for each in ancestors(node) if each.type in FUNCTIONS), None)


def around(node: Node, before: str, after: str) -> list[TextEdit]:
    return [TextEdit(node.start_byte, node.start_byte, before), TextEdit(node.end_byte, node.end_byte, after)]


def edited(source: bytes, edits: Iterable[TextEdit]) -> bytes:
    """The edits must not overlap. Those at one place keep their order."""
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit.start):
        pieces += [source[done:start], new.encode(errors="surrogateescape")]
        done = end
    return b"".join([*pieces, source[done:]])
