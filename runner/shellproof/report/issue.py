"""A bug report for a harness's issue tracker: a title on the first line, and a body after a blank one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shellproof.model.cell import cells_of, version_order
from shellproof.model.history import Noted
from shellproof.model.result import Bundle, Result
from shellproof.report.environment import templates
from shellproof.report.escape import one_line
from shellproof.report.markdown import exchanges
from shellproof.report.timeline import timeline

# GitHub's limits are in characters. Counting the body in bytes keeps it within them however they are counted.
MAX_TITLE = 256
MAX_BODY = 65_000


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
    """The first failure. Among versions, as a bisection leaves them, it is the one next to a version that passes."""
    cells = sorted(cells_of(results), key=lambda cell: (cell.fixture, cell.adapter, version_order(cell.version)))
    failing = [cell for cell in cells if cell.count("fail")]
    first = (failing or cells)[0]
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


def render_issue(bundle: Bundle, subject: Subject, last_good: str | None = None) -> str:
    failed = [check for check in bundle.result.checks if check.verdict == "fail" and check.reached]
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
            count=count,
            length=length,
        )
        if len(body.encode()) <= MAX_BODY:
            break
    return f"{_title(bundle, [check.id for check in failed])}\n\n{body}"


def _title(bundle: Bundle, failed: list[str]) -> str:
    """A title has no escapes, so it is made of names alone."""
    setup, result = bundle.manifest.setup, bundle.result
    verb = {"fail": "fails", "pass": "passes", "error": "has no verdict", "unsupported": "is unsupported"}
    title = f"Shell contract {result.fixture} {verb[result.verdict]} on {setup.label} {setup.version}"
    title += f" ({', '.join(failed[:3])})" * bool(failed)
    return one_line(re.sub(r"[^A-Za-z0-9 .,()+_-]", "?", title), MAX_TITLE)
