"""An MCP server with a shell tool, on its standard streams. We play the client."""

import json
import subprocess
import time
from functools import partial

from shellproof.guest.adapter_parts.agent_process import agent_pid, await_idle, lasting_processes
from shellproof.guest.adapter_parts.misreading import check_notice_was_read, place_of
from shellproof.guest.adapter_parts.settings_files import prepare_program
from shellproof.guest.adapter_parts.tool_schema import check_call
from shellproof.guest.api import Command, Launch, Result, UnknownResult
from shellproof.guest.described.stdio_program import CLIENT, end_program
from shellproof.guest.described.tool import DescribedAdapter
from shellproof.guest.dialogue import ToolReply
from shellproof.guest.jsonrpc import Peer, Refused, as_json, member
from shellproof.guest.scripted.turns import Json, text_of

PROTOCOL_VERSION = "2025-06-18"


class McpServerAdapter(DescribedAdapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        argv, env = prepare_program(launch, env=self.launch_env())
        self._process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
        transcript = partial(launch.attach, "wire.log")
        self._peer: Peer = Peer(self._process, lambda message: self._peer.decline(message), transcript)
        self._peer.listen()
        self._peer.call("initialize", {"protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": CLIENT})
        self._peer.notify("notifications/initialized")
        self._tools = self._list_tools()
        launch.attach("tools.jsonl", json.dumps({"offered": list(self._tools), "schemas": self._tools}) + "\n")
        if (name := launch.settings["shell_tool"]) and name not in self._tools:
            problem = f"{place_of(launch, 'shell_tool')}no tool `{name}` among those offered"
            raise UnknownResult(", ".join(self._tools), problem)
        # A server may load libraries after the handshake, and keep no time until that is done.
        await_idle(self._process.pid)

    def _list_tools(self) -> dict[str, Json]:
        pages = [self._peer.call("tools/list", {})]
        while cursor := pages[-1].get("nextCursor"):
            pages.append(self._peer.call("tools/list", {"cursor": cursor}))
        return {tool["name"]: tool.get("inputSchema", {}) for page in pages for tool in member(page, "tools", list)}

    def harness_pid(self) -> int:
        if pattern := self.launch.settings.get("program"):
            return agent_pid(pattern, self._process.pid, lasting_processes(), place_of(self.launch, "program"))
        return self._process.pid

    def run(self, command: Command) -> Result:
        began = time.monotonic()
        result = self.execute(command)
        check_notice_was_read(self.launch, command, result, time.monotonic() - began)
        return result

    def ask(self, tool: str, arguments: Json) -> tuple[ToolReply, str]:
        check_call(self._tools, tool, arguments, self.launch.settings.get("units", {}), place_of(self.launch, "tool"))
        try:
            answer = self._peer.call("tools/call", {"name": tool, "arguments": arguments})
        except Refused as error:
            return ToolReply(error.raw, is_error=True), error.raw
        parts = member(answer, "content", list)[: 1 if self.launch.settings["tool"].get("first_part") else None]
        return ToolReply(text_of(parts), bool(answer.get("isError"))), as_json(answer)

    def schema_of(self, tool: str) -> Json:
        return self._tools.get(tool, {})

    def close(self) -> None:
        end_program(self._process, self._peer, self.launch)
