"""What every comparison holds. A product adds its own measures, and the JSON output is exactly these records."""

from typing import Generic, Literal, Protocol, TypeVar

from msgspec import Struct


class ComparedRun(Protocol):
    @property
    def case(self) -> str: ...

    @property
    def group(self) -> str: ...

    @property
    def counts(self) -> bool | None:
        """Whether the run succeeded. None for a run that is in no rate."""


GroupT = TypeVar("GroupT")
RunT = TypeVar("RunT", bound=ComparedRun)


class Pair(Struct, frozen=True, kw_only=True):
    group: str
    against: str
    cases: int
    better: int
    worse: int
    difference: float | None
    interval: tuple[float, float] | None
    p: float
    adjusted_p: float = 1.0
    winner: str | None = None
    too_small: bool = False
    finding: str = ""


class Comparison(Struct, Generic[GroupT, RunT], frozen=True, kw_only=True):
    format: Literal[1] = 1
    # True when some run is no finding about any agent, as when a script answered.
    demonstration: bool
    groups: list[GroupT]
    pairs: list[Pair]
    warnings: list[str]
    runs: list[RunT]
