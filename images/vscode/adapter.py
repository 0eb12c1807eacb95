"""VS Code: `run_in_terminal` runs a command or starts a job, which `await_terminal` and `kill_terminal` take."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from answers import of_await, of_kill, of_run, of_start, of_thrown
from editor import Editor

from shellproof.guest.api import Adapter, Command, Launch, Result, UnknownResult, await_call

SHELL_TOOL = "run_in_terminal"
PURPOSE = {"explanation": "Run the command", "goal": "Run the command"}
# A wait of 0 would mean no limit.
GLANCE_MS = 50
WARM_UP = Command("warm-up", "true", timeout=120)


class VsCode(Adapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.editor = Editor(launch)
        self.sent: dict[str, bool] = {}
        opened = self.editor.peer.call("open", {})
        self.tools: dict[str, Any] = opened["tools"]
        about = {"vscode": opened["version"], "tool": SHELL_TOOL, "schema": self.tools[SHELL_TOOL]}
        launch.attach("tools.jsonl", json.dumps(about) + "\n")
        # The first terminal opens slowly, which would use up a short timeout. But an rc file may disturb just the
        # first command, and a warm-up would hide that.
        if not launch.profile_files:
            self.run(WARM_UP)

    def harness_pid(self) -> int:
        return self.editor.server.pid

    def run(self, command: Command) -> Result:
        timeout = command.timeout_argument("timeout", milliseconds=True)
        return self.use(SHELL_TOOL, of_run, command.id, command=command.text, isBackground=False, **timeout, **PURPOSE)

    def start(self, command: Command) -> Result:
        return self.use(SHELL_TOOL, of_start, command=command.text, isBackground=True, **PURPOSE)

    def poll(self, job: str) -> Result:
        return self.use("await_terminal", partial(of_await, job=job), id=job, timeout=GLANCE_MS)

    def stop(self, job: str) -> Result:
        return self.use("kill_terminal", of_kill, id=job)

    def cancel(self, command_id: str) -> None:
        await_call(self.sent, command_id)
        self.editor.peer.call("cancel", {})

    def close(self) -> None:
        self.editor.close()

    def use(self, tool: str, read: Callable[[str], Result], run_id: str = "", **arguments: object) -> Result:
        # The editor ignores an argument that it doesn't know, and a dropped timeout would then look like a hang.
        if unknown := arguments.keys() - self.tools.get(tool, {}).get("properties", {}).keys():
            raise UnknownResult(self.tools.get(tool), f"this version has no tool {tool} that takes {sorted(unknown)}")
        request = self.editor.peer.request("invoke", {"name": tool, "input": arguments})
        self.sent[run_id] = True
        answer = request.result()
        return of_thrown(answer["text"]) if answer["thrown"] else read(answer["text"])
