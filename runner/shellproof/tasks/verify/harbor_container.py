"""A container of a Harbor task. It is started, checked for health and given commands as Harbor does it."""

import shlex
import time
from collections.abc import Callable
from typing import Any

from msgspec import convert

from shellproof.adapters.declaration import Limits
from shellproof.errors import InputError, Interrupted
from shellproof.guest.common.wire import unpacked
from shellproof.sandbox.base import Table
from shellproof.sandbox.connection import Frame, Handlers
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.images.staging import Tree
from shellproof.sandbox.logs import last_lines
from shellproof.sandbox.observers import GUEST_ENTRY
from shellproof.tasks.container import REPLY_SECONDS, Rights, TaskContainer
from shellproof.tasks.load.harbor_file import HarborEnvironment, HarborHealthCheck, variables

_RUNTIME = "/lab/runtime"
_PYTHON = [
    f"{_RUNTIME}/lib/loader",
    "--library-path",
    f"{_RUNTIME}/lib",
    f"{_RUNTIME}/bin/supervisor",
    "-ISB",
    "-Xutf8",
]
# Docker's default capabilities, less raw sockets and device files. Setuid programs such as sudo work within these.
_CAPABILITIES = (
    "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT"
)
TASK_ROOT = Rights(
    host={"cap_add": _CAPABILITIES.split(), "security_opt": [], "init": False, "ulimits": None},
    # The supervisor gives the image's variables to the task's commands. It must not load the image's libraries.
    options={"user": "0:0", "working_dir": "/", "environment": ["LD_PRELOAD="], "healthcheck": {"Test": ["NONE"]}},
)
_NANOSECONDS = 1e9

Output = Callable[[bytes], object]


def image_env(config: dict[str, Any]) -> dict[str, str]:
    """The variables in the engine's description of an image."""
    return {name: value for name, _, value in (each.partition("=") for each in config.get("Env") or ())}


class HarborContainer(TaskContainer):
    """Runs `image`, which is the task's image with the lab's layers. `config` describes it without them.

    `networks` has Docker's network for each phase that the container goes through: its start, then the agent's or the
    verifier's work, and so on.
    """

    def __init__(
        self,
        engine: Engine,
        image: str,
        config: dict[str, Any],
        environment: HarborEnvironment,
        limits: Limits,
        networks: list[str],
        stopped: Callable[[], bool],
    ) -> None:
        self._network = next((each for each in networks if each != "none"), "none")
        argv = [*_PYTHON, GUEST_ENTRY, "task_supervisor", "harbor"]
        super().__init__(engine, "the task's container", image, argv, self._network, limits, TASK_ROOT)
        self._config, self._phases, self._stopped = config, iter(networks), stopped
        self.workdir = environment.workdir or config.get("WorkingDir") or "/"
        self.health_checks = _image_health_check(config)
        self.preparation = {
            "workspace": self.workdir,
            "image": {
                "user": config.get("User") or "",
                "workdir": config.get("WorkingDir") or "/",
                "entrypoint": config.get("Entrypoint") or [],
                "env": image_env(config) | variables(environment.env),
            },
        }
        self._on_output: Output = lambda _: None

    def start(self, files: Tree, handlers: Handlers, on_end: Callable[[], None]) -> None:
        own = {name: lambda frame: self._on_output(unpacked(frame)) for name in ("job-output", "packed")}
        super().start(files, {**handlers, **own}, on_end)

    def prepare(self, **fields: object) -> Frame:
        """Starts the image's services, and waits until they are healthy. Raises InputError if they aren't."""
        self.next_phase()
        reply = self.wait_for("prepare", REPLY_SECONDS, **self.preparation, **fields)
        for check in self.health_checks:
            self._await_health(check)
        self.next_phase()
        self.wait_for("remember", REPLY_SECONDS, diff=fields["pristine"])
        self.services = self.look()
        return reply

    def next_phase(self) -> None:
        if (wanted := next(self._phases, self._network)) != self._network:
            self.set_bridged(wanted != "none")
            self._network = wanted

    def look(self) -> Table:
        return convert(self.ask("look"), Table)

    def run(self, command: str, seconds: float, on_output: Output, op: str = "run", **fields: object) -> Frame:
        """Runs a command with bash in the working folder. In the reply, `status` is None if time ran out."""
        order = {"command": command, "seconds": seconds, "user": "", "env": {}, "log": "/lab/command.log"} | fields
        return self.wait_for(op, seconds + REPLY_SECONDS, on_output, **order)

    def wait_for(self, op: str, limit: float, on_output: Output = lambda _: None, /, **fields: object) -> Frame:
        """As `ask`, but it raises Interrupted once the user wants to stop."""
        self._on_output, deadline = on_output, time.monotonic() + limit
        pending = self.connection.request(self.connection.reserve(), op, **fields)
        while not pending.frame and time.monotonic() < deadline:
            if self._stopped():
                raise Interrupted("Interrupted.")
            self.connection.wait_for_news(0.1)
        return self.connection.reply(pending, 0)

    def _await_health(self, check: HarborHealthCheck) -> None:
        failures, grace = 0, time.monotonic() + check.start_period_sec
        while True:
            starting, said = time.monotonic() < grace, bytearray()
            if self.run(check.command, check.timeout_sec, said.extend)["status"] == 0:
                return
            if not starting and (failures := failures + 1) >= check.retries:
                ending = last_lines(said[-2000:].decode(errors="replace"))
                raise InputError(f"The task's health check failed {failures} times: {check.command}\n{ending}".strip())
            until = time.monotonic() + (check.start_interval_sec if starting else check.interval_sec)
            while time.monotonic() < until and not self._stopped():
                time.sleep(0.05)


def _image_health_check(config: dict[str, Any]) -> list[HarborHealthCheck]:
    """Harbor waits for the Dockerfile's HEALTHCHECK too. It is tried each second, for as long as Docker would wait."""
    given = config.get("Healthcheck") or {}
    kind, *words = given.get("Test") or ["NONE"]
    if kind == "NONE":
        return []
    interval, timeout = (given.get(key, 0) / _NANOSECONDS or 30 for key in ("Interval", "Timeout"))
    patience = given.get("StartPeriod", 0) / _NANOSECONDS + interval * (given.get("Retries") or 3)
    command = shlex.join(words if kind == "CMD" else ["sh", "-c", *words])
    return [HarborHealthCheck(command, 1, timeout, patience, 1, retries=1)]
