"""Turns output into lines from which the differences that harm nobody are gone."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from shellproof.guest.common.text import CUT_NOTE

# Colours, titles and other instructions for a terminal, and the control characters that show as nothing.
_INVISIBLE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[()][0-9A-B]|[\x01-\x08\x0b\x0c\x0e-\x1f\x7f]"
)
# A shell starts its own messages with its name, or the script's, and a line number. Those depend on how it was called.
SHELL_PREFIX = re.compile(
    r"^(?:-?(?:\S*/)?(?:ba|da|z|fi)?sh|\(eval\)|/\S+(?=: (?:line |eval: )?\d+: |: eval: line ))"
    r"(?:: ?(?:eval|-c|line \d+|\d+|/\S+(?=: (?:line )?\d)))*: "
)
# Clocks and durations can agree in many quick runs and still differ in the next.
_TIME = re.compile(
    r"\b\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?\b|\b\d+m\d+\.\d+s\b|\b\d+\.\d+ ?(?:[mnµu]?s|sec(?:ond)?s?|user|system)\b"
    r"|\b\d+ ?[mnµu]s\b"
)
_STREAM_LABEL = re.compile(r"(?i)^(?:\[std(?:out|err)\] |std(?:out|err): )(?=.)")
_NOT_TEXT = re.compile("[\0\ufffd]")
# What a harness may say in its own words, where its adapter leaves that in the output.
NOTICE = re.compile(
    r"(?i)\bexit(?:ed)?[ _](?:code|status|with)|return ?code|no output|^\W*(?:std(?:out|err)|output)\W*$|^\W*empty\W*$"
    r"|timed out|\b(?:terminated|killed|interrupted|cancell?ed)\b|cwd was reset|^\[\d+\][+-]? +(?:\d+$|Done|Exit)|^\^C$"
)


@dataclass(frozen=True)
class Line:
    # As it is compared, and as it is shown.
    key: str
    text: str
    # A carriage return ended it, so a terminal would have written over it.
    overwritten: bool = False

    @property
    def is_text(self) -> bool:
        return not _NOT_TEXT.search(self.key)


def lines_of(output: str, on_terminal: bool) -> list[Line]:
    """Without the blank lines at either end. A screen doesn't keep tabs, so there all white space is alike."""
    lines = []
    for row in _INVISIBLE.sub("", output).replace("\r\n", "\n").split("\n"):
        pieces = row.rstrip().split("\r")
        for number, piece in enumerate(pieces, 1):
            key = _STREAM_LABEL.sub("", piece).rstrip()
            if ":" in key or "s" in key or "." in key:
                key = _TIME.sub("TIME", SHELL_PREFIX.sub("sh: ", key))
            lines.append(Line(" ".join(key.split()) if on_terminal else key, piece.rstrip(), number < len(pieces)))
        # A harness that reads text takes each further carriage return before a line's end for a line of its own.
        lines += [Line("", "", overwritten=True)] * (len(row) - len(row.rstrip("\r")))
    filled = [number for number, line in enumerate(lines) if line.key]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def without_echo(output: str, command: str) -> str:
    """A terminal shows what is typed into it, perhaps after a prompt, and with more or fewer blank lines."""
    rows, typed = output.splitlines(keepends=True), [line.strip() for line in command.splitlines() if line.strip()]
    texts = ((number, _INVISIBLE.sub("", row).strip(" >\t\r\n")) for number, row in enumerate(rows, 1))
    shown = list(itertools.islice(((number, text) for number, text in texts if text), len(typed)))
    echoes = (text.endswith(line.strip(" >")) for (_, text), line in zip(shown, typed, strict=False))
    return "".join(rows[shown[-1][0] :]) if typed and len(shown) == len(typed) and all(echoes) else output


def shared_start(versions: Sequence[Sequence[str]]) -> int:
    """How many items at their start all versions share."""
    return sum(1 for _ in itertools.takewhile(lambda items: len(set(items)) == 1, zip(*versions, strict=False)))


def was_cut_by_lab(output: str) -> bool:
    return bool(re.search(CUT_NOTE, output))
