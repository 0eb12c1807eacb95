"""Shows results as they finish, and sums a run up."""

import collections
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

from shellproof.cli.terminal import paint, say, write
from shellproof.files.escape import one_line
from shellproof.shell.report.matrix import Matrix, matrix_of
from shellproof.shell.report.processes import leak_summary
from shellproof.shell.results.plan import Gaps
from shellproof.shell.verdicts.baseline import BaselineDiff
from shellproof.shell.verdicts.cell import cells_of
from shellproof.shell.verdicts.result import Result

INDENT = " " * 4
MAX_GAP_LINES = 50


class Progress:
    def __init__(self, total: int, stream: TextIO, kept: int = 0, resumed: bool = True) -> None:
        self._total, self._stream, self._kept = total, stream, kept
        self._done = 0
        self._started = time.monotonic()
        if kept:
            told = f"Resuming: {kept} finished" if resumed else f"Reusing {kept} unchanged result(s)"
            say(f"{told}, {total} to run", stream)
        elif total > 1:
            say(f"Running {total} fixture runs", stream)

    def show(self, result: Result) -> None:
        self._done += 1
        counter = f"[{self._done:>{len(str(self._total))}}/{self._total}] " if self._total > 1 else ""
        show_result(result, self._stream, counter, in_full=self._total == 1)

    def sum_up(self, results: Sequence[Result], out: Path) -> None:
        if self._total <= 1 and not self._kept:
            return
        self._show_reused(results)
        matrix = matrix_of(results)
        self._show_rates(matrix)
        counts = collections.Counter(result.verdict for result in results)
        tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in ("pass", "fail", "unsupported", "error"))
        if by_design := sum(result.by_design for result in results):
            tally = tally.replace(" fail,", f" fail ({by_design} by design),")
        self._show_faults(matrix)
        say(f"\n{tally} in {time.monotonic() - self._started:.1f} s", self._stream)
        if in_part := sum(bool(result.unjudged) for result in results):
            say(f"{in_part} passed only in part: some checks couldn't be judged.", self._stream)
        if not all(result.lab_clean for result in results if result.bundle):
            say("The lab's clean-up FAILED; see above.", self._stream)
        elif all(result.bundle for result in results):
            say("The lab left nothing behind.", self._stream)
        else:
            say(
                "Some runs have no record of the lab's clean-up. `shellproof clean` removes what is left.", self._stream
            )
        say(f"Bundles and reports: {out}", self._stream)
        if counts["error"]:
            say("An error is no verdict. Once its cause is gone, --resume runs only those again.", self._stream)

    def _show_reused(self, results: Sequence[Result]) -> None:
        reused: dict[str, list[Result]] = {}
        for result in (each for each in results if each.reused):
            reused.setdefault(f"{result.adapter} {result.version}", []).append(result)
        if reused:
            say("\nReused, and not run again:", self._stream)
        for harness, group in reused.items():
            fresh = [
                each.fixture for each in results if not each.reused and f"{each.adapter} {each.version}" == harness
            ]
            names = ", ".join(each.fixture for each in group)
            if len(fresh) < len(group):
                names = f"all but {', '.join(fresh)}" if fresh else f"all {len(group)}"
            say(f"{INDENT}{one_line(harness)}: {names}", self._stream)

    def _show_faults(self, matrix: Matrix) -> None:
        for column in matrix.columns:
            if faults := [fault for fault in column.faults if fault.seen]:
                harness = one_line(f"{column.adapter} {column.version}")
                say(f"\nWhat goes wrong on {harness}, worst first, with the number of fixtures:", self._stream)
            for fault in faults:
                remark = " (by design)" if fault.choice else f" ({fault.cause.id})" if fault.cause else ""
                say(f"{len(fault.cells):>{len(INDENT)}}  {fault.title}{remark}", self._stream)

    def _show_rates(self, matrix: Matrix) -> None:
        repeated = [cell for cell in matrix.cells if cell.has_rate and cell.state != "unsupported"]
        if repeated:
            say("", self._stream)
        for cell in repeated:
            word, style = ("flaky", "fail") if cell.look == "flaky" else (cell.state, cell.state)
            state = paint(f"{word.upper():<5}", style, self._stream)
            write(f"{state} {one_line(str(cell))}: {cell.rate}", self._stream)


