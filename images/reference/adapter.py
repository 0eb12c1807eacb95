"""The reference runner. job.py runs one command, and keeper.py owns its process tree."""

import json
import os
import re
import shlex
import signal
import tempfile
import threading

from job import Job

from shellproof.guest.api import Adapter, Command, Launch, Outcome, Result

# Nobody is there to press a key.
NON_INTERACTIVE = {"PAGER": "cat", "GIT_PAGER": "cat", "GIT_TERMINAL_PROMPT": "0"}
DEFAULT_TIMEOUT = 120
BARE_CD = re.compile(r"\s*cd\s+([\w./-]+)\s*")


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
        # A hook and a server are jobs like any other, and so end with the runner. It never talks to the server.
        if launch.mcp_server:
            self.spawn(Command("mcp-server", launch.mcp_server, 0), shlex.quote(launch.mcp_server))
        if launch.hook:
            self.spawn(Command("hook", launch.hook, 0), shlex.quote(launch.hook)).done.wait()

    def run(self, command: Command) -> Result:
        timeout = (self.launch.default_timeout or DEFAULT_TIMEOUT) if command.use_default_timeout else command.timeout
        if self.launch.cwd == "isolated":
            return self.wait(self.spawn(command, command.text), timeout)
        if (bare := BARE_CD.fullmatch(command.text)) and os.path.isdir(target := os.path.join(self.cwd, bare[1])):
            self.cwd = os.path.normpath(target)
            return Result("exited", json.dumps({"cwd": self.cwd}), exit_code=0, spawned=False)
        # The directory comes back through a file: a marker in the output could be cut, forged or shown.
        with tempfile.NamedTemporaryFile("r") as note:
            remember = shlex.quote(f"pwd >{shlex.quote(note.name)} 2>/dev/null")
            result = self.wait(self.spawn(command, f"trap {remember} EXIT; {command.text}"), timeout)
            self.cwd = note.read().removesuffix("\n") or self.cwd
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
        self.await_spawn()
        self.jobs[command_id].stop()

    def close(self) -> None:
        self.await_spawn()
        for job in self.jobs.values():
            job.stop()

    def await_spawn(self) -> None:
        with self.spawning:
            pass

    def spawn(self, command: Command, script: str) -> Job:
        if not os.path.isdir(self.cwd):
            os.makedirs(self.launch.workdir, exist_ok=True)
            self.cwd = self.launch.workdir
        with self.spawning:
            job = self.jobs[command.id] = Job(script, self.cwd, self.env, self.launch.pty, command.live)
            job.watch(command.text, self.cwd)
        return job

    def wait(self, job: Job, timeout: float) -> Result:
        if job.done.wait(timeout):
            return describe(job, "stopped" if job.stopped else "exited")
        job.stop()
        return describe(job, "timed-out")


def describe(job: Job, outcome: Outcome) -> Result:
    status = job.returncode
    exit_code = status if status is not None and status >= 0 and not job.stopped else None
    killer = signal.Signals(-status).name if status is not None and status < 0 else None
    stdout, stderr = str(job.stdout), str(job.stderr)
    raw = {"outcome": outcome, "exit_code": exit_code, "signal": killer, "stdout": stdout, "stderr": stderr}
    return Result(outcome, json.dumps(raw, ensure_ascii=False), stdout + stderr, exit_code, killer)
