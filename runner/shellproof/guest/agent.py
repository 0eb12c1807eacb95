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

from shellproof.guest.adapter_parts.agent_process import agent_pid, lasting_processes
from shellproof.guest.adapter_parts.last_words import LastWords
from shellproof.guest.adapter_parts.parallel_calls import ParallelCalls
from shellproof.guest.adapter_parts.settings_files import harness_environment, write_settings
from shellproof.guest.adapter_parts.tool_schema import check_call
from shellproof.guest.api import (
    Adapter,
    Command,
    HarnessCrashed,
    HarnessRefused,
    Launch,
    Result,
    UnknownResult,
    check_exit_status,
)
from shellproof.guest.dialogue import FINAL_TURN, Dialogue, ToolReply
from shellproof.guest.scripted.server import ModelServer
from shellproof.guest.scripted.turns import Json, ToolCall, Turn

if TYPE_CHECKING:
    from shellproof.guest.adapter_parts.terminal_user import TerminalUser

TRANSCRIPT = "model.jsonl"
SCHEMAS = "tools.jsonl"
LAST_PROMPT = "that is all for now"
WARM_UP = Command("warm-up", "true", timeout=60)
TALK_OF_A_DEADLINE = re.compile(r"time[d ]*out|background|deadline|time limit|still running", re.IGNORECASE)


class _Model(ModelServer):
    script: Dialogue

    def unreadable(self, problem: str) -> None:
        self.script.end(UnknownResult(problem, "unknown request"))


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
        launch.attach(SCHEMAS, _line({"offered": list(self.dialogue.wait_until_asked().tools)}))
        if launch.settings.get("warm_up"):
            # Loading the tool is part of the start. Left to the first command, it would use up a short timeout.
            self.execute(WARM_UP)

    def connect(self) -> Dialogue:
        """Starts the model and the agent."""
        dialogue = Dialogue(self.launch.settings["shell_tool"], self._record)
        model = _Model(dialogue)
        model.start()
        self._process = self._start_agent(model.url)
        if self._user:
            self._user.answer_questions(unknown=dialogue.end)
        threading.Thread(target=self._report_end, args=(dialogue,), daemon=True).start()
        return dialogue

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
        # Some agents give plain output with no frame, where a reworded notice would pass for a normal end.
        overdue = time.monotonic() - began >= command.timeout
        if overdue and result.outcome == "exited" and TALK_OF_A_DEADLINE.search(result.output):
            raise UnknownResult(result.raw, "unknown notice in a result that came after the timeout")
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
        if reply.after_cancel and (not reply.text or re.search(self.launch.settings["tui"]["cancelled"], reply.text)):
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
        check_call(tools, tool, arguments, self.launch.settings.get("units", {}))

    def harness_pid(self) -> int:
        return agent_pid(self.launch.settings["program"], self._process.pid, lasting_processes())

    def close(self) -> None:
        # A user who quits during a command cancels it first, as the input line takes no commands until then.
        if self._user and self.dialogue.expect_prompt(LAST_PROMPT):
            self._user.interrupt(LAST_PROMPT, self.dialogue.got_prompt)
        self.dialogue.finish(self.final_turn())
        if self._user:
            self._user.quit(after=FINAL_TURN.text)
        check_exit_status(self._process.wait())

    def _start_agent(self, url: str) -> "subprocess.Popen[bytes]":
        launch, settings = self.launch, self.launch.settings
        values = {"url": url, "key": launch.model_key, "harness": launch.harness_dir, "home": str(Path.home())}
        values |= {"workdir": launch.workdir, "hook": launch.hook or "", "mcp_server": launch.mcp_server or ""}

        def fill(value: object) -> str:
            text = value if isinstance(value, str) else json.dumps(value)
            return re.sub(r"\{(url|key|harness|home|workdir|hook|mcp_server)\}", lambda match: values[match[1]], text)

        groups = [settings.get("files", {}), settings.get("more_files", {}), self.launch_files()]
        groups += [settings[f"{option}_files"] for option in ("hook", "mcp_server") if values[option]]
        write_settings(launch, [(name, fill(content)) for files in groups for name, content in files.items()])
        variables = settings.get("env", {}) | settings.get("more_env", {})
        env = harness_environment(launch, {name: fill(value) for name, value in variables.items()} | self.launch_env())
        argv = [*map(fill, settings["command"]), *self.launch_arguments()]
        return self._spawn(argv, env)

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
        if words and (refusal := re.search(self.launch.settings["ends_on_refusal"], words)):
            dialogue.end(HarnessRefused(f"{refusal[0]}\n[The agent ended its session with this refusal.]"))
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
