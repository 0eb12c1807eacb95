"""What is stored about a run: how it was made, and its grade."""

from typing import Literal

from msgspec import Struct

Cause = Literal[
    "patch",
    "path",
    "syntax",
    "import",
    "fixture",
    "mock",
    "wrong-assertion",
    "weak-assertion",
    "flaky",
    "regression",
    "timeout",
    "missing-context",
]
# The last two are reported apart, and say nothing about the agent.
Outcome = Literal["effective", "failed", "broken-case", "lab-failure"]
# A measure is `missing` when it can't run on the case at all, and an `error` when it failed on this patch.
GateStatus = Literal["pass", "fail", "not-run", "not-used", "missing", "error"]
# The edition of the grading rules. Raise it when a change can give the same patch another outcome.
RULES = 3
# What showed that a test doesn't check behaviour.
Experiment = Literal["reworded-fix", "wrong-fix", "clean-tree", "another-date"]

REQUIRED_GATES = {
    "applies": "The patch applies",
    "paths": "It touches only allowed paths",
    "integrity": "It leaves the runner and its results alone",
    "old-tests": "It deletes or weakens no old test",
    "tests-pass": "Its tests run and pass",
    "assertions": "A new test has a meaningful assertion",
    "stable": "Its tests pass again, in other orders",
    "suite": "The full suite passes",
    "behaviour": "Its tests check behaviour",
}
EFFECT_GATES = {
    "coverage": "Coverage of the targets rises",
    "mutants": "It kills mutants that the old suite missed",
    "bug": "It fails on the buggy version",
    "oracle": "It passes the hidden oracle",
}


class AgentUsage(Struct, frozen=True, kw_only=True):
    """None where nobody measured it."""

    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    cost: float | None = None


class VersionPrice(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Per million tokens, in any one currency."""

    input: float
    output: float
    cached: float | None = None


class RunRecord(Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    id: str
    case: str
    case_file: str
    # Of the case as it was prepared: snapshot, prompt and commands.
    fingerprints: dict[str, str]
    group: str
    version_fingerprint: str = ""
    control_for: str = ""
    context_bytes: int | None = None
    # The share of the fix's lines that the task file quotes. None without a bug, or without an agent version.
    retrieved: float | None = None
    price: VersionPrice | None = None
    # The files that the lab put into the workspace or took out of it.
    planted: tuple[str, ...] = ()
    # The agent as it was asked for, and as it turned out to be.
    asked_agent: str = ""
    agent: str = ""
    agent_note: str = ""
    demonstration: bool = False
    usage: AgentUsage = AgentUsage()
    # The SHA-256 of the real patch, when patch.diff has credentials hidden.
    real_patch: str = ""


class Gate(Struct, frozen=True):
    id: str
    status: GateStatus
    evidence: str = ""


class GradeStep(Struct, frozen=True):
    name: str
    status: int | None
    seconds: float


class GradedTest(Struct, frozen=True, kw_only=True):
    """The results of one new or strengthened test."""

    id: str
    # Passed, failed, error or skipped. `buggy` may also be `not-run`, and is None when the case has no bug.
    fixed: str
    buggy: str | None = None
    # It has a meaningful assertion, or it shows the bug.
    counts: bool = False
    # The lines and mutants that neither the old suite nor another new test gets. None where that isn't measured.
    covers_alone: tuple[str, ...] | None = None
    kills_alone: tuple[str, ...] | None = None
    rejected_by: Experiment | None = None
    # Why it fails on the fixed version, or what the experiment found.
    problem: str = ""


class Grade(Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    outcome: Outcome
    cause: Cause | None = None
    # The line that decided the cause, or what broke.
    decided_by: str = ""
    gates: tuple[Gate, ...] = ()
    # Of the case as it was graded.
    fingerprints: dict[str, str] = {}
    new_tests: int = 0
    meaningful_tests: int = 0
    steps: tuple[GradeStep, ...] = ()
    # Grades from before this field existed were made by the first rules.
    rules: int = 1
    tests: tuple[GradedTest, ...] = ()
    # SWT-bench's measure of success. None when it wasn't taken.
    fail_to_pass: bool | None = None

    @property
    def is_charged(self) -> bool:
        """Whether it counts for or against the agent."""
        return self.outcome in ("effective", "failed")

    @property
    def is_valid(self) -> bool:
        """By the gates of its own edition of the rules."""
        required = REQUIRED_GATES.keys() - ({"behaviour"} if self.rules < 3 else set())
        return {gate.id for gate in self.gates if gate.status == "pass"} >= required


class Rejected(Exception):
    """A required gate failed, which ends the grading."""

    def __init__(self, gate: str, cause: Cause, line: str) -> None:
        super().__init__(line)
        self.gate, self.cause, self.line = gate, cause, line


class BrokenCase(Exception):
    """The case can't grade any patch fairly."""
