"""The measures of a comparison of task runs. None always means unknown."""

from msgspec import Struct

from shellproof.compare.records import Comparison
from shellproof.compare.repeats import PassAtK


class Figures(Struct, frozen=True, kw_only=True):
    """What one run used and left. In a group, each is the mean over the runs."""

    seconds: float | None
    turns: float | None
    # The input includes both kinds of cached tokens, and the output includes the reasoning.
    input_tokens: float | None
    cache_read_tokens: float | None
    cache_write_tokens: float | None
    output_tokens: float | None
    reasoning_tokens: float | None
    # In US dollars.
    cost: float | None
    files_changed: float | None
    insertions: float | None
    deletions: float | None
    processes_left: float | None
    ports_left: float | None
    # The shell calls that timed out or hung, and the time that the agent waited for them.
    stalled_calls: float | None
    seconds_lost: float | None


class TaskRow(Figures, frozen=True, kw_only=True):
    """One run."""

    run: str
    task: str
    group: str
    agent: str
    version: str
    model: str
    answers: str
    started: str
    outcome: str
    exit_code: int | None
    solved: bool | None
    reason: str
    reward: float | None
    requests: int
    failed_requests: int
    # The edition of the rules that made the verdict.
    rules: int

    @property
    def case(self) -> str:
        return self.task

    @property
    def counts(self) -> bool | None:
        return self.solved


class TaskScore(Struct, frozen=True, kw_only=True):
    """The runs of one group on one task. The interval is over those runs."""

    task: str
    group: str
    runs: int
    judged: int
    solved: int
    rate: float | None
    interval: tuple[float, float] | None


class AgentGroup(Figures, frozen=True, kw_only=True):
    """The runs of one agent with one model."""

    name: str
    runs: int
    # The tasks and the runs that have a verdict.
    tasks: int
    judged: int
    solved: int
    # Every task weighs the same, however many repeats it has.
    rate: float | None
    interval: tuple[float, float] | None
    # All runs' cost, and the judged runs' cost divided by the solved runs.
    total_cost: float | None
    cost_per_solved: float | None
    repeats: list[PassAtK]


class TaskComparison(Comparison[AgentGroup, TaskRow], frozen=True, kw_only=True):
    scores: list[TaskScore]
    # The editions of the rules that made the verdicts.
    rules: list[int]
