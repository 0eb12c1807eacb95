"""Runs a standalone script's scenario in a temporary folder, and cleans up after it.

Each script carries a copy of the parts of this module that it uses. No line of it runs in the lab itself.
"""

import contextlib
import ctypes
import itertools
import os
import re
import shutil
import signal
import socket
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NoReturn

from shellproof.guest.adapter_parts.adapter_class import load_adapter_class
from shellproof.guest.api import Command, HarnessCrashed, Launch, Result
from shellproof.guest.common import procfs
from shellproof.guest.fixture.operations import write_file

SCRIPT_PID = os.getpid()
PR_SET_CHILD_SUBREAPER = 36
# The scenario's process ends with one of these. A harness that ends that process is unlikely to choose them.
NO_BUG, BUG = 100, 101
# The timeout of a command that isn't meant to reach it.
AMPLE_TIMEOUT = 120
PATIENCE_SECONDS = 60
# An adapter waits for its harness without a limit, so the script as a whole has one.
MOST_SECONDS = 900


class Driver:
    """Starts the harness through its adapter, and passes commands to it.

    Args:
        declared: What adapter.yaml says for this version and mode.
        files: Files to create in the working directory.
        home: Files to create in the home directory.
        harness_env: Variables to add to the harness's environment.
        path_first: A folder of the working directory to put first on PATH.
        options: Fields of the adapter's `Launch`.
    """

    def __init__(
        self,
        declared: dict[str, Any],
        files: Mapping[str, str] = {},
        home: Mapping[str, str] = {},
        harness_env: Mapping[str, str] = {},
        path_first: str = "",
        **options: Any,
    ) -> None:
        fields: dict[str, Any] = {"env": None, "pty": False, "live": False, **declared["launch"], **options}
        fields |= {"workdir": os.getcwd(), "harness_dir": installed_in(declared["marker"]), "profile_files": [*home]}
        for folder, texts in ((os.getcwd(), files), (os.environ["HOME"], home)):
            for name, text in texts.items():
                write_file(folder, name, text)
        os.environ.update(harness_env)
        if path_first:
            os.environ["PATH"] = f"{os.path.abspath(path_first)}:{os.environ['PATH']}"
        adapter_class = load_adapter_class(str(Path(__file__).parents[1]))
        self.adapter = adapter_class(Launch(attach=lambda name, text: None, **fields))
        self.pid = self.adapter.harness_pid() or os.getpid()
        self.first_pids = running().keys()
        self.helpers: list[str] = declared["helpers"]
        self.ids = map(str, itertools.count(1))
        self.calls: dict[Future[Result], str] = {}
        # The seconds that the latest `run` or `stop` took.
        self.took = 0.0

    def run(self, text: str, timeout: float = AMPLE_TIMEOUT, together: int = 1) -> Result:
        return self.timed(self.adapter.run, Command(next(self.ids), text, timeout, together=together))

    def begin(self, text: str, timeout: float = AMPLE_TIMEOUT, together: int = 1) -> Future[Result]:
        """Like `run`, but it doesn't wait for the answer."""
        command = Command(next(self.ids), text, timeout, together=together)
        call = ThreadPoolExecutor().submit(self.timed, self.adapter.run, command)
        self.calls[call] = command.id
        return call

    def cancel(self, call: Future[Result]) -> None:
        self.adapter.cancel(self.calls[call])

    def start(self, text: str) -> Result:
        return self.adapter.start(Command(next(self.ids), text, AMPLE_TIMEOUT))

    def poll(self, started: Result) -> Result:
        return self.adapter.poll(job_of(started))

    def stop(self, started: Result) -> Result:
        return self.timed(self.adapter.stop, job_of(started))

    def stop_if_running(self, answer: Result) -> list[Result]:
        """For a harness that lets a command go on at its timeout. Returns its further answers."""
        asks = (self.adapter.poll, self.adapter.stop, self.adapter.poll)
        return [ask(answer.job) for ask in asks] if answer.job else []

    def close(self) -> None:
        self.adapter.close()

    def timed(self, ask: Callable[[Any], Result], about: object) -> Result:
        began = time.monotonic()
        answer = ask(about)
        self.took = time.monotonic() - began
        return answer

    def is_own(self, pid: int, line: str) -> bool:
        """The harness is what ran when it became ready, and the helpers that its adapter declares."""
        return pid in self.first_pids or any(re.search(pattern, line) for pattern in self.helpers)

    def measure(self, figure: str) -> dict[int, int]:
        """The `descriptors`, `threads` or `peak_kb` of each of the harness's processes, once it has come to rest."""
        time.sleep(2)
        figures = {}
        for pid in {self.pid, *(pid for pid, line in running().items() if self.is_own(pid, line))}:
            with contextlib.suppress(OSError):
                figures[pid] = procfs.measure(f"/proc/{pid}")[figure] or 0
        return figures


