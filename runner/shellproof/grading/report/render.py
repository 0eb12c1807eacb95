"""A comparison as CSV, JSON, Markdown or HTML."""

import csv
import io
import typing
from collections.abc import Callable
from pathlib import Path

import msgspec

from shellproof.compare.formats import comparison_templates, csv_cell
from shellproof.errors import InputError
from shellproof.grading.records import EFFECT_GATES, REQUIRED_GATES, Cause
from shellproof.grading.report.findings import DEMONSTRATION
from shellproof.grading.report.tables import GradeComparison, GradeRow


def as_csv(comparison: GradeComparison) -> str:
    """One row for each run, with the status of every gate."""
    columns = [name for name in GradeRow.__struct_fields__ if name != "gates"]
    gates = [*REQUIRED_GATES, *EFFECT_GATES]
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow([*columns, *(f"gate_{name.replace('-', '_')}" for name in gates)])
    for row in comparison.runs:
        values = msgspec.structs.asdict(row) | {"effective_by": " ".join(row.effective_by)}
        statuses = {gate.id: gate.status for gate in row.gates}
        writer.writerow(map(csv_cell, [*(values[name] for name in columns), *map(statuses.get, gates)]))
    return out.getvalue()


def as_json(comparison: GradeComparison) -> str:
    return msgspec.json.format(msgspec.json.encode(comparison)).decode() + "\n"


def _from_template(name: str) -> Callable[[GradeComparison], str]:
    def render(comparison: GradeComparison) -> str:
        environment = comparison_templates(Path(__file__).with_name("templates"))
        seen = {cause for group in comparison.groups for cause in group.causes}
        cases: dict[str, dict[str, list[tuple[int, GradeRow]]]] = {}
        for number, row in enumerate(comparison.runs):
            cases.setdefault(row.case, {}).setdefault(row.group, []).append((number, row))
        return environment.get_template(name).render(
            **msgspec.structs.asdict(comparison),
            causes=[cause for cause in typing.get_args(Cause) if cause in seen],
            cases=dict(sorted(cases.items())),
            gate_titles=REQUIRED_GATES | EFFECT_GATES,
            demonstration_note=DEMONSTRATION,
        )

    return render


_FORMATS = {
    ".csv": as_csv,
    ".json": as_json,
    ".md": _from_template("comparison.md.j2"),
    ".html": _from_template("comparison.html.j2"),
}


def renderer_for(output: Path) -> Callable[[GradeComparison], str]:
    suffix = output.suffix.lower()
    if found := _FORMATS.get({".htm": ".html", ".markdown": ".md"}.get(suffix, suffix)):
        return found
    raise InputError(f"{output}: the name must end in one of {', '.join(_FORMATS)}")
