"""Checks on how the harness says that a command ended."""

import re
from collections.abc import Iterator
from typing import Literal

from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.causes import Cause, UserSymptom
from shellproof.shell import steps
from shellproof.shell.causes.waits import why_input_never_ended, why_it_broke_down
from shellproof.shell.checks.base import Check, Text, marker_in_command
from shellproof.shell.evidence import Evidence, Finding, excerpt, holds
from shellproof.shell.history import Answered
from shellproof.shell.script_parts.writer import TIMED_ANSWER, Ending, ScriptWriter
from shellproof.shell.steps.scope import Problem, Scope

# The host's clock starts before the harness's, so only a clearly early timeout counts.
EARLY_FRACTION = 0.8
# By shell convention a status above 128 names a signal.
SIGNAL_STATUSES = range(129, 193)
# These have the same number on every POSIX system.
SIGNAL_NUMBERS = {"HUP": 1, "INT": 2, "ABRT": 6, "KILL": 9, "SEGV": 11, "PIPE": 13, "ALRM": 14, "TERM": 15}


class Returns(Check, frozen=True, kw_only=True, tag="returns"):
    """The harness answers the step within its time, in one of the listed ways."""

    outcome: tuple[Literal["exited", "timed-out", "still-running", "stopped", "refused"], ...] = ("exited",)

    symptom = UserSymptom("A command doesn't return as it should", "stuck")

    def expectation(self, capabilities: Capabilities) -> str:
        return f"a prompt answer: {' or '.join(self.outcome)}"

    def judge(self, evidence: Evidence) -> Finding:
        answer = evidence.answer(self.step)
        return holds(ended_as(answer, self.outcome), evidence.describe(answer))

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        return Ending(f"not ended_as(answer, {self.outcome!r})", uses=[ended_as])


class TimesOut(Check, frozen=True, kw_only=True, tag="times-out"):
    """Soon after the deadline the harness says that time ran out or, where it declares so, that the command runs on."""

    judges = (steps.Run,)
    implies = ("timeout",)
    symptom = UserSymptom("The timeout isn't reported properly", "stuck")

    def expectation(self, capabilities: Capabilities) -> str:
        claim = "the command still runs" if capabilities.timeout_leaves_running else "time ran out"
        return f"soon after the deadline, a result that says {claim}"

    def judge(self, evidence: Evidence) -> Finding:
        answer = evidence.answer(self.step)
        timeout = evidence.asked(answer).timeout or 0
        seconds, promised = evidence.seconds(answer), _promised(evidence.capabilities)
        kept = timed_out_as(promised, answer, seconds, timeout)
        if kept and timeout and not timed_out_as(promised, answer, seconds - evidence.link_delay, timeout):
            return evidence.slow_link(" whether the timeout came too soon")
        given = f"a timeout of {timeout:g} s" if timeout else "the timeout left to the harness"
        return holds(kept, f"{evidence.describe(answer)}, with {given}")

    def problems(self, scope: Scope) -> Iterator[Problem]:
        if isinstance(step := scope.steps.get(self.step), steps.Run) and step.timeout is None:
            yield "step", f"step {self.step!r} sets no timeout"

    def cause(self, evidence: Evidence) -> Cause | None:
        return why_it_broke_down(evidence, evidence.last_word(self.step), late=True)

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        timeout = write.timeouts.get(self.step, 0)
        arguments = f"{_promised(write.capabilities)!r}, answer, harness.took, {timeout=}"
        return Ending(f"not timed_out_as({arguments})", TIMED_ANSWER, uses=[timed_out_as])


