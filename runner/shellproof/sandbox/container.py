"""The life of a container: create, fill, attach, start, look into, remove. All of the lab's containers use this."""

import atexit
import contextlib
import io
import secrets
import signal
import tarfile
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import IO, Any

import docker.errors

from shellproof.adapters.declaration import Limits
from shellproof.errors import Interrupted, LabError
from shellproof.guest.common.wire import Channel
from shellproof.sandbox.engine.attach import Attachment
from shellproof.sandbox.engine.client import Engine, engine_errors
from shellproof.sandbox.engine.janitor import ensure_janitor
from shellproof.sandbox.engine.ownership import container_labels, remove_container
from shellproof.sandbox.observers import GUEST_USER, HostObserver, ResidentObserver, choose_observer

STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
# `args` must come last, and no column names a user of the host.
TOP_COLUMNS = "-eo pid,ppid,pgid,sid,stat,nlwp,args"

_set_ups: set[threading.Event] = set()
_exiting = threading.Event()


class Container:
    """A container whose main process is a guest program. Nothing exists on the engine before `start`.

    The program exits at the end of its stdin, and the engine then removes the container. So a container that has
    started goes away even if the lab is killed. The arguments are those of `create_container`. Methods raise LabError
    when the engine fails.
    """

    def __init__(
        self,
        engine: Engine,
        image: str,
        argv: Sequence[str],
        limits: Limits,
        host: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        self.engine, self.id = engine, ""
        self._create = partial(create_container, engine, image, list(argv), limits, host, entrypoint=[], **options)
        # Set before the engine is asked, because a container may exist even if its id never arrives.
        self._name = ""
        self._archives: list[IO[bytes]] = []
        self._attachment: Attachment | None = None

    def put(self, archive: IO[bytes]) -> None:
        """Unpacks a tar archive at `/`. Before the start, the archive is only kept, so leave it open until then."""
        if not self.id:
            self._archives.append(archive)
            return
        archive.seek(0)
        with engine_errors("copying files into a container"):
            self.engine.api.put_archive(self.id, "/", archive)

    def start(self) -> Channel:
        """Creates, fills and starts the container, and returns the channel to its program. A failure leaves nothing."""
        try:
            with _uninterrupted():
                self._name = f"shellproof-{secrets.token_hex(8)}"
                self.id = self._create(name=self._name)
                try:
                    while self._archives:
                        self.put(self._archives.pop(0))
                    self._attachment = attach_and_start(self.engine, self.id)
                finally:
                    # This can't wait for the handler below, because a delayed signal may end this process first.
                    if not self._attachment:
                        self.discard()
        except BaseException:
            self.discard()
            raise
        return self._attachment.channel()

    def set_bridged(self, bridged: bool) -> None:
        """Takes a container that was created on the engine's bridge off it, or puts it back."""
        with engine_errors("changing a container's network"):
            api = self.engine.api
            (api.connect_container_to_network if bridged else api.disconnect_container_from_network)(self.id, "bridge")

    def observer(self) -> HostObserver | ResidentObserver:
        """A new way to read the container's processes and sockets. The caller closes it."""
        return choose_observer(self.engine, self.id)

    def top(self) -> str:
        """The engine's own table of processes, as text."""
        with engine_errors("listing a container's processes"):
            try:
                top = self.engine.api.top(self.id, TOP_COLUMNS)
            except docker.errors.APIError as error:
                # This table is only extra evidence, and some engines have no `ps`.
                return f"docker top failed: {error.explanation}\n"
        return "".join("\t".join(row) + "\n" for row in (top["Titles"], *(top["Processes"] or ())))

    def stderr_tail(self) -> str:
        """The end of what the program wrote to stderr."""
        return self._attachment.stderr_tail() if self._attachment else ""

    def hang_up(self) -> None:
        """Closes the program's stdin, without waiting for the container to go. Any thread may call this."""
        if self._attachment:
            self._attachment.hang_up()

    def remove(self) -> None:
        """Returns once the container is gone, with every process in it. It is safe to call this at any time."""
        try:
            if self._name and not remove_container(self.engine, self.id or self._name):
                raise LabError(f"Container {self._name} couldn't be removed.")
        except LabError as error:
            raise LabError(f"{str(error).rstrip('.')}. `shellproof clean` removes what is left.") from None
        finally:
            self.hang_up()

    def discard(self) -> None:
        """Like `remove`, but ignores a failure. A later run removes what is left."""
        with contextlib.suppress(LabError):
            self.remove()


@contextlib.contextmanager
def stop_signals_handled(handler: Callable[[int], object]) -> Iterator[None]:
    """During the block, SIGINT, SIGTERM and SIGHUP only call `handler`. Off the main thread, this does nothing."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    with contextlib.ExitStack() as restore:
        for number in (getattr(signal, name) for name in STOP_SIGNALS if on_main_thread and hasattr(signal, name)):
            previous = signal.getsignal(number)
            # `nohup` ignores SIGHUP on purpose. A handler that is None was set outside Python, and can't be put back.
            if previous is not None and (number.name, previous) != ("SIGHUP", signal.SIG_IGN):
                restore.callback(signal.signal, number, previous)
                signal.signal(number, lambda number, _: handler(number))
        yield


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Makes a stop signal, and the exit of this process, wait for the end of the block.

    A container that was created and never started doesn't go away by itself, so its set-up must not be cut short.
    The janitor is for SIGKILL, which can't be made to wait.
    """
    ensure_janitor()
    caught: list[int] = []
    _set_ups.add(done := threading.Event())
    try:
        if _exiting.is_set():
            raise Interrupted("Interrupted.")
        with stop_signals_handled(caught.append):
            yield
    finally:
        _set_ups.discard(done)
        done.set()
        for number in caught:
            signal.raise_signal(number)


@atexit.register
def _wait_for_set_ups() -> None:
    """Python itself doesn't wait for daemon threads, which may be setting up a container."""
    _exiting.set()
    for done in list(_set_ups):
        done.wait()


def read_image_file(engine: Engine, image: str, path: str, limit: int) -> bytes:
    """Up to `limit` bytes of a file in an image; empty if there is no such file. Nothing of the image is run."""
    with _uninterrupted(), engine_errors(f"reading {path} of an image"):
        container = create_container(engine, image, ["true"], Limits())
        try:
            chunks, about = engine.api.get_archive(container, path)
            with tarfile.open(fileobj=io.BytesIO(b"".join(chunks))) as archive:
                content = archive.extractfile(about["name"])
                return content.read(limit) if content else b""
        except docker.errors.NotFound:
            return b""
        finally:
            remove_container(engine, container)


def create_container(
    engine: Engine, image: str, argv: list[str], limits: Limits, host: dict[str, Any] | None = None, **options: Any
) -> str:
    """Creates a labelled container with no network and no privileges, and returns its id.

    `host` overrides the arguments of the SDK's `create_host_config`, and `options` those of its `create_container`.
    """
    isolation: dict[str, Any] = {
        "network_mode": "none",
        "init": True,
        "auto_remove": True,
        "cap_drop": ["ALL"],
        "security_opt": ["no-new-privileges"],
        "pids_limit": limits.processes,
        "mem_limit": f"{limits.memory_mb}m",
        "memswap_limit": f"{limits.memory_mb}m",
        # The engine would otherwise keep a copy of every frame on its disk.
        "log_config": {"type": "none"},
        "ulimits": [{"Name": "core", "Soft": 0, "Hard": 0}, {"Name": "nofile", "Soft": 8192, "Hard": 8192}],
    }
    defaults = {"user": GUEST_USER, "hostname": "shellproof", "stdin_open": True, "use_config_proxy": False}
    with engine_errors("creating a container"):
        host_config = engine.api.create_host_config(**isolation | (host or {}))
        arguments: dict[str, Any] = defaults | options | {"labels": container_labels(), "host_config": host_config}
        return str(engine.api.create_container(image, argv, **arguments)["Id"])


def attach_and_start(engine: Engine, container: str) -> Attachment:
    """Attaches before the start, so that the program's stdin closes if this process dies."""
    with engine_errors("starting a container"):
        streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        attachment = Attachment(engine.api.attach_socket(container, params=streams))
        try:
            engine.api.start(container)
        except BaseException:
            attachment.hang_up()
            raise
    return attachment
