"""A container of a task run, the agent's or the proxy's. Nothing of the host is mounted: files go in as archives."""

import contextlib
import queue
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any

from shellproof.guest.common.wire import WireError
from shellproof.model.adapter import Limits
from shellproof.model.errors import InputError, LabError, ShellproofError
from shellproof.sandbox.attach import Attachment
from shellproof.sandbox.base import Table
from shellproof.sandbox.container import attach_and_start, create_container
from shellproof.sandbox.engine import Engine, engine_errors
from shellproof.sandbox.images import pack_tree
from shellproof.sandbox.observers import choose_observer
from shellproof.sandbox.ownership import remove_container
from shellproof.sandbox.staging import Tree, guest_tree, last_lines

Frame = dict[str, Any]
Handlers = Mapping[str, Callable[[Frame], object]]

REPLY_SECONDS = 900
# For the supervisor alone, to start the agent as another user, end it and read what it left. The agent has none.
SUPERVISOR_CAPABILITIES = ["SETUID", "SETGID", "KILL", "CHOWN", "DAC_OVERRIDE"]


def open_network(engine: Engine) -> str:
    """The engine's bridge, or the host's own network on an engine that has none."""
    with engine_errors("listing networks"):
        return "bridge" if any(each["Name"] == "bridge" for each in engine.api.networks()) else "host"


class TaskContainer:
    """Made, filled with `put`, then started. Its program answers each order with a `reply` frame."""

    def __init__(
        self, engine: Engine, title: str, image: str, argv: Sequence[str], network: str, limits: Limits, root: bool
    ) -> None:
        self._engine, self._title = engine, title
        self._attachment: Attachment | None = None
        self._replies: queue.SimpleQueue[Frame | None] = queue.SimpleQueue()
        # Why the host stopped listening, when that wasn't the container's end.
        self._failure: ShellproofError | None = None
        host = {"network_mode": network, "cap_add": SUPERVISOR_CAPABILITIES if root else []}
        user = {"user": "0:0"} if root else {}
        self.container = create_container(engine, image, list(argv), limits, host, entrypoint=[], **user)

    def put(self, archive: IO[bytes]) -> None:
        archive.seek(0)
        with engine_errors(f"copying files into {self._title}"):
            self._engine.api.put_archive(self.container, "/", archive)

    def start(self, files: Tree, handlers: Handlers, on_end: Callable[[], None]) -> None:
        """Handlers run on a thread of their own, by the kind of the frame."""
        self.put(pack_tree(guest_tree() | files))
        self._attachment = attach_and_start(self._engine, self.container)
        self._channel = self._attachment.channel()
        self._listening = threading.Thread(target=self._listen, args=(handlers, on_end), daemon=True)
        self._listening.start()

    def send(self, frame: Frame) -> None:
        """A frame for a container that has ended is dropped; `on_end` and `reply` tell of that."""
        if self._attachment:
            with contextlib.suppress(OSError, ValueError):
                self._channel.send(frame)

    def reply(self) -> Frame:
        try:
            frame = self._replies.get(timeout=REPLY_SECONDS)
        except queue.Empty:
            raise LabError(f"No answer came from {self._title} in {REPLY_SECONDS} s.") from None
        if frame is None:
            self._replies.put(None)
            said = last_lines(self._attachment.stderr.decode(errors="replace")) if self._attachment else ""
            raise self._failure or LabError(f"{self._title.capitalize()} ended unexpectedly.\n{said}".strip())
        if "refused" in frame:
            raise InputError(frame["refused"])
        if "error" in frame:
            raise LabError(f"In {self._title}: {frame['error']}")
        return frame

    def ask(self, kind: str, **order: object) -> Frame:
        self.send({"kind": kind, **order})
        return self.reply()

    def look(self) -> Table:
        with contextlib.closing(choose_observer(self._engine, self.container)) as observer:
            return observer.look(sockets=True, measured=False)

    def remove(self) -> None:
        try:
            if not remove_container(self._engine, self.container):
                raise LabError(f"Container {self.container[:12]} couldn't be removed; try `shellproof clean`.")
        finally:
            if self._attachment:
                self._attachment.hang_up()

    def _listen(self, handlers: Handlers, on_end: Callable[[], None]) -> None:
        try:
            while (frame := self._channel.receive()) is not None:
                if frame["kind"] == "reply":
                    self._replies.put(frame)
                else:
                    handlers[frame["kind"]](frame)
        except ShellproofError as error:
            self._failure = error
        except (WireError, OSError, ValueError, LookupError, TypeError) as error:
            self._failure = LabError(f"Can't use a frame from {self._title}: {type(error).__name__}: {error}")
        finally:
            self._replies.put(None)
            on_end()
