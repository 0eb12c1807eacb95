"""A comparison as CSV, JSON, Markdown or HTML."""

import csv
import io
import re
import typing
from collections.abc import Callable
from pathlib import Path

import jinja2
import msgspec

from shellproof.grading.compare.findings import DEMONSTRATION, points
from shellproof.grading.compare.tables import Comparison, Row
from shellproof.grading.records import EFFECT_GATES, REQUIRED_GATES, Cause
from shellproof.model.errors import InputError
from shellproof.report.environment import templates
from shellproof.report.escape import one_line


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.0%}"


def amount(value: float | None) -> str:
    if value is None:
        return "n/a"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def span(interval: tuple[float, float] | None, show: Callable[[float], str] = percent) -> str:
    return "n/a" if interval is None else f"{show(interval[0])} to {show(interval[1])}"


def csv_cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula, also after a `;` where that parts the columns."""
    if isinstance(value, bool):
        return int(value)
    if not isinstance(value, str):
        return value
    return re.sub(r'(^|;)(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])', r"\1'", one_line(value, 4000))


def as_csv(comparison: Comparison) -> str:
    """One row for each run, with the status of every gate."""
    columns = [name for name in Row.__struct_fields__ if name != "gates"]
    gates = [*REQUIRED_GATES, *EFFECT_GATES]
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow([*columns, *(f"gate_{name.replace('-', '_')}" for name in gates)])
    for row in comparison.runs:
        values = msgspec.structs.asdict(row) | {"effective_by": " ".join(row.effective_by)}
        statuses = {gate.id: gate.status for gate in row.gates}
        writer.writerow(map(csv_cell, [*(values[name] for name in columns), *map(statuses.get, gates)]))
    return out.getvalue()


def as_json(comparison: Comparison) -> str:
    return msgspec.json.format(msgspec.json.encode(comparison)).decode() + "\n"


def _from_template(name: str) -> Callable[[Comparison], str]:
    def render(comparison: Comparison) -> str:
        environment = templates().overlay(loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")))
        seen = {cause for group in comparison.groups for cause in group.causes}
        cases: dict[str, dict[str, list[tuple[int, Row]]]] = {}
        for number, row in enumerate(comparison.runs):
            cases.setdefault(row.case, {}).setdefault(row.group, []).append((number, row))
        return environment.get_template(name).render(
            **msgspec.structs.asdict(comparison),
            causes=[cause for cause in typing.get_args(Cause) if cause in seen],
            cases=dict(sorted(cases.items())),
            gate_titles=REQUIRED_GATES | EFFECT_GATES,
            demonstration_note=DEMONSTRATION,
            percent=percent,
            amount=amount,
            span=span,
            points=points,
        )

    return render


_FORMATS = {
    ".csv": as_csv,
    ".json": as_json,
    ".md": _from_template("comparison.md.j2"),
    ".html": _from_template("comparison.html.j2"),
}


def renderer_for(output: Path) -> Callable[[Comparison], str]:
    suffix = output.suffix.lower()
    if found := _FORMATS.get({".htm": ".html", ".markdown": ".md"}.get(suffix, suffix)):
        return found
    raise InputError(f"{output}: the name must end in one of {', '.join(_FORMATS)}")
