"""What the checks share that take the plain shell's word for what is right."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from shellproof.adapters.capabilities import Need
from shellproof.shell import steps
from shellproof.shell.checks.base import Check
from shellproof.shell.evidence import Evidence, Finding, NotReached
from shellproof.shell.history import Answered, Manner, PlainRun
from shellproof.shell.script_parts.source import NoScript
from shellproof.shell.script_parts.writer import ScriptWriter


class AgainstPlain(Check, frozen=True, kw_only=True):
    implies: ClassVar[tuple[Need, ...]] = ("posix",)
    standing = True
    asks_plain_shell = True
    decided_at_its_step = False

    def judge(self, evidence: Evidence) -> Finding:
        if evidence.sandbox == "local":
            return Finding("unsupported", "the plain shell would run the commands again, which it does only in Docker")
        step = evidence.steps[self.step]
        if isinstance(step, steps.Poll) and (start := evidence.last_word(step.job)) and start.job is None:
            return self.passed_over("the job was over, or declined, when the harness answered its start")
        findings = list(self.findings(evidence))
        if not findings:
            return Finding("error", "can't tell: the plain shell gave no answer at this step")
        return min(findings, key=lambda each: ("pass", "error", "fail").index(each.verdict))

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        """One for each manner in which the plain shell ran. The best of them counts."""
        raise NotImplementedError

    def passed_over(self, reason: str) -> Finding:
        return Finding("pass", f"not compared: {reason}")

    def own_answer(self, evidence: Evidence) -> Answered:
        """A hang or a crash is one fault, which the check on the ending reports."""
        if (answer := evidence.last_word(self.step)) and answer.outcome in ("hung", "crashed"):
            raise NotReached
        return evidence.answer(self.step)

    def plain_in_script(self, write: ScriptWriter, evidence: Evidence) -> str:
        """The statement that gives a script the variable `plain`, which has two runs of the plain shell."""
        todo = [evidence.steps[step] for step in write.numbers]
        commands = [step for step in todo if isinstance(step, steps.CommandStep)]
        last = evidence.steps[self.step].target or self.step
        # The runs that overlap the judged one don't come before it.
        kept = [step for step in commands if step.id == last or (isinstance(step, steps.Run) and step.wait)]
        kept = kept[: next((n + 1 for n, step in enumerate(kept) if step.id == last), len(kept))] or commands
        if not kept:
            raise NoScript("there is no command that the plain shell could run")
        manner = evidence.all(PlainRun)[0].manner
        listed = ", ".join(f"({step.command_literal(write)}, {write.timeouts.get(step.id, 60):.15g})" for step in kept)
        return f"plain = harness.plain_shell({manner.shell!r}, [{listed}])"


def by_manner(evidence: Evidence) -> dict[Manner, list[PlainRun]]:
    runs: dict[Manner, list[PlainRun]] = {}
    for run in evidence.all(PlainRun):
        runs.setdefault(run.manner, []).append(run)
    return runs


def plain_answers(evidence: Evidence, step: str) -> Iterator[Sequence[Answered]]:
    """For each manner, the answers that stand for the step."""
    for runs in by_manner(evidence).values():
        words = (evidence.standing_answer(step, evidence.plain_by_step(run).get(step, ())) for run in runs)
        if answers := list(filter(None, words)):
            yield answers
