"""What a probe found: the harness's word on each command, and what the host saw."""

from msgspec import Struct

from shellproof.model.history import Listener, Outcome, Process
from shellproof.model.result import Result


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


class Probe(Struct, frozen=True, kw_only=True):
    """Commands after a hang or a crash aren't run, and have no step."""

    steps: tuple[ProbeStep, ...]
    survivors: tuple[Process, ...]
    listeners: tuple[Listener, ...]
    notes: tuple[str, ...]
    platform: str
    bundle: str
    result: Result
