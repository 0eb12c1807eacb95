"""What a step or a check is told about the script that it writes a part of, and what a check hands back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from shellproof.adapters.capabilities import Capabilities
from shellproof.sandbox.processes import Process
from shellproof.shell.history import Action, Asked
from shellproof.shell.script_parts.commands import PlainCommands
from shellproof.shell.script_parts.source import string

# For the `actual` of an ending that is about time.
TIMED_ANSWER = 'f"after {harness.took:.1f} s, {shown(answer)}"'


@dataclass(frozen=True)
class ScriptWriter:
    """A script's statements can use `harness`, which is a `Driver`, and the functions of guest/standalone.py."""

    plain: PlainCommands
    capabilities: Capabilities
    ports: Mapping[str, int]
    # The working folder of the lab's run.
    workdir: str
    # What the lab asked the harness in the run that the script repeats.
    asked: Sequence[Asked]
    # The ids of the steps that the check reads. The last is the check's own step.
    judged: Sequence[str]
    # By a step's id: its place in the script, its command's timeout, and how many runs start with it.
    numbers: Mapping[str, int]
    timeouts: Mapping[str, float]
    together: Mapping[str, int]
    # The arguments of `Driver` that come from the fixture and its profile.
    setup: Mapping[str, Any]

    def text(self, text: str) -> str:
        """A text of the fixture as a literal, with its placeholders filled."""
        return string(self.plain.text(text))

    def variable(self, step: str, word: str = "answer") -> str:
        """The name for a step's answer, or for another of its values."""
        return word if step == self.judged[-1] else f"{word}_{self.numbers[step]}"

    def keeping(self, step: str, expression: str) -> str:
        """The expression as a statement, which keeps its value where the check reads the step."""
        return f"{self.variable(step)} = {expression}" if step in self.judged else expression

    def line_of(self, process: Process, tag: str | None) -> str:
        """How the command line of the process that stands for this one in the script ends."""
        return self.plain.line_of(tag.rpartition("-")[0]) if tag else " ".join(process.argv).strip()

    def was_asked(self, step: str, action: Action) -> bool:
        return any((each.step, each.action) == (step, action) for each in self.asked)

    def outputs(self, *steps: str) -> str:
        """An expression for the list of the steps' outputs. A run that had to be stopped has several."""
        parts = []
        for step in filter(self.numbers.__contains__, steps):
            parts.append(f"{self.variable(step)}.output")
            if self.was_asked(step, "run") and self.was_asked(step, "stop"):
                parts.append(f"*(each.output for each in {self.variable(step, 'later')})")
        return f"[{', '.join(parts)}]"


@dataclass(frozen=True)
class Ending:
    """How a script decides a check."""

    # Two expressions: the first is true while the bug shows, and the second says what happened.
    bug: str
    actual: str = "shown(answer)"
    # Statements that follow the steps, and statements that go before a step, by its id.
    lines: Sequence[str] = ()
    before: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Functions of the check's own module that the expressions call. The script gets a copy of them.
    uses: Sequence[Callable[..., object]] = ()
    # In place of the check's own expectation, where that names a workload.
    expected: str = ""
