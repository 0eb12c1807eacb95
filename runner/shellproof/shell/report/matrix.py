"""Results as a table of fixtures and harnesses."""

import collections
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from shellproof.shell.fixtures.fixture import LEVELS
from shellproof.shell.report.causes import CauseGroup, group_by_cause
from shellproof.shell.results.baselines import cells_with_flaky
from shellproof.shell.verdicts.baseline import Known
from shellproof.shell.verdicts.cell import Cell, Look, version_order
from shellproof.shell.verdicts.result import Result

# A state is always told by its sign and its word as well, never by colour alone.
SIGNS: dict[Look, str] = {
    "pass": "✓",
    "partial": "◐",
    "fail": "✗",
    "design": "◇",
    "flaky": "≈",
    "unsupported": "\u2013",
    "error": "!",
}


@dataclass(frozen=True)
class Column:
    adapter: str
    version: str
    cells: dict[str, Cell]
    counts: collections.Counter[Look]
    # Runs, not cells: an error among repeats must not vanish behind their verdict.
    errors: int
    unisolated: bool

    @property
    def faults(self) -> list[CauseGroup]:
        return group_by_cause(self.cells.values())


@dataclass(frozen=True)
class Matrix:
    cells: list[Cell]
    columns: list[Column]
    # The names of the fixtures, by level.
    levels: dict[str, list[str]]


def sign_of(cell: Cell) -> str:
    return SIGNS[cell.look]


def matrix_of(results: Iterable[Result], baseline: Mapping[str, Known] | None = None) -> Matrix:
    """`baseline` says which cells are flaky though their runs agree. The default is each shipped adapter's own."""
    cells = cells_with_flaky(results, baseline)
    harnesses: dict[tuple[str, str], dict[str, Cell]] = {}
    for cell in cells:
        harnesses.setdefault((cell.adapter, cell.version), {})[cell.fixture] = cell
    columns = [
        Column(
            adapter,
            version,
            own,
            collections.Counter(cell.look for cell in own.values()),
            sum(cell.count("error") for cell in own.values()),
            any(result.sandbox == "local" for cell in own.values() for result in cell.results),
        )
        for (adapter, version), own in harnesses.items()
    ]
    # Reading versions loads a library, which the summary of a run on one harness shouldn't wait for.
    if columns[1:]:
        columns.sort(key=lambda column: (column.adapter, version_order(column.version)))
    level_of = {cell.fixture: cell.results[0].level for cell in cells}
    levels = {str(level): sorted(name for name in level_of if level_of[name] == level) for level in LEVELS}
    return Matrix(cells, columns, {level: names for level, names in levels.items() if names})
