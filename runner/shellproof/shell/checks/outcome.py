"""Checks on how the harness says that a command ended."""

import re
from collections.abc import Iterator
from typing import Literal

from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.causes import Cause
from shellproof.shell import steps
from shellproof.shell.causes.waits import why_input_never_ended, why_it_waited
from shellproof.shell.checks.base import Check, Text, marker_in_command
from shellproof.shell.evidence import Evidence, Finding, excerpt, holds
from shellproof.shell.history import Answered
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

    def expectation(self, capabilities: Capabilities) -> str:
        return f"a prompt answer: {' or '.join(self.outcome)}"

    def judge(self, evidence: Evidence) -> Finding:
        answer = evidence.answer(self.step)
        return holds(answer.outcome in self.outcome, evidence.describe(answer))


class TimesOut(Check, frozen=True, kw_only=True, tag="times-out"):
    """Soon after the deadline the harness says that time ran out or, where it declares so, that the command runs on."""

    judges = (steps.Run,)
    implies = ("timeout",)

    def expectation(self, capabilities: Capabilities) -> str:
        claim = "the command still runs" if capabilities.timeout_leaves_running else "time ran out"
        return f"soon after the deadline, a result that says {claim}"

    def judge(self, evidence: Evidence) -> Finding:
        answer = evidence.answer(self.step)
        timeout = evidence.asked(answer).timeout or 0
        promised = "still-running" if evidence.capabilities.timeout_leaves_running else "timed-out"
        spare = evidence.seconds(answer) - timeout * EARLY_FRACTION
        on_time = spare >= 0
        if on_time and answer.outcome == promised and timeout and spare < evidence.link_delay:
            return evidence.slow_link(" whether the timeout came too soon")
        given = f"a timeout of {timeout:g} s" if timeout else "the timeout left to the harness"
        return holds(answer.outcome == promised and on_time, f"{evidence.describe(answer)}, with {given}")

    def problems(self, scope: Scope) -> Iterator[Problem]:
        if isinstance(step := scope.steps.get(self.step), steps.Run) and step.timeout is None:
            yield "step", f"step {self.step!r} sets no timeout"

    def cause(self, evidence: Evidence) -> Cause | None:
        answer = evidence.last_word(self.step)
        if answer and answer.outcome not in ("crashed", "refused"):
            return why_it_waited(evidence, answer)
        return Check.cause(self, evidence)


class ExitCode(Check, frozen=True, kw_only=True, tag="exit-code"):
    """The result carries this exit code."""

    equals: int

    implies = ("exit-codes",)

    def expectation(self, capabilities: Capabilities) -> str:
        return f"exit code {self.equals}"

    def judge(self, evidence: Evidence) -> Finding:
        answer = evidence.answer(self.step)
        contradicted = answer.signal or (self.equals == 0 and not _looks_successful(answer))
        if evidence.rules > 1 and answer.exit_code == self.equals and contradicted and self.equals <= 128:
            return Finding("fail", f"{evidence.describe(answer)}, marked as failed or killed")
        if answer.exit_code is not None:
            return holds(answer.exit_code == self.equals, evidence.describe(answer))
        silent_success = evidence.capabilities.exit_codes == "nonzero" and _looks_successful(answer)
        return holds(self.equals == 0 and silent_success, f"{evidence.describe(answer)}, with no exit code")


class NotSuccess(Check, frozen=True, kw_only=True, tag="not-success"):
    """The result can be told from a success."""

    implies = ("exit-codes",)

    def expectation(self, capabilities: Capabilities) -> str:
        return "a result that can be told from a success"

    def judge(self, evidence: Evidence) -> Finding:
        answer = evidence.answer(self.step)
        if _looks_successful(answer):
            return Finding("fail", f"{evidence.describe(answer)}, with no sign of a failure")
        return Finding("pass", evidence.describe(answer) + (", marked as failed" if answer.failed else ""))


class NamesSignal(Check, frozen=True, kw_only=True, tag="names-signal"):
    """The command died of this signal, and neither the signal nor the exit code in the result points to another."""

    signal: Literal["HUP", "INT", "ABRT", "KILL", "SEGV", "PIPE", "ALRM", "TERM"]

    implies = ("exit-codes",)

    def expectation(self, capabilities: Capabilities) -> str:
        return f"no other signal than SIG{self.signal} in the result"

    def judge(self, evidence: Evidence) -> Finding:
        answer, number = evidence.answer(self.step), SIGNAL_NUMBERS[self.signal]
        timeout = evidence.asked(answer).timeout
        if answer.outcome == "timed-out" and evidence.seconds(answer) < (timeout or 0) * EARLY_FRACTION:
            return Finding(
                "fail", f"{evidence.describe(answer)}, but SIG{self.signal} ended the command, not its timeout"
            )
        named = set()
        if stated := re.fullmatch(r"SIG([A-Z0-9]+)|(\d+)", answer.signal or ""):
            named.add(SIGNAL_NUMBERS.get(stated[1], 0) if stated[1] else int(stated[2]))
        # Shells add 128 to the number and Python negates it. Many harnesses give -1 for any death.
        if (code := answer.exit_code) is not None and (code in SIGNAL_STATUSES or code < -1):
            named.add(code - 128 if code > 0 else -code)
        if named - {number}:
            return Finding(
                "fail", f"the wrong signal: the command died of SIG{self.signal}; {evidence.describe(answer)}"
            )
        return Finding("pass", evidence.describe(answer))


class InputEnds(Check, frozen=True, kw_only=True, tag="input-ends"):
    """A command that reads stdin gets end-of-file or, where the harness offers input, is reported as running."""

    # What the command prints at end-of-file. Without it, a command that ends on a read error passes too.
    proof: Text | None = None

    judges = (steps.Run,)
    seeks = ("proof",)

    def expectation(self, capabilities: Capabilities) -> str:
        return "end-of-file on stdin" + (", or a command that still runs" if capabilities.input else "")

    def judge(self, evidence: Evidence) -> Finding:
        answer = evidence.answer(self.step)
        waits_for_input = evidence.capabilities.input and answer.outcome == "still-running"
        if answer.outcome == "exited" and self.proof and not self.count(evidence, self.step, "proof"):
            return Finding("fail", f"the command ended without end-of-file; the output was {excerpt(answer.output)}")
        return holds(answer.outcome == "exited" or waits_for_input, evidence.describe(answer))

    def problems(self, scope: Scope) -> Iterator[Problem]:
        if self.proof:
            yield from marker_in_command("proof", self.proof, scope.steps.get(self.step))

    def cause(self, evidence: Evidence) -> Cause | None:
        answer = evidence.last_word(self.step)
        return why_input_never_ended(evidence, answer) if answer else None


def _looks_successful(answer: Answered) -> bool:
    return answer.outcome == "exited" and not (answer.exit_code or answer.signal or answer.failed)
