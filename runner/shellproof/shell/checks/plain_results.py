"""Checks that a command printed, returned and wrote what it does in the plain shell."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from msgspec.structs import replace

from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.causes import Cause, UserSymptom
from shellproof.shell import steps
from shellproof.shell.checks.outcome import SIGNAL_STATUSES, has_exit_code, looks_successful
from shellproof.shell.checks.plain_base import AgainstPlain, by_manner, plain_answers
from shellproof.shell.evidence import Evidence, Finding, excerpt
from shellproof.shell.history import Answered, Asked, FilesListed, PlainFacts, Snapshot
from shellproof.shell.oracle.lines import without_echo
from shellproof.shell.oracle.output import Difference, compare_output
from shellproof.shell.oracle.sides import sides_of
from shellproof.shell.script_parts.source import string
from shellproof.shell.script_parts.writer import Ending, ScriptWriter
from shellproof.shell.steps.scope import Problem, Scope

_WHAT_HAPPENED = {
    "output-lost": "Some of what the command printed is missing from the answer.",
    "output-added": "The answer has lines that the command doesn't print in the plain shell.",
    "output-changed": "The answer has other text than the command prints in the plain shell.",
    "white-space-changed": "The answer has the command's text, with other white space or other line breaks.",
    "cut-unannounced": "The answer has only a part of the output, and doesn't say so.",
}
_BROKEN_PIPE = ": Broken pipe"
_READS_THE_MACHINE = re.compile(
    r"(?:^|[;&|(\n]) *(?:df|free|uptime|top|vmstat|iostat)(?![\w.=-])|/proc/(?:meminfo|stat|loadavg|uptime|diskstats)"
)
# How long a command must have been silent at its end, for its output to be certain.
SILENT_SECONDS = 0.5


class SameOutput(AgainstPlain, frozen=True, kw_only=True, tag="same-output"):
    """The result has what the command prints in the plain shell, apart from harmless differences."""

    judges = (steps.Run, steps.Poll)
    symptom = UserSymptom("Output is missing or wrong", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return "the output that the plain shell gives"

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        for finding, _ in self._compared(evidence):
            yield finding

    def _compared(self, evidence: Evidence) -> Iterator[tuple[Finding, Difference | None]]:
        answer = self.own_answer(evidence)
        launches = [step for step in evidence.steps.values() if isinstance(step, steps.LaunchStep)]
        on_terminal = "stdout" in evidence.capabilities.tty or any(step.pty for step in launches)
        for runs in plain_answers(evidence, self.step):
            if reason := _why_uncertain(evidence, answer, runs):
                yield self.passed_over(reason), None
                continue
            partial = answer.outcome != "exited"
            if _READS_THE_MACHINE.search(evidence.asked(answer).command or ""):
                yield self.passed_over("it shows figures of the whole machine, which change at any time"), None
                continue
            differences = [
                compare_output(each, runs, on_terminal, partial) for each in self._readings(evidence, answer)
            ]
            if None in differences or not (found := differences[0]):
                yield Finding("pass", "the output is the plain shell's"), None
                continue
            plain, got = (
                excerpt(lines[at], 60) if at < len(lines) else "nothing more" if lines else "nothing"
                for lines, at in ((found.plain, found.plain_at), (found.harness, found.harness_at))
            )
            observed = f"at line {found.harness_at + 1} the harness has {got}, and the plain shell {plain}"
            sides = sides_of(found.plain, found.harness, found.plain_at, found.harness_at)
            yield Finding("fail", observed, sides=sides), found

    def _readings(self, evidence: Evidence, answer: Answered) -> Iterator[Answered]:
        """An answer may start with an echo of its command. A job's latest may hold all output, or only what is new."""
        yield answer
        yield replace(answer, output=without_echo(answer.output, evidence.asked(answer).command or ""))
        if job := evidence.steps[self.step].target:
            about = [step.id for step in evidence.steps.values() if job in (step.id, step.target)]
            parts = [each for each in evidence.all(Answered) if each.step in about and each.request <= answer.request]
            # The first poll may show again what the answer to the start did.
            for kept, glue in itertools.product((parts, parts[1:]), ("", "\n")):
                length, notices = sum(each.output_length for each in kept), sum(each.cut_notices for each in kept)
                output = glue.join(each.output for each in kept if each.output)
                file = next(filter(None, (each.full_output_path for each in kept)), None)
                yield replace(answer, output=output, output_length=length, cut_notices=notices, full_output_path=file)

    def cause(self, evidence: Evidence) -> Cause | None:
        found = self._difference(evidence)
        if found and _BROKEN_PIPE in "".join(found.harness) and _BROKEN_PIPE not in "".join(found.plain):
            return Cause("sigpipe-ignored", "A program complains of a broken pipe, where SIGPIPE would have ended it.")
        return Cause(found.kind, _WHAT_HAPPENED[found.kind]) if found else None

    def _difference(self, evidence: Evidence) -> Difference | None:
        return next((found for _, found in self._compared(evidence) if found), None)

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        job = evidence.steps[self.step].target
        if job and any(
            step.target == job and step.id != self.step for step in map(evidence.steps.get, write.numbers) if step
        ):
            return AgainstPlain.script(self, write, evidence)
        found = self._difference(evidence)
        # The script looks for this fault alone, so that it passes once this one is mended.
        lines = [
            self.plain_in_script(write, evidence),
            f"wrong = wrong_output(answer, plain, {found and found.kind!r})",
        ]
        actual = "f\"{wrong or 'the same output'}: {shown(answer)}\""
        return Ending("wrong", actual, lines)


