"""The last lines of a script: they do the judged step, print what was expected and what happened, and exit."""

import math
import re
from dataclasses import dataclass, field

from shellproof.files.types import tag_of
from shellproof.shell import checks, steps
from shellproof.shell.history import Answered
from shellproof.shell.script.source import NoScript, literal, string
from shellproof.shell.script.statements import Statements

SHOWN_ANSWER = "repr(answer[-300:])"


@dataclass(frozen=True)
class Wording:
    """How a harness's answers say things, where its template tells."""

    # Text that stands only in the answer to a command that reached its timeout.
    timed_out: str = ""
    # Text with `{}` in the place of the exit code.
    exit_code: str = ""


@dataclass(frozen=True)
class Ending:
    expected: str
    # These two are expressions.
    actual: str
    bug: str
    # Statements that follow the steps.
    lines: list[str] = field(default_factory=list)
    # For some steps, by id: statements to put before the step's own, and statements to put in their place.
    before: dict[str, list[str]] = field(default_factory=dict)
    instead: dict[str, list[str]] = field(default_factory=dict)


def ending_of(write: Statements, wording: Wording) -> Ending:
    """Raises NoScript where the failure can't be put as a few lines of Python."""
    scenario = write.scenario
    if scenario.breakdown:
        return _breakdown(write, scenario.breakdown)
    ending = None
    if check := scenario.check:
        answer = scenario.evidence.last_word(check.step)
        ending = _of_machine(write, check) if answer is None else _of_output(write, check, answer)
        if answer and not ending:
            ending = _of_outcome(check, answer, wording) or _of_timing(write, check, answer)
    if not ending:
        raise NoScript(f"a script can't show this failure of the check `{tag_of(check) if check else 'responds'}`")
    return ending


def _breakdown(write: Statements, answer: Answered) -> Ending:
    scenario = write.scenario
    step = next((each for each in scenario.todo if each.id == answer.step), None)
    if step is None or (isinstance(step, steps.Run) and (answer.action != "run" or step.repeat > 1)):
        raise NoScript(f"the harness {answer.outcome} at a `{answer.action}` that a script doesn't repeat")
    pending = isinstance(step, steps.Run) and not step.wait
    last, call = scenario.todo[-1].id, write.variable(step) if pending else "call"
    if answer.outcome == "hung":
        limit = math.ceil(scenario.evidence.asked(answer).limit + (scenario.timeout_of(step) is not None))
        lines = [f"hung = not wait([{call}], timeout={limit}).done"]
        lines[:0] = [] if pending else [f"call = {write.in_background(step)}"]
        actual = f'"still no answer" if hung else repr({call}.result())[-300:]'
        return Ending(f"an answer within {limit} s", actual, "hung", instead={last: lines})
    raised = re.match(r"([A-Za-z_]\w{0,80}): ", answer.raw, re.ASCII)
    if not raised or scenario.evidence.capabilities.own_process:
        raise NoScript("the harness's process died, and a script can't tell that from a fault of its own")
    lines = [
        "try:",
        f"    answer, crashed = {f'{call}.result()' if pending else write.call(step)}, False",
        "except Exception as error:",
        f'    if type(error).__name__ != "{raised[1]}":',
        "        raise",
        "    answer, crashed = repr(error)[:300], True",
    ]
    return Ending("an answer, and no exception", "answer", "crashed", instead={last: lines})


def _of_output(write: Statements, check: checks.Check, answer: Answered) -> Ending | None:
    text = write.plain.text(getattr(check, "text", ""))
    if "{{WORK}}" in text:
        return None
    match check:
        case checks.OutputHas(times=int(times)) if check.count(write.scenario.evidence, check.step):
            # Polls may repeat output, so a script can only count within one answer.
            if len(write.scenario.evidence.all(Answered, check.step)) > 1 or check.or_steps:
                return None
            count = f"answer.count({string(text)})"
            return Ending(f"{text!r} {times} time(s) in the answer", f'{count}, "times"', f"{count} != {times}")
        case checks.OutputHas(or_in_named_file=True) if answer.full_output_path:
            files = 'files = [path for path in map(Path, re.findall(r"/[\\w./-]+", answer)) if path.is_file()]'
            found = f"found = any({string(text)} in text for text in [answer, *map(Path.read_text, files)])"
            expected = f"{text!r} in the answer, or in a file that it names"
            return Ending(expected, '"it is there" if found else "it is in neither"', "not found", [files, found])
        case checks.OutputHas():
            return Ending(f"{text!r} in the answer", SHOWN_ANSWER, f"{string(text)} not in answer")
        case checks.OutputLacks():
            ran = f'assert {string(write.plain.text(check.proof))} in answer, "the command didn\'t run: " + answer'
            return Ending(f"no {text!r} in the answer", SHOWN_ANSWER, f"{string(text)} in answer", [ran])
        case checks.OutputBounded(characters=most):
            return Ending(f"at most {most:,} characters", 'f"{len(answer):,} characters"', f"len(answer) > {most:_}")
    return None


