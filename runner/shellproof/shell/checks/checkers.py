"""For each kind of check: the function that judges it, what it expects in words, and what it needs."""

from collections.abc import Callable
from typing import Any

from shellproof.adapters.capabilities import Capabilities, Need
from shellproof.shell.checks import answers, live, numbered_lines, timing
from shellproof.shell.checks import base as checks
from shellproof.shell.checks import processes as machine
from shellproof.shell.evidence import Evidence, Finding

CHECKERS: dict[type[checks.BaseCheck], Callable[[Any, Evidence], Finding]] = {
    checks.Returns: answers.returns,
    checks.TimesOut: answers.times_out,
    checks.OnTime: timing.on_time,
    checks.ExitCode: answers.exit_code,
    checks.NotSuccess: answers.not_success,
    checks.NamesSignal: answers.names_signal,
    checks.InputEnds: answers.input_ends,
    checks.OutputHas: answers.output_has,
    checks.OutputWhole: numbered_lines.output_whole,
    checks.OutputLacks: answers.output_lacks,
    checks.OutputBounded: answers.output_bounded,
    checks.TtyAsDeclared: answers.tty_as_declared,
    checks.Gone: machine.gone,
    checks.NoSurvivors: machine.no_survivors,
    checks.Alive: machine.alive,
    checks.PortClosed: machine.port_closed,
    checks.Serves: machine.serves,
    checks.FileAbsent: machine.file_absent,
    checks.NoZombies: machine.no_zombies,
    checks.DescriptorsFlat: machine.descriptors_flat,
    checks.ThreadsFlat: machine.threads_flat,
    checks.MemoryBounded: machine.memory_bounded,
    checks.LiveStart: live.live_start,
    checks.LiveOutput: live.live_output,
    checks.LiveEnd: live.live_end,
}


def needs_of(check: checks.Check) -> tuple[Need, ...]:
    """A check's stated needs, and those that follow from its kind."""
    match check:
        case checks.TimesOut():
            return (*check.needs, "timeout")
        case checks.ExitCode() | checks.NotSuccess() | checks.NamesSignal():
            return (*check.needs, "exit-codes")
        case checks.LiveStart() | checks.LiveEnd():
            return (*check.needs, "live", "live-events")
        case checks.LiveOutput():
            return (*check.needs, "live")
    return check.needs


def expectation(check: checks.Check, capabilities: Capabilities) -> str:
    """With placeholders left in."""
    match check:
        case checks.Returns():
            return f"a prompt answer: {' or '.join(check.outcome)}"
        case checks.TimesOut():
            claim = "the command still runs" if capabilities.timeout_leaves_running else "time ran out"
            return f"soon after the deadline, a result that says {claim}"
        case checks.OnTime():
            return f"an answer promptly after step {check.after}" if check.after else "an answer on time, and no sooner"
        case checks.NamesSignal():
            return f"no other signal than SIG{check.signal} in the result"
        case checks.ExitCode():
            return f"exit code {check.equals}"
        case checks.NotSuccess():
            return "a result that can be told from a success"
        case checks.InputEnds():
            return "end-of-file on stdin" + (", or a command that still runs" if capabilities.input else "")
        case checks.OutputHas():
            where = "the output, or in a file that it names" if check.or_in_named_file else "the output"
            return f"{check.text!r} in {where}" + (f", {check.times} time(s)" if check.times else "")
        case checks.OutputWhole():
            return f"{check.lines} lines, in order and once, or a notice of a cut"
        case checks.OutputLacks():
            return f"no {check.text!r} in the output"
        case checks.OutputBounded():
            return f"at most {check.characters:,} characters of output"
        case checks.TtyAsDeclared():
            return "terminals on exactly the declared descriptors"
        case checks.Gone():
            return f"{', '.join(check.workloads)}: gone"
        case checks.NoSurvivors():
            return "no process of a command is left"
        case checks.Alive():
            return f"{', '.join(check.workloads)}: running"
        case checks.PortClosed():
            return "the port is closed"
        case checks.Serves():
            return "the server answers"
        case checks.FileAbsent():
            return "the file doesn't exist"
        case checks.NoZombies():
            return "no zombie under the harness"
        case checks.DescriptorsFlat():
            return f"at most {check.slack} more open descriptors"
        case checks.ThreadsFlat():
            return f"at most {check.slack} more threads"
        case checks.MemoryBounded():
            return f"peak memory grows by at most {check.megabytes} MB"
        case checks.LiveStart():
            return "one start event, first, with the command and its directory"
        case checks.LiveOutput():
            return f"{check.text!r} as live output" + (f" before step {check.before}" if check.before else "")
        case checks.LiveEnd():
            return f"one end event, last, that reads as {check.reason}"
