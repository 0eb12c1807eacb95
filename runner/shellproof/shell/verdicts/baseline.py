"""Known failures, check by check, and how a run differs from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from shellproof.files.types import Name, Strict
from shellproof.shell.verdicts.cell import Cell

# The ids of checks, by fixture.
Checks = dict[Name, tuple[Name, ...]]
# The edition of the shipped fixtures. It goes up with each release that adds a fixture or a check.
SUITE = 3
_TITLES = {
    "new": "new failure",
    "stale": "no longer fails",
    "error": "error",
    "added": "a check that is newer than the baseline fails",
    "unsupported": "not judged",
    "supported": "no longer unsupported",
}


class Known(Strict, frozen=True, kw_only=True):
    """What one adapter is known to get wrong."""

    # The harness version that this was recorded on. It is for readers: the list applies to any version.
    version: str = ""
    # The edition of the shipped fixtures that this was recorded with. It tells which failing checks are newer.
    suite: int = 1
    fails: Checks = {}
    # Checks that may pass or fail.
    flaky: Checks = {}
    # What the adapter's declaration rules out. None in a file from before this was recorded.
    unsupported: dict[Name, tuple[Name, ...] | Literal["all"]] | None = None
    # The names above that aren't of shipped fixtures. Without this, a run can't tell them from misspelt ones.
    own_fixtures: tuple[Name, ...] = ()


class BaselineFile(Strict, frozen=True, kw_only=True):
    """The contents of baseline.yaml. The keys of `adapters` are `NAME` or `NAME+MODE`."""

    format: Literal[1]
    adapters: dict[str, Known] = {}


@dataclass(frozen=True)
class Surprise:
    kind: Literal["new", "stale", "error", "added", "unsupported", "supported"]
    fixture: str
    adapter: str
    version: str
    # Empty where it is about the whole fixture.
    check: str
    detail: str

    def __str__(self) -> str:
        where = f"{self.fixture} on {self.adapter} {self.version}" + f", check {self.check}" * bool(self.check)
        return f"{_TITLES[self.kind]}: {where}: {self.detail}"


@dataclass(frozen=True)
class BaselineDiff:
    # By fixture, adapter and version.
    by_cell: dict[tuple[str, str, str], list[Surprise]] = field(default_factory=dict)
    # How many failing checks the baseline excused.
    known: int = 0
    # How many unsupported fixtures it couldn't speak of, because it is from before those were recorded.
    unrecorded: int = 0
    # What the run was held against, by adapter.
    baseline: Mapping[str, Known] = field(default_factory=dict)

    @property
    def surprises(self) -> list[Surprise]:
        return [surprise for group in self.by_cell.values() for surprise in group]

    @property
    def added(self) -> list[Surprise]:
        """The surprises that are failures of checks newer than the baseline."""
        return [surprise for surprise in self.surprises if surprise.kind == "added"]

    def about(self, cell: Cell) -> list[Surprise]:
        return self.by_cell.get((cell.fixture, cell.adapter, cell.version), [])

    @property
    def exit_status(self) -> int:
        kinds = {surprise.kind for surprise in self.surprises}
        return 3 if "error" in kinds else 1 if kinds else 0
