"""The OpenAI Agents SDK: the two tools of its `Shell` capability, on a session of its local sandbox."""

import asyncio
import json
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import CancelledError, Future
from typing import Any

from agents.sandbox import Manifest  # type: ignore[import-not-found]
from agents.sandbox.capabilities import Shell  # type: ignore[import-not-found]
from agents.sandbox.errors import WorkspaceRootNotFoundError  # type: ignore[import-not-found]
from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient  # type: ignore[import-not-found]
from answers import of_tool

from shellproof.guest.api import Adapter, Command, Launch, Result, await_call, calling_harness

SHORTEST_YIELD_MS = 250
CTRL_C = "\x03"
# The tool answers as soon as the process ends; the default of 250 ms would ask before a slow one has.
STOP_YIELD_MS = 5000


class OpenAiAgents(Adapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        os.environ["OPENAI_API_KEY"] = launch.model_key
        # The session reads its commands' output in tasks, so the loop must also run between calls.
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self.running: dict[str, Future[Any]] = {}
        isolation = {} if launch.env is None else {"inherit_host_environment": False, "host_environment_allowlist": ()}
        manifest = Manifest(root=launch.workdir, environment={"value": launch.env or {}})
        self.session = self.submit(UnixLocalSandboxClient(**isolation).create(manifest=manifest)).result()
        self.submit(self.session.start()).result()
        shell = Shell()
        shell.bind(self.session)
        self.tools = {tool.name: tool for tool in shell.tools()}

    def run(self, command: Command) -> Result:
        return self.exec_command(command, command.timeout_argument("yield_time_ms", milliseconds=True))

    def start(self, command: Command) -> Result:
        return self.exec_command(command, {"yield_time_ms": SHORTEST_YIELD_MS})

    def exec_command(self, command: Command, wait: dict[str, int]) -> Result:
        tty = self.launch.pty or self.launch.mode == "tty"
        self.running[command.id] = self.invoke("exec_command", cmd=command.text, tty=tty, **wait)
        return self.result_of(self.running[command.id])

    def poll(self, job: str) -> Result:
        return self.result_of(self.invoke("write_stdin", session_id=int(job)))

    def stop(self, job: str) -> Result:
        return self.result_of(
            self.invoke("write_stdin", session_id=int(job), chars=CTRL_C, yield_time_ms=STOP_YIELD_MS)
        )

    def cancel(self, command_id: str) -> None:
        """Cancels the tool's task, as cancelling a run of the SDK does."""
        await_call(self.running, command_id).cancel()

    def close(self) -> None:
        with calling_harness():
            self.submit(self.session.aclose()).result()

    def invoke(self, tool: str, **arguments: object) -> Future[Any]:
        return self.submit(self.tools[tool].on_invoke_tool(None, json.dumps(arguments)))

    def submit(self, call: Coroutine[Any, Any, Any]) -> Future[Any]:
        return asyncio.run_coroutine_threadsafe(call, self.loop)

    def result_of(self, call: Future[Any]) -> Result:
        with calling_harness(WorkspaceRootNotFoundError):
            try:
                text = call.result()
            except CancelledError:
                return Result("stopped", "CancelledError")
        return of_tool(text)
