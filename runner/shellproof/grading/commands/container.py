"""Fresh containers in which a case's commands run."""

import contextlib
import math
import threading
from collections.abc import Iterator, Mapping, Sequence

from shellproof.adapters.declaration import Limits
from shellproof.errors import Interrupted, LabError
from shellproof.grading.evidence.command import CommandResult
from shellproof.grading.trees import File
from shellproof.guest.common.wire import data_events, unpacked
from shellproof.sandbox.connection import Connection, Frame
from shellproof.sandbox.container import Container
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.images.chain import pack_tree
from shellproof.sandbox.images.staging import guest_tree
from shellproof.sandbox.observers import GUEST_ENTRY

# The guest ends a command that overruns. This is for a guest that has itself stopped answering.
GRACE_SECONDS = 120


class GradingContainer(Container):
    """A started container with no network. Its commands share a workspace, and no process outlives its command."""

    def __init__(self, engine: Engine, image: str, limits: Limits) -> None:
        argv = ["/usr/bin/python3", "-IS", GUEST_ENTRY, "command_runner", "in-container"]
        super().__init__(engine, image, argv, limits, {"cap_add": ["SETUID"]}, user="0:1000", working_dir="/")
        self._reports: dict[str, list[bytes]] = {}
        self.put(pack_tree(guest_tree()))
        self._connection = Connection(self.start(), "a grading container", self.stderr_tail, {"report": self._keep})

    def run(
        self, command: str, env: Mapping[str, str], seconds: float, files: Mapping[str, File], watch: Sequence[str]
    ) -> CommandResult:
        """Writes `files` into the workspace, and then runs a command there with bash, for at most `seconds`.

        The result names the files of `watch` that the command changed. Raises LabError if the container is lost.
        """
        # A timer and not a limit on the reply, because sending the files can hang too.
        watchdog = threading.Timer(seconds + GRACE_SECONDS, self.hang_up)
        watchdog.daemon = True
        watchdog.start()
        try:
            for name, file in sorted(files.items(), key=lambda item: item[1].kind != "absent"):
                for event in data_events("file", file.data, name=name, kind=file.kind):
                    self._connection.notify(event)
            request = {"command": command, "env": dict(env), "seconds": seconds, "watch": list(watch)}
            reply = self._connection.ask("run", math.inf, **request)
        finally:
            watchdog.cancel()
        reports, self._reports = {name: b"".join(pieces) for name, pieces in self._reports.items()}, {}
        return CommandResult(reports=reports, **reply)

    def _keep(self, frame: Frame) -> None:
        self._reports.setdefault(frame["name"], []).append(unpacked(frame))


class GradingContainers:
    """Hands out containers, and makes sure at the end that all are gone."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.closed = False
        self._open: set[GradingContainer] = set()
        self._removals: list[threading.Thread] = []
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def fresh(self, image: str, limits: Limits, started: GradingContainer | None = None) -> Iterator[GradingContainer]:
        """`started` is one that was made ahead of time, and never used."""
        container = started or GradingContainer(self.engine, image, limits)
        try:
            with self._lock:
                self._open.add(container)
            if self.closed:
                raise Interrupted("Interrupted.")
            yield container
        except LabError:
            if self.closed:
                raise Interrupted("Interrupted.") from None
            raise
        finally:
            container.hang_up()
            # The next command needn't wait for this.
            removal = threading.Thread(target=container.discard, daemon=True)
            removal.start()
            with self._lock:
                self._open.discard(container)
                self._removals = [*filter(threading.Thread.is_alive, self._removals), removal]

    def close(self) -> None:
        """Also ends the commands that are running, whose callers get `Interrupted`."""
        self.closed = True
        with self._lock:
            containers, removals = list(self._open), list(self._removals)
        for container in containers:
            container.hang_up()
        for removal in removals:
            removal.join()
