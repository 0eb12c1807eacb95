"""A process and a listening port, as the host sees them in a sandbox."""

from msgspec import Struct


class Process(Struct, frozen=True, omit_defaults=True):
    pid: int
    started: int
    ppid: int
    pgid: int
    sid: int
    state: str
    argv: tuple[str, ...]
    # Measured in labelled snapshots, and in some others.
    descriptors: int | None = None
    peak_kb: int | None = None
    threads: int | None = None
    # The pipes and sockets that it has open, as /proc names them: `pipe:[1234]`.
    pipes: tuple[str, ...] = ()
    # What descriptors 0, 1 and 2 are open on: a pipe, a socket, a device, `file`, or nothing.
    stdio: tuple[str, ...] = ()
    # Which of HUP, INT and TERM it ignores, and which it has a handler for. None where the observer can't tell.
    ignores: tuple[str, ...] | None = None
    catches: tuple[str, ...] = ()

    @property
    def key(self) -> tuple[int, int]:
        """PIDs are reused; a PID with its start time is not."""
        return self.pid, self.started

    @property
    def zombie(self) -> bool:
        return self.state == "Z"


class Listener(Struct, frozen=True):
    port: int
    address: str
    pids: tuple[int, ...]
