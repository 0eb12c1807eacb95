"""Shows an exploration as it goes, and sums it up."""

from pathlib import Path
from typing import TextIO

from shellproof.cli.progress import INDENT
from shellproof.cli.terminal import paint, say, write
from shellproof.files.escape import one_line
from shellproof.shell.explore.exploration import Exploration
from shellproof.shell.explore.findings import Discovery
from shellproof.shell.explore.search import Counts

SECONDS_BETWEEN_LINES = 10
MOST_COMMANDS_SHOWN = 6
MOST_REASONS_SHOWN = 3


class ExploreProgress:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._lines: dict[str, int] = {}

    def show(self, counts: Counts, finding: Discovery | None) -> None:
        if finding:
            self._show_finding(finding)
        if (due := int(counts.seconds // SECONDS_BETWEEN_LINES)) > self._lines.get(counts.adapter, 0):
            self._lines[counts.adapter] = due
            examining = f", {counts.examining} being examined" * bool(counts.examining)
            say(f"{counts.seconds:4.0f} s  {_in_words(counts)}{examining}", self._stream)

    def _show_finding(self, finding: Discovery) -> None:
        word = paint("KNOWN", "unsupported", self._stream) if finding.known else paint("FOUND", "fail", self._stream)
        # A program ends at its failure, so the last commands say the most.
        earlier = len(finding.commands[:-MOST_COMMANDS_SHOWN])
        rows = [("before", f"{earlier} more command(s)")] if earlier else []
        rows += [("command", command) for command in finding.commands[-MOST_COMMANDS_SHOWN:]]
        rows += [("reason", finding.detail), *[("cause", each.text) for each in [finding.cause] if each]]
        rows += [("fails", f"in {finding.failures} of {finding.runs} fresh sandboxes"), ("fixture", finding.fixture)]
        lines = [f"{INDENT}{name + ':':<9} {one_line(text, 300)}" for name, text in rows]
        write(
            "\n".join([f"{word} {one_line(f'{finding.name} on {finding.adapter} {finding.version}')}", *lines]),
            self._stream,
        )

    def sum_up(self, found: Exploration, out: Path) -> None:
        say("\nInterrupted. What was found so far is kept." if found.interrupted else "", self._stream)
        for counts in found.per_adapter:
            say(f"{_in_words(counts)} in {counts.seconds:.0f} s", self._stream)
            if counts.undecided:
                say(f"{INDENT}{counts.undecided.total()} program(s) got no verdict:", self._stream)
            for reason, count in counts.undecided.most_common(MOST_REASONS_SHOWN):
                say(f"{INDENT}{count:>3}  {one_line(reason, 200)}", self._stream)
            if counts.unconfirmed:
                say(f"{INDENT}Not reported, as they didn't fail again: {', '.join(counts.unconfirmed)}", self._stream)
        say(f"Seed {found.seed}. Each finding's fixture, bundle, report and script: {out}", self._stream)


def _in_words(counts: Counts) -> str:
    known = sum(each.known for each in counts.findings)
    findings = f"{len(counts.findings) - known} new finding(s)" + f", {known} known" * bool(known)
    return f"{counts.adapter}: {counts.programs} programs, {counts.commands:,} commands judged, {findings}"
