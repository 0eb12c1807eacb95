"""The check that the `count` workload's lines come back whole, in order and once."""

import itertools
import re
from typing import Annotated

from msgspec import Meta

from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.causes import UserSymptom
from shellproof.shell import steps
from shellproof.shell.checks.base import Check
from shellproof.shell.evidence import Evidence, Finding, holds
from shellproof.shell.history import Answered
from shellproof.shell.script_parts.writer import Ending, ScriptWriter

LINE = re.compile(r"#(\d{5})={42}#")
# What is left of a line that a cut runs through, and the space between lines.
FRAGMENTS = re.compile(r"[\d#=\s]+")
# A shell's prompt, with the command that was typed at it. A terminal shows these whether or not it has lost lines.
PROMPT = re.compile(r"^(?:(?:\(\S+\) )?\[?[\w.-]+@[^\n$#%]*[$#%]|\w*sh-[\d.]+[$#]|\$)(?: [^\n#]*)?\r?$", re.MULTILINE)
# A word that tells of a cut, unless it is a key whose value says no, as in `"truncated": false`.
WORD_FOR_A_CUT = re.compile(
    r"(?:truncat|omit|elid|clipp|dropp|exceed|too l(?:arge|ong))\w*+(?!\W{1,4}(?:false|null|none|0)\b)", re.IGNORECASE
)


class OutputWhole(Check, frozen=True, kw_only=True, tag="output-whole"):
    """The `lines` of the `count` workload are in the result, in order and once. A cut needs a notice."""

    # The lab itself keeps no more of an answer than these lines take.
    lines: Annotated[int, Meta(ge=3, le=2000)]

    judges = (steps.Run,)
    symptom = UserSymptom("Lines of output are lost or out of order", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return f"{self.lines} lines, in order and once, or a notice of a cut"

    def judge(self, evidence: Evidence) -> Finding:
        evidence.answer(self.step)
        answers = evidence.all(Answered, self.step)
        if any(answer.output_length > len(answer.output) for answer in answers):
            return Finding("error", "can't tell: the result is longer than what the lab keeps of one")
        return holds(*came_whole(answers, self.lines))

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        answers = "[answer, *later]" if write.was_asked(self.step, "stop") else "[answer]"
        lines = [f"whole, account = came_whole({answers}, {self.lines})"]
        return Ending("not whole", "account", lines, uses=[came_whole])


# Scripts carry copies of the functions below and pass them a `Result`, so they may use only the standard library.


def came_whole(answers: list[Answered], total: int) -> tuple[bool, str]:
    """Whether the answers keep the contract, and what they hold."""
    # A harness that yields gives either the new part or all the output with each answer.
    output = ""
    for answer in answers:
        output = answer.output if answer.output.startswith(output.rstrip()) else output + answer.output
    lines = list(LINE.finditer(output))
    numbers = [int(line[1]) for line in lines]
    if len(set(numbers)) < len(numbers):
        return False, f"{len(numbers) - len(set(numbers))} line(s) came more than once"
    for earlier, later in itertools.pairwise(numbers):
        if later < earlier:
            return False, f"the lines are out of order: {later} came after {earlier}"
    if len(numbers) == total:
        # A model that is told of a cut runs the command again. Of several answers, an early one may really be cut.
        if len(answers) == 1 and (notice := WORD_FOR_A_CUT.search(output)):
            return False, f"all {total} lines came, but the output says {notice[0]!r}"
        return True, f"all {total} lines came, in order and once"
    came = f"{len(numbers)} of {total} lines came"
    told = any(each.full_output_path or WORD_FOR_A_CUT.search(each.raw) for each in answers)
    if told or (lines and _every_gap_has_a_notice(output, lines, total)):
        return True, f"{came}, and the result says that it was cut"
    return False, f"the output was cut with no notice: {came}"


def _every_gap_has_a_notice(output: str, lines: list[re.Match[str]], total: int) -> bool:
    """Any text but a prompt counts, in any language, unless it also stands where no line is missing."""
    numbers = [0, *(int(line[1]) for line in lines), total + 1]
    between = [FRAGMENTS.sub("", PROMPT.sub("", text)) for text in LINE.split(output)[::2]]
    steps = [later - earlier for earlier, later in itertools.pairwise(numbers)]
    usual = {"", *(text for text, step in zip(between, steps, strict=True) if step == 1)}
    return all(text not in usual for text, step in zip(between, steps, strict=True) if step > 1)
