"""A comparison as CSV, JSON or a page."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from shellproof.compare.formats import amount, csv_cell, percent, points, span
from shellproof.compare.records import ComparedRun, Comparison
from shellproof.errors import InputError
from shellproof.files.records import pretty_json
from shellproof.files.templates import template_environment


@dataclass(frozen=True, kw_only=True)
class ComparisonReport:
    """A comparison, with what its product has to say about it."""

    comparison: Comparison[Any, Any]
    # It is shown only if the comparison is a demonstration.
    demonstration_note: str
    findings: Sequence[str]
    # The rows for a terminal, the header first, and the text below them.
    table: Sequence[Sequence[str]]
    legend: str = ""
    # The columns of each run. An unknown measure is None, which becomes an empty cell.
    csv_rows: Sequence[Mapping[str, object]]
    # The folder with a comparison.ENDING.j2 for each kind of page, and the further values that those use.
    templates: Path
    page_values: Mapping[str, object]

    def render(self, ending: str) -> str:
        """The report in a format that `format_of` gave."""
        if ending == ".json":
            return pretty_json(self.comparison).decode()
        return self._csv() if ending == ".csv" else self._page(f"comparison{ending}.j2")

    def _csv(self) -> str:
        writer = csv.writer(out := io.StringIO())
        writer.writerow(self.csv_rows[0])
        writer.writerows(map(csv_cell, row.values()) for row in self.csv_rows)
        return out.getvalue()

    def _page(self, name: str) -> str:
        cases: dict[str, dict[str, list[tuple[int, ComparedRun]]]] = {}
        for number, run in enumerate(self.comparison.runs):
            cases.setdefault(run.case, {}).setdefault(run.group, []).append((number, run))
        environment = template_environment(self.templates, Path(__file__).with_name("templates"))
        return environment.get_template(name).render(
            {"percent": percent, "amount": amount, "span": span, "points": points},
            **msgspec.structs.asdict(self.comparison),
            **self.page_values,
            cases=dict(sorted(cases.items())),
            findings=self.findings,
            demonstration_note=self.demonstration_note,
        )


def format_of(output: Path, templates: Path) -> str:
    """The format that a file's ending asks for. Raises InputError if it is no table and none of the templates."""
    known = [".csv", ".json", *sorted(page.suffixes[0] for page in templates.glob("comparison.*.j2"))]
    ending = output.suffix.lower()
    if (ending := {".htm": ".html", ".markdown": ".md"}.get(ending, ending)) not in known:
        raise InputError(f"{output}: the name must end in one of {', '.join(known)}")
    return ending
