"""How much work the machine that runs the sandboxes can take."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Capacity:
    cores: int
    # None when it isn't known.
    memory_mb: int | None = None
    # False for an engine in a virtual machine or on another host. Our own CPU load then says nothing about it.
    is_this_machine: bool = True

    def room_for(self, per_core: int, each_mb: int, most: int) -> int:
        """How many jobs of `each_mb` may run at once. It is at least one."""
        by_memory = most if self.memory_mb is None else self.memory_mb // each_mb
        return max(1, min(per_core * self.cores, by_memory, most))


def own_capacity() -> Capacity:
    """The capacity of this machine, as far as this process may use it."""
    return Capacity(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
