"""Checks on what the harness said."""

import re

from shellproof.shell.checks import base as checks
from shellproof.shell.evidence import Evidence, Finding, excerpt, holds
from shellproof.shell.history import Answered, FileSeen
from shellproof.shell.steps.base import LaunchStep

# The host's clock starts before the harness's, so only a clearly early timeout counts.
EARLY_FRACTION = 0.8
# By shell convention a status above 128 names a signal.
SIGNAL_STATUSES = range(129, 193)
# These have the same number on every POSIX system.
SIGNAL_NUMBERS = {"HUP": 1, "INT": 2, "ABRT": 6, "KILL": 9, "SEGV": 11, "PIPE": 13, "ALRM": 14, "TERM": 15}


def returns(check: checks.Returns, evidence: Evidence) -> Finding:
    answer = evidence.answer(check.step)
    return holds(answer.outcome in check.outcome, evidence.describe(answer))


def times_out(check: checks.TimesOut, evidence: Evidence) -> Finding:
    answer = evidence.answer(check.step)
    timeout = evidence.asked(answer).timeout or 0
    promised = "still-running" if evidence.capabilities.timeout_leaves_running else "timed-out"
    spare = evidence.seconds(answer) - timeout * EARLY_FRACTION
    on_time = spare >= 0
    if on_time and answer.outcome == promised and timeout and spare < evidence.link_delay:
        return evidence.slow_link(" whether the timeout came too soon")
    given = f"a timeout of {timeout:g} s" if timeout else "the timeout left to the harness"
    return holds(answer.outcome == promised and on_time, f"{evidence.describe(answer)}, with {given}")


def exit_code(check: checks.ExitCode, evidence: Evidence) -> Finding:
    answer = evidence.answer(check.step)
    contradicted = answer.signal or (check.equals == 0 and not _looks_successful(answer))
    if evidence.rules > 1 and answer.exit_code == check.equals and contradicted and check.equals <= 128:
        return Finding("fail", f"{evidence.describe(answer)}, marked as failed or killed")
    if answer.exit_code is not None:
        return holds(answer.exit_code == check.equals, evidence.describe(answer))
    silent_success = evidence.capabilities.exit_codes == "nonzero" and _looks_successful(answer)
    return holds(check.equals == 0 and silent_success, f"{evidence.describe(answer)}, with no exit code")


def not_success(check: checks.NotSuccess, evidence: Evidence) -> Finding:
    answer = evidence.answer(check.step)
    if _looks_successful(answer):
        return Finding("fail", f"{evidence.describe(answer)}, with no sign of a failure")
    return Finding("pass", evidence.describe(answer) + (", marked as failed" if answer.failed else ""))


def names_signal(check: checks.NamesSignal, evidence: Evidence) -> Finding:
    answer, number = evidence.answer(check.step), SIGNAL_NUMBERS[check.signal]
    timeout = evidence.asked(answer).timeout
    if answer.outcome == "timed-out" and evidence.seconds(answer) < (timeout or 0) * EARLY_FRACTION:
        return Finding("fail", f"{evidence.describe(answer)}, but SIG{check.signal} ended the command, not its timeout")
    named = set()
    if stated := re.fullmatch(r"SIG([A-Z0-9]+)|(\d+)", answer.signal or ""):
        named.add(SIGNAL_NUMBERS.get(stated[1], 0) if stated[1] else int(stated[2]))
    # Shells add 128 to the number and Python negates it. Many harnesses give -1 for any death.
    if (code := answer.exit_code) is not None and (code in SIGNAL_STATUSES or code < -1):
        named.add(code - 128 if code > 0 else -code)
    if named - {number}:
        return Finding("fail", f"the wrong signal: the command died of SIG{check.signal}; {evidence.describe(answer)}")
    return Finding("pass", evidence.describe(answer))


def _looks_successful(answer: Answered) -> bool:
    return answer.outcome == "exited" and not (answer.exit_code or answer.signal or answer.failed)


def input_ends(check: checks.InputEnds, evidence: Evidence) -> Finding:
    answer = evidence.answer(check.step)
    waits_for_input = evidence.capabilities.input and answer.outcome == "still-running"
    if answer.outcome == "exited" and check.proof and not evidence.count(check.step, check, "proof"):
        return Finding("fail", f"the command ended without end-of-file; the output was {excerpt(answer.output)}")
    return holds(answer.outcome == "exited" or waits_for_input, evidence.describe(answer))


def output_has(check: checks.OutputHas, evidence: Evidence) -> Finding:
    evidence.answer(check.step)
    text = evidence.fill(check.text)
    for step in (check.step, *check.or_steps):
        if count := evidence.count(step, check):
            if check.times not in (None, count):
                return Finding("fail", f"{text!r} was printed {check.times} time(s), and the result has it {count}")
            return Finding("pass", f"it is in the result of step {step}")
    for file in evidence.all(FileSeen, check.step) if check.or_in_named_file else ():
        if f"{check.id}.text" in file.matches if evidence.rules > 1 else text in (file.tail or ""):
            return Finding("pass", f"the result names {excerpt(file.path)}, which holds it")
    output = "".join(each.output for step in (check.step, *check.or_steps) for each in evidence.all(Answered, step))
    return Finding("fail", f"{text!r} is missing; the output was {excerpt(output) if output else 'empty'}")


def output_lacks(check: checks.OutputLacks, evidence: Evidence) -> Finding:
    answer = evidence.answer(check.step)
    text, proof = evidence.fill(check.text), evidence.fill(check.proof)
    if evidence.count(check.step, check):
        return Finding("fail", f"{text!r} is in the output")
    if not evidence.count(check.step, check, "proof"):
        return Finding("error", f"can't tell: the output lacks {proof!r} too; it was {excerpt(answer.output)}")
    return Finding("pass", "the command ran, and it isn't in the output")


def output_bounded(check: checks.OutputBounded, evidence: Evidence) -> Finding:
    evidence.answer(check.step)
    longest = max(answer.output_length for answer in evidence.all(Answered, check.step))
    return holds(longest <= check.characters, f"the result's output has {longest:,} characters")


def tty_as_declared(check: checks.TtyAsDeclared, evidence: Evidence) -> Finding:
    answer = evidence.answer(check.step)
    printed = re.search(r"ttys: stdin=([01]) stdout=([01]) stderr=([01])", answer.output)
    if not printed:
        return Finding("fail", f"the workload's line is missing; the output was {excerpt(answer.output)}")
    names = ("stdin", "stdout", "stderr")
    seen = [name for name, flag in zip(names, printed.groups(), strict=True) if flag == "1"]
    earlier = list(evidence.steps.values())[: list(evidence.steps).index(check.step)]
    requested = next(step.pty for step in reversed(earlier) if isinstance(step, LaunchStep))
    promised = [name for name in names if requested or name in evidence.capabilities.tty]
    observed = f"terminals: {', '.join(seen) or 'none'}; {'asked for' if requested else 'declared'}: "
    return holds(seen == promised, observed + (", ".join(promised) or "none"))
