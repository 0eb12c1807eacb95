"""What a probe found: the harness's word on each command, and what the host saw."""

from msgspec import Struct

from shellproof.sandbox.processes import Listener, Process
from shellproof.shell.history import Outcome
from shellproof.shell.verdicts.result import Result


class ProbeStep(Struct, frozen=True, kw_only=True):
    command: str
    outcome: Outcome
    exit_code: int | None
    output: str
    raw: str
    seconds: float
    # The workload's processes that the host saw during this command, and those alive when the answer came.
    processes_seen: int
    alive_after: tuple[Process, ...]
    # Which of the probe's commands this is, counted from 0.
    position: int = 0


class Probe(Struct, frozen=True, kw_only=True):
    """Commands after a hang or a crash aren't run, and have no step."""

    steps: tuple[ProbeStep, ...]
    survivors: tuple[Process, ...]
    listeners: tuple[Listener, ...]
    notes: tuple[str, ...]
    platform: str
    bundle: str
    result: Result
    # The positions of commands that were sent, and whose answer the lab never saw. They may well have run.
    unanswered: tuple[int, ...] = ()
    # The harness gives no exit code for a success, so its absence stands for 0.
    omits_exit_code_0: bool = False

    def step_at(self, position: int) -> ProbeStep | None:
        return next((step for step in self.steps if step.position == position), None)
