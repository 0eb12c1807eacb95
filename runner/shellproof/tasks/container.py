"""A container of a task run, the agent's or the proxy's. Nothing of the host is mounted: files go in as archives."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from shellproof.adapters.declaration import Limits
from shellproof.sandbox.base import Table
from shellproof.sandbox.connection import Connection, Frame, Handlers
from shellproof.sandbox.container import Container
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.images.chain import pack_tree
from shellproof.sandbox.images.staging import Tree, guest_tree
from shellproof.tasks.load.file import Network

NO_BRIDGE = "The engine has no bridge, so there is no open network. `--network host` gives the host's own."
REPLY_SECONDS = 900


class Rights(NamedTuple):
    """What a container's program gets beyond the defaults of `create_container`, as that function's arguments."""

    host: dict[str, Any]
    options: dict[str, Any]


NO_RIGHTS = Rights({}, {})
# The supervisor needs these to start the agent as another user, end it and read its files. The agent has none.
SUPERVISOR = Rights({"cap_add": ["SETUID", "SETGID", "KILL", "CHOWN", "DAC_OVERRIDE"]}, {"user": "0:0"})


def open_network(engine: Engine) -> str:
    """The engine's bridge, or no network on an engine that has none. The host's would open its loopback."""
    return "bridge" if engine.has_bridge() else "none"


def docker_network(engine: Engine, network: Network) -> str:
    """Docker's name for the network that an agent or a task's solution gets."""
    return open_network(engine) if network == "open" else "host" if network == "host" else "none"


class TaskContainer:
    """A container and the connection to its program."""

    def __init__(
        self, engine: Engine, title: str, image: str, argv: Sequence[str], network: str, limits: Limits, rights: Rights
    ) -> None:
        self._title, self._started = title, False
        self._container = Container(
            engine, image, argv, limits, {"network_mode": network} | rights.host, **rights.options
        )
        self.put, self.remove = self._container.put, self._container.remove
        self.set_bridged = self._container.set_bridged
        # The fields of a supervisor's `prepare` request that don't depend on who asks.
        self.preparation: Frame = {}
        # What ran before the agent did, where the image starts services of its own.
        self.services: Table | None = None

    def start(self, files: Tree, handlers: Handlers, on_end: Callable[[], None]) -> None:
        """Starts it, with the guest's code and `files` added. `Connection` explains the other arguments."""
        self.put(pack_tree(guest_tree() | files))
        channel = self._container.start()
        self.connection = Connection(channel, self._title, self._container.stderr_tail, handlers, on_end)
        self._started = True

    def send(self, event: Frame) -> None:
        """Sends an event. It is dropped if the container isn't running."""
        if self._started:
            self.connection.notify(event)

    def ask(self, op: str, /, **fields: object) -> Frame:
        """Sends a request, and returns its reply. It raises what `Connection.reply` raises."""
        return self.connection.ask(op, REPLY_SECONDS, **fields)

    def prepare(self, **fields: object) -> Frame:
        return self.ask("prepare", **self.preparation, **fields)

    def look(self) -> Table:
        """The container's processes and listening ports."""
        with contextlib.closing(self._container.observer()) as observer:
            return observer.look(sockets=True, measured=False)
