"""One open sandbox: its link, watcher and recorder, and this run's values for the placeholders."""

import base64
import collections
import shlex
import subprocess

import msgspec

from shellproof.guest.common.text import cut_middle
from shellproof.resources import workload_names
from shellproof.sandbox.base import Sandbox
from shellproof.sandbox.connection import Frame
from shellproof.sandbox.processes import Process
from shellproof.sandbox.profile import NO_PROFILE
from shellproof.shell.history import HISTORY_FORMAT, Answered, Noted, Opened
from shellproof.shell.owners import Owners
from shellproof.shell.placeholders import PLACEHOLDER, fill, run_values
from shellproof.shell.roles import Roles
from shellproof.shell.session.attempt import Attempt, Outline
from shellproof.shell.session.command_events import CommandEvents
from shellproof.shell.session.link import Link
from shellproof.shell.session.live_log import LiveLog
from shellproof.shell.session.recorder import Recorder
from shellproof.shell.session.text_search import TextSearch
from shellproof.shell.session.watcher import Watcher
from shellproof.shell.sink import ProcessesChanged, RunRef

# Past this much recorded text, an answer keeps only its two ends.
ANSWER_BUDGET_CHARACTERS = 2 * 1024 * 1024
SHORT_ANSWER_CHARACTERS = 2048
PIECE_BYTES = 1024 * 1024


