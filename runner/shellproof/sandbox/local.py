"""The local sandbox: a temporary directory and psutil. It isolates nothing."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NoReturn

import psutil

from shellproof.errors import LabError
from shellproof.guest.common import procfs
from shellproof.guest.common.wire import Channel
from shellproof.guest.fixture.reaper import OWNER_VARIABLE
from shellproof.sandbox.base import Cleanup, Layout, Table
from shellproof.sandbox.processes import Listener, Process

KILL_SECONDS = 5
_STATES = {psutil.STATUS_RUNNING: "R", psutil.STATUS_DISK_SLEEP: "D", psutil.STATUS_STOPPED: "T"}
# Without these Windows programs don't start.
_WINDOWS_VARIABLES = ("SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "WINDIR")


def _guest_environment(root: str) -> dict[str, str]:
    """None of the user's variables, and of their PATH only the folder that holds Node."""
    if sys.platform == "win32":
        env = {name: os.environ[name] for name in _WINDOWS_VARIABLES if name in os.environ}
        folders = [os.path.join(env["SYSTEMROOT"], "System32")]
    else:
        env = {"LANG": "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8"}
        folders = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"]
    if (node := shutil.which("node")) and os.path.dirname(node) not in folders:
        folders.insert(0, os.path.dirname(node))
    return env | {"PATH": os.pathsep.join(folders), OWNER_VARIABLE: root}


class LocalSandbox:
    """A `Sandbox` in a temporary folder of this machine."""

    observer: str | None = "psutil"

    def __init__(self, lab: Path, harness: Path, supervisor_python: str, worker_python: str) -> None:
        self._root = os.path.realpath(tempfile.mkdtemp(prefix="shellproof-"))
        entry = str(lab / "shellproof" / "guest" / "entry.py")
        self.layout = Layout(str(lab), str(harness), (worker_python, "-I", entry, "worker"))
        self.private_paths = {
            str(harness): "<harness>",
            str(lab): "<lab>",
            self._root: "<sandbox>",
            supervisor_python: "<python>",
        }
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the sandbox)
        # The supervisor gets its own session, so that Ctrl-C doesn't reach it before it has cleaned up.
        self._supervisor = subprocess.Popen(
            [supervisor_python, "-IS", entry, "supervisor", self._root, "local"],
            env=_guest_environment(self._root),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            start_new_session=True,
        )
        assert self._supervisor.stdin and self._supervisor.stdout
        self.channel = Channel(self._supervisor.stdout, self._supervisor.stdin)
        self._top = psutil.Process(self._supervisor.pid)
        self._started = _start_time(self._top)
        self._owned = {self._top}
        self._strangers: set[psutil.Process] = set()

    def look(self, *, sockets: bool, measured: bool) -> Table:
        if self._supervisor.poll() is not None:
            raise LabError("The supervisor ended, so the process table can't be trusted.")
        processes: list[Process] = []
        owners: dict[tuple[str, int], list[int]] = {}
        seconds = 0.0
        for process in sorted(self._find_owned(), key=lambda process: process.pid):
            try:
                processes.append(row := _describe(process, measured))
                if not row.zombie:
                    seconds += sum(process.cpu_times()[:4])
                    for connection in process.net_connections("tcp") if sockets else ():
                        if connection.status == psutil.CONN_LISTEN and connection.laddr:
                            owners.setdefault((connection.laddr.ip, connection.laddr.port), []).append(process.pid)
            # An exiting process denies access for a moment, and a set-user-ID program always does.
            except (psutil.NoSuchProcess, psutil.AccessDenied, ProcessLookupError):
                continue
        listeners = tuple(Listener(port, address, tuple(pids)) for (address, port), pids in sorted(owners.items()))
        text = "".join(f"LISTEN {each.address}:{each.port} {each.pids}\n" for each in listeners) or "no listeners\n"
        return Table(tuple(processes), round(seconds * 100), listeners if sockets else None, text)

    def _find_owned(self) -> set[psutil.Process]:
        # A process that once belonged to the run still does after it gets a new parent.
        self._owned = {process for process in self._owned if process.is_running()}
        with contextlib.suppress(psutil.NoSuchProcess):
            self._owned.update(self._top.children(recursive=True))
        if sys.platform != "linux":
            # The supervisor can't adopt orphans here, and one may be born and orphaned between two looks.
            # A parent comes before its children, which are known by it.
            for process in sorted(set(psutil.process_iter()) - self._owned - self._strangers, key=_start_time):
                is_ours = _start_time(process) >= self._started and belongs(process, self._owned, self._root)
                (self._owned if is_ours else self._strangers).add(process)
        return self._owned

    def _strays(self) -> set[psutil.Process]:
        """Processes of the run anywhere on the machine. A supervisor that was killed has let its orphans go."""
        newer = (each for each in psutil.process_iter() if _start_time(each) >= self._started)
        return {each for each in newer if belongs(each, set(), self._root)}

    def engine_table(self) -> str | None:
        return None

    def stderr_tail(self) -> str:
        self._stderr.seek(0)
        return self._stderr.read()[-4000:].decode(errors="replace")

    def open_shell(self, workdir: str, env: object) -> NoReturn:
        raise LabError("The local sandbox has no container to open a shell in.")

    def destroy(self) -> Cleanup:
        owned = set(self._find_owned())
        assert self._supervisor.stdin
        with contextlib.suppress(OSError):
            self._supervisor.stdin.close()
        # The supervisor cleans up at the end of its input. The kills below are for when it can't.
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._supervisor.wait(10)
        # The last word is a look that finds nothing, since a process may fork between a look and the kill.
        deadline = time.monotonic() + KILL_SECONDS
        while (left := set(filter(_is_alive, owned | self._strays()))) and time.monotonic() < deadline:
            for process in left:
                with contextlib.suppress(psutil.Error):
                    process.kill()  # psutil makes sure that the PID hasn't been reused.
            owned = left
            time.sleep(0.01)
        self._supervisor.poll()
        self._stderr.close()
        shutil.rmtree(self._root, ignore_errors=True)
        if pids := sorted(process.pid for process in left):
            return Cleanup(False, f"these processes couldn't be ended: {pids}")
        if os.path.exists(self._root):
            return Cleanup(False, f"the folder {self._root} couldn't be removed")
        return Cleanup(True, "every process of the run is ended, and its temporary folder is removed")


