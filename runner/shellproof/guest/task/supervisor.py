"""Runs in an agent's container: prepares the workspace, starts the agent, and hands the host what it made.

A task's verifier and its solution run in the same way, each in a container of its own.
It is root, and the agent is not, so the agent can neither end it nor touch the pristine copy of the workspace.
"""

import contextlib
import fcntl
import os
import queue
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import termios
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from shellproof.guest.common.procfs import read_processes
from shellproof.guest.common.tunnel import Tunnel, in_background
from shellproof.guest.common.wire import CHUNK_BYTES, MAX_FRAME, Channel, Refusal, packed, unpacked
from shellproof.guest.task import verifying
from shellproof.guest.task.plans import PlanWatcher
from shellproof.guest.task.treediff import PristineTree

Frame = dict[str, Any]

LOGS, PRIVATE = Path("/output"), Path("/pristine")
HOME, HARNESS = "/sandbox/home", "/opt/harness"
SETSID = "/usr/bin/setsid"
AGENT_ID = 1000
WATCH_SECONDS = 0.25
GRACE_SECONDS = 2
# A fixed date gives the same starting commit in every run, which a replay needs.
FIRST_COMMIT = {f"GIT_{who}_DATE": "2000-01-01T00:00:00Z" for who in ("AUTHOR", "COMMITTER")}


