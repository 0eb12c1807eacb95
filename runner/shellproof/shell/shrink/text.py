"""The ways to split a command into pieces that can be left out, from coarse to fine."""

import re
from collections.abc import Callable, Iterator, Sequence

_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\."""
# Past this many words, trying them one by one takes longer than it is worth.
MOST_WORDS = 40


def lines(command: str) -> list[str]:
    return command.splitlines(keepends=True)


def simple_commands(command: str) -> list[str]:
    """Each with the operator that follows it."""
    pieces, start = [], 0
    for found in re.finditer(
        rf"{_QUOTED}|(?P<end>(?:&&|\|\||(?<![>|])\||;|(?<![<>])&(?!>))[ \t]*|\n)", command, re.DOTALL
    ):
        if found["end"]:
            pieces.append(command[start : found.end()])
            start = found.end()
    return [*pieces, command[start:]] if command[start:] else pieces


def words(command: str) -> list[str]:
    """Each with the space before it. An operator is a word, and so is each word in quotes."""
    found = re.findall(r"""\s*(?:\{\{[^}]*\}\}(?: \S+-\{\{nonce\}\})?|["']|[;|()]+|[^\s"';|()]+)""", command)
    return found if len(found) <= MOST_WORDS else [command]


SPLITS: tuple[Callable[[str], list[str]], ...] = (lines, simple_commands, words)


def joined(pieces: Sequence[str]) -> str:
    """Without the operator that the last piece needed for the one after it."""
    text = "".join(pieces).strip()
    return text if text.endswith((";;", "\\;")) else re.sub(r"\s*(?:&&|\|\||\||;)$", "", text)


def shorter_words(command: str) -> Iterator[str]:
    """The command with one long word cut down, or one large number made smaller."""
    for found in re.finditer(r"(?P<number>(?<![\w.-])\d{3,}\b)|[A-Za-z0-9_]{24,}", command):
        for part in (16, 2):
            shorter = str(int(found[0][:18]) // part) if found["number"] else found[0][: len(found[0]) // part]
            if not command[: found.start()].endswith("sleep "):
                yield command[: found.start()] + shorter + command[found.end() :]
