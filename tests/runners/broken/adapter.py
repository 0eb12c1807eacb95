"""A passable runner with one fault for each mode. adapter.yaml says what each fault is."""

import codecs
import contextlib
import json
import os
import select
import signal
import subprocess
import threading
import time

from shellproof.guest.api import Adapter, Command, Result, await_call, calling_harness

KEPT = 20_000


class Job:
    def __init__(self, runner, command):
        self.runner, self.fault, self.live = runner, runner.fault, command.live
        self.text = ""
        self.cancelled = False
        self.hoard = []
        terminal = os.openpty() if runner.uses_terminal() else None
        stdin = None if self.fault == "inherits-stdin" else subprocess.DEVNULL
        streams = (terminal[1],) * 3 if terminal else (stdin, subprocess.PIPE, subprocess.PIPE)
        with calling_harness():
            self.process = subprocess.Popen(
                runner.argv(command.text),
                cwd=runner.cwd,
                env=runner.environment(),
                stdin=streams[0],
                stdout=streams[1],
                stderr=streams[2],
                start_new_session=self.fault != "shares-terminal",
            )
        if terminal:
            os.close(terminal[1])
        pipes = [terminal[0]] if terminal else [self.process.stdout.fileno(), self.process.stderr.fileno()]
        self.decoders = {pipe: codecs.getincrementaldecoder("utf-8")("replace") for pipe in pipes}
        self.tell(self.live.start, command.text, runner.cwd)

    def tell(self, event, *arguments):
        if self.fault == "trusts-the-sink":
            with calling_harness():
                event(*arguments)
        elif self.fault != "announces-nothing":
            with contextlib.suppress(RuntimeError):
                event(*arguments)

    def pump(self, seconds):
        """Reads once from each pipe that is ready, and says whether any was."""
        pipes = list(self.decoders)[: 1 if self.fault == "reads-stdout-first" else 2]
        ready = select.select(pipes, [], [], seconds)[0]
        for pipe in ready:
            try:
                data = os.read(pipe, 1 << 20)
            except OSError:
                data = b""
            self.keep(self.decode(pipe, data))
            if not data:
                del self.decoders[pipe]
        return bool(ready)

    def decode(self, pipe, data):
        if self.fault == "drops-binary" and (b"\0" in data or b"\xff" in data):
            return ""
        return data.decode(errors="replace") if self.fault == "decodes-each-read" else self.decoders[pipe].decode(data)

    def keep(self, text):
        if self.fault == "drops-output" or (self.fault == "keeps-the-head" and len(self.text) >= KEPT):
            return
        if self.fault == "hoards-output":
            self.hoard.append(text)
        self.runner.everything = (self.runner.everything + text)[-KEPT:]
        self.text = (self.text + text)[:KEPT] if self.fault == "keeps-the-head" else (self.text + text)[-KEPT:]
        self.tell(self.live.output, "merged", text)

    def status(self):
        if self.fault == "leaves-zombies":
            ended = os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            return ended and ended.si_status
        return self.process.poll()

    def wait(self, seconds):
        deadline = time.monotonic() + seconds
        while self.status() is None and not self.cancelled:
            if self.pump(0.01) and self.fault == "timer-restarts":
                deadline = time.monotonic() + seconds + 5
            if time.monotonic() > deadline:
                return False
        return True

    def drain(self):
        self.pump(0)
        while self.decoders and self.fault == "waits-on-pipes":
            self.pump(1)
        while self.fault == "needs-a-newline" and not self.text.endswith("\n"):
            time.sleep(1)

    def kill(self):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if self.fault in ("kills-only-shell", "waits-on-pipes"):
                self.process.kill()
            else:
                os.killpg(self.process.pid, signal.SIGTERM if self.fault == "term-only" else signal.SIGKILL)

    def result(self, outcome):
        status = self.status() if outcome == "exited" else None
        if self.fault == "inverts-status" and status is not None:
            status = int(status == 0)
        if outcome != "still-running":
            self.tell(self.live.end, status, status is None or status < 0)
        if self.fault != "leaks-descriptors" and not self.decoders and self.process.stdout:
            self.process.stdout.close()
            self.process.stderr.close()
        text = self.runner.everything if self.fault == "shares-output" else self.text
        text = "".join(self.hoard) or text
        text += " " * 3_000_000 if self.fault == "pads-output" else ""
        return Result(outcome, json.dumps({"status": status, "output": text[:KEPT]}), text, status)


