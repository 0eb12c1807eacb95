"""What every kind of step has. A kind's docstring goes into the JSON Schema and the reference page."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from shellproof.adapters.capabilities import Need
from shellproof.files.types import Name, Strict, tag_of
from shellproof.shell.script_parts.source import NoScript, string
from shellproof.shell.script_parts.writer import ScriptWriter
from shellproof.shell.session.session import Session
from shellproof.shell.steps.scope import Problem, Scope


@dataclass(frozen=True)
class Telling:
    """What a step needs to put itself into words for a bug report."""

    # Replaces the placeholders in a text of the fixture.
    plain: Callable[[str], str]
    ports: Mapping[str, int]
    # The ids of the steps that start a job.
    jobs: Sequence[str]
    # The timeout that the reader should give to this step's command.
    timeout: float | None


class Step(Strict, frozen=True, kw_only=True, tag_field="do"):
    id: Name
    needs: tuple[Need, ...] = ()

    # What a harness must declare for any step of this kind.
    implies: ClassVar[tuple[Need, ...]] = ()
    # The keys that hold a text to search the output for.
    seeks: ClassVar[tuple[str, ...]] = ()

    @property
    def all_needs(self) -> tuple[Need, ...]:
        return (*self.needs, *self.implies)

    @property
    def target(self) -> str:
        """The id of the `run` or `start` that this step is about. It is empty for the other kinds."""
        return ""

    def problems(self, scope: Scope) -> Iterator[Problem]:
        """What is wrong with this step in its fixture, beyond its shape."""
        yield from ()

    def perform(self, session: Session) -> None:
        """Does the step, and records what happened. It judges nothing."""
        raise NotImplementedError

    def instruction(self, telling: Telling) -> str:
        """A sentence of Markdown that tells a person to do the same."""
        raise NotImplementedError

    def script(self, write: ScriptWriter) -> list[str]:
        """The Python statements that do the same in a standalone script. Raises NoScript where there are none."""
        raise NoScript(f"a script can't do the step `{tag_of(self)}`")

    def unscriptable(self, key: str) -> NoScript:
        return NoScript(f"step {self.id} uses `{key}`, which a script can't reproduce")


class CommandStep(Step, frozen=True, kw_only=True):
    command: str
    literal: bool = False

    def problems(self, scope: Scope) -> Iterator[Problem]:
        if not self.command.strip() or "\0" in self.command:
            yield "command", "a command can't be empty or hold a NUL character"

    def filled_command(self, session: Session) -> str:
        return self.command if self.literal else session.context.fill(self.command)

    def command_literal(self, write: ScriptWriter) -> str:
        """A script has a working folder of its own, so the sandbox's path is replaced."""
        text = self.command.replace(write.workdir, "{{WORK}}") if write.workdir else self.command
        if not self.literal:
            return string(write.plain.command(text))
        return string(self.command, variables=False) if "{{" in self.command else string(text)
