"""Prints one probe in full, or several side by side."""

import itertools
import shutil
import sys
from collections.abc import Sequence

from rich.cells import chop_cells, set_cell_size

from shellproof.cli.terminal import paint, say, write
from shellproof.files.escape import one_line, shorten
from shellproof.shell.probes.record import Probe
from shellproof.shell.report.probe_comparison import compare_probes
from shellproof.shell.report.processes import leak_summary, process_tree
from shellproof.shell.verdicts.result import CheckResult, Result

TITLE_WIDTH = 14
NARROWEST_COLUMN, WIDEST_COLUMN = 22, 60
MAX_LINES_OF_A_CELL = 4


def show_probe(found: Probe, commands: Sequence[str], together: bool = False) -> None:
    result = found.result
    for position, command in enumerate(commands):
        if (step := found.step_at(position)) is None and position not in found.unanswered:
            continue
        write(paint(f"$ {one_line(command)}", "bold", sys.stdout), sys.stdout)
        if step is None:
            say("  It was sent to the harness and may have run, but the probe ended before its answer was seen.")
            continue
        status = "" if step.exit_code is None else f", exit code {step.exit_code}"
        said = "nothing: it hung" if step.outcome == "hung" else f"{step.outcome}{status}"
        say(f"  harness said: {said} ({step.seconds:.2f} s)")
        for line in shorten(step.raw, 1200).rstrip("\n").split("\n")[:40] if step.raw else ():
            say(f"    | {line}")
        say(f"  host saw:     {step.processes_seen} process(es) start; {len(step.alive_after)} alive at the answer")
        for check in (each for each in result.failures if each.id.startswith(f"{step.id}-")):
            _show_failure(check)
    if never_sent := len(commands) - len(found.steps) - len(found.unanswered):
        say(f"{never_sent} command(s) didn't run.")
    if result.after_steps is not None:
        say(f"\nSurvivors after the last command:{'' if found.survivors else ' none'}")
        for line in process_tree(found.survivors):
            say(f"  {line}")
        say(f"Open ports: {', '.join(f'{each.address}:{each.port}' for each in found.listeners) or 'none'}")
    shown = tuple(f"{step.id}-" for step in found.steps)
    for check in (each for each in result.failures if not each.id.startswith(shown)):
        _show_failure(check)
    for note in (*_overlap_note(found, together), *found.notes):
        say(f"Note: {note}")
    say("")
    _show_verdict(result)
    where = "local: unisolated" if result.sandbox == "local" else "docker"
    say(f"{result.adapter} {result.version} ({where}) left: {leak_summary(result)}")
    say(f"The lab left {'nothing' if result.lab_clean else 'SOMETHING'}: {result.lab_cleanup}")
    say(f"report: {result.report}\nbundle: {result.bundle}" + f"\nscript: {result.script}" * bool(result.script))
    _show_shrunk(found)


def _show_failure(check: CheckResult) -> None:
    write(f"  {paint('FAIL', 'fail', sys.stdout)} {one_line(f'{check.id}: {check.detail}', 600)}", sys.stdout)
    for row in check.sides.rows() if check.sides else ():
        say(f"     {row}")


def _overlap_note(found: Probe, together: bool) -> list[str]:
    if found.overlapped is None:
        return ["The host couldn't tell whether the calls overlapped. Calls of half a second would show it."] * together
    return ["The calls overlapped." if found.overlapped else "The calls didn't overlap: the harness ran them in turn."]


def _show_verdict(result: Result, indent: str = "") -> None:
    word = "FAIL (by design)" if result.by_design else result.verdict.upper()
    write(f"{indent}{paint(word, result.verdict, sys.stdout)} {one_line(result.reason, 600)}", sys.stdout)
    for cause in result.causes:
        say(f"{indent}Cause: {cause.text}" + f" How to fix it: shellproof show {cause.id}" * (not result.by_design))
    for check in result.choices:
        say(f"{indent}By design: {check.why} ({check.source})")


def _show_shrunk(found: Probe) -> None:
    if not (shrunk := found.shrunk):
        return
    say(f"\nThe least that fails in the same way on {shrunk.result.adapter}:")
    for command in shrunk.commands:
        write(paint(f"  $ {one_line(command)}", "bold", sys.stdout), sys.stdout)
    if profile := shrunk.profile:
        say(f"  with {one_line(profile.summary(), 600)}")
        for name, text in profile.home.items():
            say("\n".join([f"  ~/{one_line(name)}:", *(f"    | {line}" for line in text.splitlines()[:20])]))
    _show_failure(shrunk.result.failures[0])
    say(f"fixture: {shrunk.fixture}\nreport:  {shrunk.result.report}\nbundle:  {shrunk.result.bundle}")


def show_side_by_side(probes: Sequence[Probe], commands: Sequence[str], together: bool = False) -> None:
    room = (shutil.get_terminal_size((120, 24)).columns - TITLE_WIDTH) // len(probes) - 2
    width = min(max(room, NARROWEST_COLUMN), WIDEST_COLUMN)
    names = [one_line(f"{each.result.adapter} {each.result.version}") for each in probes]
    _show_row("", names, width, "bold")
    sections = compare_probes(probes, commands)
    for section in sections:
        write(paint(section.title, "bold", sys.stdout), sys.stdout)
        for row in section.rows:
            _show_row(f"{'≠' if row.differs else ' '} {row.title}", row.cells, width, "fail" if row.differs else None)
    differences = sum(row.differs for section in sections for row in section.rows)
    say(
        f"\n{differences} difference(s), marked ≠. A tab is ⇥, and a space at a line's end ␣."
        if differences
        else "\nNo difference."
    )
    for name, each in zip(names, probes, strict=True):
        result = each.result
        say(f"{name}{' (local: unisolated)' * (result.sandbox == 'local')}: {result.report}")
        _show_verdict(result, "  ")
        for line in result.failures[0].sides.rows() if result.failures and result.failures[0].sides else ():
            say(f"    {line}")
        for note in (*_overlap_note(each, together), *each.notes):
            say(f"  Note: {note}")
        if not result.lab_clean:
            say(f"  The lab left SOMETHING: {result.lab_cleanup}")
        _show_shrunk(each)


def _show_row(title: str, cells: Sequence[str], width: int, style: str | None) -> None:
    wrapped = [chop_cells(cell, width) or [""] for cell in cells]
    kept = [
        lines if len(lines) <= MAX_LINES_OF_A_CELL else [*lines[: MAX_LINES_OF_A_CELL - 1], "…"] for lines in wrapped
    ]
    for start, *parts in itertools.zip_longest([title], *kept, fillvalue=""):
        line = (start.ljust(TITLE_WIDTH) + "  ".join(set_cell_size(part, width) for part in parts)).rstrip()
        write(paint(line, style, sys.stdout) if style else line, sys.stdout)
