"""Several harnesses' answers to the same commands, side by side, with their differences marked."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from shellproof.files.escape import one_line
from shellproof.sandbox.processes import Process
from shellproof.shell.probes.record import Probe, ProbeStep

MAX_OUTPUT_LINES = 12
# Of a long line that differs, this much is shown before the first difference.
CONTEXT_CHARACTERS = 10
_ABSENT = "(no line)"


@dataclass(frozen=True)
class Row:
    title: str
    # One for each probe. They are safe to print.
    cells: tuple[str, ...]
    differs: bool


@dataclass(frozen=True)
class Section:
    title: str
    rows: list[Row]


def compare_probes(probes: Sequence[Probe], commands: Sequence[str]) -> list[Section]:
    """A section for each command, and one for what was left in the end."""
    sections = []
    for position, command in enumerate(commands):
        steps = [probe.step_at(position) for probe in probes]
        rows = [_row("status", [_status(probe, position) for probe in probes])]
        rows += _output_rows([None if step is None else _lines(step.output) for step in steps])
        sections.append(Section(f"$ {one_line(command)}", rows))
    seen = [probe.result.after_steps is not None for probe in probes]
    survivors = (_programs(probe.survivors) for probe in probes)
    ports = (", ".join(sorted({str(each.port) for each in probe.listeners})) for probe in probes)
    left = [
        _row(title, [(text or "none") if looked else "not observed" for text, looked in zip(texts, seen, strict=True)])
        for title, texts in (("survivors", survivors), ("open ports", ports))
    ]
    return [*sections, Section("After the last command", left)]


def _row(title: str, cells: Sequence[str]) -> Row:
    return Row(title, tuple(cells), len(set(cells)) > 1)


def _status(probe: Probe, position: int) -> str:
    step: ProbeStep | None = probe.step_at(position)
    if step is None:
        return "sent; no answer seen" if position in probe.unanswered else "not run"
    if step.outcome != "exited":
        return step.outcome
    if step.exit_code is None:
        # Several harnesses leave out a status of 0, and say so in their declaration.
        return "exit code 0" if probe.omits_exit_code_0 else "exited, no exit code"
    return f"exit code {step.exit_code}"


def _lines(output: str) -> list[str]:
    """Harnesses differ in whether they keep the last line break, and a terminal adds carriage returns."""
    text = output.replace("\r\n", "\n").rstrip("\n")
    return text.split("\n") if text else []


def _output_rows(outputs: Sequence[list[str] | None]) -> list[Row]:
    """An output is None where the command got no answer. The status shows that, so it differs from nothing here."""
    known = [lines for lines in outputs if lines is not None]
    length = max(map(len, known), default=0)
    table = [[lines[n] if n < len(lines) else None for lines in known] for n in range(length)]

    def row(title: str, cells: Iterable[str], differs: bool) -> Row:
        rest = iter(cells)
        return Row(title, tuple("" if lines is None else next(rest) for lines in outputs), differs)

    differing = [n for n, lines in enumerate(table) if len(set(lines)) > 1]
    # Where there is no room for all, the lines that differ are the ones to show.
    shown = range(length) if length <= MAX_OUTPUT_LINES else (differing or range(length))[:MAX_OUTPUT_LINES]
    rows = [row(f"line {n + 1}", _spelt_out(table[n]), len(set(table[n])) > 1) for n in shown]
    if len(shown) < length or not length:
        rows.append(row("output", (f"{len(lines):,} lines" for lines in known), len(set(map(len, known))) > 1))
    return rows


def _spelt_out(lines: Sequence[str | None]) -> list[str]:
    """A tab, a backslash and a space at the end are the usual differences, so each must be visible."""
    columns = zip(*(line or "" for line in lines), strict=False)
    same = sum(1 for _ in itertools.takewhile(lambda each: len(set(each)) == 1, columns)) if len(set(lines)) > 1 else 0
    start = same - CONTEXT_CHARACTERS if same > 2 * CONTEXT_CHARACTERS else 0

    def spell(line: str) -> str:
        text = line[start : start + 400].replace("\t", "⇥")
        bare = text.rstrip(" ")
        return "…" * bool(start) + one_line(bare + "␣" * (len(text) - len(bare)))

    return [_ABSENT if line is None else spell(line) for line in lines]


def _programs(processes: Sequence[Process]) -> str:
    """Without pids, which differ anyway."""
    return ", ".join(sorted(one_line(" ".join(each.argv), 60) for each in processes))