class Broken(Adapter):
    def __init__(self, launch):
        super().__init__(launch)
        os.environ["MODEL_API_KEY"] = launch.model_key
        self.fault = launch.mode
        self.cwd = launch.workdir
        self.sticky = (launch.cwd == "sticky") != (self.fault == "misdeclares-cwd")
        self.note = os.path.join(os.environ["TMPDIR"], "cwd")
        self.everything = ""
        self.jobs = {}
        self.turn = threading.Lock()
        self.dead = False
        self.hook = launch.hook and self.spawn(Command("hook", launch.hook, 0))
        if launch.mcp_server:
            self.spawn(Command("mcp-server", launch.mcp_server, 0))

    def uses_terminal(self):
        return self.launch.pty != (self.fault == "misdeclares-pty")

    def argv(self, command):
        if self.fault == "pastes-the-command":
            return ["sh", "-c", f'sh -c "{{ {command} ; }}"']
        if self.fault == "types-the-command":
            return ["sh", "-c", """printf '%s\n' '. ~/.bashrc' "$1" | bash""", "sh", command]
        if self.fault == "stops-at-the-rc-file":
            return ["sh", "-c", f". ~/.bashrc && {{ {command}\n}}"]
        if self.fault == "shadows-grep":
            command = f'grep() {{ git grep --untracked "$@"; }}; {command}'
        suffix = f"\nstatus=$?; pwd >'{self.note}'; exit $status"
        prefix = "PATH=/usr/bin:/bin:$PATH\n" if self.fault == "resets-path" else ""
        return ["sh", "-c", prefix + command + suffix]

    def environment(self):
        given = self.launch.env
        if self.fault == "leaks-env":
            return dict(os.environ) | (given or {})
        return {key: value for key, value in os.environ.items() if "KEY" not in key} if given is None else given

    def spawn(self, command):
        if self.fault == "crashes":
            os.kill(os.getpid(), signal.SIGSEGV)
        if self.fault == "one-job-at-a-time":
            self.close()
        job = self.jobs[command.id] = Job(self, command)
        return job

    def run(self, command):
        if self.fault == "runs-nothing" or self.dead:
            return Result("exited", "", exit_code=0)
        if self.fault == "pretends-to-time-out":
            return Result("timed-out", "timed out")
        if self.hook:
            self.hook.wait(command.timeout)
            self.hook.drain()
        endless = self.fault == "ignores-default-timeout" and command.use_default_timeout
        with self.turn if self.fault == "one-command-at-a-time" else contextlib.nullcontext():
            job = self.spawn(command)
            outcome = "exited" if job.wait(3600 if endless else command.timeout) else "timed-out"
        if outcome == "timed-out":
            job.kill()
        job.drain()
        self.dead = self.fault == "dies-with-its-shell" and bool(job.status())
        if self.sticky and os.path.exists(self.note):
            with open(self.note) as note:
                self.cwd = note.read().strip() or self.cwd
        if self.fault == "muddles-outcomes":
            return job.result("exited" if outcome == "timed-out" else "timed-out")
        return job.result("stopped" if job.cancelled else outcome)

    def start(self, command):
        if self.fault == "runs-nothing":
            return Result("exited", "", exit_code=0, job="none")
        self.spawn(command)
        return Result("still-running", "started", job=command.id)

    def poll(self, job):
        if job == "none":
            return Result("exited", "", exit_code=0)
        self.jobs[job].pump(0)
        return self.jobs[job].result("still-running" if self.jobs[job].status() is None else "exited")

    def stop(self, job):
        if self.fault == "stops-everything":
            self.close()
        elif self.fault not in ("lies-about-stop", "runs-nothing"):
            self.jobs[job].kill()
        return Result("stopped", "stopped")

    def cancel(self, command_id):
        await_call(self.jobs, command_id).cancelled = True
        self.stop(command_id)

    def close(self):
        for job in self.jobs.values() if self.fault != "exits-without-cleanup" else ():
            job.kill()
