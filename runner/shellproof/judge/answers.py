"""Checks on what the harness said."""

import re

from shellproof.judge.evidence import Evidence, Finding, excerpt, holds
from shellproof.model import checks
from shellproof.model.history import Answered, FileSeen
from shellproof.model.steps import LaunchStep

# The host's clock starts before the harness's, so only a clearly early timeout counts.
EARLY_FRACTION = 0.8


def returns(check: checks.Returns, evidence: Evidence) -> Finding:
    answer = evidence.answer(check.step)
    return holds(answer.outcome in check.outcome, evidence.describe(answer))


def times_out(check: checks.TimesOut, evidence: Evidence) -> Finding:
    answer = evidence.answer(check.step)
    timeout = evidence.asked(answer).timeout or 0
    promised = "still-running" if evidence.capabilities.timeout_leaves_running else "timed-out"
    on_time = evidence.seconds(answer) >= timeout * EARLY_FRACTION
    return holds(
        answer.outcome == promised and on_time, f"{evidence.describe(answer)}, with a timeout of {timeout:g} s"
    )


def exit_code(check: checks.ExitCode, evidence: Evidence) -> Finding:
    answer = evidence.answer(check.step)
    if answer.exit_code is not None:
        return holds(answer.exit_code == check.equals, evidence.describe(answer))
    silent_success = evidence.capabilities.exit_codes == "nonzero" and _looks_successful(answer)
    return holds(check.equals == 0 and silent_success, f"{evidence.describe(answer)}, with no exit code")


def not_success(check: checks.NotSuccess, evidence: Evidence) -> Finding:
    answer = evidence.answer(check.step)
    if _looks_successful(answer):
        return Finding("fail", f"{evidence.describe(answer)}, with no sign of a failure")
    return Finding("pass", evidence.describe(answer) + (", marked as failed" if answer.failed else ""))


def _looks_successful(answer: Answered) -> bool:
    return answer.outcome == "exited" and not (answer.exit_code or answer.signal or answer.failed)


def input_ends(check: checks.InputEnds, evidence: Evidence) -> Finding:
    answer = evidence.answer(check.step)
    waits_for_input = evidence.capabilities.input and answer.outcome == "still-running"
    return holds(answer.outcome == "exited" or waits_for_input, evidence.describe(answer))


def output_has(check: checks.OutputHas, evidence: Evidence) -> Finding:
    evidence.answer(check.step)
    text = evidence.fill(check.text)
    for step in (check.step, *check.or_steps):
        if evidence.output_has(step, text):
            return Finding("pass", f"it is in the result of step {step}")
    for file in evidence.all(FileSeen, check.step) if check.or_in_named_file else ():
        if text in (file.tail or ""):
            return Finding("pass", f"the result names {excerpt(file.path)}, which holds it")
    output = "".join(each.output for step in (check.step, *check.or_steps) for each in evidence.all(Answered, step))
    return Finding("fail", f"{text!r} is missing; the output was {excerpt(output) if output else 'empty'}")


def output_lacks(check: checks.OutputLacks, evidence: Evidence) -> Finding:
    answer = evidence.answer(check.step)
    text, proof = evidence.fill(check.text), evidence.fill(check.proof)
    if evidence.output_has(check.step, text):
        return Finding("fail", f"{text!r} is in the output")
    if not evidence.output_has(check.step, proof):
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
