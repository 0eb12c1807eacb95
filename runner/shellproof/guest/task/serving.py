"""What the supervisor does for every kind of task: it starts the agent and its daemon, and passes on their output."""

import contextlib
import fcntl
import os
import queue
import shutil
import socket
import struct
import subprocess
import tempfile
import termios
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from shellproof.guest.common.tunnel import Tunnel, in_background
from shellproof.guest.common.wire import CHUNK_BYTES, Channel, Refusal, packed, unpacked
from shellproof.guest.task.plans import PlanWatcher
from shellproof.guest.task.treediff import PristineTree

Frame = dict[str, Any]

LOGS, PRIVATE = Path("/output"), Path("/lab/pristine")
HOME, HARNESS = "/sandbox/home", "/opt/harness"
WATCH_SECONDS = 0.25


class TaskSupervisor:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._tunnel = Tunnel("model", channel.send)
        self._keys: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._terminal: int | None = None
        self._ending, self._finishing = False, threading.Event()
        self._senders: list[threading.Thread] = []
        self._env: dict[str, str] = {}
        self._pristine: PristineTree | None = None
        self._agent: subprocess.Popen[bytes] | None = None
        self._output: threading.Thread | None = None

    def operations(self) -> dict[str, Callable[[Frame], Frame]]:
        return {"write-files": self._write_files, "daemon": self._daemon, "start": self._start}

    def serve(self) -> None:
        operations = self.operations()
        handlers: dict[str, Callable[[Frame], None]] = {
            "model": self._tunnel.receive,
            "keys": lambda frame: self._keys.put(unpacked(frame)),
            "resize": lambda frame: self._resize(frame["size"]),
        }
        for request in self._channel.frames(handlers):
            if request["op"] == "finish":
                # This comes first, because no thread can start while an agent is at the process limit.
                self._ending = True
                self._end_agent()
                self._finishing.set()
            in_background(self._channel.answer, request, operations[request["op"]])

    def _end_agent(self) -> None:
        raise NotImplementedError

    def _set_up(self, frame: Frame, account: Frame, env: dict[str, str]) -> Frame:
        """The part of `prepare` that all tasks share. `account` has the arguments of `Popen` that choose a user."""
        # A Python agent's environment comes last, so that `python3` stays the workspace's toolchain.
        path = f"{env['HOME']}/.local/bin:{HARNESS}/node_modules/.bin:{env['PATH']}:{HARNESS}/bin"
        self._env, self._workspace = env | {"SHELL": "/bin/bash", "PATH": path}, Path(frame["workspace"])
        self._as_agent: Frame = account | {"cwd": self._workspace}
        reply: Frame = {"supervisor": os.getpid(), "version": ""}
        if frame.get("listen"):
            reply["port"] = self._listen(*frame["listen"])
        with contextlib.suppress(OSError):
            reply["version"] = Path(HARNESS, "VERSION").read_text(errors="replace").strip()[:64]
        return reply

    def _send_diff(self, pristine: PristineTree, ignore: bool, keep: list[bytes]) -> Frame:
        with tempfile.TemporaryFile(dir=PRIVATE) as patch:
            pristine.write_diff(self._workspace, patch, ignore, keep)
            patch.seek(0)
            self._send_all("diff", patch.fileno())
        left_out = sorted(pristine.left_out.items(), key=lambda entry: entry[1] == "ignored")
        return {"left_out": {path[:300]: why for path, why in left_out[:100]}, "left_out_count": len(left_out)}

    def _report_end(self, event: str, process: "subprocess.Popen[bytes]") -> None:
        status = process.wait()
        if not self._ending:
            self._channel.send({"event": event, "status": status})

    def _write_files(self, frame: Frame) -> Frame:
        """Writes the agent's default files, but for those that the user's settings brought, and finds its programs."""
        for name, text in frame["files"].items():
            path = Path(name)
            for missing in [each for each in (*reversed(path.parents), path) if not os.path.lexists(each)]:
                if missing == path:
                    path.write_text(text)
                    path.chmod(0o755 if text.startswith("#!") else 0o644)
                else:
                    missing.mkdir()
                os.chown(missing, self._as_agent["user"], self._as_agent["group"])
        for program in frame["programs"]:
            if not shutil.which(
                self._workspace / program if "/" in program else program, path=frame["path"] or self._env["PATH"]
            ):
                raise Refusal(f"The agent's image has no program {program!r}. Check its command and its package.")
        return {}

    def _listen(self, host: str, port: int) -> int:
        try:
            listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise Refusal(f"The proxy can't listen on {host}:{port}: {cause}. Change proxy.listen_port.") from None
        in_background(self._tunnel.serve, listener)
        return int(listener.getsockname()[1])

    def _popen(self, argv: list[str], **options: Any) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(argv, **options)

    def _spawn(self, frame: Frame, prefix: tuple[str, ...] = (), **streams: Any) -> "subprocess.Popen[bytes]":
        options = {"env": self._env | frame["env"], "start_new_session": not prefix, **streams, **self._as_agent}
        return self._popen([*prefix, *frame["argv"]], **options)

    def _daemon(self, frame: Frame) -> Frame:
        LOGS.mkdir(exist_ok=True)
        with (LOGS / frame["log"]).open("ab") as log:
            daemon = self._spawn(frame, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self._senders.append(in_background(self._follow, "log", LOGS / frame["log"], self._finishing))
        deadline = time.monotonic() + frame["seconds"]
        while (
            frame["ready"] and subprocess.run(frame["ready"], env=self._env | frame["env"], **self._as_agent).returncode
        ):
            if daemon.poll() is not None or time.monotonic() > deadline:
                said = (LOGS / frame["log"]).read_bytes()[-500:].decode(errors="replace").strip()
                how = "didn't get ready" if daemon.returncode is None else f"ended with status {daemon.returncode}"
                raise Refusal(f"The daemon {frame['argv'][0]} {how}. Its log ends: {said or '(empty)'}")
            time.sleep(0.02)
        in_background(self._report_end, "daemon-ended", daemon)
        return {"pid": daemon.pid}

    def _start(self, frame: Frame) -> Frame:
        plans = [folder.replace(HOME, self._env["HOME"], 1) for folder in frame["plans"]]
        self._senders.append(in_background(self._watch_plans, PlanWatcher(plans, frame["plan_suffixes"])))
        if frame["size"]:
            output, inner = os.openpty()
            os.fchown(inner, self._as_agent["user"], -1)
            self._terminal = output
            self._resize(frame["size"])
            agent = self._spawn(frame, ("setsid", "-c"), stdin=inner, stdout=inner, stderr=inner)
            in_background(self._type, output)
        else:
            output, inner = os.pipe()
            # Without this, the agent couldn't open /dev/stdout.
            os.fchown(inner, self._as_agent["user"], -1)
            with tempfile.TemporaryFile() as given:
                given.write(frame["stdin"].encode())
                given.seek(0)
                os.fchown(given.fileno(), self._as_agent["user"], -1)
                agent = self._spawn(frame, stdin=given, stdout=inner, stderr=inner)
        os.close(inner)
        self._agent, self._output = agent, in_background(self._send_all, "output", output)
        in_background(self._report_end, "agent-ended", agent)
        return {"pid": agent.pid}

    def _send_all(self, event: str, descriptor: int) -> None:
        # A terminal whose other end is closed gives an error in place of an end of file.
        with contextlib.suppress(OSError):
            while data := os.read(descriptor, CHUNK_BYTES):
                self._channel.send({"event": event, "data": packed(data)})

    def _follow(self, event: str, path: Path, until: threading.Event) -> None:
        with path.open("rb") as log:
            last = False
            while not last:
                last = until.wait(WATCH_SECONDS)
                self._send_all(event, log.fileno())

    def _watch_plans(self, watcher: PlanWatcher) -> None:
        last = False
        while not last:
            last = self._finishing.wait(WATCH_SECONDS)
            for path, name, content in watcher.changes():
                self._channel.send({"event": "plan", "path": path, "name": name, "data": packed(content)})

    def _type(self, terminal: int) -> None:
        with contextlib.suppress(OSError):
            while data := self._keys.get():
                while data:
                    data = data[os.write(terminal, data) :]

    def _resize(self, size: list[int]) -> None:
        if self._terminal is not None:
            columns, rows = size
            fcntl.ioctl(self._terminal, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