class TaskSupervisor:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._tunnel = Tunnel("model", channel.send)
        self._keys: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._terminal: int | None = None
        self._finishing = threading.Event()
        self._senders: list[threading.Thread] = []
        self._env: dict[str, str] = {}
        self._pristine: PristineTree | None = None

    def serve(self) -> None:
        operations = {
            "prepare": self._prepare,
            "write-files": self._write_files,
            "daemon": self._daemon,
            "start": self._start,
            "finish": self._finish,
        }
        handlers: dict[str, Callable[[Frame], None]] = {
            "model": self._tunnel.receive,
            "keys": lambda frame: self._keys.put(unpacked(frame)),
            "resize": lambda frame: self._resize(frame["size"]),
        }
        for request in self._channel.frames(handlers):
            if request["op"] == "finish":
                # This comes first, because no thread can start while an agent is at the process limit.
                _end_every_process()
            in_background(self._channel.answer, request, operations[request["op"]])

    def _prepare(self, frame: Frame) -> Frame:
        # A Python agent's environment comes last, so that `python3` stays the workspace's toolchain.
        path = f"{HOME}/.local/bin:{HARNESS}/node_modules/.bin:{os.environ['PATH']}:{HARNESS}/bin"
        self._env = {**os.environ, "HOME": HOME, "USER": "lab", "SHELL": "/bin/bash", "PATH": path}
        self._workspace, self._harbor = Path(frame["workspace"]), frame["harbor"]
        self._as_agent: Frame = {"user": AGENT_ID, "group": AGENT_ID, "extra_groups": [], "cwd": self._workspace}
        reply: Frame = {"supervisor": os.getpid(), "version": ""}
        if frame.get("listen"):
            reply["port"] = self._listen(*frame["listen"])
        if frame["checkout"]:
            self._git("checkout", "--quiet", "--force", *frame["checkout"])
        elif self._harbor:
            verifying.make_log_folders(AGENT_ID)
        elif not (self._workspace / ".git").exists():
            self._git("init", "--quiet", "--initial-branch=main")
            self._git("add", "--all", check=False)
            self._git("commit", "--quiet", "--allow-empty", "--no-verify", "--no-gpg-sign", "--message=Start")
        if frame["pristine"]:
            PRIVATE.mkdir(mode=0o700)
            self._pristine = PristineTree.take(self._workspace, PRIVATE)
            # A folder that is ignored whole is one entry, which ends in a slash.
            listing = ("-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--ignored")
            ignored = self._git(*listing, "--exclude-standard", "--directory", check=False)[: MAX_FRAME // 8]
            reply["ignored"] = ignored.decode(errors="replace").split("\0")[:-1]
        if frame.get("apply"):
            reply["removed_links"] = self._apply(frame["apply"], frame["hidden"])
        with contextlib.suppress(OSError):
            reply["version"] = Path(HARNESS, "VERSION").read_text(errors="replace").strip()[:64]
        return reply

    def _apply(self, diff: str, hidden: str) -> list[str]:
        """Applies a diff, less its links into the hidden files, which would pass the wanted answer off as its own."""
        before = verifying.links_into(hidden, self._workspace)
        verifying.apply_diff(diff, self._as_agent)
        links = sorted(verifying.links_into(hidden, self._workspace) - before)
        for link in links:
            os.unlink(link)
        return [os.path.relpath(link, self._workspace).encode(errors="replace").decode() for link in links[:100]]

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
                os.chown(missing, AGENT_ID, AGENT_ID)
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

    def _git(self, *arguments: str, check: bool = True, seconds: float = 600) -> bytes:
        """Runs git as the agent's user, because the repository's configuration can make git run anything."""
        options = {"env": self._env | FIRST_COMMIT, **self._as_agent}
        done: subprocess.CompletedProcess[Any] = subprocess.run(
            ["git", *arguments], capture_output=True, timeout=seconds, **options
        )
        if check and done.returncode:
            said = done.stderr.decode(errors="replace")[-500:]
            raise Refusal(f"git {arguments[0]} failed in {self._workspace}: {said}")
        return bytes(done.stdout)

    def _spawn(self, frame: Frame, prefix: tuple[str, ...] = (SETSID,), **streams: Any) -> "subprocess.Popen[bytes]":
        return subprocess.Popen([*prefix, *frame["argv"]], env=self._env | frame["env"], **streams, **self._as_agent)

    def _daemon(self, frame: Frame) -> Frame:
        LOGS.mkdir(exist_ok=True)
        with (LOGS / frame["log"]).open("ab") as log:
            daemon = self._spawn(frame, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self._senders.append(in_background(self._follow_log, LOGS / frame["log"]))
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
        self._senders.append(in_background(self._watch_plans, PlanWatcher(frame["plans"], frame["plan_suffixes"])))
        if frame["size"]:
            output, inner = os.openpty()
            os.fchown(inner, AGENT_ID, -1)
            self._terminal = output
            self._resize(frame["size"])
            agent = self._spawn(frame, (SETSID, "--ctty"), stdin=inner, stdout=inner, stderr=inner)
            in_background(self._type, output)
        else:
            output, inner = os.pipe()
            # Without this, the agent couldn't open /dev/stdout.
            os.fchown(inner, AGENT_ID, -1)
            with tempfile.TemporaryFile() as given:
                given.write(frame["stdin"].encode())
                given.seek(0)
                os.fchown(given.fileno(), AGENT_ID, -1)
                agent = self._spawn(frame, stdin=given, stdout=inner, stderr=inner)
        os.close(inner)
        self._senders.append(in_background(self._send_all, "output", output))
        in_background(self._report_end, "agent-ended", agent, frame.get("rewards", False))
        return {"pid": agent.pid}

    def _finish(self, frame: Frame) -> Frame:
        self._finishing.set()
        for sender in self._senders:
            sender.join()
        if self._pristine is None:
            return {}
        with tempfile.TemporaryFile(dir=PRIVATE) as patch:
            self._pristine.write_diff(self._workspace, patch, ignore=not self._harbor, keep=self._tracked())
            patch.seek(0)
            self._send_all("diff", patch.fileno())
        left_out = sorted(self._pristine.left_out.items(), key=lambda entry: entry[1] == "ignored")
        return {"left_out": {path[:300]: why for path, why in left_out[:100]}, "left_out_count": len(left_out)}

    def _tracked(self) -> list[bytes]:
        """What the agent added in spite of .gitignore belongs in the diff. A damaged .git just adds nothing."""
        try:
            return self._git("-c", "core.fsmonitor=false", "ls-files", "-z", check=False, seconds=10).split(b"\0")
        except (OSError, subprocess.TimeoutExpired):
            return []

    def _report_end(self, event: str, process: "subprocess.Popen[bytes]", rewards: bool = False) -> None:
        status = process.wait()
        if not _ending.is_set():
            found = verifying.collect_rewards(_others_alive, AGENT_ID) if rewards else {}
            self._channel.send({"event": event, "status": status, **found})

    def _send_all(self, event: str, descriptor: int) -> None:
        # A terminal whose other end is closed gives an error in place of an end of file.
        with contextlib.suppress(OSError):
            while data := os.read(descriptor, CHUNK_BYTES):
                self._channel.send({"event": event, "data": packed(data)})

    def _follow_log(self, path: Path) -> None:
        with path.open("rb") as log:
            last = False
            while not last:
                last = self._finishing.wait(WATCH_SECONDS)
                self._send_all("log", log.fileno())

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


_ending = threading.Event()


def _others_alive() -> bool:
    processes = read_processes("/proc", False)[0]
    return any(each["pid"] not in (1, os.getpid()) and each["state"] != "Z" for each in processes)


def _end_every_process() -> None:
    """TERM, then KILL, for all in the container but its init and this process. The diff needs a still tree."""
    _ending.set()
    deadline, number = time.monotonic() + GRACE_SECONDS, int(signal.SIGTERM)
    while _others_alive():
        with contextlib.suppress(ProcessLookupError):
            os.kill(-1, number)
        time.sleep(0.02)
        number = signal.SIGKILL if time.monotonic() > deadline else 0


def main() -> None:
    if not __file__.startswith("/lab/"):
        raise SystemExit("This program ends every process that it sees, so it runs only in the lab's containers.")
    channel = Channel.from_standard_streams()
    # No child may read or write the channel.
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    try:
        TaskSupervisor(channel).serve()
    except Exception:
        traceback.print_exc()
    os._exit(0)
