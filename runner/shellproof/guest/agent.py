"""Turns an agent CLI into an adapter: it is started once, and the scripted model calls its tools.

adapter.yaml's `settings` say how to start it; docs/agents.md explains each key. A subclass adds the tool calls, and
reads the results.
"""

import contextlib
import json
import re
import subprocess
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shellproof.guest.adapter_parts.agent_process import agent_pid, client_of, is_idle, lasting_processes
from shellproof.guest.adapter_parts.last_words import LastWords
from shellproof.guest.adapter_parts.misreading import ONLY_IN_THE_LAB, check_notice_was_read, place_of
from shellproof.guest.adapter_parts.parallel_calls import ParallelCalls
from shellproof.guest.adapter_parts.settings_files import prepare_program
from shellproof.guest.adapter_parts.tool_schema import check_call
from shellproof.guest.api import (
    Adapter,
    CannotStart,
    Command,
    HarnessCrashed,
    HarnessRefused,
    Launch,
    Result,
    UnknownResult,
    check_exit_status,
)
from shellproof.guest.common.text import SESSION_ENDED
from shellproof.guest.dialogue import FINAL_TURN, Dialogue, ToolReply
from shellproof.guest.scripted.server import ModelServer
from shellproof.guest.scripted.turns import Json, Request, ToolCall, Turn

if TYPE_CHECKING:
    from shellproof.guest.adapter_parts.terminal_user import TerminalUser

TRANSCRIPT = "model.jsonl"
SCHEMAS = "tools.jsonl"
LAST_PROMPT = "that is all for now"
CANCELLED = "(?i)cancel|abort|interrupt"
WARM_UP = Command("warm-up", "true", timeout=60)
# An agent that does nothing for so long, and hasn't asked its model, is waiting for something else.
RESTING_SECONDS = 40
LOOK_SECONDS = 4


class _Model(ModelServer):
    script: Dialogue

    def unreadable(self, problem: str) -> None:
        self.script.end(UnknownResult(problem, "unknown request"))

    def not_found(self, request: str) -> None:
        self.script.other_requests[request] = None


class _Cancelled(Exception):
    """Carries the result of a cancelled call past the subclass, which reads only the results of commands that ran."""

    def __init__(self, reply: ToolReply) -> None:
        self.result = Result("stopped", "\n".join(filter(None, (reply.text, *reply.remarks))), reply.text)