class ExitCode(Check, frozen=True, kw_only=True, tag="exit-code"):
    """The result carries this exit code."""

    equals: int

    implies = ("exit-codes",)
    symptom = UserSymptom("The exit code is wrong or missing", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return f"exit code {self.equals}"

    def judge(self, evidence: Evidence) -> Finding:
        answer = evidence.answer(self.step)
        kept = has_exit_code(answer, self.equals, omits_zero=evidence.capabilities.exit_codes == "nonzero")
        if answer.exit_code is None:
            return holds(kept, f"{evidence.describe(answer)}, with no exit code")
        if answer.exit_code == self.equals and not kept and evidence.rules > 1:
            return Finding("fail", f"{evidence.describe(answer)}, marked as failed or killed")
        return holds(answer.exit_code == self.equals, evidence.describe(answer))

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        omits_zero = write.capabilities.exit_codes == "nonzero"
        return Ending(f"not has_exit_code(answer, {self.equals}, {omits_zero=})", uses=[has_exit_code])


class NotSuccess(Check, frozen=True, kw_only=True, tag="not-success"):
    """The result can be told from a success."""

    implies = ("exit-codes",)
    symptom = UserSymptom("A failure looks like a success", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return "a result that can be told from a success"

    def judge(self, evidence: Evidence) -> Finding:
        answer = evidence.answer(self.step)
        if looks_successful(answer):
            return Finding("fail", f"{evidence.describe(answer)}, with no sign of a failure")
        return Finding("pass", evidence.describe(answer) + (", marked as failed" if answer.failed else ""))

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        return Ending("looks_successful(answer)", uses=[looks_successful])


class NamesSignal(Check, frozen=True, kw_only=True, tag="names-signal"):
    """The command died of this signal, and neither the signal nor the exit code in the result points to another."""

    signal: Literal["HUP", "INT", "ABRT", "KILL", "SEGV", "PIPE", "ALRM", "TERM"]

    implies = ("exit-codes",)
    symptom = UserSymptom("The wrong reason is given for a command's end", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return f"no other signal than SIG{self.signal} in the result"

    def judge(self, evidence: Evidence) -> Finding:
        answer = evidence.answer(self.step)
        timeout = evidence.asked(answer).timeout
        if answer.outcome == "timed-out" and evidence.seconds(answer) < (timeout or 0) * EARLY_FRACTION:
            return Finding(
                "fail", f"{evidence.describe(answer)}, but SIG{self.signal} ended the command, not its timeout"
            )
        if names_other_signal(answer, self.signal):
            return Finding(
                "fail", f"the wrong signal: the command died of SIG{self.signal}; {evidence.describe(answer)}"
            )
        return Finding("pass", evidence.describe(answer))

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        if not names_other_signal(evidence.answer(self.step), self.signal):
            # It failed because the harness blamed the timeout.
            return Ending('answer.outcome == "timed-out"', TIMED_ANSWER)
        return Ending(f"names_other_signal(answer, {self.signal!r})", uses=[names_other_signal])


class InputEnds(Check, frozen=True, kw_only=True, tag="input-ends"):
    """A command that reads stdin gets end-of-file or, where the harness offers input, is reported as running."""

    # What the command prints at end-of-file. Without it, a command that ends on a read error passes too.
    proof: Text | None = None

    judges = (steps.Run,)
    seeks = ("proof",)
    symptom = UserSymptom("A command gets no end of input", "stuck")

    def expectation(self, capabilities: Capabilities) -> str:
        return "end-of-file on stdin" + (", or a command that still runs" if capabilities.input else "")

    def judge(self, evidence: Evidence) -> Finding:
        answer = evidence.answer(self.step)
        if answer.outcome == "exited" and self.proof and not self.count(evidence, self.step, "proof"):
            return Finding("fail", f"the command ended without end-of-file; the output was {excerpt(answer.output)}")
        return holds(input_ended(answer, evidence.capabilities.input), evidence.describe(answer))

    def problems(self, scope: Scope) -> Iterator[Problem]:
        if self.proof:
            yield from marker_in_command("proof", self.proof, scope.steps.get(self.step))

    def cause(self, evidence: Evidence) -> Cause | None:
        answer = evidence.last_word(self.step)
        return why_input_never_ended(evidence, answer) if answer else None

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        if evidence.answer(self.step).outcome == "exited":
            # Only the proof is missing, and the plain command that stands for the workload doesn't print it.
            return Check.script(self, write, evidence)
        return Ending(f"not input_ended(answer, offers_input={write.capabilities.input})", uses=[input_ended])


def _promised(capabilities: Capabilities) -> str:
    return "still-running" if capabilities.timeout_leaves_running else "timed-out"


# Scripts carry copies of the functions below and pass them a `Result`, so they may use only the standard library.


def ended_as(answer: Answered, outcomes: tuple[str, ...]) -> bool:
    return answer.outcome in outcomes


def timed_out_as(promised: str, answer: Answered, seconds: float, timeout: float) -> bool:
    return answer.outcome == promised and seconds >= timeout * EARLY_FRACTION


def has_exit_code(answer: Answered, code: int, omits_zero: bool) -> bool:
    if answer.exit_code is None:
        return code == 0 and omits_zero and looks_successful(answer)
    contradicted = answer.signal or (code == 0 and not looks_successful(answer))
    return answer.exit_code == code and (code > 128 or not contradicted)


def names_other_signal(answer: Answered, name: str) -> bool:
    named = set()
    if stated := re.fullmatch(r"SIG([A-Z0-9]+)|(\d+)", answer.signal or ""):
        named.add(SIGNAL_NUMBERS.get(stated[1], 0) if stated[1] else int(stated[2]))
    # Shells add 128 to the number and Python negates it. Many harnesses give -1 for any death.
    if (code := answer.exit_code) is not None and (code in SIGNAL_STATUSES or code < -1):
        named.add(code - 128 if code > 0 else -code)
    return bool(named - {SIGNAL_NUMBERS[name]})


def input_ended(answer: Answered, offers_input: bool) -> bool:
    return answer.outcome == "exited" or (offers_input and answer.outcome == "still-running")


def looks_successful(answer: Answered) -> bool:
    return answer.outcome == "exited" and not (answer.exit_code or answer.signal or answer.failed)
