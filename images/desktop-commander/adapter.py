"""Desktop Commander's process tools. The lab plays the MCP client."""

import os
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Any

from answers import of_read, of_start, of_terminate, with_status

from shellproof.guest.api import Adapter, Command, Launch, Result, check_exit_status
from shellproof.guest.jsonrpc import Peer, Refused

PROTOCOL_VERSION = "2025-06-18"
# A background job is a process that the client hardly waits for.
GLANCE_MS = 50
EXIT_SECONDS = 2
IDLE_SECONDS = 0.2


def await_idle(pid: int) -> None:
    """The server loads its PDF and Excel libraries after the handshake, and keeps no time until that is done."""
    stat, before = Path(f"/proc/{pid}/stat"), None
    while stat.exists():
        fields = stat.read_text().rpartition(")")[2].split()
        state, cpu_time = fields[0], fields[11:13]
        if state not in ("R", "D") and cpu_time == before:
            return
        before = cpu_time
        time.sleep(IDLE_SECONDS)


class DesktopCommander(Adapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.server = subprocess.Popen(
            [f"{launch.harness_dir}/node_modules/.bin/desktop-commander", "--no-onboarding"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"DESKTOP_COMMANDER_DISABLE_TELEMETRY": "1"},
        )
        self.peer = Peer(self.server, lambda message: self.peer.decline(message), partial(launch.attach, "wire.log"))
        self.peer.listen()
        client = {"name": "shellproof", "version": "1"}
        self.peer.call("initialize", {"protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client})
        self.peer.notify("notifications/initialized")
        self.peer.call("tools/list", {})
        await_idle(self.server.pid)

    def harness_pid(self) -> int:
        return self.server.pid

    def run(self, command: Command) -> Result:
        return self.start_process(command, round(command.timeout * 1000))

    def start(self, command: Command) -> Result:
        return self.start_process(command, GLANCE_MS)

    def poll(self, job: str) -> Result:
        return of_read(self.use("read_process_output", pid=int(job), timeout_ms=GLANCE_MS), job)

    def stop(self, job: str) -> Result:
        return of_terminate(self.use("force_terminate", pid=int(job)))

    def close(self) -> None:
        self.peer.hang_up()
        try:
            self.server.wait(EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self.server.terminate()
        check_exit_status(self.server.wait())

    def start_process(self, command: Command, timeout_ms: int) -> Result:
        started = of_start(self.use("start_process", command=command.text, timeout_ms=timeout_ms))
        if started.outcome != "exited" or started.job is None:
            return started
        return with_status(started, self.use("read_process_output", pid=int(started.job), offset=-1))

    def use(self, tool: str, **arguments: object) -> Any:
        try:
            return self.peer.call("tools/call", {"name": tool, "arguments": arguments})
        except Refused as error:
            return {"content": [{"type": "text", "text": error.raw}], "isError": True}
