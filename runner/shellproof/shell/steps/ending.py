"""The steps that end the harness."""

from collections.abc import Iterator
from typing import Literal

from shellproof.shell.script_parts.writer import ScriptWriter
from shellproof.shell.session.session import Session
from shellproof.shell.steps.base import Step, Telling
from shellproof.shell.steps.launch import LaunchStep
from shellproof.shell.steps.scope import Problem, Scope


class Exit(Step, frozen=True, kw_only=True, tag="exit"):
    """End the harness the way its user normally would."""

    def perform(self, session: Session) -> None:
        session.exit(self.id, session.request_seconds)

    def instruction(self, telling: Telling) -> str:
        return "Let the harness exit normally."

    def script(self, write: ScriptWriter) -> list[str]:
        return ["harness.close()"]


class Signal(Step, frozen=True, kw_only=True, tag="signal"):
    """Send a signal to the harness's own process and wait for it to end. HUP can come from closing its terminal."""

    signal: Literal["TERM", "KILL", "INT", "HUP"]
    close_terminal: bool = False

    def problems(self, scope: Scope) -> Iterator[Problem]:
        if self.close_terminal and not (self.signal == "HUP" and scope.latest(LaunchStep).terminal):
            yield "close_terminal", "`close_terminal` needs `signal: HUP` and a `launch` with `terminal: true`"

    def perform(self, session: Session) -> None:
        session.live_harness(self.id).signal(self.id, self.signal, self.close_terminal)
        session.exited = True

    def instruction(self, telling: Telling) -> str:
        return "Close the harness's terminal." if self.close_terminal else f"Send SIG{self.signal} to the harness."

    def script(self, write: ScriptWriter) -> list[str]:
        if self.close_terminal:
            return ["harness.adapter.close_terminal()" if write.capabilities.tui else "hang_up(keyboard)"]
        return [f"os.kill(harness.pid, signal.SIG{self.signal})"]
