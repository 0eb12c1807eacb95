"""What an agent left running, as the lab's observer sees it before the container goes."""

import time
from collections.abc import Collection

from shellproof.sandbox.base import Table
from shellproof.tasks.container import TaskContainer
from shellproof.tasks.record import LeftRunning

# A process that is on its way out gets this long before it counts.
GRACE_SECONDS = 1.0


def find_leftovers(
    container: TaskContainer, ours: Collection[int], proxy_port: int | None, shared_network: bool, wait: bool
) -> LeftRunning:
    """`ours` are the supervisor, the daemon and the agent itself. On the host's network, most ports are others'."""
    deadline = time.monotonic() + (GRACE_SECONDS if wait else 0)
    while True:
        table = container.look()
        others = {1, *ours, *_services(container.services, table)}
        processes = tuple(each for each in table.processes if each.pid not in others and not each.zombie)
        if not processes or time.monotonic() >= deadline:
            break
        time.sleep(0.1)
    served = (
        {proxy_port, *(each.port for each in container.services.listeners or ())}
        if container.services
        else {proxy_port}
    )
    pids = {each.pid for each in processes}
    listeners = tuple(
        each
        for each in table.listeners or ()
        if pids.intersection(each.pids) or not (each.pids or shared_network or each.port in served)
    )
    return LeftRunning(processes=processes, listeners=listeners)


def _services(before: Table | None, now: Table) -> set[int]:
    """The processes that the image started itself, and those that have since joined their sessions."""
    sessions = {each.sid for each in before.processes if each.pid != 1} if before else set()
    return {each.pid for each in now.processes if each.sid in sessions}
