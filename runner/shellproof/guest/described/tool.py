"""Turns the lab's requests into the tool calls that `settings.tool` describes, whatever carries those calls."""

import math
import re
from dataclasses import replace
from typing import Any

from shellproof.guest.adapter_parts.misreading import ONLY_IN_THE_LAB, place_of
from shellproof.guest.api import Adapter, Command, Result, UnknownResult
from shellproof.guest.described.answers import read_answer
from shellproof.guest.dialogue import ToolReply
from shellproof.guest.scripted.turns import Json


class DescribedAdapter(Adapter):
    """A subclass carries the calls, with `ask`, and knows the tools, with `schema_of`."""

    _last_sent = ""

    def ask(self, tool: str, arguments: Json) -> tuple[ToolReply, str]:
        """The tool's answer, and that answer as the bundle should keep it."""
        raise NotImplementedError

    def schema_of(self, tool: str) -> Json:
        raise NotImplementedError

    def launch_env(self) -> dict[str, str]:
        tool = self.launch.settings["tool"]
        given = {"default_timeout_variable": self.launch.default_timeout, "timeout_variable": self._session_timeout()}
        scale = 1000 if tool.get("milliseconds") else 1
        return {tool[key]: str(math.ceil(seconds * scale)) for key, seconds in given.items() if seconds and key in tool}

    def execute(self, command: Command) -> Result:
        result = self._send(command, "", self._timeout_argument(command))
        if ONLY_IN_THE_LAB:
            self._check_time_was_given(command, result)
        return result

    def _check_time_was_given(self, command: Command, result: Result) -> None:
        tool = self.launch.settings["tool"]
        limit = self._session_timeout() if "timeout_variable" in tool else self.launch.capabilities.get("min_timeout")
        untimed = "timeout" not in tool and not command.use_default_timeout
        if result.outcome == "timed-out" and untimed and command.timeout > (limit or 0):
            problem = f"the tool takes no timeout, and it ended a command that was given {command.timeout:g} s"
            raise UnknownResult(result.raw, problem)

    def start(self, command: Command) -> Result:
        return self._send(command, "start", {})

    def poll(self, job: str) -> Result:
        return self._about("poll", job)

    def stop(self, job: str) -> Result:
        return self._about("stop", job)

    def _session_timeout(self) -> float | None:
        return self.launch.default_timeout or self.launch.timeout

    def _timeout_argument(self, command: Command) -> Json:
        tool = self.launch.settings["tool"]
        if "timeout" not in tool or command.use_default_timeout:
            return {}
        schema = self.schema_of(self.launch.settings["shell_tool"]).get("properties", {}).get(tool["timeout"], {})
        value = round(command.timeout * (1000 if tool.get("milliseconds") else 1), 3)
        # A tool that takes only whole numbers would refuse 2.0.
        whole = value == int(value) or "integer" in str(schema).lower()
        return {tool["timeout"]: math.ceil(value) if whole else value}

    def _send(self, command: Command, kind: str, timeout: Json) -> Result:
        tool = self.launch.settings["tool"]
        call = self._call_for(kind) if kind else {}
        name = call.get("name", self.launch.settings["shell_tool"])
        # The shell ignores the space.
        repeats = tool.get("vary_repeats") and command.text == self._last_sent
        self._last_sent = text = " " * bool(repeats) + command.text
        arguments: Json = {}
        if name == self.launch.settings["shell_tool"]:
            required = self.schema_of(name).get("required") or ()
            arguments = {key: value for key, value in tool.get("if_required", {}).items() if key in required}
            arguments |= tool.get("arguments", {}) | ({tool["command"]: "{command}"} if "command" in tool else {})
        arguments = _filled(arguments | call.get("arguments", {}), {"command": text, "id": command.id})
        result = self._read(kind, name, arguments | timeout)
        if result.outcome == "exited" and result.job and "status" in tool:
            status = self._about("status", result.job)
            raw = f"{result.raw}\n{status.raw}"
            if status.outcome != "exited":
                raise UnknownResult(raw, "the command seemed to have ended, but has no status")
            result = replace(status, raw=raw, output=result.output)
        if ONLY_IN_THE_LAB:
            self._check_status_was_read(command, result)
        return result if result.outcome == "still-running" else replace(result, job=None)

    def _about(self, kind: str, job: str) -> Result:
        call = self._call_for(kind)
        name = call.get("name", self.launch.settings["shell_tool"])
        arguments = _filled(call["arguments"], {"job": job, "id": job})
        for key, schema in self.schema_of(name).get("properties", {}).items():
            if arguments.get(key) == job and str(schema.get("type")).lower() in ("integer", "number"):
                arguments[key] = int(job)
        result = self._read(kind, name, arguments)
        return replace(result, job=job if result.outcome == "still-running" else None)

    def _call_for(self, kind: str) -> Json:
        if kind not in self.launch.settings["tool"]:
            raise NotImplementedError(f"adapter.yaml has no `settings.tool.{kind}`")
        return dict(self.launch.settings["tool"][kind])

    def _read(self, kind: str, name: str, arguments: Json) -> Result:
        tool = self.launch.settings["tool"]
        own = tool.get(kind, {}).get("answers")
        reply, raw = self.ask(name, arguments)
        if result := read_answer(own or tool["answers"], tool, reply.text, reply.is_error):
            return replace(result, raw=raw)
        key = f"tool.{kind}.answers" if own else "tool.answers"
        raise UnknownResult(reply.text, f"{place_of(self.launch, key)}no form in `{key}` reads this answer")

    def _check_status_was_read(self, command: Command, result: Result) -> None:
        """Behind a form that fits every answer, a mistyped pattern would pass for a harness that loses the status."""
        wanted = re.search(r"\bexit ([1-9]\d*)\W*\Z", command.text)
        if not wanted or result.outcome != "exited" or result.exit_code is not None:
            return
        if not re.search("(?i)code|status", command.text) and re.search(
            rf"(?i)(code|status)\W{{0,4}}{wanted[1]}\b", result.output
        ):
            problem = "no pattern in `tool.answers` takes the exit code from this answer"
            raise UnknownResult(result.raw, place_of(self.launch, "tool.answers") + problem)


def _filled(value: Any, texts: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _filled(each, texts) for key, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, texts) for each in value]
    return re.sub(r"\{(\w+)\}", lambda name: texts.get(name[1], name[0]), value) if isinstance(value, str) else value
