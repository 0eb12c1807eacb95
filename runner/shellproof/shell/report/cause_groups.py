"""Groups failing cells by cause, so that many red cells read as a few bugs."""

from collections.abc import Iterable
from dataclasses import dataclass

from shellproof.adapters.causes import Cause
from shellproof.shell.verdicts.cell import Cell

BY_DESIGN, UNKNOWN = "by-design", "unknown"


@dataclass(frozen=True)
class CauseGroup:
    # A cause's id, BY_DESIGN or UNKNOWN.
    key: str
    title: str
    cause: Cause | None
    cells: list[Cell]


def group_by_cause(cells: Iterable[Cell]) -> list[CauseGroup]:
    """The largest group comes first; failures with no known cause, and those by design, come last.

    A cell whose checks fail for two causes is in both groups.
    """
    groups: dict[str, CauseGroup] = {}
    for cell in (each for each in cells if each.count("fail")):
        checks = [check for result in cell.results for check in result.failures if not check.by_design]
        causes = {check.cause.id: check.cause for check in checks if check.cause}
        own = [CauseGroup(cause.id, cause.title, cause, []) for cause in causes.values()]
        other = (UNKNOWN, "The evidence names no cause") if checks else (BY_DESIGN, "By design")
        for group in own or [CauseGroup(*other, None, [])]:
            groups.setdefault(group.key, group).cells.append(cell)
    return sorted(groups.values(), key=lambda each: (not each.cause, each.key == BY_DESIGN, -len(each.cells), each.key))
