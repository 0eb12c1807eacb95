"""Turns graded runs into a comparison of groups."""

from collections import Counter
from collections.abc import Iterable, Sequence

from shellproof.compare import inference
from shellproof.compare.pairs import compare_pairs
from shellproof.compare.tally import Tally, total
from shellproof.errors import InputError, suggestion
from shellproof.grading.records import EFFECT_GATES, Grade, RunRecord
from shellproof.grading.report.findings import control_finding, find_mismatches
from shellproof.grading.report.tables import GradeComparison, GradeGroup, GradeRow

Graded = tuple[RunRecord, Grade | None]


def compare(
    runs: Sequence[Graded], baseline: str | None = None, controls: Iterable[tuple[str, str]] = ()
) -> GradeComparison:
    """`controls` names a control and the group that it matches, beside those that versions declare."""
    names = sorted({run.group for run, _ in runs})
    matched = dict(sorted({(run.group, run.control_for) for run, _ in runs if run.control_for in names})) | dict(
        controls
    )
    for name in filter(None, (baseline, *matched, *matched.values())):
        if name not in names:
            raise InputError(f"No run is in a group named {name}.{suggestion(name, names)}")
    first = baseline or ("current" if "current" in names else names[0])
    names.sort(key=lambda name: name != first)
    rows = [_row(run, grade) for run, grade in runs]
    tallies = {name: Tally(row for row in rows if row.group == name) for name in names}
    warnings, unlike = find_mismatches(runs, tallies)
    # A group with no grades can't be tested. Its pairs would only raise the bar for the others.
    pairs = compare_pairs({name: tally for name, tally in tallies.items() if tally.judged}, unlike, "case")
    if not inference.has_statistics():
        warnings.append(inference.NO_STATISTICS)
    return GradeComparison(
        demonstration=any(run.demonstration for run, _ in runs),
        baseline=first,
        groups=[_group(name, tally) for name, tally in tallies.items()],
        pairs=pairs,
        controls=[
            control_finding(control, of, first, tallies, pairs) for control, of in matched.items() if control != of
        ],
        warnings=warnings,
        runs=rows,
    )


def _cost(run: RunRecord) -> float | None:
    usage, price = run.usage, run.price
    if usage.cost is not None or price is None or usage.input_tokens is None or usage.output_tokens is None:
        return usage.cost
    cached = min(usage.cached_tokens or 0, usage.input_tokens) if price.cached is not None else 0
    fresh = usage.input_tokens - cached
    return (fresh * price.input + cached * (price.cached or 0) + usage.output_tokens * price.output) / 1e6


def _row(run: RunRecord, grade: Grade | None) -> GradeRow:
    usage = run.usage
    tokens = [usage.input_tokens, usage.output_tokens]
    return GradeRow(
        run=run.id,
        case=run.case,
        group=run.group,
        outcome=grade.outcome if grade else "not-graded",
        counts=grade.outcome == "effective" if grade and grade.is_charged else None,
        valid=grade.is_valid if grade and grade.is_charged else None,
        cause=grade.cause if grade else None,
        decided_by=grade.decided_by if grade else "",
        effective_by=[g.id for g in grade.gates if g.id in EFFECT_GATES and g.status == "pass"] if grade else [],
        context_bytes=run.context_bytes,
        tokens=None if tokens == [None, None] else sum(filter(None, tokens)),
        seconds=usage.seconds,
        cost=_cost(run),
        agent=run.agent,
        demonstration=run.demonstration,
        gates=grade.gates if grade else (),
        rules=grade.rules if grade else None,
        retrieved=run.retrieved,
        failing_tests={
            test.id: test.problem or test.fixed
            for test in (grade.tests if grade else ())
            if test.rejected_by or test.fixed in ("failed", "error")
        },
    )


def _group(name: str, tally: Tally[GradeRow]) -> GradeGroup:
    rows = tally.judged
    return GradeGroup(
        name=name,
        cases=len(tally.rates),
        runs=len(rows),
        apart=len(tally.runs) - len(rows),
        valid=sum(bool(row.valid) for row in rows),
        effective=tally.successes,
        rate=tally.rate,
        interval=tally.interval(len(tally.rates)),
        causes=dict(Counter(str(row.cause) for row in rows if row.cause).most_common()),
        context_bytes=total(rows, "context_bytes", per=len(rows)),
        tokens_per_run=total(rows, "tokens", per=len(rows)),
        tokens_per_effective=tally.per_success("tokens"),
        seconds_per_effective=tally.per_success("seconds"),
        cost_per_effective=tally.per_success("cost"),
    )
