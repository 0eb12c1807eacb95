"""One launched harness: asks it to do things, under the host's watchdog, and records what it says."""

import re
import signal
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from shellproof.errors import LabError
from shellproof.sandbox.connection import Frame, Pending
from shellproof.sandbox.logs import last_lines
from shellproof.shell.history import Action, Answered, Asked, Launched, Noted, Outcome, ready_label
from shellproof.shell.session import missing_programs
from shellproof.shell.session.command_events import CommandEvents
from shellproof.shell.session.context import AttemptContext
from shellproof.shell.session.live_log import LiveLog
from shellproof.shell.session.slow_start import blocked_by_setup
from shellproof.shell.sink import CommandRef

LAUNCH_SECONDS = 240
SIGNAL_SECONDS = 10
# The timeout given to the harness where a fixture isn't about timeouts. The watchdog comes long before it.
AMPLE_TIMEOUT_SECONDS = 120
# How long the supervisor gets to report the status of a worker that has ended.
STATUS_SECONDS = 0.3
_WORKER_TRACEBACK = re.compile(r"^Traceback \(most recent call last\):\n.*", re.MULTILINE | re.DOTALL)
REPORTED_OUTCOMES = ("exited", "timed-out", "still-running", "stopped", "refused")


class HarnessFailed(Exception):
    """It hung or crashed. The history says so already, and no further step can run."""


@dataclass
class Call:
    step: str
    action: Action
    pending: Pending
    limit: float
    command_events: CommandEvents | None = None
    # For a command with a timeout: the workload's processes from before it was sent.
    older: set[tuple[int, int]] | None = None