class AgentAdapter(Adapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._recorded_tools: set[str] = set()
        self._user: TerminalUser | None = None
        self._last_words: LastWords | None = None
        self._parallel_calls = ParallelCalls(self._call_all)
        # Holds the command of a parallel run, on that run's thread, until its first tool call.
        self._this_thread = threading.local()
        self._finished_commands: set[str] = set()
        self.dialogue = self.connect()
        if ONLY_IN_THE_LAB:
            self._record_offer(self._first_request())
        self.dialogue.wait_until_asked()
        if launch.settings.get("warm_up"):
            # Loading the tool is part of the start. Left to the first command, it would use up a short timeout.
            self.execute(WARM_UP)

    def connect(self) -> Dialogue:
        """Starts the model and the agent."""
        dialogue = Dialogue(self.launch.settings["shell_tool"], self._record)
        model = _Model(dialogue)
        model.start()
        self._model_port = model.server_address[1]
        self._process = self._start_agent(model.url)
        if self._user:
            self._user.answer_questions(unknown=dialogue.end)
        threading.Thread(target=self._report_end, args=(dialogue,), daemon=True).start()
        if ONLY_IN_THE_LAB:
            threading.Thread(target=self._give_up_when_idle, args=(dialogue,), daemon=True).start()
        return dialogue

    def _give_up_when_idle(self, dialogue: Dialogue) -> None:
        launch = self.launch
        # With a user's setup, the lab finds out for itself whether that blocks the start.
        if launch.hook or launch.mcp_server or launch.profile_files or launch.profile_env:
            return None
        # Only the time in which it rests counts, so a slow machine gets as long as it needs.
        rested = 0.0
        while not dialogue.tools:
            if rested >= RESTING_SECONDS:
                return dialogue.end(TimeoutError(f"the agent has been idle for {RESTING_SECONDS} s"))
            time.sleep(LOOK_SECONDS)
            rested += LOOK_SECONDS * (not dialogue.tools and is_idle(self._process.pid))
        return None

    def _record_offer(self, request: Request) -> None:
        # With no shell tool named, `discover` is asking what there is to choose from.
        survey = {} if self.launch.settings["shell_tool"] else {"schemas": request.tools, "wire": request.wire}
        self.launch.attach(SCHEMAS, _line({"offered": list(request.tools), **survey}))

    def _first_request(self) -> Request:
        try:
            return self.dialogue.wait_until_asked()
        except (HarnessCrashed, UnknownResult, TimeoutError) as error:
            name, offered = self.launch.settings["shell_tool"], self.dialogue.other_tools
            asked = "; ".join(self.dialogue.other_requests) or "nothing"
            if offered:
                problem = f"{place_of(self.launch, 'shell_tool')}no tool `{name}` among those that the agent offers: "
                problem += ", ".join(offered)
            else:
                problem = f"{place_of(self.launch, 'command')}{error}, before it had offered its model any tool. "
                problem += f"At the model's address it asked for {asked}"
            raise CannotStart(f"{problem}. Whatever it printed follows.") from None

    def execute(self, command: Command) -> Result:
        """Call the shell tool, and read its result."""
        raise NotImplementedError("the adapter has no execute()")

    def run(self, command: Command) -> Result:
        began = time.monotonic()
        self._this_thread.parallel = command if command.together > 1 else None
        try:
            with self._user.watching(command.live) if self._user and self.launch.live else contextlib.nullcontext():
                result = self.execute(command)
        except _Cancelled as cancelled:
            return cancelled.result
        finally:
            self._finished_commands.add(command.id)
        check_notice_was_read(self.launch, command, result, time.monotonic() - began)
        return result

    def cancel(self, command_id: str) -> None:
        """Presses the user's key, which ends the whole turn, and then types a new prompt."""
        if self._user is None:
            return super().cancel(command_id)
        prompt = f"go on after step {command_id}"
        # The command's own thread may not have made its call yet.
        while command_id not in self._finished_commands:
            if self.dialogue.expect_prompt(prompt):
                return self._user.interrupt(prompt, self.dialogue.got_prompt)
            time.sleep(0.02)
        return None

    def close_terminal(self) -> None:
        assert self._user, "adapter.yaml declares no `tui`"
        self._user.terminal.close()

    def final_turn(self) -> Turn:
        """The model's answer that ends the agent's work."""
        return FINAL_TURN

    def launch_env(self) -> dict[str, str]:
        """Variables that follow from the launch's options, beyond those in `settings`."""
        return {}

    def launch_arguments(self) -> list[str]:
        """Likewise for the end of the command line."""
        return []

    def launch_files(self) -> Json:
        """Likewise for configuration files."""
        return {}

    def call(self, tool: str, **arguments: Any) -> ToolReply:
        """Has the model call a tool, and returns what the agent then tells it."""
        if command := getattr(self._this_thread, "parallel", None):
            self._this_thread.parallel = None
            reply = self._parallel_calls.call(command, ToolCall(tool, arguments))
        else:
            self._check(tool, arguments)
            reply = self.dialogue.call(tool, arguments)
        notice = self.launch.settings.get("tui", self.launch.settings).get("cancelled", CANCELLED)
        if reply.after_cancel and (not reply.text or re.search(notice, reply.text)):
            raise _Cancelled(reply)
        return reply

    def requires(self, tool: str, argument: str) -> bool:
        """Whether this version of the agent lists the argument as required."""
        return argument in (self.dialogue.wait_until_asked().tools.get(tool, {}).get("required") or ())

    def _call_all(self, calls: Sequence[ToolCall]) -> list[ToolReply]:
        for call in calls:
            self._check(call.name, call.arguments)
        return self.dialogue.call_all(calls)

    def _check(self, tool: str, arguments: Json) -> None:
        tools = self.dialogue.wait_until_asked().tools
        if tool in tools and tool not in self._recorded_tools:
            self._recorded_tools.add(tool)
            self.launch.attach(SCHEMAS, _line({"tool": tool, "schema": tools[tool]}))
        check_call(tools, tool, arguments, self.launch.settings.get("units", {}), place_of(self.launch, "tool"))

    def harness_pid(self) -> int:
        if pattern := self.launch.settings.get("program"):
            return agent_pid(pattern, self._process.pid, lasting_processes(), place_of(self.launch, "program"))
        return client_of(self._model_port, self._process.pid)

    def close(self) -> None:
        # A user who quits during a command cancels it first, as the input line takes no commands until then.
        if self._user and self.dialogue.expect_prompt(LAST_PROMPT):
            self._user.interrupt(LAST_PROMPT, self.dialogue.got_prompt)
        self.dialogue.finish(self.final_turn())
        if self._user:
            self._user.quit(after=FINAL_TURN.text)
        check_exit_status(self._process.wait())

    def _start_agent(self, url: str) -> "subprocess.Popen[bytes]":
        argv, env = prepare_program(self.launch, url, self.launch_files(), self.launch_env())
        return self._spawn([*argv, *self.launch_arguments()], env)

    def _spawn(self, argv: list[str], env: dict[str, str]) -> "subprocess.Popen[bytes]":
        if self.launch.capabilities.get("tui"):
            # Imported late: it needs pyte, which is in the sandbox only for a terminal interface.
            from shellproof.guest.adapter_parts.terminal_user import TerminalUser

            self._user = TerminalUser(self.launch)
            return self._user.terminal.start(argv, env)
        stderr = subprocess.PIPE if "ends_on_refusal" in self.launch.settings else None
        # An open pipe as stdin stalls several agents. The session, and so a controlling terminal, is inherited.
        process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stderr=stderr, env=env)
        self._last_words = LastWords(process.stderr) if process.stderr else None
        return process

    def _report_end(self, dialogue: Dialogue) -> None:
        status = self._user.terminal.wait() if self._user else self._process.wait()
        words = self._last_words.read() if self._last_words and status >= 0 else ""
        if status >= 0 and (pattern := self.launch.settings.get("refusal_files")):
            words = "".join(path.read_text("utf-8", "replace") for path in Path.home().glob(pattern))
        if words and (refusal := re.search(self.launch.settings["ends_on_refusal"], words)):
            dialogue.end(HarnessRefused(f"{refusal[0]}\n{SESSION_ENDED}"))
            return
        how = f"signal {-status}" if status < 0 else f"status {status}"
        dialogue.end(HarnessCrashed(f"the agent ended with {how}"))

    def _record(self, entry: Json) -> None:
        self.launch.attach(TRANSCRIPT, _line(entry))


def _line(entry: Json) -> str:
    # An agent may cut its text in the middle of a surrogate pair, which no file can hold unescaped.
    return json.dumps(entry, ensure_ascii=False).encode(errors="backslashreplace").decode() + "\n"


def matched(pattern: str, reply: ToolReply) -> re.Match[str]:
    """The whole result must have this form. `.` matches newlines too."""
    if match := re.fullmatch(pattern, reply.text, re.DOTALL):
        return match
    raise UnknownResult(reply.text)
