"""Causes as reports show them: failing cells grouped into a few bugs, and the gist of the page on each."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from shellproof.adapters.causes import CAUSES, Cause
from shellproof.resources import CAUSE_PAGES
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


def advice(cause: Cause) -> tuple[str, str]:
    """The page's title, and its Markdown up to the examples."""
    return _introduction(CAUSES[cause.id].page)


@functools.cache
def _introduction(page: str) -> tuple[str, str]:
    title, _, rest = (CAUSE_PAGES / f"{page}.md").read_text(encoding="utf-8").partition("\n")
    text = rest.partition("\nFixtures: ")[0].strip()
    # An issue tracker shows every line break, so the lines of a paragraph are joined.
    return title.removeprefix("# "), re.sub(r"(?<=\S)\n *(?=[^\s|-])", " ", text)
