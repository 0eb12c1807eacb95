"""An agent that speaks the Agent Client Protocol. We play its editor, and the scripted model makes the calls.

The editor offers no terminals and no files, so the agent runs commands in its own way.
"""

import subprocess
import threading
import time
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

from shellproof.guest.api import Command, HarnessCrashed, Launch, Live, Result, UnknownResult
from shellproof.guest.described.cli_agent import CliAgentAdapter
from shellproof.guest.described.stdio_program import CLIENT, end_program
from shellproof.guest.dialogue import Dialogue
from shellproof.guest.jsonrpc import Message, Peer, Refused, as_json, member
from shellproof.guest.scripted.turns import text_of

PROTOCOL_VERSION = 1
# An agent may tell its model of a result before it tells the editor.
LAST_UPDATE_SECONDS = 1


class AcpAgentAdapter(CliAgentAdapter):
    def __init__(self, launch: Launch) -> None:
        self._turn: Future[Any] = Future()
        self._cancelled_turns: list[Future[Any]] = []
        self._closing = False
        self._live = Live()
        self._shown: set[str] = set()
        self._call_ended = threading.Event()
        super().__init__(launch)

    def connect(self) -> Dialogue:
        self.dialogue = super().connect()
        # On its own thread, so that an agent which never answers is reported like one that never asks its model.
        threading.Thread(target=self._open_session, daemon=True).start()
        return self.dialogue

    def _spawn(self, argv: list[str], env: dict[str, str]) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
        self._peer = Peer(process, self._on_message, partial(self.launch.attach, "wire.log"))
        self._peer.listen()
        return process

    def _open_session(self) -> None:
        launch = self.launch
        servers = [{"name": "lab", "command": launch.mcp_server, "args": [], "env": []}] if launch.mcp_server else []
        try:
            offer = {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}, "clientInfo": CLIENT}
            self._peer.call("initialize", offer)
            if method := launch.settings.get("authenticate"):
                self._peer.call("authenticate", {"methodId": method})
            opened = self._peer.call("session/new", {"cwd": launch.workdir, "mcpServers": servers})
            self._session = {"sessionId": member(opened, "sessionId", str)}
            self._prompt("go")
        except Refused as refusal:
            self.dialogue.end(UnknownResult(refusal.raw, "the agent opened no ACP session"))
        except Exception as error:
            self.dialogue.end(error)

    def _prompt(self, text: str) -> None:
        self._turn = self._peer.request("session/prompt", self._session | {"prompt": [{"type": "text", "text": text}]})
        self._turn.add_done_callback(self._turn_ended)

    def _turn_ended(self, turn: Future[Any]) -> None:
        error = turn.exception()
        if isinstance(error, HarnessCrashed | UnknownResult):
            self.dialogue.end(error)
        elif turn not in self._cancelled_turns and not self._closing:
            self.dialogue.end(UnknownResult(error or as_json(turn.result()), "the agent ended its turn by itself"))

    def run(self, command: Command) -> Result:
        self._live, self._shown = command.live, set()
        self._call_ended.clear()
        result = super().run(command)
        if self.launch.live:
            self._call_ended.wait(LAST_UPDATE_SECONDS)
        return result

    def cancel(self, command_id: str) -> None:
        """Cancels the whole turn. The model learns what became of the call with the next prompt."""
        prompt = f"go on after step {command_id}"
        while command_id not in self._finished_commands:
            if self.dialogue.expect_prompt(prompt):
                self._cancel_turn()
                return self._prompt(prompt)
            time.sleep(0.02)
        return None

    def _cancel_turn(self) -> None:
        self._cancelled_turns.append(self._turn)
        self._peer.notify("session/cancel", self._session)
        wait([self._turn])

    def close(self) -> None:
        self._closing = True
        # An editor that is closed during a command cancels it first.
        if self.dialogue.expect_prompt("nothing more"):
            self._cancel_turn()
        self.dialogue.finish(self.final_turn())
        wait([self._turn])
        end_program(self._process, self._peer, self.launch)

    def _on_message(self, message: Message) -> None:
        params = message.get("params") or {}
        if message["method"] == "session/request_permission":
            options = sorted(params["options"], key=lambda option: option["kind"] != "allow_once")
            self._peer.respond(message, {"outcome": {"outcome": "selected", "optionId": options[0]["optionId"]}})
        elif message["method"] == "session/update" and params["update"]["sessionUpdate"] == "tool_call_update":
            self._show(params["update"])
        else:
            self._peer.decline(message)

    def _show(self, update: Message) -> None:
        """An update replaces what the editor shows of a call, so only the lines that are new count as output."""
        if self.launch.live:
            shown = (text_of(each["content"]) for each in update.get("content") or () if each["type"] == "content")
            lines = [line for line in "\n".join(shown).split("\n") if line not in self._shown]
            self._shown.update(lines)
            if lines:
                self._live.output("merged", "\n".join(lines) + "\n")
        if update.get("status") in ("completed", "failed"):
            self._call_ended.set()
