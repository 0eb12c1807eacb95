"""Causes as reports show them: failing cells grouped into a few faults, and the page on how to fix each."""

import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from shellproof.adapters.causes import CAUSES, HARMS, Cause, UserSymptom
from shellproof.resources import CAUSE_PAGES
from shellproof.shell.fixtures.fixture import LEVELS
from shellproof.shell.verdicts.cell import Cell
from shellproof.shell.verdicts.result import CheckResult

_UNEXPLAINED = UserSymptom("A check fails, and the evidence names no cause", "wrong")
_ONLY_LISTED = UserSymptom("Passed in these runs, but known to fail at times", "waste")


@dataclass(frozen=True)
class CauseGroup:
    """One fault, and the cells that show it."""

    # What a user sees of it.
    title: str
    cause: Cause | None = None
    # One failed check of a fault that is by design. It has the reason and the source.
    choice: CheckResult | None = None
    cells: list[Cell] = field(default_factory=list)
    symptoms: list[UserSymptom] = field(default_factory=list)

    @property
    def level(self) -> str:
        """The lowest level that shows it."""
        return min((cell.results[0].level for cell in self.cells), key=_level_order)

    @property
    def seen(self) -> bool:
        """False for the cells that only a baseline knows to be flaky."""
        return any(cell.count("fail") for cell in self.cells)

    @property
    def rank(self) -> tuple[object, ...]:
        harm = min(HARMS.index(each.harm) for each in self.symptoms)
        apart = (bool(self.choice), not self.seen, self.level == "strict")
        return *apart, harm, _level_order(self.level), -len(self.cells), self.title


def _level_order(level: str) -> int:
    return next((place for place, each in enumerate(LEVELS) if each == level), len(LEVELS))


def group_by_cause(cells: Iterable[Cell]) -> list[CauseGroup]:
    """The worst fault comes first. Those that only strict fixtures show follow the rest, and those by design are last.

    A cell whose checks fail for two causes is in both groups.
    """
    groups: dict[str, CauseGroup] = {}
    for cell in cells:
        for key, new, symptom in _faults_of(cell):
            group = groups.setdefault(key, new)
            group.symptoms.append(symptom)
            if not (group.cells and group.cells[-1] is cell):
                group.cells.append(cell)
    return sorted(groups.values(), key=lambda group: group.rank)


def _faults_of(cell: Cell) -> Iterator[tuple[str, CauseGroup, UserSymptom]]:
    if cell.look == "flaky" and not cell.count("fail"):
        yield _ONLY_LISTED.text, CauseGroup(_ONLY_LISTED.text), _ONLY_LISTED
    for result in cell.results:
        if not (failures := [check for check in result.failures if check.by_design == cell.by_design]):
            continue
        # Beside a check that has a cause, the others most often fail as its consequence.
        explained = [check for check in failures if check.cause and not check.cause.is_a_difference]
        for check in explained or failures[:1]:
            symptom, cause = check.symptom or _UNEXPLAINED, check.cause
            title = cause.symptom if cause and explained else symptom.text
            choice = check if check.by_design else None
            yield check.why if choice else title, CauseGroup(title, cause, choice), symptom


def advice(cause: Cause) -> tuple[str, str]:
    """The page's title, and its Markdown up to the examples."""
    title, introduction, _ = page_parts(CAUSES[cause.id].page)
    # An issue tracker shows every line break, so the lines of a paragraph are joined.
    return title, re.sub(r"(?<=\S)\n *(?=[^\s|-])", " ", introduction)


@functools.cache
def page_parts(page: str) -> tuple[str, str, str]:
    """The title of a page in docs/causes/, its introduction and its examples."""
    title, _, rest = (CAUSE_PAGES / f"{page}.md").read_text(encoding="utf-8").partition("\n")
    introduction, _, examples = rest.partition("\nFixtures: ")
    return title.removeprefix("# "), introduction.strip(), examples.partition("\n\n")[2].strip()