class AttemptContext:
    def __init__(self, attempt: Attempt, outline: Outline, sandbox: Sandbox, recorder: Recorder) -> None:
        self.outline, self.installed, self.scale = outline, attempt.installed, attempt.scale
        self.profile = outline.profile or NO_PROFILE
        self.sandbox, self.recorder, self.dispatcher = sandbox, recorder, attempt.dispatcher
        self.capabilities = self.installed.adapter.capabilities(self.installed.version)
        self.nonce = attempt.nonce
        self.ref = RunRef(self.outline.name, self.installed.adapter.label, self.nonce)
        self.live_logs: dict[int, LiveLog] = {}
        self.roles = Roles(self.installed.adapter.file.helpers, self.nonce)
        self._owners = Owners(self.roles)
        self.workdir = ""
        self.last_screen = ""
        self.ports: dict[str, int] = {}
        self.attempt = attempt
        self._values: dict[str, str] = {}
        self._commands: dict[int, CommandEvents] = {}
        self._shown: tuple[Process, ...] = ()
        self._answer_budget = ANSWER_BUDGET_CHARACTERS
        self._searches: dict[str, TextSearch] = collections.defaultdict(lambda: TextSearch(self.sought()))
        self._files_to_fill = {name: text for name, text in self.outline.files.items() if PLACEHOLDER.search(text)}
        self.link = Link(sandbox, self._on_event)
        self.watcher = Watcher(sandbox, self.link, recorder, attempt.cancelled, self.nonce, bool(self.outline.ports))
        self.watcher.on_recorded = self.roles.learn
        if self.dispatcher:
            self.watcher.on_look = self._show_processes

    def open(self) -> None:
        hello = self.link.ask_supervisor("hello", files=self.outline.files, ports=len(self.outline.ports))
        self.workdir, self.ports = hello["workdir"], dict(zip(self.outline.ports, hello["ports"], strict=True))
        archive = self.attempt.workspace
        for start in range(0, len(archive), PIECE_BYTES):
            piece = base64.b64encode(archive[start : start + PIECE_BYTES]).decode()
            self.link.ask_supervisor("unpack", piece=piece, last=start + PIECE_BYTES >= len(archive))
        self._values = run_values(self.nonce, self.workdir, self.ports)
        # A profile or a hook may name a workload before any harness has said which Python it runs on.
        self.use_interpreter(hello["python"], windows=False)
        opened = Opened(
            format=HISTORY_FORMAT,
            nonce=self.nonce,
            attempt=self.attempt.number,
            scale=self.scale,
            supervisor=hello["pid"],
            workdir=self.workdir,
            ports=self.ports,
        )
        self.roles.learn(self.recorder.record(opened))
        self._fill_files()

    def use_interpreter(self, python: str, windows: bool) -> None:
        join = subprocess.list2cmdline if windows else shlex.join
        for name in workload_names():
            self._values[name] = join([python, "-IS", f"{self.sandbox.layout.lab}/workloads/{name}.py"])
        self._fill_files()
        for path, text in self._files_to_fill.items():
            unknown = ", ".join(sorted({found[0] for found in PLACEHOLDER.finditer(self.fill(text))}))
            self.recorder.record(Noted(text=f"The file {path} keeps {unknown} as it is: there is no such placeholder."))
        self._files_to_fill = {}

    def _fill_files(self) -> None:
        """Ports and the directory are known once the sandbox is open, and the workloads once the harness is."""
        for path, text in list(self._files_to_fill.items()):
            self.link.ask_supervisor("write", path=path, text=self.fill(text))
            if not PLACEHOLDER.search(self.fill(text)):
                del self._files_to_fill[path]

    def fill(self, text: str) -> str:
        return fill(text, self._values)

    def scaled(self, timeout: float | None) -> float | None:
        """The timeout that the harness gets in this attempt, for one that the fixture gives."""
        return None if timeout is None else max(timeout * self.scale, self.capabilities.min_timeout)

    def sought(self) -> dict[str, str]:
        """The fixture's `sought_texts`, with this run's values filled in."""
        return {key: self.fill(text) for key, text in self.outline.sought_texts.items()}

    def workloads(self) -> tuple[Process, ...]:
        return self.roles.workloads(self.watcher.processes)

    def owners(self) -> Owners:
        return self._owners.catch_up(self.recorder.events)

    def record_answer(self, answer: Answered) -> Answered:
        # The guest has searched the part that the lab cut out of a long answer.
        in_uncut_output = {key: 1 for key, text in self.sought().items() if text in answer.found}
        matches = in_uncut_output | self._searches[answer.step].add(answer.output)
        answer = msgspec.structs.replace(answer, matches=matches)
        if answer.raw_length > len(answer.raw) or answer.output_length > len(answer.output):
            self.recorder.record(Noted(text=f"Cut: only both ends of the answer at step {answer.step} are kept."))
        if self._answer_budget <= 0:
            output, raw = (cut_middle(text, SHORT_ANSWER_CHARACTERS) for text in (answer.output, answer.raw))
            answer = msgspec.structs.replace(answer, output=output, raw=raw)
        self._answer_budget -= len(answer.output) + len(answer.raw)
        if answer.raw:
            self.recorder.attach(f"output/{answer.step}.txt", f"--- {answer.action}\n{answer.raw}\n")
        return self.recorder.record(answer)

    def track_command(self, request: int, command_events: CommandEvents) -> None:
        self._commands[request] = command_events

    def end_commands(self) -> None:
        """The sandbox is gone, and with it whatever still ran."""
        for command_events in self._commands.values():
            command_events.end(None, "killed" if self._shown else "unknown")

    def _on_event(self, frame: Frame) -> None:
        if frame["event"] == "attach":
            self.recorder.attach(frame["name"], frame["text"])
            return
        if frame["event"] == "screen":
            self.last_screen = frame["text"]
            return
        if frame["event"] == "note":
            self.recorder.record(Noted(text=frame["text"]))
            return
        if log := self.live_logs.get(frame["request"]):
            log.add(frame)
        if command_events := self._commands.get(frame["request"]):
            command_events.live(frame)

    def _show_processes(self) -> None:
        assert self.dispatcher
        now = self.workloads()
        if [(each.key, each.argv) for each in now] == [(each.key, each.argv) for each in self._shown]:
            return
        if self._commands and {each.key for each in now} - {each.key for each in self._shown}:
            # For a harness with no live events, a new process is the first sign that its command began.
            self._commands[max(self._commands)].process_seen(self.capabilities.has_live_events)
        self._shown = now
        self.dispatcher.put(ProcessesChanged(self.ref, now))