def _why_uncertain(evidence: Evidence, answer: Answered, runs: Sequence[Answered]) -> str | None:
    if any(run.outcome != answer.outcome for run in runs):
        return "the command ends in another way in the plain shell"
    if answer.outcome == "exited":
        return None
    if answer.outcome != "timed-out":
        return "the command didn't run to its end"
    quiet_from = max((run.plain or PlainFacts()).quiet_from for run in runs)
    asked = evidence.asked(answer)
    looks = [each for each in evidence.all(Snapshot) if each.t < answer.arrival]
    older = {process.key for each in looks if each.t <= asked.t for process in each.processes}
    began = (
        each for each in looks if any(process.key not in older for process in evidence.roles.workloads(each.processes))
    )
    ran = asked.t + (asked.timeout or evidence.seconds(answer)) - next((each.t for each in began), answer.arrival)
    if ran - (answer.starved - asked.starved) < 3 * quiet_from + SILENT_SECONDS:
        return "the command may not have printed all of it before the timeout"
    return None


class SameStatus(AgainstPlain, frozen=True, kw_only=True, tag="same-status"):
    """The result has the exit status that the command has in the plain shell."""

    judges = (steps.Run, steps.Poll)
    implies = ("posix", "exit-codes")
    symptom = UserSymptom("The exit status is wrong", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return "the exit status that the plain shell gives"

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        answer, omits_zero = self.own_answer(evidence), evidence.capabilities.exit_codes == "nonzero"
        for runs in plain_answers(evidence, self.step):
            statuses = {_status(run) for run in runs}
            if answer.outcome != "exited" or any(run.outcome != "exited" for run in runs):
                yield self.passed_over("the command didn't end by itself on both sides")
            elif len(statuses) > 1:
                yield self.passed_over("the status differs between plain runs")
            elif has_status(answer, status := statuses.pop(), omits_zero):
                yield Finding("pass", f"{_in_words(status)}, as in the plain shell")
            else:
                said = "a success" if looks_successful(answer) else "a failure with no exit code"
                said = f"exit code {answer.exit_code}" if answer.exit_code is not None else said
                said = f"signal {answer.signal}" if answer.signal else said
                observed = f"the harness reports {said}, and the plain shell {_in_words(status)}"
                plain = [_in_words(status), *(runs[0].output + (runs[0].plain or PlainFacts()).stderr).splitlines()]
                yield Finding("fail", observed, sides=sides_of(plain, [said, *answer.output.splitlines()]))

    def cause(self, evidence: Evidence) -> Cause | None:
        if looks_successful(evidence.answer(self.step)):
            return Cause("failure-hidden", "The command fails in the plain shell, and the harness reports a success.")
        return Cause("status-changed", "The harness reports another exit status than the plain shell gives.")

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        omits_zero = write.capabilities.exit_codes == "nonzero"
        actual = 'f"the plain shell gives {plain[0].status}, and the harness {shown(answer)}"'
        lines = [self.plain_in_script(write, evidence)]
        return Ending(f"not has_status(answer, plain[0].status, {omits_zero=})", actual, lines, uses=[has_status])


def _status(run: Answered) -> int:
    """Negative for a signal, as `subprocess` has it."""
    return -signal_number(run.signal) if run.signal else run.exit_code or 0


def _in_words(status: int) -> str:
    return f"exit code {status}" if status >= 0 else f"death by signal {-status}"


class SameFiles(AgainstPlain, frozen=True, kw_only=True, tag="same-files"):
    """At this `look`, the commands have left the working folder as they do in the plain shell."""

    judges = (steps.Look,)
    symptom = UserSymptom("A command writes the wrong files", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return "the files that the plain shell writes"

    def problems(self, scope: Scope) -> Iterator[Problem]:
        if isinstance(step := scope.steps.get(self.step), steps.Look) and not step.files:
            yield "step", f"step {self.step!r} needs `files: true`"

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        for differences in self._differences(evidence):
            if not differences:
                yield Finding("pass", "the files are the plain shell's, as far as those agree between plain runs")
                continue
            path, plain, got = differences[0]
            rows = [[f"{each[0]}: {each[side]}" for each in differences] for side in (1, 2)]
            yield Finding(
                "fail", f"{excerpt(path)} is {got}, and in the plain shell {plain}", sides=sides_of(rows[0], rows[1])
            )

    def _differences(self, evidence: Evidence) -> Iterator[list[tuple[str, str, str]]]:
        got = evidence.one(FilesListed, self.step).changes
        commands = "\n".join(each.command or "" for each in evidence.all(Asked))
        for runs in by_manner(evidence).values():
            if not (lists := [each.changes for run in runs for each in run.files if each.step == self.step]):
                continue
            # A harness may keep files of its own there, which no command names.
            named = [path for path in got if all(part in commands for part in PurePosixPath(path).parts)]
            same_names = all(each.keys() == lists[0].keys() for each in lists)
            states = {
                path: {each.get(path, "not written") for each in lists} for path in (*lists[0], *named * same_names)
            }
            yield [
                (path, state, got.get(path, "not written"))
                for path, (state, *others) in states.items()
                if not others and state != got.get(path, "not written")
            ]

    def cause(self, evidence: Evidence) -> Cause | None:
        return Cause("files-differ", "The commands leave other files than they do in the plain shell.")

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        path = string(next(self._differences(evidence))[0][0], variables=False)
        lines = [f"got = content_of({path})", self.plain_in_script(write, evidence), f"wanted = content_of({path})"]
        return Ending("got != wanted", 'f"{got!r:.200}, and in the plain shell {wanted!r:.200}"', lines)


# Scripts carry copies of the functions below and pass them a `Result`, so they may use only the standard library.


def signal_number(name: str) -> int:
    """Linux's number for the signal, whatever system the lab runs on."""
    names = [
        "HUP",
        "INT",
        "QUIT",
        "ILL",
        "TRAP",
        "ABRT",
        "BUS",
        "FPE",
        "KILL",
        "USR1",
        "SEGV",
        "USR2",
        "PIPE",
        "ALRM",
        "TERM",
        "STKFLT",
        "CHLD",
        "CONT",
        "STOP",
        "TSTP",
        "TTIN",
        "TTOU",
        "URG",
        "XCPU",
        "XFSZ",
        "VTALRM",
        "PROF",
        "WINCH",
        "IO",
        "PWR",
        "SYS",
    ]
    return int(name) if name.isdigit() else names.index(name[3:]) + 1 if name[3:] in names else 0


def has_status(answer: Answered, status: int, omits_zero: bool) -> bool:
    """A shell adds 128 to a child's signal, unless it has become that child. Harnesses spell a death in many ways."""
    if not (number := -status if status < 0 else status - 128 if status in SIGNAL_STATUSES else 0):
        return has_exit_code(answer, status, omits_zero)
    code = answer.exit_code or 0
    named = {signal_number(answer.signal or ""), code - 128 if code in SIGNAL_STATUSES else -code if code < -1 else 0}
    return not looks_successful(answer) and named <= {0, number}