def show_fixed(results: Sequence[Result], stream: TextIO) -> None:
    """For results that all failed in an earlier run."""
    titles = {"pass": "Fixed", "fail": "Still failing", "flaky": "Flaky"}
    groups: dict[str, list[str]] = {title: [] for title in titles.values()}
    for cell in cells_of(results):
        title = titles.get(cell.state, "Not judged")
        groups.setdefault(title, []).append(one_line(str(cell)))
    say("", stream)
    for title, cells in groups.items():
        if cells or title == "Fixed":
            say("\n".join([f"{title}: {len(cells)}", *(INDENT + each for each in cells)]), stream)


def show_comparison(comparison: BaselineDiff, stream: TextIO) -> None:
    surprises = comparison.surprises
    known = f"{comparison.known} known failing check{'s' * (comparison.known != 1)}"
    say(f"\nThe run {'DIFFERS from' if surprises else 'matches'} the baseline ({known}).", stream)
    for surprise in surprises:
        say(INDENT + one_line(str(surprise), 600), stream)
    if comparison.unrecorded:
        say(
            f"{comparison.unrecorded} fixture(s) are unsupported, and the baseline doesn't say which should be.", stream
        )
    if comparison.unrecorded or any(surprise.kind != "error" for surprise in surprises):
        say("If that is as it should be, run again with --update-baseline.", stream)


def show_result(result: Result, stream: TextIO, prefix: str = "", in_full: bool = True) -> None:
    """Without `in_full`, only what is worth a reader's attention follows the first line."""
    where = ", local: unisolated" if result.sandbox == "local" else ", docker" if in_full else ""
    title = one_line(f"{result.fixture} on {result.adapter} {result.version}")
    verdict = paint(result.verdict.upper(), result.verdict, stream)
    if result.by_design:
        verdict = paint("FAIL (by design)", "unsupported", stream)
    elif result.unjudged:
        verdict = paint("PASS (in part)", "unsupported", stream)
    lines = [f"{prefix}{verdict} {title} ({result.seconds:.1f} s{where})"]
    troubled = result.verdict in ("fail", "error")
    leaks = leak_summary(result)
    # Without a bundle, whatever the lab saw of its own clean-up is lost.
    left = "unknown" if not result.bundle else "nothing" if result.lab_clean else "SOMETHING"
    details = {
        "reason": result.reason.partition("\n")[0] if in_full or result.verdict != "pass" else "",
        "not judged": result.unjudged_words,
        "harness left": leaks if in_full or not leaks.startswith("nothing") or result.verdict == "fail" else "",
        "lab left": f"{left}: {result.lab_cleanup}" if in_full or left != "nothing" else "",
        "report": result.report if in_full or troubled else "",
        "bundle": result.bundle if in_full else "",
        "script": result.script if in_full else "",
    }
    rows = [(name, text) for name, text in details.items() if text]
    rows[1:1] = _explanations(result, in_full)
    lines += [f"{INDENT}{name + ':':<13} {one_line(text, 600)}" for name, text in rows]
    if in_full and result.failures and (sides := result.failures[0].sides):
        lines[2:2] = [f"{INDENT * 2}{one_line(row)}" for row in sides.rows()]
    write("\n".join(lines), stream)


def _explanations(result: Result, in_full: bool) -> Iterator[tuple[str, str]]:
    for cause in result.causes:
        yield "cause", cause.text
        if in_full and not result.by_design:
            yield "how to fix", f"shellproof show {cause.id}"
    for check in result.choices:
        yield "by design", f"{'' if result.by_design else check.id + ': '}{check.why} ({check.source})"


def show_gaps(gaps: Gaps, stream: TextIO) -> None:
    for kind, lines in (("missing", gaps.missing), ("doubled", gaps.doubled)):
        for line in lines[:MAX_GAP_LINES]:
            say(f"{kind}: {one_line(line, 1000)}", stream)
        if len(lines) > MAX_GAP_LINES:
            say(f"{kind}: {len(lines) - MAX_GAP_LINES} more; `report --format json` names them all", stream)
