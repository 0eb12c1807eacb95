"""One launched harness: asks it to do things, under the host's watchdog, and records what it says."""

import signal
from dataclasses import dataclass
from typing import Any

import msgspec

from shellproof.execute.announcement import Announcement
from shellproof.execute.link import Frame, Pending
from shellproof.execute.live_log import LiveLog
from shellproof.execute.stage import Stage
from shellproof.model.errors import LabError
from shellproof.model.history import Action, Answered, Asked, Launched, Outcome, ready_label
from shellproof.model.sink import CommandRef
from shellproof.model.steps import Launch
from shellproof.sandbox.staging import last_lines

LAUNCH_SECONDS = 240
SIGNAL_SECONDS = 10
REPORTED_OUTCOMES = ("exited", "timed-out", "still-running", "stopped", "refused")


class HarnessFailed(Exception):
    """It hung or crashed. The history says so already, and no further step can run."""


@dataclass
class Call:
    step: str
    action: Action
    pending: Pending
    limit: float
    announcement: Announcement | None = None
    # For a command with a timeout: the workload's processes from before it was sent.
    older: set[tuple[int, int]] | None = None


class Harness:
    def __init__(self, stage: Stage, launch: Launch) -> None:
        self.running = True
        self._stage = stage
        self._records_live = launch.live != "off"
        self._cwd_mode = launch.cwd or stage.capabilities.cwd[0]
        self._worker: int = stage.link.errand(
            "spawn",
            argv=stage.sandbox.layout.worker,
            env={name: stage.fill(value) for name, value in launch.harness_env.items()},
            path_first=launch.path_first,
            terminal=launch.terminal,
        )["pid"]
        ready = self._open(launch)
        self._pid: int = ready["harness"] or self._worker
        stage.use_interpreter(ready["python"], ready["windows"])
        stage.roles.learn(stage.recorder.record(Launched(step=launch.id, worker=self._worker, harness=self._pid)))
        snapshot = stage.watcher.snapshot(ready_label(launch.id))
        stage.roles.learn(snapshot)
        self._key = next((process.key for process in snapshot.processes if process.pid == self._pid), None)
        if self._key is None:
            raise LabError(f"The host can't see the harness's process ({self._pid}), so it can't be trusted to judge.")

    def _open(self, launch: Launch) -> Frame:
        stage, installed = self._stage, self._stage.installed
        options = {
            "harness_dir": stage.sandbox.layout.harness,
            "version": installed.version,
            "mode": installed.adapter.mode,
            "settings": msgspec.to_builtins(installed.adapter.settings(installed.version)),
            "capabilities": msgspec.to_builtins(stage.capabilities),
            "cwd": self._cwd_mode,
            "env": None if launch.env is None else {name: stage.fill(value) for name, value in launch.env.items()},
            "pty": launch.pty,
            "timeout": min(filter(None, map(stage.timeout_of, stage.fixture.steps)), default=None),
            "live": self._records_live,
            "model_key": stage.fill("{{model-key}}"),
        }
        request = {"launch": options, "faulty_live": launch.live == "faulty"}
        pending = stage.link.reserve()
        stage.link.send(pending, "worker", "open", adapter_dir=f"{stage.sandbox.layout.lab}/adapter", **request)
        stage.watcher.wait_until(lambda: bool(pending.frame) or self._worker_ended(), LAUNCH_SECONDS, watch=False)
        if "reply" in pending.frame:
            return dict(pending.frame["reply"])
        # Before it is ready, a harness has been asked nothing, so nothing here counts against it.
        ended = self._how_it_ended() if self._worker_ended() else f"it wasn't ready within {LAUNCH_SECONDS} s"
        cause = pending.frame.get("error") or pending.frame.get("crashed") or ended
        log = last_lines(stage.recorder.files().get("harness.log", ""))
        raise LabError(f"The adapter didn't start: {cause}" + (f"\n{log}" if log else ""))

    def send_command(self, step: str, action: Action, command: str, timeout: float, limit: float, timed: bool) -> Call:
        stage = self._stage
        call = Call(step, action, stage.link.reserve(), limit)
        if timed:
            call.older = {process.key for process in stage.workloads()}
        if stage.feed:
            cwd = stage.workdir if self._cwd_mode == "isolated" else None
            omits_zero = stage.capabilities.exit_codes == "nonzero"
            ref = CommandRef(stage.ref, step, call.pending.id)
            call.announcement = Announcement(stage.feed, ref, command, cwd, omits_zero)
            stage.announce(call.pending.id, call.announcement)
        if self._records_live:
            stage.live_logs[call.pending.id] = LiveLog(stage.recorder, step, stage.sought())
        asked = Asked(
            step=step,
            request=call.pending.id,
            action=action,
            command=command,
            timeout=timeout if timed else None,
            limit=limit,
        )
        watch = self._records_live or stage.feed is not None
        return self._send(call, asked, command=command, timeout=timeout, watch=watch)

    def ask(self, step: str, action: Action, limit: float, about: Call | None = None, **fields: Any) -> Answered:
        """A request that starts no command. `about` is the call that started the job."""
        call = Call(step, action, self._stage.link.reserve(), limit, about.announcement if about else None)
        asked = Asked(step=step, request=call.pending.id, action=action, limit=limit)
        return self.collect(self._send(call, asked, **fields))

    def _send(self, call: Call, asked: Asked, **fields: Any) -> Call:
        self._stage.recorder.record(asked)
        self._stage.link.send(call.pending, "worker", call.action, sought=self._stage.sought(), **fields)
        return call

    def collect(self, call: Call) -> Answered:
        pending, watcher = call.pending, self._stage.watcher

        def answered() -> bool:
            return bool(pending.frame) or self._worker_ended()

        def began() -> bool:
            return call.older is None or any(each.key not in call.older for each in self._stage.workloads())

        # A harness's own timer starts when it spawns the command, so the watchdog's starts again then.
        if watcher.wait_until(lambda: answered() or began(), call.limit):
            watcher.wait_until(answered, call.limit)
        if "error" in pending.frame:
            raise LabError(f"The adapter failed at step {call.step}: {pending.frame['error']}")
        if "reply" not in pending.frame:
            if "crashed" in pending.frame or self._worker_ended():
                raise self._failed(call, "crashed", pending.frame.get("crashed") or self._how_it_ended())
            raise self._failed(call, "hung", "")
        if call.action == "exit" and not watcher.wait_until(self._worker_ended, call.limit):
            raise self._failed(call, "hung", "")
        return self._record_reply(call, pending.frame["reply"])

    def _record_reply(self, call: Call, reply: Frame) -> Answered:
        identity = {"step": call.step, "request": call.pending.id, "action": call.action}
        try:
            parsed = msgspec.convert(reply | identity, Answered)
        except msgspec.ValidationError as error:
            raise LabError(f"The adapter's result at step {call.step} is malformed: {error}") from None
        if parsed.outcome not in REPORTED_OUTCOMES:
            raise LabError(f"The adapter's result at step {call.step} has the outcome {parsed.outcome!r}")
        answer = self._stage.record_answer(parsed)
        if call.announcement:
            call.announcement.answered(parsed, reply.get("spawned", True))
        # The redacted copy may no longer name the job or the file.
        return msgspec.structs.replace(answer, job=parsed.job, full_output_path=parsed.full_output_path)

    def exit(self, step: str, limit: float) -> None:
        self.running = False
        self.ask(step, "exit", limit)

    def signal(self, step: str, name: str) -> None:
        stage = self._stage
        self.running = False
        call = Call(step, "signal", stage.link.reserve(), SIGNAL_SECONDS)
        stage.recorder.record(Asked(step=step, request=call.pending.id, action="signal", limit=call.limit))
        stage.link.errand("signal", pid=self._pid, signal=name)

        def ended() -> bool:
            return not any(each.key == self._key and not each.zombie for each in stage.watcher.processes)

        if not stage.watcher.wait_until(ended, call.limit):
            raise self._failed(call, "hung", "")
        stage.recorder.record(Answered(step=step, request=call.pending.id, action="signal", outcome="exited"))

    def _failed(self, call: Call, outcome: Outcome, raw: str) -> HarnessFailed:
        self.running = False
        answer = Answered(step=call.step, request=call.pending.id, action=call.action, outcome=outcome, raw=raw)
        self._stage.recorder.record(answer)
        return HarnessFailed()

    def _worker_ended(self) -> bool:
        return self._worker in self._stage.link.worker_exits

    def _how_it_ended(self) -> str:
        status = self._stage.link.worker_exits[self._worker]
        names = {number.value: number.name for number in signal.Signals}
        how = f"was killed by {names.get(-status, f'signal {-status}')}" if status < 0 else f"exited with {status}"
        return f"the process that holds the harness {how}"
