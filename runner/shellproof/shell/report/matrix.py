"""Results as a table of fixtures and harnesses."""

import collections
from collections.abc import Iterable
from dataclasses import dataclass

from shellproof.shell.fixtures.fixture import LEVELS
from shellproof.shell.verdicts.cell import Cell, State, cells_of, version_order
from shellproof.shell.verdicts.result import Result

# A state is always told by its sign and its word as well, never by colour alone.
SIGNS: dict[State, str] = {"pass": "✓", "fail": "✗", "flaky": "≈", "unsupported": "\u2013", "error": "!"}
BY_DESIGN_SIGN = "◇"


@dataclass(frozen=True)
class Column:
    adapter: str
    version: str
    cells: dict[str, Cell]
    counts: collections.Counter[State]
    # Runs, not cells: an error among repeats must not vanish behind their verdict.
    errors: int
    unisolated: bool

    @property
    def by_design(self) -> int:
        return sum(cell.by_design for cell in self.cells.values())

    @property
    def decided(self) -> int:
        return self.counts["pass"] + self.counts["fail"] + self.counts["flaky"]


@dataclass(frozen=True)
class Matrix:
    cells: list[Cell]
    columns: list[Column]
    # The names of the fixtures, by level.
    levels: dict[str, list[str]]


def sign_of(cell: Cell) -> str:
    return BY_DESIGN_SIGN if cell.by_design else SIGNS[cell.state]


def matrix_of(results: Iterable[Result]) -> Matrix:
    cells = cells_of(results)
    harnesses: dict[tuple[str, str], dict[str, Cell]] = {}
    for cell in cells:
        harnesses.setdefault((cell.adapter, cell.version), {})[cell.fixture] = cell
    columns = [
        Column(
            adapter,
            version,
            own,
            collections.Counter(cell.state for cell in own.values()),
            sum(cell.count("error") for cell in own.values()),
            any(result.sandbox == "local" for cell in own.values() for result in cell.results),
        )
        for (adapter, version), own in harnesses.items()
    ]
    columns.sort(key=lambda column: (column.adapter, version_order(column.version)))
    level_of = {cell.fixture: cell.results[0].level for cell in cells}
    levels = {str(level): sorted(name for name in level_of if level_of[name] == level) for level in LEVELS}
    return Matrix(cells, columns, {level: names for level, names in levels.items() if names})
