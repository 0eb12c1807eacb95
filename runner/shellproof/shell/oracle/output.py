"""Whether a harness's output is what the plain shell printed, in one manner."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from shellproof.guest.common.text import CUT_NOTE, CUT_NOTICE
from shellproof.shell.history import Answered, PlainFacts
from shellproof.shell.oracle.lines import NOTICE, SHELL_PREFIX, Line, lines_of, shared_start, was_cut_by_lab

Kind = Literal["output-lost", "output-added", "output-changed", "white-space-changed", "cut-unannounced"]
# With more ways than this to merge the two streams, their lines are too much alike to tell anything from the order.
MOST_ORDERS = 200
# Around an announced cut there are the notice and lines that it splits.
STRAY_LINES_OF_A_CUT = 8
COMPARED_OF_A_LONG_OUTPUT = 20_000
_SYNTAX_ERROR = re.compile(r"(?i)syntax error|parse error|unexpected EOF|unmatched")
_DATE_OR_NUMBER = re.compile(r"\d|TIME|^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)")


@dataclass(frozen=True)
class Difference:
    kind: Kind
    # The lines of each side, and the first that differs. That is past the end where a side has no more.
    plain: Sequence[str]
    harness: Sequence[str]
    plain_at: int = 0
    harness_at: int = 0


@dataclass(frozen=True)
class _Expected:
    line: Line
    # For a line that differs between plain runs: the words at its two ends that don't.
    ends: tuple[list[str], list[str]] | None = None

    def takes(self, line: Line) -> bool:
        if self.ends is None:
            return line.key == self.line.key
        if not self.line.is_text:
            # Each harness has its own way to show bytes that aren't text. The words around them must stay.
            return all(word in line.key for word in re.findall("[A-Za-z0-9]{4,}", self.line.key))
        (first, last), words = self.ends, line.key.split()
        return words[: len(first)] == first and words[len(words) - len(last) :] == last


def compare_output(answer: Answered, runs: Sequence[Answered], on_terminal: bool, partial: bool) -> Difference | None:
    """The first difference between the answer and the plain runs, or None.

    With `partial`, the command was ended, so it may have printed more on its way out.
    """
    facts = [run.plain or PlainFacts() for run in runs]
    if answer.output == runs[0].output + facts[0].stderr and not was_cut_by_lab(answer.output):
        return None
    got = lines_of(answer.output, on_terminal)
    streams = [
        [lines_of(text, on_terminal) for text in (run.output, fact.stderr)]
        for run, fact in zip(runs, facts, strict=True)
    ]
    keys = [line.key for line in got]
    if any(keys == [line.key for line in (*out, *err)] for out, err in streams) and not was_cut_by_lab(answer.output):
        return None
    # A syntax error quotes the line, and with it whatever a harness has put around the command.
    if any(SHELL_PREFIX.match(line.text) and _SYNTAX_ERROR.search(line.key) for each in streams[0] for line in each):
        return None
    plain, shown = [line.text for each in streams[0] for line in each], [line.text for line in got]
    out, err = (_expectation([run[stream] for run in streams]) for stream in (0, 1))
    announced = bool(answer.full_output_path) or answer.cut_notices > facts[0].notices
    if out is None or err is None:
        always_prints = all(any(run) for run in streams)
        return Difference("output-lost", plain, shown) if always_prints and not got and not announced else None
    if any(was_cut_by_lab(text) for text in (answer.output, runs[0].output, facts[0].stderr)):
        return None if announced else _compare_long(answer, runs, min(fact.visible for fact in facts), on_terminal)
    if (failed := _merge(got, out, err, partial)) is None:
        return None
    if announced and _is_part_of(got, (*out, *err)):
        return None
    if (on_terminal or (out and err)) and _mixes_characters(got, out, err):
        return None
    harness_at, plain_at = failed
    return Difference(_kind(keys, [each.line.key for each in (*out, *err)]), plain, shown, plain_at, harness_at)


def _expectation(runs: Sequence[list[Line]]) -> list[_Expected] | None:
    """What one stream should hold. None where even the number or the order of its lines differs between plain runs."""
    keys = [[line.key for line in run] for run in runs]
    if any(each != keys[0] and (len(each) != len(keys[0]) or sorted(each) == sorted(keys[0])) for each in keys):
        return None
    if any(each != keys[0] for each in keys) and not all(line.is_text for line in runs[0]):
        # Random bytes hold a line break now and then.
        return None
    expected = []
    for line, *versions in zip(runs[0], *keys, strict=True):
        if not line.is_text:
            expected.append(_Expected(line, ([], [])))
        elif len(set(versions)) == 1:
            expected.append(_Expected(line))
        else:
            words = [version.split() for version in versions]
            expected.append(_Expected(line, (_stable(words), _stable([each[::-1] for each in words])[::-1])))
    return expected


def _stable(versions: Sequence[list[str]]) -> list[str]:
    """The first words that all versions share, up to one that may be a part of a date or a count."""
    shared = versions[0][: shared_start(versions)]
    return shared[: next((n for n, word in enumerate(shared) if _DATE_OR_NUMBER.search(word)), len(shared))]


def _merge(
    got: Sequence[Line], out: Sequence[_Expected], err: Sequence[_Expected], partial: bool
) -> tuple[int, int] | None:
    """None if `got` is the lines of both streams in some order. Otherwise the place in each where that fails."""

    def with_skips(places: set[tuple[int, int]]) -> set[tuple[int, int]]:
        todo = list(places)
        while todo:
            i, j = todo.pop()
            later = [(i + 1, j)] * (i < len(out) and out[i].line.overwritten)
            later += [(i, j + 1)] * (j < len(err) and err[j].line.overwritten)
            todo += set(later) - places
            places.update(later)
        return places

    def stuck_at(places: set[tuple[int, int]]) -> int:
        i, j = max(sorted(places), key=sum)
        return i if i < len(out) else len(out) + j

    own = {each.line.key for each in (*out, *err)}
    is_notice = [line.key not in own and bool(NOTICE.search(line.key)) for line in got]
    framed = bool(out and err) or any(is_notice)
    places, end = with_skips({(0, 0)}), (len(out), len(err))
    for number, line in enumerate(got):
        if len(places) > MOST_ORDERS or (partial and end in places):
            return None
        following = {(i + 1, j) for i, j in places if i < len(out) and out[i].takes(line)}
        following |= {(i, j + 1) for i, j in places if j < len(err) and err[j].takes(line)}
        if is_notice[number] or (not line.key and (framed or line.overwritten)):
            following |= places
        if not following:
            return number, stuck_at(places)
        places = with_skips(following)
    return None if end in places else (len(got), stuck_at(places))


def _mixes_characters(got: Sequence[Line], out: Sequence[_Expected], err: Sequence[_Expected]) -> bool:
    """One stream can break into a line of the other, and a terminal can wrap a line."""
    if any(each.ends for each in (*out, *err)):
        glued = any(len(got) == len(out) + len(err) - count for count in (1, 2))
        return glued and all(each.ends or any(each.line.key in line.key for line in got) for each in (*out, *err))
    mixed, first, second = (
        "".join("".join(line.key.split()) for line in lines)
        for lines in (got, [each.line for each in out], [each.line for each in err])
    )
    if len(mixed) != len(first) + len(second):
        return False
    taken = {0}
    for length, character in enumerate(mixed):
        taken = {i + 1 for i in taken if first[i : i + 1] == character} | {
            i for i in taken if second[length - i : length - i + 1] == character
        }
        if not 0 < len(taken) <= MOST_ORDERS:
            break
    return bool(taken)


def _is_part_of(got: Sequence[Line], expected: Sequence[_Expected]) -> bool:
    """Whether what a harness kept of an output that it cut comes from that output."""
    if any(each.ends for each in expected):
        return True
    whole = {each.line.key for each in expected}
    strays = [line for line in got if line.key and line.key not in whole and not re.search(CUT_NOTICE, line.key)]
    # Some shorten every long line.
    starts = {key[:40] for key in whole}
    return sum(line.key[:40] not in starts for line in strays) <= STRAY_LINES_OF_A_CUT


def _compare_long(answer: Answered, runs: Sequence[Answered], visible: int, on_terminal: bool) -> Difference | None:
    """The lab keeps only both ends of a long output, so the length and those ends must do."""
    stdout, facts = runs[0].output, runs[0].plain or PlainFacts()
    plain, shown = (
        [line.text for line in lines_of(text, on_terminal)] for text in (stdout + facts.stderr, answer.output)
    )
    if answer.output_length < visible and "\x1b" not in stdout + facts.stderr and "\r" not in stdout + facts.stderr:
        lengths = [f"[at least {visible:,} characters in all]"], [f"[{answer.output_length:,} characters in all]"]
        return Difference("cut-unannounced", [*lengths[0], *plain[-3:]], [*lengths[1], *shown[-3:]])
    if facts.stderr or "\r" in stdout or any(run.output != stdout for run in runs):
        return None
    ends = [
        [
            "".join("".join(line.key.split()) for line in lines_of(part, on_terminal))
            for part in re.split(CUT_NOTE, text)
        ]
        for text in (stdout, answer.output)
    ]
    # Half of what both kept leaves room for a harness's own words, and for the line that the lab's cut has split.
    length = min(COMPARED_OF_A_LONG_OUTPUT, *(len(part) // 2 for parts in ends for part in parts))
    if ends[0][0][:length] not in ends[1][0]:
        return Difference("output-changed", plain, shown)
    if length and ends[0][-1][-length:] not in ends[1][-1]:
        return Difference("output-changed", plain, shown, max(0, len(plain) - 1), max(0, len(shown) - 1))
    return None


def _kind(got: Sequence[str], plain: Sequence[str]) -> Kind:
    squeezed = ["".join("".join(lines).split()) for lines in (got, plain)]
    if squeezed[0] == squeezed[1]:
        return "white-space-changed"
    start = shared_start(squeezed)
    end = shared_start([text[::-1] for text in squeezed])
    if len(squeezed[1]) > len(squeezed[0]) >= 1000 and start + end >= len(squeezed[0]):
        return "cut-unannounced"
    if len(got) < len(plain) and set(got) <= {"", *plain}:
        return "output-lost"
    return "output-added" if len(got) > len(plain) and set(plain) <= set(got) else "output-changed"
