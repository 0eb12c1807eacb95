"""What the rest of the lab needs from a sandbox, whichever kind it is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from msgspec import Struct

from shellproof.adapters.declaration import ChosenAdapter
from shellproof.files.types import SandboxKind
from shellproof.guest.common.wire import Channel
from shellproof.sandbox.engine.capacity import Capacity, own_capacity
from shellproof.sandbox.processes import Listener, Process

# Takes a one-line message about slow work, such as a build.
Announce = Callable[[str], None]


class Table(Struct, frozen=True):
    """A sandbox's processes and listening sockets at one moment."""

    processes: tuple[Process, ...]
    # Clock ticks (hundredths of a second) that those processes have used.
    ticks: int
    # None when sockets weren't asked for.
    listeners: tuple[Listener, ...] | None = None
    socket_table: str = ""
    # The seconds that the look spent on its way through the engine and back.
    delay: float = 0


@dataclass(frozen=True)
class Layout:
    """Where things are, as the guest sees them."""

    lab: str
    harness: str
    worker: tuple[str, ...]


@dataclass(frozen=True)
class Cleanup:
    clean: bool
    detail: str


class DebugShell(Protocol):
    """A shell on a pseudo-terminal. It ends when its user leaves it, or with the sandbox."""

    def read(self) -> bytes:
        """What the shell shows next; empty once it has ended."""

    def type(self, keys: bytes) -> None: ...

    def resize(self, columns: int, rows: int) -> None: ...

    def close(self) -> None: ...


class Sandbox(Protocol):
    """A running supervisor, and the means to look at everything around it."""

    layout: Layout
    observer: str | None
    # Host paths that must not be saved, each with the text that replaces it.
    private_paths: dict[str, str]

    @property
    def channel(self) -> Channel:
        """Raises LabError if the sandbox failed to start. It must be destroyed all the same."""

    def look(self, *, sockets: bool, measured: bool) -> Table:
        """Raises LabError rather than return a table that may be incomplete."""

    def engine_table(self) -> str | None:
        """The raw `docker top` table."""

    def stderr_tail(self) -> str:
        """The supervisor's recent stderr."""

    def open_shell(self, workdir: str, env: Mapping[str, str]) -> DebugShell:
        """A shell beside the harness, for `--debug`. Raises LabError where the sandbox can't give one."""

    def destroy(self) -> Cleanup:
        """Ends every process and removes the sandbox. A failure is in the result, and isn't raised."""


@dataclass(frozen=True)
class Installed:
    """An adapter whose harness is installed, from which any number of fresh sandboxes can be opened."""

    adapter: ChosenAdapter
    version: str
    sandbox: SandboxKind
    engine: str | None
    image: str | None
    platform: str
    open: Callable[[], Sandbox]
    # Of the machine on which the sandboxes run. It may ask the engine, and raise LabError.
    capacity: Callable[[], Capacity] = own_capacity
    # Which state of a checkout or an archive was installed. It is empty for a published package.
    source: str = ""
