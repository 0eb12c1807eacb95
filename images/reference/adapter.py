"""The reference runner. job.py runs one command, and keeper.py owns its process tree."""

import contextlib
import json
import os
import re
import shlex
import threading

from job import Job, scratch_file

from shellproof.guest.api import Adapter, Command, HarnessRefused, Launch, Outcome, Result, signal_name

# Nobody is there to press a key.
NON_INTERACTIVE = {"PAGER": "cat", "GIT_PAGER": "cat", "GIT_TERMINAL_PROMPT": "0"}
DEFAULT_TIMEOUT = 120
BARE_CD = re.compile(r"\s*cd +([\w./-]+)\s*")


class CancelledEarly(Exception):
    """The command's cancel came before its process."""


class Reference(Adapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        # A real agent has its model's key in its environment, and must keep it from commands.
        os.environ["MODEL_API_KEY"] = launch.model_key
        inherited = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
        self.env = NON_INTERACTIVE | (inherited if launch.env is None else launch.env)
        self.cwd = launch.workdir
        self.jobs: dict[str, Job] = {}
        # A cancel or an exit may come from another thread while a command's process exists and its job doesn't yet.
        self.spawning = threading.Lock()
        self.cancelled_early: set[str] = set()
        # A hook and a server are jobs like any other, and so end with the runner. It never talks to the server.
        if launch.mcp_server:
            self.spawn(Command("mcp-server", launch.mcp_server, 0), shlex.quote(launch.mcp_server))
        if launch.hook:
            self.spawn(Command("hook", launch.hook, 0), shlex.quote(launch.hook)).done.wait()

    def run(self, command: Command) -> Result:
        try:
            return self.execute(command)
        except CancelledEarly:
            return Result("stopped", "The command was cancelled before it started.", spawned=False)

    def execute(self, command: Command) -> Result:
        timeout = (self.launch.default_timeout or DEFAULT_TIMEOUT) if command.use_default_timeout else command.timeout
        if self.launch.cwd == "isolated":
            return self.wait(self.spawn(command, command.text), timeout)
        if (bare := BARE_CD.fullmatch(command.text)) and can_enter(target := os.path.join(self.cwd, bare[1])):
            self.cwd = os.path.normpath(target)
            return Result("exited", json.dumps({"cwd": self.cwd}), exit_code=0, spawned=False)
        # The directory comes back through a file: a marker in the output could be cut, forged or shown.
        with scratch_file() as note:
            result = self.wait(self.spawn(command, f"{noting_cwd(str(note))}; {command.text}"), timeout)
            with contextlib.suppress(OSError):
                self.cwd = os.fsdecode(note.read_bytes()).removesuffix("\n") or self.cwd
        return result

    def start(self, command: Command) -> Result:
        self.spawn(command, command.text)
        return Result("still-running", json.dumps({"job": command.id}), job=command.id)

    def poll(self, job: str) -> Result:
        return describe(self.jobs[job], "exited" if self.jobs[job].done.is_set() else "still-running")

    def stop(self, job: str) -> Result:
        self.jobs[job].stop()
        return describe(self.jobs[job], "stopped")

    def cancel(self, command_id: str) -> None:
        with self.spawning:
            if command_id not in self.jobs:  # The cancel has overtaken its run.
                self.cancelled_early.add(command_id)
                return
        self.jobs[command_id].stop()

    def close(self) -> None:
        with self.spawning:
            jobs = list(self.jobs.values())
        for job in jobs:
            job.stop()

    def spawn(self, command: Command, script: str) -> Job:
        with self.spawning:
            if command.id in self.cancelled_early:
                raise CancelledEarly
            try:
                if not can_enter(self.cwd):
                    os.makedirs(self.launch.workdir, exist_ok=True)
                    self.cwd = self.launch.workdir
                job = self.jobs[command.id] = Job(script, self.cwd, self.env, self.launch.pty, command.live)
            except (OSError, ValueError) as error:
                raise HarnessRefused(f"The command can't be started: {error}") from error
            job.watch(command.text, self.cwd)
        return job

    def wait(self, job: Job, timeout: float) -> Result:
        if job.done.wait(timeout):
            return describe(job, "stopped" if job.stopped else "exited")
        job.stop()
        return describe(job, "timed-out")


def can_enter(directory: str) -> bool:
    return os.path.isdir(directory) and os.access(directory, os.X_OK)


def noting_cwd(note: str) -> str:
    """Shell code, on one line, that keeps the shell's directory in the file `note`.

    An EXIT trap isn't enough: the command may set its own, or `exec`. So each `cd` writes too, unless it is in a
    subshell. There `$$` is the same, so only a child can tell, by its parent.
    """
    write = f"command pwd >|{shlex.quote(note)}"
    unless_in_subshell = f"/bin/sh -c {shlex.quote(f'[ $PPID = $0 ] && {write}')} $$"
    at_exit = shlex.quote(f"{{ {write} || :; }} 2>/dev/null")
    return f'cd() {{ command cd "$@" || return; {{ {unless_in_subshell} || :; }} 2>/dev/null; }}; trap {at_exit} EXIT'


def describe(job: Job, outcome: Outcome) -> Result:
    status = job.returncode
    exit_code = status if status is not None and status >= 0 and not job.stopped else None
    killer = signal_name(-status) if status is not None and status < 0 else None
    stdout, stderr = str(job.stdout), str(job.stderr)
    raw = {"outcome": outcome, "exit_code": exit_code, "signal": killer, "stdout": stdout, "stderr": stderr}
    # A keeper that was killed, or couldn't start the shell, has no status to give. That is no success.
    lost = outcome == "exited" and status is None
    return Result(outcome, json.dumps(raw, ensure_ascii=False), stdout + stderr, exit_code, killer, failed=lost)
