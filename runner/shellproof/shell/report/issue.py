"""A bug report for a harness's issue tracker: a title on the first line, and a body after a blank one."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shellproof.adapters.declaration import ChosenAdapter, IssueField
from shellproof.errors import InputError
from shellproof.files.escape import one_line
from shellproof.shell.checks import RESPONSIVE
from shellproof.shell.history import Noted, Opened
from shellproof.shell.report.causes import advice
from shellproof.shell.report.environment import templates
from shellproof.shell.report.issue_steps import abridged, instructions, with_commands
from shellproof.shell.report.markdown import exchanges
from shellproof.shell.report.timeline import timeline
from shellproof.shell.results.baselines import cells_with_flaky
from shellproof.shell.results.upstream import upstream_of
from shellproof.shell.script.render import Script
from shellproof.shell.script_parts.commands import NONCE
from shellproof.shell.verdicts.cell import version_order
from shellproof.shell.verdicts.result import Bundle, CheckResult, Result

# GitHub's limits are in characters. Counting the body in bytes keeps it within them however they are counted.
MAX_TITLE = 256
MAX_BODY = 65_000
# A script that is cut short is of no use, so one that leaves too little room for the rest is left out.
MAX_SCRIPT = 60_000
# What is in view, with the title and the blank lines, fits one screen.
MAX_LINES = 40
MAX_WIDTH = 300
DEFAULT_FORM = (
    IssueField(heading="Actual behavior", holds=("actual", "summary")),
    IssueField(heading="Expected behavior", holds=("expected",)),
    IssueField(heading="Steps to reproduce", holds=("steps", "script")),
    IssueField(heading="Version", holds=("version",)),
    IssueField(heading="Last good version", holds=("last-good",)),
    IssueField(heading="Platform", holds=("platform",)),
    IssueField(heading="Additional information", holds=("evidence",)),
)


@dataclass(frozen=True)
class Room:
    """How much of each thing is in view."""

    steps: int
    block_lines: int
    bullets: int


# The first that fits is taken. The command matters more than a second symptom, so the bullets give way first.
_ROOMS = (Room(12, 10, 3), Room(12, 10, 1), Room(8, 4, 1), Room(6, 4, 1), Room(4, 3, 1), Room(3, 1, 1), Room(1, 1, 1))


@dataclass(frozen=True)
class Subject:
    result: Result
    # Of the same fixture and adapter, as far as the results tell.
    last_good: str | None
    fixed_in: str | None
    rate: str | None
    flaky: bool
    # How many other pairs of a fixture and an adapter fail.
    others: int


def choose_subject(results: Sequence[Result]) -> Subject:
    """The first bug. Among versions, as a bisection leaves them, it is the one next to a version that passes."""
    cells = sorted(
        cells_with_flaky(results), key=lambda cell: (cell.fixture, cell.adapter, version_order(cell.version))
    )
    failing = [cell for cell in cells if cell.count("fail")]
    first = min(failing, key=lambda cell: cell.by_design) if failing else cells[0]
    line = [cell for cell in cells if (cell.fixture, cell.adapter) == (first.fixture, first.adapter)]
    good = [position for position, cell in enumerate(line) if cell.state == "pass" and failing]
    position = line.index(first)
    if failing and not any(each < position for each in good):
        end = min(good, default=len(line))
        position = max(index for index, cell in enumerate(line[:end]) if cell.count("fail"))
    return Subject(
        result=line[position].telling,
        last_good=next((line[each].version for each in reversed(good) if each < position), None),
        fixed_in=next((line[each].version for each in good if each > position), None),
        rate=line[position].rate if line[position].has_rate else None,
        flaky=line[position].look == "flaky",
        others=max(0, len({(cell.fixture, cell.adapter) for cell in failing}) - 1),
    )


def render_issue(
    bundle: Bundle,
    subject: Subject,
    last_good: str | None = None,
    script: Script | InputError | None = None,
    adapter: ChosenAdapter | None = None,
) -> str:
    """The title, a blank line and the body.

    Args:
        bundle: The run that the issue is about.
        subject: What the other results say about that failure.
        last_good: The last version known to pass, where the user names it.
        script: The standalone script, or the reason that there is none.
        adapter: The bundle's adapter, which has the project's own bug template and knows its reports.
    """
    result, failed = bundle.result, bundle.result.failures
    usable = script if isinstance(script, Script) else None
    steps = instructions(bundle, usable)
    notes = [*bundle.manifest.setup.notes, *(each.text for each in bundle.history if isinstance(each, Noted))]
    nonce = next((each.nonce for each in bundle.history if isinstance(each, Opened)), "") or NONCE
    told = [with_commands(check, bundle.fixture, usable) for check in _worth_telling(result)]
    upstream = upstream_of(bundle, adapter)
    releases = upstream.releases
    render = functools.partial(
        templates().get_template("issue.md.j2").render,
        manifest=bundle.manifest,
        setup=bundle.manifest.setup,
        fixture=bundle.fixture,
        result=result,
        checks=failed or result.checks,
        expectation=told[0].expected.replace(nonce, NONCE) if told else "",
        details=list(dict.fromkeys(each.detail.replace(nonce, NONCE) for each in told)) or [result.reason],
        sides=next((check.sides for check in told if check.sides), None),
        exchanges=exchanges(bundle),
        timeline=[f"{each.t:6.2f} s  {each.who:<7}  {one_line(each.what, 160)}" for each in timeline(bundle)],
        notes=list(dict.fromkeys(notes)),
        subject=subject,
        last_good=last_good or subject.last_good or (releases and releases.last_good),
        first_seen=releases and releases.first_seen,
        fixed_in=subject.fixed_in or (releases and releases.fixed_in),
        file=Path(result.bundle).name,
        form=_complete((adapter and adapter.file.issue_form) or DEFAULT_FORM),
        reports=upstream.reports,
        script=usable,
        no_script=str(script) if failed and isinstance(script, InputError) else "",
        instructions=steps,
        advice=[] if result.by_design else list(dict.fromkeys(map(advice, result.causes))),
        width=MAX_WIDTH,
    )
    title = _title(result, subject, adapter)
    for room in _ROOMS:
        in_view = {"room": room, "steps_in_view": abridged(steps, room.steps, room.block_lines, MAX_WIDTH)}
        if f"{title}\n\n{render(in_view, with_folded=False).rstrip()}".count("\n") < MAX_LINES:
            break
    # The last try is small enough even when every character takes a long escape.
    for count, length in ((10, 1600), (4, 600), (1, 60)):
        folded_steps = [each.shortened(length) for each in steps[: count * 4]]
        body = render(in_view, with_folded=True, folded_steps=folded_steps, count=count, length=length)
        if len(body.encode()) <= MAX_BODY:
            break
    if usable and (len(usable.text.encode()) > MAX_SCRIPT or len(body.encode()) > MAX_BODY):
        too_long = InputError("it is too long for an issue; `--format script` writes it to a file")
        return render_issue(bundle, subject, last_good, too_long, adapter)
    return f"{title}\n\n{body.rstrip()}\n"


def _worth_telling(result: Result) -> list[CheckResult]:
    """A bug isn't mixed with documented choices, and a hang that has failed another check isn't told twice."""
    checks = [check for check in result.failures if check.by_design == result.by_design]
    others = tuple(check.detail for check in checks if check.id != RESPONSIVE)
    return [check for check in checks if not (check.id == RESPONSIVE and check.detail.endswith(others))]


def _complete(form: Sequence[IssueField]) -> list[IssueField]:
    placed = {part for field in form for part in field.holds}
    rest = tuple(part for field in DEFAULT_FORM for part in field.holds if part not in placed)
    return [*form, IssueField(heading="", holds=rest)] if rest else list(form)


def _title(result: Result, subject: Subject, adapter: ChosenAdapter | None) -> str:
    """A title has no escapes, so it holds only the lab's own words."""
    if not (symptom := next((check.symptom for check in result.failures), None)):
        return f"No fault to report: the verdict is {result.verdict}"
    title = symptom.text.replace("harness", "agent") if adapter and adapter.file.kind == "agent" else symptom.text
    return one_line(title + " (intermittent)" * subject.flaky + " (by design)" * result.by_design, MAX_TITLE)
