"""The adapter for any Agent Client Protocol client with a headless command line. We play the agent.

`settings.driver: acp-client` chooses it, or an adapter.py imports it. adapter_parts/acp_session.py lists the settings.
"""

import contextlib
import math
import threading
import time
from concurrent.futures import Future

from shellproof.guest.adapter_parts.acp_session import AcpSession
from shellproof.guest.adapter_parts.acp_terminal import AcpTerminal
from shellproof.guest.api import Adapter, Command, HarnessCrashed, HarnessRefused, Launch, Result
from shellproof.guest.jsonrpc import Refused, as_json


class AcpClient(Adapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._session = AcpSession(launch)
        self._cancels: dict[str, Future[None]] = {}
        self._jobs: dict[str, AcpTerminal] = {}

    def harness_pid(self) -> int:
        return self._session.client.pid

    def run(self, command: Command) -> Result:
        cancelled = self._cancels.setdefault(command.id, Future())
        terminal = self._create(command)
        try:
            # The protocol has no timeout of its own: it tells the agent to keep the time and then call kill.
            deadline = math.inf if command.use_default_timeout else time.monotonic() + command.timeout
            return terminal.finish(terminal.follow(deadline, cancelled))
        except Refused as error:
            return refusal(error, terminal.output_so_far)

    def cancel(self, command_id: str) -> None:
        if not (cancelled := self._cancels.setdefault(command_id, Future())).done():
            cancelled.set_result(None)

    def start(self, command: Command) -> Result:
        terminal = self._create(command)
        self._jobs[terminal.id] = terminal
        threading.Thread(target=watch, args=(terminal,), daemon=True).start()
        return Result("still-running", as_json(terminal.created), job=terminal.id)

    def poll(self, job: str) -> Result:
        try:
            return self._jobs[job].status()
        except Refused as error:
            return refusal(error, self._jobs[job].output_so_far)

    def stop(self, job: str) -> Result:
        try:
            return self._jobs[job].finish("stopped")
        except Refused as error:
            return refusal(error, self._jobs[job].output_so_far)

    def close(self) -> None:
        self._session.close()

    def _create(self, command: Command) -> AcpTerminal:
        # The protocol takes a program and its arguments; only some clients guess that a string is for a shell.
        try:
            return AcpTerminal(self._session, command, ["/bin/sh", "-c", command.text], self.launch.workdir)
        except Refused as error:
            raise HarnessRefused(error.raw) from error


def refusal(error: Refused, output: str = "") -> Result:
    """When the client declines a call about a running command, what it has told of the output still counts."""
    return Result("refused", error.raw, output, failed=True)


def watch(terminal: AcpTerminal) -> None:
    """Feed a background job's live events. The lab's next call about the job meets any error again."""
    with contextlib.suppress(Refused, HarnessCrashed):
        terminal.follow(math.inf, Future())
        terminal.status()