def job_of(started: Result) -> str:
    assert started.job, f"the harness gave no job to ask about: {started.raw}"
    return started.job


def installed_in(marker: str | None) -> str:
    """The folder that holds the harness. npx and pixi put a folder below it on PATH, and uv runs us inside it."""
    if marker is None:
        return sys.prefix
    for entry in map(Path, os.get_exec_path()):
        folder = entry.parents[1] if entry.match("node_modules/.bin") else entry.parent
        if (folder / marker).exists():
            return str(folder)
    raise FileNotFoundError(f"found no {marker}. Run this script with the command at its top.")


def running() -> dict[int, str]:
    """The command line of each living process that this script has started, by pid, apart from the caller."""
    parents, lines = {}, {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            pid = int(folder.name)
            parents[pid] = int((folder / "stat").read_bytes().rpartition(b")")[2].split()[1])
            lines[pid] = (folder / "cmdline").read_text(errors="replace").replace("\0", " ").strip()
    tree = {SCRIPT_PID}
    while children := {pid for pid, parent in parents.items() if parent in tree} - tree:
        tree |= children
    return {pid: lines[pid] for pid in tree - {SCRIPT_PID, os.getpid()} if lines.get(pid)}


def listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the command never started"
        time.sleep(0.1)


def shown(answer: Result) -> str:
    status = f", exit code {answer.exit_code}" if answer.exit_code is not None else ""
    return f"{answer.raw[-300:]!r} (read as {answer.outcome}{status})"


def conclude(expected: str, actual: object, bug: object) -> NoReturn:
    """Prints both, and ends the scenario at once. A call that hangs would keep an ordinary exit waiting."""
    print(f"\nExpected: {expected}\nActual:   {actual}", flush=True)
    os._exit(BUG if bug else NO_BUG)


@contextlib.contextmanager
def answer_within(seconds: float, expected: str) -> Iterator[None]:
    """The bug shows if the harness hangs or crashes in this block."""
    threading.Timer(seconds, conclude, (expected, "still no answer", True)).start()
    try:
        yield
    except HarnessCrashed as crash:
        conclude(expected, f"it crashed: {str(crash)[:300]}", True)


def main(scenario: Callable[[], None], root: Path) -> NoReturn:
    """Plays the scenario in a child process, and then ends all that it left running and removes `root`."""
    # Orphans now become our children, so no process of a command can get out of sight.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    if (child := os.fork()) == 0:
        _play(scenario, root)
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGALRM):
        signal.signal(number, lambda *_: sys.exit(2))
    signal.alarm(MOST_SECONDS)
    try:
        while (ended := os.wait())[0] != child:
            pass
    finally:
        while left := running():
            for pid in left:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        shutil.rmtree(root, ignore_errors=True)
    sys.exit({NO_BUG: 0, BUG: 1}.get(os.waitstatus_to_exitcode(ended[1]), 2))


def _play(scenario: Callable[[], None], root: Path) -> NoReturn:
    """The harness gets a session of its own, a fresh home, and of the user's variables only PATH."""
    try:
        os.setsid()
        # Our stdin stays open and silent, like a terminal where nobody types.
        os.dup2(os.pipe()[0], 0)
        for name in ("work", "home", "tmp"):
            (root / name).mkdir()
        os.chdir(root / "work")
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=f"{root}/home", TMPDIR=f"{root}/tmp", PWD=os.getcwd(), LANG="C.UTF-8")
        os.environ.update(SHELL="/bin/bash", SHLVL="1", TERM="xterm-256color")
        # Python remembers the TMPDIR that it saw first.
        tempfile.tempdir = None
        scenario()
    except Exception:
        traceback.print_exc()
    os._exit(2)
