"""A bug report for a harness's issue tracker: a title on the first line, and a body after a blank one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shellproof.adapters.declaration import IssueField
from shellproof.errors import InputError
from shellproof.files.escape import one_line
from shellproof.shell.history import Noted, Opened
from shellproof.shell.report.causes import advice
from shellproof.shell.report.environment import templates
from shellproof.shell.report.issue_steps import instructions
from shellproof.shell.report.markdown import exchanges
from shellproof.shell.report.timeline import timeline
from shellproof.shell.script.render import Script
from shellproof.shell.script_parts.commands import NONCE
from shellproof.shell.verdicts.cell import cells_of, version_order
from shellproof.shell.verdicts.result import Bundle, Result

# GitHub's limits are in characters. Counting the body in bytes keeps it within them however they are counted.
MAX_TITLE = 256
MAX_BODY = 65_000
# A script that is cut short is of no use, so one that leaves too little room for the rest is left out.
MAX_SCRIPT = 60_000
DEFAULT_FORM = (
    IssueField(heading="", holds=("summary",)),
    IssueField(heading="Version", holds=("version",)),
    IssueField(heading="Platform", holds=("platform",)),
    IssueField(heading="Steps to reproduce", holds=("script", "steps")),
    IssueField(heading="Expected behavior", holds=("expected",)),
    IssueField(heading="Actual behavior", holds=("actual",)),
    IssueField(heading="Last good version", holds=("last-good",)),
    IssueField(heading="Additional information", holds=("evidence",)),
)


@dataclass(frozen=True)
class Subject:
    result: Result
    # Of the same fixture and adapter, as far as the results tell.
    last_good: str | None
    fixed_in: str | None
    rate: str | None
    # How many other pairs of a fixture and an adapter fail.
    others: int


def choose_subject(results: Sequence[Result]) -> Subject:
    """The first bug. Among versions, as a bisection leaves them, it is the one next to a version that passes."""
    cells = sorted(cells_of(results), key=lambda cell: (cell.fixture, cell.adapter, version_order(cell.version)))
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
        rate=line[position].rate if len(line[position].results) > 1 else None,
        others=max(0, len({(cell.fixture, cell.adapter) for cell in failing}) - 1),
    )


def render_issue(
    bundle: Bundle,
    subject: Subject,
    last_good: str | None = None,
    script: Script | InputError | None = None,
    form: Sequence[IssueField] = (),
) -> str:
    """The title, a blank line and the body.

    Args:
        bundle: The run that the issue is about.
        subject: What the other results say about that failure.
        last_good: The last version known to pass, where the user names it.
        script: The standalone script, or the reason that there is none.
        form: The fields of the project's own bug template. Parts that it has no place for go under its last field.
    """
    failed = bundle.result.failures
    usable = script if isinstance(script, Script) else None
    steps = instructions(bundle, usable)
    template = templates().get_template("issue.md.j2")
    moments = [f"{each.t:6.2f} s  {each.who:<7}  {one_line(each.what, 160)}" for each in timeline(bundle)]
    notes = [*bundle.manifest.setup.notes, *(each.text for each in bundle.history if isinstance(each, Noted))]
    # The last try is small enough even when every character takes a long escape.
    for count, length in ((10, 1600), (4, 600), (1, 60)):
        body = template.render(
            manifest=bundle.manifest,
            setup=bundle.manifest.setup,
            fixture=bundle.fixture,
            result=bundle.result,
            checks=failed or bundle.result.checks,
            exchanges=exchanges(bundle),
            timeline=moments,
            notes=list(dict.fromkeys(notes)),
            subject=subject,
            last_good=last_good or subject.last_good,
            file=Path(bundle.result.bundle).name,
            form=_complete(form or DEFAULT_FORM),
            script=usable,
            no_script=str(script) if failed and isinstance(script, InputError) else "",
            instructions=steps,
            advice=[] if bundle.result.by_design else list(dict.fromkeys(map(advice, bundle.result.causes))),
            nonce=next((each.nonce for each in bundle.history if isinstance(each, Opened)), "") or NONCE,
            plain_nonce=NONCE,
            count=count,
            length=length,
        )
        if len(body.encode()) <= MAX_BODY:
            break
    if usable and (len(usable.text.encode()) > MAX_SCRIPT or len(body.encode()) > MAX_BODY):
        too_long = InputError("it is too long for an issue; `--format script` writes it to a file")
        return render_issue(bundle, subject, last_good, too_long, form)
    return f"{_title(bundle, [check.id for check in failed])}\n\n{body.rstrip()}\n"


def _complete(form: Sequence[IssueField]) -> list[IssueField]:
    placed = {part for field in form for part in field.holds}
    rest = tuple(part for field in DEFAULT_FORM for part in field.holds if part not in placed)
    return [*form, IssueField(heading="", holds=rest)] if rest else list(form)


def _title(bundle: Bundle, failed: list[str]) -> str:
    """A title has no escapes, so it is made of names alone."""
    setup, result = bundle.manifest.setup, bundle.result
    verb = {"fail": "fails", "pass": "passes", "error": "has no verdict", "unsupported": "is unsupported"}
    title = f"Shell contract {result.fixture} {verb[result.verdict]} on {setup.label} {setup.version}"
    title += f" ({', '.join(failed[:3])})" * bool(failed)
    if result.by_design:
        title += ", by design"
    elif result.causes:
        title = f"{result.causes[0].title}. {title}"
    return one_line(re.sub(r"[^A-Za-z0-9 .,'()+_-]", "?", title), MAX_TITLE)
