"""Presence before absence: what the host saw alive, and when."""

from collections.abc import Iterable, Sequence

from shellproof.model.fixture import tag
from shellproof.model.history import Answered, Asked, Event, Process, Snapshot
from shellproof.model.steps import Run


def tagged(snapshot: Snapshot, workload: str, nonce: str) -> list[Process]:
    wanted = tag(workload, nonce)
    return [process for process in snapshot.processes if wanted in process.argv and not process.zombie]


def ever_alive(events: Iterable[Event], workload: str, nonce: str) -> bool:
    return any(isinstance(event, Snapshot) and tagged(event, workload, nonce) for event in events)


def late_workloads(events: Sequence[Event], step: Run, nonce: str) -> list[str]:
    """The workloads that a timeout overtook. The host's clock starts first, so this errs toward a retry."""
    asks = [event for event in events if isinstance(event, Asked) and event.step == step.id and event.action == "run"]
    if not asks or (asked := asks[-1]).timeout is None:
        return []
    answer = next((event for event in events if isinstance(event, Answered) and event.request == asked.request), None)
    if answer is None or answer.outcome not in ("timed-out", "still-running"):
        return []
    in_time = [event for event in events if asked.t <= event.t <= asked.t + asked.timeout]
    return [name for name in step.spawns if not ever_alive(in_time, name, nonce)]
