"""The adapter of an agent whose folder has no adapter.py. `settings.tool` says how to call its shell tool."""

import re

from shellproof.guest.agent import AgentAdapter
from shellproof.guest.api import Command, Result, UnknownResult


class DescribedAgentAdapter(AgentAdapter):
    def launch_env(self) -> dict[str, str]:
        tool, seconds = self.launch.settings["tool"], self.launch.default_timeout
        if not (seconds and tool.get("default_timeout_variable")):
            return {}
        return {tool["default_timeout_variable"]: str(round(seconds * (1000 if tool.get("milliseconds") else 1)))}

    def execute(self, command: Command) -> Result:
        name, tool = self.launch.settings["shell_tool"], self.launch.settings["tool"]
        arguments = {key: value for key, value in tool.get("if_required", {}).items() if self.requires(name, key)}
        if tool.get("timeout"):
            arguments |= command.timeout_argument(tool["timeout"], milliseconds=tool.get("milliseconds", False))
        raw = self.call(name, **{tool["command"]: command.text}, **arguments).text
        matches = ((each, re.fullmatch(each["pattern"], raw, re.DOTALL)) for each in tool["answers"])
        answer, found = next(((each, found.groupdict()) for each, found in matches if found), (None, {}))
        if answer is None or answer["outcome"] == "unknown":
            raise UnknownResult(raw)
        if answer["outcome"] == "refused":
            return Result("refused", raw, failed=True, spawned=False)
        output = "" if found.get("output") in (None, tool.get("no_output")) else found["output"]
        code = int(found["code"]) if found.get("code") else None
        failed = answer.get("failed", False)
        return Result(answer["outcome"], raw, output, code, failed=failed, full_output_path=found.get("file"))
