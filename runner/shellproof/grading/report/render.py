"""How a comparison of graded runs is shown."""

import typing
from pathlib import Path

import msgspec

from shellproof.compare.formats import percent, span
from shellproof.compare.report import ComparisonReport
from shellproof.grading.records import EFFECT_GATES, REQUIRED_GATES, Cause
from shellproof.grading.report.tables import GradeComparison, GradeGroup, GradeRow

TEMPLATES = Path(__file__).with_name("templates")
DEMONSTRATION = "Demonstration: scripted or example runs are included. These are not findings about any agent."
_GATES = REQUIRED_GATES | EFFECT_GATES


def grade_report(comparison: GradeComparison) -> ComparisonReport:
    seen = {cause for group in comparison.groups for cause in group.causes}
    return ComparisonReport(
        comparison=comparison,
        demonstration_note=DEMONSTRATION,
        findings=[pair.finding for pair in comparison.pairs] + [control.finding for control in comparison.controls],
        table=[["GROUP", "RATE", "95% INTERVAL", "CASES", "RUNS", "FAILURES"], *map(_cells, comparison.groups)],
        csv_rows=[_columns(row) for row in comparison.runs],
        templates=TEMPLATES,
        page_values={"causes": [cause for cause in typing.get_args(Cause) if cause in seen], "gate_titles": _GATES},
    )


def _cells(group: GradeGroup) -> list[str]:
    failures = ", ".join(f"{cause} {count}" for cause, count in group.causes.items())
    return [group.name, percent(group.rate), span(group.interval), str(group.cases), str(group.runs), failures]


def _columns(row: GradeRow) -> dict[str, object]:
    """Each gate's status has a column of its own."""
    columns = msgspec.structs.asdict(row) | {"effective_by": " ".join(row.effective_by)}
    del columns["gates"]
    statuses = {gate.id: gate.status for gate in row.gates}
    return columns | {f"gate_{name.replace('-', '_')}": statuses.get(name) for name in _GATES}