def belongs(process: psutil.Process, owned: set[psutil.Process], root: str) -> bool:
    """Whether a new process belongs to the run that has the processes `owned` and the folder `root`."""
    with contextlib.suppress(psutil.Error, OSError):
        if process.parent() in owned or process.environ().get(OWNER_VARIABLE) == root:
            return True
    if sys.platform == "win32":
        return False
    # macOS hides the environment of its own programs, such as /bin/sleep. Their session and folder can be read.
    session = _session(process)
    if session is not None and any(_session(each) == session for each in owned):
        return True
    # Only an orphan counts by its folder. The user's own shell may be in there too, and must not be killed.
    with contextlib.suppress(psutil.Error, OSError):
        return process.ppid() == 1 and Path(process.cwd()).is_relative_to(root)
    return False


def _session(process: psutil.Process) -> int | None:
    with contextlib.suppress(OSError):
        if sys.platform != "win32":
            return os.getsid(process.pid)
    return None


def _start_time(process: psutil.Process) -> float:
    try:
        return process.create_time()
    except psutil.Error:
        return 0


def _is_dead(process: psutil.Process) -> bool:
    # On Linux a process whose main thread has ended shows as a zombie while its other threads run.
    return process.status() == psutil.STATUS_ZOMBIE and (sys.platform != "linux" or process.num_threads() <= 1)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and not _is_dead(process)
    except psutil.NoSuchProcess:
        return False


def _describe(process: psutil.Process, measured: bool) -> Process:
    with process.oneshot():
        dead = _is_dead(process)
        argv = [f"[{process.name()}]"]
        descriptors = peak_kb = threads = None
        with contextlib.suppress(psutil.ZombieProcess, psutil.AccessDenied):
            argv = [os.fsencode(part).decode(errors="replace")[:4096] for part in process.cmdline()] or argv
            if measured and not dead:
                (descriptors, peak_kb), threads = _measure(process), process.num_threads()
        group = session = 0
        if sys.platform != "win32" and not dead:
            group, session = os.getpgid(process.pid), os.getsid(process.pid)
        state = "Z" if dead else _STATES.get(process.status(), "S")
        if measured and state == "S" and sys.platform == "linux":
            with contextlib.suppress(FileNotFoundError):
                state = "R" if procfs.any_thread_runnable(f"/proc/{process.pid}") else state
        started = round(process.create_time() * 100)
        figures = descriptors, peak_kb, threads
        return Process(process.pid, started, process.ppid(), group, session, state, tuple(argv), *figures)


def _measure(process: psutil.Process) -> tuple[int | None, int | None]:
    if sys.platform == "linux":
        with contextlib.suppress(FileNotFoundError):
            figures = procfs.measure(f"/proc/{process.pid}")
            return figures["descriptors"], figures["peak_kb"]
        return None, None
    if sys.platform == "win32":
        return process.num_handles(), process.memory_info().peak_wset // 1024
    # macOS keeps no peak, so the resident size stands in for it.
    return process.num_fds(), process.memory_info().rss // 1024
