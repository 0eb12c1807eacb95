"""The agent's container: its supervisor, its daemon, the agent itself, and what they leave."""

import contextlib
import math
import queue
import shlex
import time
from collections.abc import Callable

from shellproof.errors import LabError, ShellproofError
from shellproof.guest.common.wire import unpacked
from shellproof.sandbox.base import Announce
from shellproof.sandbox.connection import Frame
from shellproof.tasks.container import TaskContainer
from shellproof.tasks.load.agent_type import HOME, fill, guest_path
from shellproof.tasks.load.setup import TaskSetup
from shellproof.tasks.record import DIFF, OUTPUT, Outcome, TaskRecord
from shellproof.tasks.run import terminal
from shellproof.tasks.run.artifacts import MAX_LOG_BYTES, Artifacts
from shellproof.tasks.run.leftovers import find_leftovers
from shellproof.tasks.run.proxy import RecordingProxy
from shellproof.tasks.start import StartingTree


class AgentContainer:
    """What the container sends goes into `artifacts` and `record`. `tell` gets news while the agent works."""

    def __init__(self, setup: TaskSetup, artifacts: Artifacts, record: TaskRecord, tell: Announce) -> None:
        self._setup, self._artifacts, self._record, self._tell = setup, artifacts, record, tell
        self._interactive = setup.options.prompt is None
        # The first ending counts. It is a SimpleQueue, because a signal handler can safely put into one.
        self._endings: queue.SimpleQueue[tuple[Outcome, int | None]] = queue.SimpleQueue()
        self._interrupted = False
        # The PIDs of the supervisor, the daemon and the agent, which are no leftovers.
        self._ours: list[int] = []

    def start(self, container: TaskContainer, tree: StartingTree, proxy: RecordingProxy | None) -> None:
        """Starts the container, and has its supervisor prepare the workspace and the agent's files."""
        self._container, self._proxy = container, proxy
        container.start({}, self._handlers(), self.lose)
        self._start_supervisor(tree)

    def send(self, frame: Frame) -> None:
        self._container.send(frame)

    @property
    def command(self) -> list[str]:
        return self._setup.command(self._values)

    def start_daemon(self) -> int | None:
        """Returns its PID, if the agent has a daemon."""
        if not (daemon := self._setup.agent.file.daemon):
            return None
        self._artifacts.append(daemon.log, b"")
        argv, env = fill(daemon.command, {"url": self._values["url"]}), self._setup.env(self._values)
        reply = self._container.ask(
            "daemon", argv=argv, env=env, log=daemon.log, ready=daemon.ready, seconds=daemon.ready_seconds
        )
        self._ours.append(reply["pid"])
        return int(reply["pid"])

    def work(self, begun: float) -> None:
        """Runs the agent to its end. `begun` is when the lab began to get ready."""
        setup, record, file = self._setup, self._record, self._setup.agent.file
        order: Frame = {
            "argv": self.command,
            "env": setup.env(self._values),
            "stdin": "" if setup.prompt_is_argument else setup.options.prompt,
            "size": None,
            "plans": [guest_path(folder, record.workdir) for folder in file.plans],
            "plan_suffixes": file.plan_suffixes,
        }
        with contextlib.ExitStack() as screen:
            if self._interactive:
                env = terminal.terminal_env() | {"PS1": rf"{setup.agent.name}:\w\$ "} | setup.env(self._values)
                order |= {"argv": ["bash", "--norc", "-i"], "env": env, "size": terminal.terminal_size()}
                screen.enter_context(terminal.joined(self._container.send, self.interrupt))
            else:
                self._artifacts.append(OUTPUT, b"")
            started = time.monotonic()
            try:
                self._ours.append(self._container.ask("start", **order)["pid"])
                record.ready_seconds = round(time.monotonic() - begun, 3)
                record.outcome, record.exit_code = self._await_ending()
            except ShellproofError as error:
                record.errors.append(str(error))
            record.seconds, self.ended = round(time.monotonic() - started, 3), time.time()

    def note_leftovers(self, shared_network: bool) -> None:
        record, wait = self._record, self._record.outcome == "exited"
        try:
            record.leftovers = find_leftovers(self._container, self._ours, self._proxy_port, shared_network, wait)
        except LabError as error:
            record.notes.append(f"What the agent left running is unknown. {error}")

    def take_diff(self) -> None:
        reply, changes = self._container.ask("finish"), self._record.changes
        if "no_diff" in reply:
            self._record.notes.append(f"No diff was taken, because {reply['no_diff']}.")
            return
        self._artifacts.append(DIFF, b"")
        changes.saved, changes.left_out, changes.left_out_count = True, reply["left_out"], reply["left_out_count"]

    def lose(self) -> None:
        self._endings.put(("lost", None))

    def is_stopped(self) -> bool:
        return self._interrupted or bool(self._setup.options.stop and self._setup.options.stop.is_set())

    def interrupt(self, *_: object) -> None:
        self._interrupted = True
        self._endings.put(("interrupted", None))

    def _handlers(self) -> dict[str, Callable[[Frame], object]]:
        artifacts, daemon = self._artifacts, self._setup.agent.file.daemon
        handlers: dict[str, Callable[[Frame], object]] = {
            "output": self._output,
            "diff": lambda frame: artifacts.append(DIFF, unpacked(frame)),
            "plan": lambda frame: artifacts.save_plan(frame["path"], frame["name"], unpacked(frame)),
            "agent-ended": lambda frame: self._endings.put(("exited", frame["status"])),
        }
        if self._proxy:
            handlers["model"] = self._proxy.container.send
        if daemon:
            handlers["log"] = lambda frame: artifacts.append(daemon.log, unpacked(frame), MAX_LOG_BYTES)
            handlers["daemon-ended"] = self._note_daemon_end
        return handlers

    def _start_supervisor(self, tree: StartingTree) -> None:
        setup, proxy = self._setup, self._setup.task.file.proxy
        # On the host's network, "every address" would offer the proxy to the whole LAN.
        host = "127.0.0.1" if proxy.listen_host in ("0.0.0.0", "localhost") else proxy.listen_host
        reply = self._container.prepare(listen=[host, proxy.listen_port] if self._proxy else None, pristine=True)
        self._record.version, tree.ignored = reply["version"], set(reply.get("ignored", ()))
        self._ours.append(reply["supervisor"])
        self._proxy_port = reply.get("port")
        address = f"[{host}]" if ":" in host else host
        self._values = setup.values(f"http://{address}:{self._proxy_port}" if self._proxy else None)
        # With the proxy off, the key is real, and may be in the environment alone.
        values = self._values | {"key": setup.dummy_key}
        files = {guest_path(path): fill(text, values) for path, text in setup.agent.file.file_texts.items()}
        if self._interactive and (command := setup.command(values)):
            files[f"{HOME}/.local/bin/agent"] = f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'
        daemon = setup.agent.file.daemon
        programs = [*setup.command(values)[:1], *([daemon.command[0], *daemon.ready[:1]] if daemon else [])]
        self._container.ask("write-files", files=files, programs=programs, path=setup.env(values).get("PATH"))

    def _await_ending(self) -> tuple[Outcome, int | None]:
        deadline = time.monotonic() + (self._setup.time_limit or math.inf)
        while (left := deadline - time.monotonic()) > 0:
            with contextlib.suppress(queue.Empty):
                return self._endings.get(timeout=min(left, 0.2))
            if self.is_stopped():
                return "interrupted", None
        return "timed-out", None

    def _output(self, frame: Frame) -> None:
        if self._interactive:
            terminal.show(unpacked(frame))
        else:
            self._artifacts.append(OUTPUT, unpacked(frame), MAX_LOG_BYTES)

    def _note_daemon_end(self, frame: Frame) -> None:
        self._record.notes.append(f"The daemon ended by itself, with status {frame['status']}.")
        self._tell(self._record.notes[-1])
