"""Runs a standalone script's scenario in a temporary folder, and cleans up after it.

Each script carries a copy of the parts of this module that it uses. No line of it runs in the lab itself.
"""

import collections
import contextlib
import ctypes
import fcntl
import functools
import importlib.metadata
import itertools
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import termios
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from shellproof.guest.adapter_parts.adapter_class import load_adapter_class
from shellproof.guest.api import Command, HarnessCrashed, Launch, Live, Result, Stream
from shellproof.guest.common import procfs
from shellproof.guest.common.text import count_cut_notices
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


class Plain(NamedTuple):
    """What the last command gave in the plain shell. The status is negative for a signal."""

    output: str
    status: int


class LiveText(Live):
    """Keeps the output that the harness passes on while a command runs."""

    text = ""

    def output(self, stream: Stream, text: str) -> None:
        self.text += text


class Driver:
    """Starts the harness through its adapter, and passes commands to it.

    Args:
        declared: What adapter.yaml says for this version and mode.
        files: Files to create in the working directory.
        home: Files to create in the home directory.
        harness_env: Variables to add to the harness's environment.
        path_first: A folder of the working directory to put first on PATH.
        project: A folder to copy into the working directory.
        options: Fields of the adapter's `Launch`.
    """

    def __init__(
        self,
        declared: dict[str, Any],
        files: Mapping[str, str] = {},
        home: Mapping[str, str] = {},
        harness_env: Mapping[str, str] = {},
        path_first: str = "",
        project: str = "",
        **options: Any,
    ) -> None:
        fields: dict[str, Any] = {"env": None, "pty": False, "live": False, **declared["launch"], **options}
        fields |= {"workdir": os.getcwd(), "harness_dir": installed_in(declared["marker"]), "profile_files": [*home]}
        self.workdir, self.files, self.project, self.sticky = os.getcwd(), files, project, fields["cwd"] == "sticky"
        self.lay_out()
        for name, text in home.items():
            write_file(os.environ["HOME"], name, text)
        os.environ.update(harness_env)
        if path_first:
            os.environ["PATH"] = f"{os.path.abspath(path_first)}:{os.environ['PATH']}"
        self.first_env = dict(os.environ)
        adapter_class = load_adapter_class(str(Path(__file__).parents[1]))
        self.adapter = adapter_class(Launch(attach=lambda name, text: None, **fields))
        self.pid = self.adapter.harness_pid() or os.getpid()
        self.first_pids = running().keys()
        self.helpers: list[str] = declared["helpers"]
        self.ids = map(str, itertools.count(1))
        self.calls: dict[Future[Result], str] = {}
        # The seconds that the latest `run` or `stop` took.
        self.took = 0.0
        self.jobs: set[str] = set()
        self.live = Live()

    def lay_out(self) -> None:
        os.makedirs(self.workdir, exist_ok=True)
        os.chdir(self.workdir)
        if self.project:
            shutil.copytree(self.project, ".", ignore=shutil.ignore_patterns(".git"), dirs_exist_ok=True)
        for name, text in self.files.items():
            write_file(self.workdir, name, text)

    def command(self, text: str, timeout: float | None, together: int) -> Command:
        """A timeout of None is left to the harness."""
        seconds = timeout or AMPLE_TIMEOUT
        return Command(next(self.ids), text, seconds, self.live, together, use_default_timeout=not timeout)

    def run(self, text: str, timeout: float | None = AMPLE_TIMEOUT, together: int = 1) -> Result:
        return self.timed(self.adapter.run, self.command(text, timeout, together))

    def begin(self, text: str, timeout: float | None = AMPLE_TIMEOUT, together: int = 1) -> Future[Result]:
        """Like `run`, but it doesn't wait for the answer."""
        command = self.command(text, timeout, together)
        call = ThreadPoolExecutor().submit(self.timed, self.adapter.run, command)
        self.calls[call] = command.id
        return call

    def cancel(self, call: Future[Result]) -> None:
        self.adapter.cancel(self.calls[call])

    def start(self, text: str) -> Result:
        return self.timed(self.adapter.start, self.command(text, AMPLE_TIMEOUT, 1))

    def poll(self, started: Result) -> Result:
        return self.adapter.poll(job_of(started))

    def stop(self, started: Result) -> Result:
        return self.timed(self.adapter.stop, job_of(started))

    def stop_if_running(self, answer: Result) -> list[Result]:
        """For a harness that lets a command go on at its timeout. Returns its further answers."""
        asks = (self.adapter.poll, self.adapter.stop, self.adapter.poll)
        return [ask(answer.job) for ask in asks] if answer.job else []

    def stop_rest(self) -> None:
        for job in self.jobs:
            if self.adapter.poll(job).outcome == "still-running":
                self.adapter.stop(job)

    def close(self) -> None:
        self.adapter.close()

    def plain_shell(self, shell: str, commands: list[tuple[str, float]]) -> list[Plain]:
        """Two runs of the commands and their timeouts with no harness, each in the working folder as it first was."""
        runs: list[Plain] = []
        for _ in range(2):
            time.sleep(len(runs))
            os.chdir("/")
            shutil.rmtree(self.workdir, ignore_errors=True)
            self.lay_out()
            runs.append(run_plainly(shell, commands, self.first_env, self.sticky))
        return runs

    def timed(self, ask: Callable[[Any], Result], about: object) -> Result:
        began = time.monotonic()
        answer = ask(about)
        self.took = time.monotonic() - began
        if answer.outcome == "still-running" and answer.job:
            self.jobs.add(answer.job)
        return answer

    def is_own(self, pid: int, line: str) -> bool:
        """The harness is what ran when it became ready, and the helpers that its adapter declares."""
        return pid in self.first_pids or any(re.search(pattern, line) for pattern in self.helpers)

    def own_pids(self) -> set[int]:
        return {self.pid, *(pid for pid, line in running().items() if self.is_own(pid, line))}

    def measure(self, figure: str) -> dict[int, int]:
        """The `descriptors`, `threads` or `peak_kb` of each of the harness's processes, once it has come to rest."""
        time.sleep(2)
        figures = {}
        for pid in self.own_pids():
            with contextlib.suppress(OSError):
                figures[pid] = procfs.measure(f"/proc/{pid}")[figure] or 0
        return figures

    def zombies(self) -> set[str]:
        """The processes that have ended, and that the harness hasn't waited for."""
        own, found = self.own_pids(), set()
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                state, parent = stat.read_bytes().rpartition(b")")[2].split()[:2]
                found |= {stat.parent.name} if state == b"Z" and int(parent) in own else set()
        return found


