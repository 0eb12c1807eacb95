"""The measures of a comparison of graded runs."""

from typing import Literal

from msgspec import Struct

from shellproof.compare.records import Comparison
from shellproof.grading.records import Cause, Gate


class GradeRow(Struct, frozen=True, kw_only=True):
    run: str
    case: str
    group: str
    outcome: str
    # Valid and effective. None for a run that is reported apart.
    counts: bool | None
    valid: bool | None
    cause: Cause | None
    decided_by: str
    effective_by: list[str]
    context_bytes: int | None
    tokens: int | None
    seconds: float | None
    cost: float | None
    agent: str
    demonstration: bool
    gates: tuple[Gate, ...]
    # The edition of the rules that graded it.
    rules: int | None = None
    retrieved: float | None = None
    # Each new test that fails or that an experiment rejected, with the reason.
    failing_tests: dict[str, str] = {}


class GradeGroup(Struct, frozen=True, kw_only=True):
    name: str
    cases: int
    runs: int
    apart: int
    valid: int
    effective: int
    # The Valid Effective Test Rate. Every case weighs the same, however many repeats it has.
    rate: float | None
    interval: tuple[float, float] | None
    causes: dict[str, int]
    context_bytes: float | None
    tokens_per_run: float | None
    tokens_per_effective: float | None
    seconds_per_effective: float | None
    cost_per_effective: float | None


class Control(Struct, frozen=True, kw_only=True):
    control: str
    of: str
    # The control's context over the other group's.
    context_ratio: float | None
    explanation: Literal["structure", "volume", "unknown", "unmatched"]
    finding: str


class GradeComparison(Comparison[GradeGroup, GradeRow], frozen=True, kw_only=True):
    baseline: str
    controls: list[Control]
