"""Codex's app server, through `command/exec`. No model takes part."""

import json
import os
import subprocess
from functools import partial
from pathlib import Path

from execution import Execution

from shellproof.guest.api import Adapter, Command, Launch, Result, await_call, check_exit_status
from shellproof.guest.jsonrpc import Message, Peer

KEY_VARIABLE = "OPENAI_API_KEY"


class CodexAppServer(Adapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.executions: dict[str, Execution] = {}
        # An execution must be known before it is sent, for its deltas, and can be terminated only after that.
        self.sent: dict[str, Execution] = {}
        # Naming the variable in a provider tells Codex that it holds the model's key.
        config = {"model_provider": "lab", "model_providers.lab.name": "lab"}
        config["model_providers.lab.env_key"] = KEY_VARIABLE
        if launch.env is not None:
            config["shell_environment_policy.inherit"] = "none"
        options = [part for key, value in config.items() for part in ("-c", f"{key}={json.dumps(value)}")]
        self.server = subprocess.Popen(
            [f"{launch.harness_dir}/node_modules/.bin/codex", *options, "app-server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {KEY_VARIABLE: launch.model_key},
        )
        self.peer = Peer(self.server, self.on_message, partial(launch.attach, "wire.log"))
        self.peer.listen()
        self.peer.call("initialize", {"clientInfo": {"name": "shellproof", "version": "1"}})
        self.peer.notify("initialized")

    def harness_pid(self) -> int:
        """Newer npm wrappers replace themselves with the native program; older ones stay as its parent."""
        pid = self.server.pid
        if Path(f"/proc/{pid}/exe").resolve().name != "node":
            return pid
        return int(subprocess.check_output(["ps", "-o", "pid=", "--ppid", str(pid)]))

    def run(self, command: Command) -> Result:
        return self.execute(command, command.timeout).wait()

    def start(self, command: Command) -> Result:
        return self.execute(command, None).status()

    def poll(self, job: str) -> Result:
        return self.executions[job].status()

    def stop(self, job: str) -> Result:
        return self.executions[job].terminate() or self.executions[job].wait()

    def cancel(self, command_id: str) -> None:
        await_call(self.sent, command_id).terminate()

    def close(self) -> None:
        self.peer.hang_up()
        check_exit_status(self.server.wait())

    def execute(self, command: Command, timeout: float | None) -> Execution:
        launch = self.launch
        params: Message = {
            "command": ["/bin/sh", "-c", command.text],
            "cwd": launch.workdir,
            "processId": command.id,
            "sandboxPolicy": {"type": "dangerFullAccess"},
        }
        params |= (
            {"disableTimeout": True} if timeout is None else command.timeout_argument("timeoutMs", milliseconds=True)
        )
        if launch.env is not None:
            params["env"] = launch.env
        if launch.pty:
            params["tty"] = True
        # Deltas are the only way to read a command that is still running.
        if launch.live or launch.pty or timeout is None:
            params["streamStdoutStderr"] = True
        # The cap applies to deltas too, so a host that wants to see everything has to lift it.
        if launch.live:
            params["disableOutputCap"] = True
        execution = self.executions[command.id] = Execution(self.peer, command, params)
        execution.send()
        self.sent[command.id] = execution
        return execution

    def on_message(self, message: Message) -> None:
        if message["method"] == "command/exec/outputDelta":
            self.executions[message["params"]["processId"]].on_delta(message["params"])
        else:
            self.peer.decline(message)
