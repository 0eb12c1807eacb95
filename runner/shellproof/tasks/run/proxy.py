"""The host's side of the proxy: its container, the tunnel to mitmweb's page, and the count of what passes."""

import contextlib
import os
import secrets
import socket
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from shellproof.adapters.declaration import Limits
from shellproof.errors import InputError
from shellproof.guest.common.tunnel import Tunnel, in_background
from shellproof.guest.common.wire import unpacked
from shellproof.sandbox.base import Announce
from shellproof.sandbox.connection import Frame
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.images.chain import HARNESS_DIR
from shellproof.tasks.container import NO_RIGHTS, REPLY_SECONDS, TaskContainer, open_network
from shellproof.tasks.load.file import is_loopback
from shellproof.tasks.load.setup import TaskSetup
from shellproof.tasks.record import TaskRecord
from shellproof.tasks.run.artifacts import Artifacts
from shellproof.tasks.run.proxy_image import PROXY_FOLDER

LIMITS = Limits(memory_mb=4096, processes=1024)


def listen_for_page(setup: TaskSetup) -> socket.socket:
    port = setup.task.file.proxy.web_port if setup.options.web_port is None else setup.options.web_port
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"mitmweb's page can't have port {port} of 127.0.0.1: {os.strerror(error.errno or 0)}. "
            "Choose another with proxy.web_port or --web-port; 0 takes any free one."
        ) from None


class RecordingProxy:
    def __init__(
        self, setup: TaskSetup, page: socket.socket, artifacts: Artifacts, record: TaskRecord, announce: Announce
    ) -> None:
        self._setup, self._page, self._artifacts, self._record = setup, page, artifacts, record
        self._announce = announce
        self._token = secrets.token_urlsafe(18)
        self._port = page.getsockname()[1]
        self._played = 0
        self._flow = bytearray()
        self.link = f"http://127.0.0.1:{self._port}/?token={self._token}"
        record.traffic.flow_file = setup.task.file.proxy.flow_filename

    def create(self, engine: Engine, image: str) -> TaskContainer:
        # The engine's loopback may be that of a virtual machine. So a target on the user's loopback is reached
        # through the host, as is any target when the engine has no bridge. The container then needs no network.
        live, local = self._setup.answers == "live", is_loopback(urlsplit(self._setup.origin).hostname or "")
        network = open_network(engine) if live and not local else "none"
        self._through_host = live and network == "none"
        argv = [f"{HARNESS_DIR}/bin/python", "-B", "/lab/proxy/serve.py"]
        self.container = TaskContainer(engine, "the proxy's container", image, argv, network, LIMITS, NO_RIGHTS)
        self._tunnel = Tunnel("page", self.container.send)
        self._to_target = Tunnel("target", self.container.send, self._connect_to_target)
        return self.container

    def _connect_to_target(self) -> socket.socket:
        # The address comes from the task alone. The container can't name another.
        target = urlsplit(self._setup.origin)
        try:
            return socket.create_connection((target.hostname, target.port or (443 if target.scheme == "https" else 80)))
        except OSError as error:
            self._announce(f"Can't connect to {self._setup.origin}: {error.strerror}")
            raise

    def start(self, to_agent: Callable[[Frame], None], on_end: Callable[[], None]) -> None:
        setup, replay = self._setup, self._setup.options.replay
        files = {f"lab/proxy/{path.name}": path.read_bytes() for path in PROXY_FOLDER.glob("*.py")}
        if replay:
            try:
                files["lab/recording.flow"] = replay.read_bytes()
            except OSError as error:
                raise InputError(f"{replay}: can't read it: {error.strerror}") from None
        if setup.answers == "live" and (bundle := Path(os.environ.get("SSL_CERT_FILE", ""))).is_file():
            files["lab/ca.pem"] = bundle.read_bytes()
        handlers = {
            "model": to_agent,
            "page": self._tunnel.receive,
            "flow": self._save_flow,
            "exchange": self._count,
            "departure": self._depart,
            "turn": self._note_turn,
        }
        if self._through_host:
            handlers["target"] = self._to_target.receive
        self.container.start(files, handlers, on_end)
        shell = setup.agent.file.shell_tool
        connection = self.container.connection
        self._starting = connection.request(
            connection.reserve(),
            "start",
            target=setup.origin,
            target_through_host=self._through_host,
            key=setup.key,
            dummy_key=setup.dummy_key,
            script={"turns": setup.turns, "shell_tool": shell.name} if shell and setup.turns else None,
            replay=replay and str(replay),
            volatile=setup.agent.file.volatile,
            token=self._token,
            web_port=self._port,
        )

    def wait_until_ready(self) -> None:
        self.container.connection.reply(self._starting, REPLY_SECONDS)
        self._artifacts.append(self._record.traffic.flow_file, b"")
        in_background(self._tunnel.serve, self._page)

    def finish(self) -> None:
        """Saves the flows that are still open, and notes what the script or the recording had left to say."""
        with contextlib.suppress(OSError):
            self._page.shutdown(socket.SHUT_RDWR)
        self._tunnel.close()
        self._to_target.close()
        for request, count in Counter[str](self.container.ask("finish")["unused"]).items():
            self._record.departures.append(f"the run ended before {count} more recorded {request}")
        if self._played < len(self._setup.turns):
            self._record.notes.append(
                f"The agent asked for {self._played} of the script's {len(self._setup.turns)} turns."
            )

    def _save_flow(self, frame: Frame) -> None:
        self._flow += unpacked(frame)
        if frame["last"]:
            self._artifacts.append(self._record.traffic.flow_file, bytes(self._flow))
            self._flow.clear()

    def _count(self, frame: Frame) -> None:
        if frame["method"] != "POST":
            return
        traffic = self._record.traffic
        traffic.requests += 1
        for name, count in frame["usage"].items():
            setattr(traffic, name, (getattr(traffic, name) or 0) + count)
        if frame["failure"]:
            traffic.failed += 1
            traffic.last_failure = f"POST {frame['path']}: {frame['failure']}"
            self._announce(f"Request {traffic.requests} failed: {traffic.last_failure}")

    def _depart(self, frame: Frame) -> None:
        self._record.departures.append(frame["text"])
        self._announce(f"The run departs from the recording at {frame['text']}")

    def _note_turn(self, frame: Frame) -> None:
        self._played = frame["played"]
