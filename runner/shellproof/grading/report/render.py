"""How a comparison of graded runs is shown."""

import typing
from collections.abc import Mapping
from pathlib import Path

import msgspec

from shellproof.compare.formats import percent, span
from shellproof.compare.report import ComparisonReport
from shellproof.grading.records import EFFECT_GATES, REQUIRED_GATES, Cause
from shellproof.grading.report.tables import GradeComparison, GradeGroup, GradeRow

TEMPLATES = Path(__file__).with_name("templates")
DEMONSTRATION = "Demonstration: scripted or example runs are included. These are not findings about any agent."
_GATES = REQUIRED_GATES | EFFECT_GATES


def grade_report(comparison: GradeComparison, patches: Mapping[str, str] | None = None) -> ComparisonReport:
    """`patches` has the text of the rejected runs' patches, by run. The pages show them."""
    seen = {cause for group in comparison.groups for cause in group.causes}
    return ComparisonReport(
        comparison=comparison,
        demonstration_note=DEMONSTRATION,
        findings=[pair.finding for pair in comparison.pairs] + [control.finding for control in comparison.controls],
        table=[["GROUP", "RATE", "95% INTERVAL", "CASES", "RUNS", "FAILURES"], *map(_cells, comparison.groups)],
        csv_rows=[_columns(row) for row in comparison.runs],
        templates=TEMPLATES,
        page_values={
            "causes": [cause for cause in typing.get_args(Cause) if cause in seen],
            "gate_titles": _GATES,
            "patches": patches or {},
        },
    )


def _cells(group: GradeGroup) -> list[str]:
    failures = ", ".join(f"{cause} {count}" for cause, count in group.causes.items())
    return [group.name, percent(group.rate), span(group.interval), str(group.cases), str(group.runs), failures]


def _columns(row: GradeRow) -> dict[str, object]:
    """Each gate's status has a column of its own."""
    columns = msgspec.structs.asdict(row) | {"effective_by": " ".join(row.effective_by)}
    # The newer columns come last, so that the older ones keep their places.
    newer = {name: columns.pop(name) for name in ("rules", "retrieved", "failing_tests")}
    newer["failing_tests"] = "\n".join(row.failing_tests)
    del columns["gates"]
    statuses = {gate.id: gate.status for gate in row.gates}
    order = sorted(_GATES, key=lambda name: name == "behaviour")
    return columns | {f"gate_{name.replace('-', '_')}": statuses.get(name) for name in order} | newer
