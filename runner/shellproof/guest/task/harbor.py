"""The supervisor for a Harbor task. What the agent leaves running stays, because the verifier may need it.

The agent may be root here, so the supervisor is the container's init, which no process in it can end. It runs on the
lab's own Python, and needs nothing of the task's image.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from shellproof.guest.common.procfs import read_processes, read_table
from shellproof.guest.common.tunnel import in_background
from shellproof.guest.common.wire import Channel, Refusal
from shellproof.guest.task import handover, rewards, verifying
from shellproof.guest.task.accounts import find_account
from shellproof.guest.task.serving import HOME, PRIVATE, Frame, TaskSupervisor
from shellproof.guest.task.treediff import DiffError, PristineTree

RUNTIME = "/lab/runtime"
LOADER = (f"{RUNTIME}/lib/loader", "--library-path", f"{RUNTIME}/lib")
GIT = (*LOADER, f"{RUNTIME}/bin/git")
MAX_WORKSPACE_BYTES = 512 * 1024 * 1024
# The command that Harbor gives the image's ENTRYPOINT.
KEEP_ALIVE = ["sh", "-c", "sleep infinity"]
ENTRYPOINT_SECONDS = 10
DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# Linux's __WNOTHREAD: wait only for the calling thread's children.
_THIS_THREAD = 0x20000000


class HarborSupervisor(TaskSupervisor):
    def __init__(self, channel: Channel) -> None:
        super().__init__(channel)
        # A child whose thread ends passes to the main thread, which would take its status. This thread never ends.
        self._spawner = ThreadPoolExecutor(1)
        self._no_diff = "the agent never started"
        self._links: set[str] | None = None

    def serve_as_init(self) -> None:
        """Orphans become children of the main thread, so that thread only reaps."""
        # The kernel gives an init no signal for which it has no handler.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        serving = in_background(self.serve)
        while serving.is_alive():
            with contextlib.suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG | _THIS_THREAD)[0]:
                    pass
            serving.join(0.02)

    def operations(self) -> dict[str, Callable[[Frame], Frame]]:
        return super().operations() | {
            "prepare": self._prepare,
            "run": self._run,
            "remember": self._remember,
            "look": lambda frame: read_table("/proc", sockets=True, measured=False),
            "finish": self._finish,
            "verify": self._verify,
            "pack": self._pack,
            "unpack": self._unpack,
        }

    def _popen(self, argv: list[str], **options: Any) -> "subprocess.Popen[bytes]":
        return self._spawner.submit(lambda: subprocess.Popen(argv, **options)).result()

    def _prepare(self, frame: Frame) -> Frame:
        self._image: Frame = frame["image"]
        self._workspace = Path(frame["workspace"])
        rewards.make_log_folders()
        if not shutil.which("bash", path=self._account("")[1]["PATH"]):
            raise Refusal("The task's image has no bash, with which Harbor runs every command.")
        if self._image["entrypoint"]:
            self._start_entrypoint()
        if not self._workspace.is_dir():
            raise Refusal(f"The task's image has no working folder {self._workspace}.")
        account, env = self._account(frame["user"])
        return self._set_up(frame, account, frame.get("agent_env", {}) | env)

    def _account(self, user: str) -> tuple[Frame, dict[str, str]]:
        """What `docker exec` would give a command of this user. An empty name means the image's user."""
        account, home = find_account(user or self._image["user"])
        return account, {"PATH": DEFAULT_PATH, "HOSTNAME": os.uname().nodename, "HOME": home} | self._image["env"]

    def _start_entrypoint(self) -> None:
        """Waits until it has handed over to its arguments. One that runs a server itself never does."""
        account, env = self._account("")
        argv, log = [*self._image["entrypoint"], *KEEP_ALIVE], Path("/lab/entrypoint.log")
        with log.open("wb") as out:
            # It may open /dev/stdout again.
            os.fchmod(out.fileno(), 0o666)
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": out, "start_new_session": True}
            try:
                process = self._popen(argv, env=env, cwd=self._image["workdir"], **streams, **account)
            except OSError as error:
                raise Refusal(f"The image's ENTRYPOINT can't start: {argv[0]}: {error.strerror}.") from None
        in_background(process.wait)
        deadline = time.monotonic() + ENTRYPOINT_SECONDS
        while time.monotonic() < deadline and process.returncode is None:
            if any(list(each["argv"]) == ["sleep", "infinity"] for each in read_processes("/proc", False)[0]):
                return
            time.sleep(0.05)
        if process.returncode is not None:
            said = log.read_bytes()[-500:].decode(errors="replace").strip() or "(empty)"
            cause = f"The image's ENTRYPOINT ended with status {process.returncode}, which stops Harbor's container"
            raise Refusal(f"{cause}. Its output ends: {said}")

    def _write_files(self, frame: Frame) -> Frame:
        """The user's settings arrive in the lab's usual home, which then becomes a link to the real one."""
        home, owner = Path(self._env["HOME"]), (self._as_agent["user"], self._as_agent["group"])
        if str(home) == "/" or not (home.is_dir() and owner[0] in (0, home.stat().st_uid)):
            # A user with no home of its own keeps the lab's, since an agent must store its state.
            self._env["HOME"] = str(home := Path(HOME))
            home.mkdir(parents=True, exist_ok=True)
        for path in (Path(HOME), *Path(HOME).rglob("*")):
            with contextlib.suppress(FileNotFoundError):
                os.lchown(path, *owner)
        if home != Path(HOME):
            _move_into(Path(HOME), home)
            Path(HOME).parent.mkdir(exist_ok=True)
            Path(HOME).symlink_to(home)
        return super()._write_files(frame)

    def _remember(self, frame: Frame) -> Frame:
        """Takes the working folder's state. The verdict doesn't need a diff, so an unfit folder just gets none."""
        if not frame["diff"]:
            return {}
        if str(self._workspace) == "/":
            self._no_diff = "the working folder is /"
            return {}
        self._links = verifying.links_into("/tests", self._workspace)
        try:
            PRIVATE.mkdir(mode=0o700)
            self._pristine = PristineTree.take(self._workspace, PRIVATE, GIT, MAX_WORKSPACE_BYTES)
        except DiffError as error:
            self._no_diff = str(error)
        return {}

    def _end_agent(self) -> None:
        if self._agent:
            self._agent.kill()

    def _finish(self, frame: Frame) -> Frame:
        for sender in self._senders:
            sender.join()
        if self._output:
            # A process that the agent left may hold its output open.
            self._output.join(0.5)
        try:
            return (
                self._send_diff(self._pristine, ignore=False, keep=[]) if self._pristine else {"no_diff": self._no_diff}
            )
        except (DiffError, OSError) as error:
            return {"no_diff": str(error)}

    def _run(self, frame: Frame) -> Frame:
        """Runs a command as Harbor does, and sends its output. The status is None if the time limit came first."""
        account, env = self._account(frame["user"])
        log, ended, status = Path(frame["log"]), threading.Event(), None
        log.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            if script := frame.get("script"):
                os.chmod(script, os.stat(script).st_mode | 0o111)
        with log.open("wb") as out:
            os.fchown(out.fileno(), account["user"], account["group"])
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": out, "start_new_session": True}
            try:
                process = self._popen(
                    ["bash", "-c", frame["command"]], env=env | frame["env"], cwd=self._workspace, **streams, **account
                )
            except OSError as error:
                return {"status": 126, "problem": f"{error.filename}: {error.strerror}"}
            # The command may remove its own log.
            sender = in_background(self._follow, "job-output", Path(f"/proc/self/fd/{out.fileno()}"), ended)
            try:
                status = process.wait(frame["seconds"])
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            found = rewards.collect_rewards() if frame.get("rewards") else {}
            ended.set()
            sender.join()
        return {"status": status, **found}

    def _verify(self, frame: Frame) -> Frame:
        rewards.make_log_folders()
        removed = [] if self._links is None else verifying.remove_new_links("/tests", self._workspace, self._links)
        return self._run(frame | {"rewards": True}) | {"removed_links": removed}

    def _pack(self, frame: Frame) -> Frame:
        with tempfile.TemporaryFile(dir="/lab") as archive:
            handover.pack(frame["artifacts"], archive)
            archive.seek(0)
            self._send_all("packed", archive.fileno())
        return {}

    def _unpack(self, frame: Frame) -> Frame:
        handover.unpack(frame["sources"], frame["archive"])
        return {}


def _move_into(source: Path, target: Path) -> None:
    for entry in list(source.iterdir()) if source.is_dir() else ():
        if entry.is_dir() and (target / entry.name).is_dir():
            _move_into(entry, target / entry.name)
        else:
            shutil.move(entry, target / entry.name)
    shutil.rmtree(source, ignore_errors=True)
