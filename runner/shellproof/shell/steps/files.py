"""The steps that create and read files in the working directory."""

from collections.abc import Iterator

from shellproof.files.escape import md_code
from shellproof.shell.history import Did
from shellproof.shell.script_parts.writer import ScriptWriter
from shellproof.shell.session.session import Session
from shellproof.shell.steps.base import Step, Telling
from shellproof.shell.steps.scope import Problem, Scope, outside_workdir


class AboutFile(Step, frozen=True, kw_only=True):
    path: str

    def problems(self, scope: Scope) -> Iterator[Problem]:
        yield from outside_workdir("path", self.path)


class Touch(AboutFile, frozen=True, kw_only=True, tag="touch"):
    """Create a file in the working directory, to release a workload that waits for it."""

    def perform(self, session: Session) -> None:
        context = session.context
        # Recorded first: whatever the file releases must come after it in the history.
        context.recorder.record(Did(step=self.id, what=f"created the file {self.path}"))
        context.link.ask_supervisor("write", path=context.fill(self.path), text="")

    def instruction(self, telling: Telling) -> str:
        return f"Create the file {md_code(telling.plain(self.path))}."

    def script(self, write: ScriptWriter) -> list[str]:
        return [f"Path({write.text(self.path)}).touch()"]


class ReadFile(AboutFile, frozen=True, kw_only=True, tag="read-file"):
    """Record whether a file exists in the working directory, and its end."""

    def perform(self, session: Session) -> None:
        session.read_file(self.id, session.context.fill(self.path))

    def instruction(self, telling: Telling) -> str:
        return f"Look for the file {md_code(telling.plain(self.path))}."

    def script(self, write: ScriptWriter) -> list[str]:
        return [f"exists = Path({write.text(self.path)}).exists()"] if self.id in write.judged else []