def open_terminal() -> int:
    """Gives this session a controlling terminal, as a user's has. What is written to the result is typed into it."""
    # This fails where the process leads a session already.
    with contextlib.suppress(PermissionError):
        os.setsid()
    keyboard, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
    return keyboard


def hang_up(keyboard: int) -> None:
    """Closes the terminal's window. Its job gets SIGHUP, which only this script ignores."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    os.close(keyboard)
    os.killpg(0, signal.SIGHUP)


def shell_program(name: str, command: str) -> str:
    """The path of a new program that runs the command."""
    write_file(os.environ["HOME"], name, f"#!/bin/sh\n{command}\n")
    return os.path.join(os.environ["HOME"], name)


def run_plainly(shell: str, commands: list[tuple[str, float]], env: dict[str, str], sticky: bool) -> Plain:
    cwd, note = os.getcwd(), Path(env["TMPDIR"], "plain-cwd")
    for number, (text, timeout) in enumerate(commands, 1):
        before = f"trap {shlex.quote(f'pwd >|{note}')} EXIT; " * (sticky and number < len(commands))
        argv, null, pipe = [shell, "-c", before + text], subprocess.DEVNULL, subprocess.PIPE
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=env | {"PWD": cwd},
            stdin=null,
            stdout=pipe,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        assert process.stdout
        pieces: list[bytes] = []
        # A child may hold the pipe open, so its end isn't waited for.
        reading = iter(functools.partial(os.read, os.dup(process.stdout.fileno()), 65536), b"")
        threading.Thread(target=pieces.extend, args=(reading,), daemon=True).start()
        try:
            process.wait(timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
        time.sleep(0.1)
        cwd = note.read_text().removesuffix("\n") if before and note.exists() else cwd
    return Plain(b"".join(pieces).decode(errors="replace"), process.wait())


def wrong_output(answer: Result, plain: list[Plain], fault: str) -> str:
    """How the answer's lines differ from those on which the plain runs agree, in any order. Empty if they don't."""

    def lines(output: str) -> list[str]:
        bare = re.sub(r"\x1b\[[0-?]*[ -/]*[@-~]|(?m:^\[stderr\] |^\S*sh: (?:(?:eval|-c|line \d+|\d+): )*)", "", output)
        return [line.rstrip() for line in re.sub(r"\r+\n?", "\n", bare).strip("\n").rstrip().splitlines()]

    got, first, second = (collections.Counter(lines(text)) for text in (answer.output, *(run.output for run in plain)))
    sizes = [len("".join("".join(each.elements()).split())) for each in (got, first)]
    missing, extra = (first & second) - got, got - (first | second)
    if fault == "cut-unannounced":
        announced = answer.full_output_path or count_cut_notices(answer.raw)
        return f"{sizes[0]} of {sizes[1]} characters, and no notice" * (sizes[0] < sizes[1] and not announced)
    if extra and extra.total() > (first - second).total() and (fault != "output-lost" or missing):
        return f"it has {next(iter(extra))[:200]!r}" + (f" for {next(iter(missing))[:200]!r}" if missing else "")
    # With the two streams in another order, a line with no end is joined to another line.
    lost = [line for line in missing if sizes[0] != sizes[1] or fault == "white-space-changed"]
    return f"it lacks {lost[0][:200]!r}" if lost else ""


def content_of(path: str) -> object:
    if os.path.islink(path):
        return os.readlink(path)
    return (Path(path).read_bytes(), os.access(path, os.X_OK)) if os.path.isfile(path) else os.path.exists(path)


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


def installed_release(package: str) -> list[int]:
    """Empty for a checkout that is only on the import path."""
    versions = [each.version for each in importlib.metadata.distributions(name=package)]
    return [int(each) for each in re.findall(r"\d+", "".join(versions[:1]))]


def use_npm_package(name: str, start: Path, root: Path) -> None:
    """Puts the package that `start` lies in, or that is installed above it, where `installed_in` looks."""
    for folder in (start, *start.parents):
        manifest = json.loads(file.read_bytes()) if (file := folder / "package.json").is_file() else {}
        modules = folder / "node_modules"
        if manifest.get("name") == name and not manifest.get("workspaces"):
            modules = root / "harness" / "node_modules"
            programs = manifest.get("bin", {})
            programs = programs if isinstance(programs, dict) else {name.rpartition("/")[2]: programs}
            (modules / name).parent.mkdir(parents=True)
            (modules / name).symlink_to(folder)
            (modules / ".bin").mkdir()
            for program, path in programs.items():
                # A build may leave it without the right to execute, which npm gives only when it installs.
                node = "node" * (b"node" in (folder / path).read_bytes()[:64].partition(b"\n")[0])
                (modules / ".bin" / program).write_text(
                    f'#!/bin/sh\nexec {node} {shlex.quote(str(folder / path))} "$@"\n'
                )
                (modules / ".bin" / program).chmod(0o755)
        if (modules / name).exists():
            os.environ["PATH"] = f"{modules}/.bin:{os.environ['PATH']}"
            return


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


def must_not_get(number: int, expected: str) -> None:
    """The bug shows if this signal reaches the process that holds the harness."""
    signal.signal(number, lambda *_: conclude(expected, f"the harness got {signal.Signals(number).name}", True))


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