class Harness:
    """A worker that is spawned in the sandbox. `open` makes it start the harness."""

    def __init__(
        self,
        context: AttemptContext,
        env: Mapping[str, str],
        home_files: Mapping[str, str],
        path_first: str | None,
        terminal: bool,
    ) -> None:
        self.running = True
        self._context = context
        self._group_sizes = dict(context.outline.group_sizes)
        self._options: Mapping[str, Any] = {}
        spawned = context.link.ask_supervisor(
            "spawn",
            argv=context.sandbox.layout.worker,
            env=env,
            home_files=home_files,
            path_first=path_first,
            # A terminal interface always has a terminal, which the worker makes.
            terminal=terminal and not context.capabilities.tui,
        )
        self._worker: int = spawned["pid"]
        self.home: str = spawned["home"]
        missing_programs.check_setup(context, env, home_files)

    def open(self, step: str, options: Mapping[str, Any], faulty_live: bool, user_setup: Sequence[str]) -> None:
        """`options` are fields of the adapter's `Launch`. `user_setup` names what the user added, in words."""
        context, self._options = self._context, options
        ready = self._await_ready(step, faulty_live, user_setup)
        self._pid: int = ready["harness"] or self._worker
        context.use_interpreter(ready["python"], ready["windows"])
        context.roles.learn(context.recorder.record(Launched(step=step, worker=self._worker, harness=self._pid)))
        snapshot = context.watcher.snapshot(ready_label(step))
        self._key = next((process.key for process in snapshot.processes if process.pid == self._pid), None)
        if self._key is None:
            raise LabError(f"The host can't see the harness's process ({self._pid}), so it can't be trusted to judge.")

    def _await_ready(self, step: str, faulty_live: bool, user_setup: Sequence[str]) -> Frame:
        context, installed = self._context, self._context.installed
        options = {
            "harness_dir": context.sandbox.layout.harness,
            "version": installed.version,
            "mode": installed.adapter.mode,
            "settings": msgspec.to_builtins(installed.adapter.settings(installed.version)),
            "capabilities": msgspec.to_builtins(context.capabilities),
            "timeout": context.scaled(context.outline.shortest_timeout),
            "model_key": context.fill("{{model-key}}"),
            "profile_env": list(context.profile.env),
            "profile_files": list(context.profile.home),
            **self._options,
        }
        request = {"launch": options, "faulty_live": faulty_live}
        folder = None if context.attempt.plain else f"{context.sandbox.layout.lab}/adapter"
        pending = context.link.reserve()
        context.link.send(pending, "worker", "open", adapter_dir=folder, **request)
        sent = time.monotonic()

        def settled() -> bool:
            return bool(pending.frame) or self._worker_ended()

        if comparison := blocked_by_setup(context, step, user_setup, settled, lambda: "reply" in pending.frame):
            call = Call(step, "launch", pending, round(time.monotonic() - sent))
            context.recorder.record(Asked(step=call.step, request=pending.id, action="launch", limit=call.limit))
            context.watcher.snapshot(step, with_engine_table=True)
            raise self._failed(call, "hung", comparison)
        context.watcher.wait_until(settled, LAUNCH_SECONDS, watch=False)
        if "reply" in pending.frame:
            return dict(pending.frame["reply"])
        # Before it is ready, a harness has been asked nothing, so nothing here counts against it.
        ended = self._how_it_ended() if self._worker_ended() else f"it wasn't ready within {LAUNCH_SECONDS} s"
        cause = pending.frame.get("error") or pending.frame.get("crashed") or ended
        raise self._adapter_error(f"The adapter didn't start: {cause}", with_log=True)

    def _adapter_error(self, problem: str, with_log: bool = False) -> LabError:
        context, installed = self._context, self._context.installed
        whole = log = context.recorder.files().get("harness.log", "")
        # An adapter's traceback helps only the one who wrote it, and hides what the harness said.
        if installed.adapter.shipped:
            log = _WORKER_TRACEBACK.sub("", log)
        log = re.sub(r"\x1b\[[\d;]*m", "", log)
        lines = [installed.adapter.reach(installed.version), problem, last_lines(log + context.last_screen) * with_log]
        lines += ["The whole log is harness.log in the bundle."] * bool(whole)
        return LabError("\n".join(filter(None, lines)))

    def send_command(
        self,
        step: str,
        action: Action,
        command: str,
        limit: float,
        timeout: float | None = None,
        own_timeout: bool = False,
    ) -> Call:
        """`limit` is how long the lab waits. With `own_timeout`, the harness gets none and applies its default."""
        context, records_live = self._context, self._options["live"]
        given = max(AMPLE_TIMEOUT_SECONDS, 4 * limit) if timeout is None else timeout
        expected = self._options["default_timeout"] or context.capabilities.default_timeout
        if own_timeout and isinstance(expected, float | int):
            given, limit = expected, expected + limit
        elif own_timeout:
            text = f"The harness declares no default timeout, so only the lab's limit of {limit:g} s ends its wait."
            context.recorder.record(Noted(text=text))
        call = Call(step, action, context.link.reserve(), limit)
        if timeout is not None:
            call.older = {process.key for process in context.workloads()}
        if context.dispatcher:
            cwd = context.workdir if self._options["cwd"] == "isolated" else None
            omits_zero = context.capabilities.exit_codes == "nonzero"
            ref = CommandRef(context.ref, step, call.pending.id)
            call.command_events = CommandEvents(context.dispatcher, ref, command, cwd, omits_zero)
            context.track_command(call.pending.id, call.command_events)
        if records_live:
            context.live_logs[call.pending.id] = LiveLog(context.recorder, step, context.sought())
        asked = Asked(
            step=step,
            request=call.pending.id,
            action=action,
            command=command,
            timeout=timeout,
            limit=limit,
        )
        watch = records_live or context.dispatcher is not None
        # Only the first of a repeated run starts together with others.
        together = self._group_sizes.pop(step, 1)
        return self._send(
            call, asked, command=command, timeout=given, use_default_timeout=own_timeout, watch=watch, together=together
        )

    def ask(self, step: str, action: Action, limit: float, about: Call | None = None, **fields: Any) -> Answered:
        """A request that starts no command. `about` is the call that sent the command which it is about."""
        events = about.command_events if about and action != "cancel" else None
        call = Call(step, action, self._context.link.reserve(), limit, events)
        asked = Asked(
            step=step, request=call.pending.id, action=action, limit=limit, about=about.pending.id if about else None
        )
        return self.collect(self._send(call, asked, **fields))

    def _send(self, call: Call, asked: Asked, **fields: Any) -> Call:
        self._context.recorder.record(asked)
        sought = list(self._context.sought().values())
        self._context.link.send(call.pending, "worker", call.action, sought=sought, **fields)
        return call

    def collect(self, call: Call) -> Answered:
        pending, watcher = call.pending, self._context.watcher

        def answered() -> bool:
            return bool(pending.frame) or self._worker_ended()

        def began() -> bool:
            return call.older is None or any(each.key not in call.older for each in self._context.workloads())

        # A harness's own timer starts when it spawns the command, so the watchdog's starts again then.
        attempt = self._context.attempt
        eager = call.older is not None or not (attempt.plain or attempt.hasty)
        if watcher.wait_until(lambda: answered() or began(), call.limit):
            watcher.wait_until(answered, call.limit, eager=eager)
        if "error" in pending.frame:
            raise self._adapter_error(f"The adapter failed at step {call.step}: {pending.frame['error']}")
        if call.action == "exit" and "crashed" not in pending.frame:
            return self._await_exit(call)
        if "reply" not in pending.frame:
            if "crashed" in pending.frame or self._worker_ended():
                raise self._failed(call, "crashed", pending.frame.get("crashed") or self._how_it_ended())
            raise self._failed(call, "hung", "")
        return self._record_reply(call, pending.frame["reply"])

    def _await_exit(self, call: Call) -> Answered:
        """The exit status decides: a library may end the process itself, or crash in its exit handlers."""
        replied = bool(call.pending.frame)
        if not (self._context.watcher.wait_until(self._worker_ended, call.limit) if replied else self._worker_ended()):
            raise self._failed(call, "hung", "")
        if self._context.link.worker_exits[self._worker] != 0:
            raise self._failed(call, "crashed", self._how_it_ended())
        return self._record_reply(call, {"outcome": "exited"})

    def _record_reply(self, call: Call, reply: Frame) -> Answered:
        received = self._context.recorder.time_of(call.pending.received) if call.pending.frame else None
        identity = {"step": call.step, "request": call.pending.id, "action": call.action, "received": received}
        try:
            parsed = msgspec.convert(reply | identity, Answered)
        except msgspec.ValidationError as error:
            raise LabError(f"The adapter's result at step {call.step} is malformed: {error}") from None
        if parsed.outcome not in REPORTED_OUTCOMES:
            raise LabError(f"The adapter's result at step {call.step} has the outcome {parsed.outcome!r}")
        answer = self._context.record_answer(parsed)
        missing_programs.check_answer(self._context, parsed)
        if call.command_events:
            call.command_events.answered(parsed, reply.get("spawned", True))
        # The redacted copy may no longer name the job or the file.
        return msgspec.structs.replace(answer, job=parsed.job, full_output_path=parsed.full_output_path)

    def exit(self, step: str, limit: float) -> None:
        self._prepare_to_end(step, "exit")
        self.ask(step, "exit", limit)

    def _prepare_to_end(self, step: str, action: Action) -> None:
        """Raises HarnessFailed if it is dead already. That would otherwise pass for ending as it was told to."""
        context = self._context
        self.running = False
        context.watcher.look()
        if not self._is_alive():
            call = Call(step, action, context.link.reserve(), STATUS_SECONDS)
            context.recorder.record(Asked(step=step, request=call.pending.id, action=action, limit=call.limit))
            context.watcher.wait_until(self._worker_ended, call.limit, extend=False)
            how = self._how_it_ended() if self._worker_ended() else "its process had ended before it was told to"
            raise self._failed(call, "crashed", how)

    def signal(self, step: str, name: str, close_terminal: bool = False) -> None:
        context = self._context
        self._prepare_to_end(step, "signal")
        call = Call(step, "signal", context.link.reserve(), SIGNAL_SECONDS + context.capabilities.grace)
        context.recorder.record(Asked(step=step, request=call.pending.id, action="signal", limit=call.limit))
        if not close_terminal:
            context.link.ask_supervisor("signal", pid=self._pid, signal=name)
        elif context.capabilities.tui:
            context.link.send(call.pending, "worker", "close-terminal")
        else:
            context.link.ask_supervisor("close-terminal")

        if not context.watcher.wait_until(lambda: not self._is_alive(), call.limit):
            if "error" in call.pending.frame:
                raise self._adapter_error(f"The adapter failed at step {step}: {call.pending.frame['error']}")
            raise self._failed(call, "hung", "")
        context.recorder.record(Answered(step=step, request=call.pending.id, action="signal", outcome="exited"))

    def _failed(self, call: Call, outcome: Outcome, raw: str) -> HarnessFailed:
        self.running = False
        answer = Answered(step=call.step, request=call.pending.id, action=call.action, outcome=outcome, raw=raw)
        self._context.recorder.record(answer)
        return HarnessFailed()

    def _is_alive(self) -> bool:
        return any(each.key == self._key and not each.zombie for each in self._context.watcher.processes)

    def _worker_ended(self) -> bool:
        return self._worker in self._context.link.worker_exits

    def _how_it_ended(self) -> str:
        status = self._context.link.worker_exits[self._worker]
        names = {number.value: number.name for number in signal.Signals}
        how = f"was killed by {names.get(-status, f'signal {-status}')}" if status < 0 else f"exited with {status}"
        return f"the process that holds the harness {how}"
