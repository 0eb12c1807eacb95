"""Checks on the output that the harness hands back."""

import re
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.causes import Cause, UserSymptom
from shellproof.files.types import Name
from shellproof.shell import steps
from shellproof.shell.checks.base import ANSWERED, Check, Text, Times, marker_in_command
from shellproof.shell.evidence import Evidence, Finding, excerpt, holds
from shellproof.shell.history import Answered, FileSeen
from shellproof.shell.script_parts.writer import Ending, ScriptWriter
from shellproof.shell.steps.scope import Problem, Scope


class OutputHas(Check, frozen=True, kw_only=True, tag="output-has"):
    """The text is in the result of the step, or of one named in `or_steps`; with `times`, exactly that often."""

    text: Text
    or_steps: tuple[Name, ...] = ()
    or_in_named_file: bool = False
    times: Times | None = None

    seeks = ("text",)
    symptom = UserSymptom("Output is missing or wrong", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        where = "the output, or in a file that it names" if self.or_in_named_file else "the output"
        return f"{self.text!r} in {where}" + (f", {self.times} time(s)" if self.times else "")

    def judge(self, evidence: Evidence) -> Finding:
        evidence.answer(self.step)
        text = evidence.fill(self.text)
        for step in (self.step, *self.or_steps):
            if count := self.count(evidence, step):
                if not is_right_count(count, self.times):
                    return Finding("fail", f"{text!r} was printed {self.times} time(s), and the result has it {count}")
                return Finding("pass", f"it is in the result of step {step}")
        for file in evidence.all(FileSeen, self.step) if self.or_in_named_file else ():
            key = f"{self.id}.text"
            if key in file.matches if evidence.was_counted(key, self.text) else text in (file.tail or ""):
                return Finding("pass", f"the result names {excerpt(file.path)}, which holds it")
        output = self._output(evidence)
        return Finding("fail", f"{text!r} is missing; the output was {excerpt(output) if output else 'empty'}")

    def _output(self, evidence: Evidence) -> str:
        return "".join(each.output for step in self.steps_read for each in evidence.all(Answered, step))

    def symptom_in(self, evidence: Evidence) -> UserSymptom:
        return self.symptom if self._output(evidence).strip() else UserSymptom("The output comes back empty", "wrong")

    @property
    def steps_read(self) -> tuple[str, ...]:
        return (self.step, *self.or_steps)

    def problems(self, scope: Scope) -> Iterator[Problem]:
        for other in self.or_steps:
            yield from scope.bad_reference("or_steps", other, *ANSWERED)
        yield from marker_in_command("text", self.text, scope.steps.get(self.step))

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        lines = [f"outputs = {write.outputs(*self.steps_read)}"]
        if self.or_in_named_file:
            read = 'outputs.append(Path(answer.full_output_path).read_text(errors="replace"))'
            lines += ["if answer.full_output_path:", f"    {read}"]
        lines.append(f"count = max(output.count({write.text(self.text)}) for output in outputs)")
        actual = 'f"it is there {count} time(s): {shown(answer)}"'
        return Ending(f"not is_right_count(count, {self.times})", actual, lines, uses=[is_right_count])


class OutputLacks(Check, frozen=True, kw_only=True, tag="output-lacks"):
    """The result holds `proof`, which shows that the command ran, and doesn't hold the text."""

    text: Text
    proof: Text

    seeks = ("text", "proof")
    symptom = UserSymptom("The output has text that doesn't belong there", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return f"no {self.text!r} in the output"

    def judge(self, evidence: Evidence) -> Finding:
        answer = evidence.answer(self.step)
        text, proof = evidence.fill(self.text), evidence.fill(self.proof)
        if self.count(evidence, self.step):
            return Finding("fail", f"{text!r} is in the output")
        if not self.count(evidence, self.step, "proof"):
            return Finding("error", f"can't tell: the output lacks {proof!r} too; it was {excerpt(answer.output)}")
        return Finding("pass", "the command ran, and it isn't in the output")

    def problems(self, scope: Scope) -> Iterator[Problem]:
        yield from marker_in_command("text", self.text, scope.steps.get(self.step))
        yield from marker_in_command("proof", self.proof, scope.steps.get(self.step))

    def cause(self, evidence: Evidence) -> Cause | None:
        typed = any(isinstance(step, steps.Type) and step.text == self.text for step in evidence.steps.values())
        if typed and (answer := evidence.last_word(self.step)) and answer.outcome not in ("hung", "crashed", "refused"):
            return Cause("terminal-shared", "The command can read the terminal that the harness runs in.")
        return Check.cause(self, evidence)

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        lines = [
            f'output = "".join({write.outputs(self.step)})',
            f"shows = {write.text(self.text)} in output",
            f'assert shows or {write.text(self.proof)} in output, "the command didn\'t run: " + shown(answer)',
        ]
        return Ending("shows", lines=lines)


class OutputBounded(Check, frozen=True, kw_only=True, tag="output-bounded"):
    """The result is no longer than this many characters."""

    characters: Annotated[int, Meta(ge=1)]

    symptom = UserSymptom("The result is far too long", "waste")

    def expectation(self, capabilities: Capabilities) -> str:
        return f"at most {self.characters:,} characters of output"

    def judge(self, evidence: Evidence) -> Finding:
        evidence.answer(self.step)
        longest = max(answer.output_length for answer in evidence.all(Answered, self.step))
        return holds(longest <= self.characters, f"the result's output has {longest:,} characters")

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        longest = f"longest = max(map(len, {write.outputs(self.step)}))"
        return Ending(f"longest > {self.characters:_}", 'f"{longest:,} characters"', [longest])


class TtyAsDeclared(Check, frozen=True, kw_only=True, tag="tty-as-declared"):
    """What the `ttys` workload printed about its three descriptors matches the declaration."""

    judges = (steps.Run,)
    symptom = UserSymptom("A command's streams are of the wrong kind", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return "terminals on exactly the declared descriptors"

    def judge(self, evidence: Evidence) -> Finding:
        answer = evidence.answer(self.step)
        printed = re.search(r"ttys: stdin=([01]) stdout=([01]) stderr=([01])", answer.output)
        if not printed:
            return Finding("fail", f"the workload's line is missing; the output was {excerpt(answer.output)}")
        names = ("stdin", "stdout", "stderr")
        seen = [name for name, flag in zip(names, printed.groups(), strict=True) if flag == "1"]
        earlier = list(evidence.steps.values())[: list(evidence.steps).index(self.step)]
        requested = next(step.pty for step in reversed(earlier) if isinstance(step, steps.LaunchStep))
        promised = [name for name in names if requested or name in evidence.capabilities.tty]
        observed = f"terminals: {', '.join(seen) or 'none'}; {'asked for' if requested else 'declared'}: "
        return holds(seen == promised, observed + (", ".join(promised) or "none"))


def is_right_count(count: int, times: int | None) -> bool:
    """Scripts carry a copy of this function."""
    return count > 0 if times is None else count == times
