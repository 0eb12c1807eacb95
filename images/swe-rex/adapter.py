"""SWE-ReX's `LocalRuntime`: single commands, or one persistent shell in the mode `session`."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from answers import of_execute, of_interrupt, of_session
from swerex.exceptions import BashIncorrectSyntaxError, CommandTimeoutError  # type: ignore[import-not-found]
from swerex.runtime import abstract, local  # type: ignore[import-not-found]

from shellproof.guest.api import Adapter, Command, Launch, Result, calling_harness

# The defaults, 1 s and 0.2 s, are too short for a busy machine. A repeated Ctrl-C leaves the session a prompt behind.
STARTUP_SECONDS = 30
INTERRUPT_SECONDS = 2


class SweRex(Adapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.runtime = local.LocalRuntime()
        if launch.mode == "session":
            asyncio.run(self.runtime.create_session(abstract.CreateBashSessionRequest(startup_timeout=STARTUP_SECONDS)))

    def run(self, command: Command) -> Result:
        timeout = command.timeout_argument("timeout")
        if self.launch.mode == "session":
            action = abstract.BashAction(command=command.text, check="silent", **timeout)
            return of_session(self.ask(self.runtime.run_in_session(action)), command.id)
        request = abstract.Command(
            command=command.text, shell=True, cwd=self.launch.workdir, env=self.launch.env, **timeout
        )
        return of_execute(self.ask(self.runtime.execute(request)))

    def poll(self, job: str) -> Result:
        return Result("refused", "SWE-ReX has no call that looks at a running command.")

    def stop(self, job: str) -> Result:
        interrupt = abstract.BashInterruptAction(timeout=INTERRUPT_SECONDS)
        return of_interrupt(self.ask(self.runtime.run_in_session(interrupt)))

    def close(self) -> None:
        self.ask(self.runtime.close())

    def ask(self, call: Coroutine[Any, Any, Any]) -> dict[str, Any]:
        """The fields of the answer. SWE-ReX reports a timeout, bad syntax and a missing directory by raising."""
        with calling_harness():
            try:
                return dict(asyncio.run(call))
            except (CommandTimeoutError, BashIncorrectSyntaxError, FileNotFoundError) as error:
                return {"raised": type(error).__name__, "message": str(error), **vars(error)}