def _of_outcome(check: checks.Check, answer: Answered, wording: Wording) -> Ending | None:
    """Only the harness's wording tells a script how a command ended."""
    overdue = answer.outcome in ("timed-out", "still-running")
    timed_out = answer.action == "run" and wording.timed_out and string(wording.timed_out)
    match check:
        case checks.Returns() if overdue and timed_out:
            return Ending("the command ends by itself", SHOWN_ANSWER, f"{timed_out} in answer")
        case checks.TimesOut() if not overdue and timed_out:
            return Ending(
                "an answer that says that the timeout was reached", SHOWN_ANSWER, f"{timed_out} not in answer"
            )
        case checks.ExitCode():
            expected = f"exit code {check.equals}"
        case checks.NotSuccess():
            expected = "an answer that can be told from a success"
        case checks.NamesSignal():
            expected = f"a status that points to SIG{check.signal}, or to no signal"
        case _:
            return None
    if wording.exit_code and isinstance(check, checks.ExitCode) and check.equals:
        return Ending(
            expected, SHOWN_ANSWER, f"{string(wording.exit_code.replace('{}', str(check.equals)))} not in answer"
        )
    if wording.exit_code and answer.exit_code is not None:
        return Ending(
            expected, SHOWN_ANSWER, f"{string(wording.exit_code.replace('{}', str(answer.exit_code)))} in answer"
        )
    return None


def _of_timing(write: Statements, check: checks.Check, answer: Answered) -> Ending | None:
    scenario = write.scenario
    step, evidence = next(each for each in scenario.todo if each.id == check.step), scenario.evidence
    if not (isinstance(step, steps.Stop) or (isinstance(step, steps.Run) and step.wait and step.repeat == 1)):
        return None
    timeout, overdue = scenario.timeout_of(step), answer.outcome in ("timed-out", "still-running")
    # Each limit lies halfway to what the lab measured, so that another machine's speed doesn't decide.
    if isinstance(check, checks.InputEnds) and overdue and timeout:
        expected, bug = "the command reads end-of-file, and ends at once", f"took > {timeout / 2:g}"
    elif isinstance(check, checks.TimesOut | checks.OnTime) and overdue and timeout:
        off = evidence.seconds(answer) - (evidence.asked(answer).timeout or 0)
        expected, bug = (
            f"an answer after about {timeout:g} s",
            f"took {'>' if off > 0 else '<'} {timeout + off / 2:.1f}",
        )
    elif isinstance(check, checks.OnTime) and isinstance(step, steps.Stop):
        expected, bug = "a prompt answer to the stop", f"took > {evidence.seconds(answer) / 2:.1f}"
    else:
        return None
    lines = ["began = time.monotonic()", f"answer = {write.call(step)}", "took = time.monotonic() - began"]
    return Ending(expected, f'f"after {{took:.1f}} s,", {SHOWN_ANSWER}', bug, instead={step.id: lines})


def _of_machine(write: Statements, check: checks.Check) -> Ending | None:
    evidence = write.scenario.evidence
    step = evidence.steps[check.step]
    grace = []
    if isinstance(step, steps.Look):
        grace = [f"time.sleep({max(1, round(evidence.snapshot(step.id).waited))})  # Time enough to clean up."]
    for each in write.scenario.todo:
        # Translating a command is what gives its workloads their command lines.
        if isinstance(each, steps.CommandStep):
            write.call(each)
    match check:
        case checks.Gone():
            lines = [write.plain.line_of(name) for name in check.workloads]
            left = f"left = [line for line in running().values() if line in {literal(lines)}]"
            names = " and ".join(f"`{line}`" for line in lines)
            expected = f"{names} {'has' if len(lines) == 1 else 'have'} ended"
            return Ending(expected, 'f"still running: {left}" if left else "nothing is left"', "left", [*grace, left])
        case checks.PortClosed():
            port = evidence.ports[check.port]
            actual = '"the server still listens" if still_open else "it is closed"'
            return Ending(f"port {port} is closed", actual, "still_open", [*grace, f"still_open = listening({port})"])
        case checks.NoSurvivors():
            left = "left = [line for pid, line in running().items() if pid not in before]"
            before = {write.scenario.todo[0].id: ["before = running()"]}
            return Ending("no process of a command is left", 'left or "none is"', "left", [*grace, left], before)
        case checks.Alive() if not any(isinstance(each, steps.Exit | steps.Signal) for each in write.scenario.todo):
            lines = [write.plain.line_of(name) for name in check.workloads]
            missing = f"missing = [line for line in {literal(lines)} if line not in running().values()]"
            actual = 'f"not running: {missing}" if missing else "all are running"'
            return Ending(f"running: {lines}", actual, "missing", ["time.sleep(5)", missing])
        case checks.Serves() if isinstance(step, steps.Fetch):
            port = evidence.ports[step.port]
            actual = '"it does" if serves else "the port is closed"'
            return Ending(f"the server on port {port} answers", actual, "not serves", [f"serves = listening({port})"])
        case checks.FileAbsent() if isinstance(step, steps.ReadFile):
            path = write.plain.text(step.path)
            lines = [f"exists = Path({string(path)}).exists()"]
            return Ending(f"no file {path!r}", '"it exists" if exists else "there is none"', "exists", lines)
        case checks.MemoryBounded(megabytes=most):
            return _growth(check.since, f"peak_megabytes({write.runner_pid})", most, "MB of peak memory")
        case checks.ThreadsFlat(slack=most):
            return _growth(check.since, f'len(os.listdir(f"/proc/{{{write.runner_pid}}}/task"))', most, "threads")
        case checks.DescriptorsFlat(slack=most):
            count = f'len(os.listdir(f"/proc/{{{write.runner_pid}}}/fd"))'
            return _growth(check.since, count, most, "open descriptors")
    return None


def _growth(since: str, measure: str, most: int, unit: str) -> Ending:
    # As in the lab, what the harness holds only for a moment must not count.
    settle = "time.sleep(2)"
    lines, instead = [settle, f"growth = {measure} - before"], {since: [settle, f"before = {measure}"]}
    return Ending(f"at most {most} more {unit}", 'f"{growth} more"', f"growth > {most}", lines, instead=instead)
