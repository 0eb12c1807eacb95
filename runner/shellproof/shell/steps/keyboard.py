"""The step that types into the harness's terminal."""

from collections.abc import Iterator

from shellproof.files.escape import md_code
from shellproof.shell.history import Did
from shellproof.shell.script_parts.writer import ScriptWriter
from shellproof.shell.session.session import Session
from shellproof.shell.steps.base import Step, Telling
from shellproof.shell.steps.launch import LaunchStep
from shellproof.shell.steps.scope import Problem, Scope


class Type(Step, frozen=True, kw_only=True, tag="type"):
    """Type a line into the terminal of a harness launched with `terminal: true`."""

    text: str

    implies = ("unread-keyboard",)

    def problems(self, scope: Scope) -> Iterator[Problem]:
        if not scope.latest(LaunchStep).terminal:
            yield "", "`type` needs a `launch` with `terminal: true` before it"

    def perform(self, session: Session) -> None:
        context, text = session.context, session.context.fill(self.text)
        context.link.ask_supervisor("type", text=text)
        context.recorder.record(Did(step=self.id, what=f"typed {text!r} into the terminal"))

    def instruction(self, telling: Telling) -> str:
        return f"Type {md_code(telling.plain(self.text))} into the harness's terminal."

    def script(self, write: ScriptWriter) -> list[str]:
        line = write.text(f"{self.text}\n")
        return [f"os.write(keyboard, {line}.encode())"]
