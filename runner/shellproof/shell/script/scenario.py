"""Cuts a fixture down to the steps that show one failed check."""

import re
from dataclasses import dataclass

import msgspec

from shellproof.shell import checks, steps
from shellproof.shell.evidence import Evidence
from shellproof.shell.history import Answered, Asked, Skipped
from shellproof.shell.verdicts.result import Bundle, CheckResult

# A machine that nobody has measured may need more than a fixture's one second to start a command.
SHORTEST_TIMEOUT = 2
_GATE = re.compile(r"\{\{gate\}\} \S+ ([\w.-]+)")
_ONLY_PRINTS = re.compile(r"(printf|echo) [^;&|>\n]*(>&2|; echo)?|\(exit \d+\)")


@dataclass(frozen=True)
class Scenario:
    """The launch and the steps that lead up to one failure."""

    evidence: Evidence
    # None where the failure is a hang or a crash, which is then `breakdown`.
    check: checks.Check | None
    breakdown: Answered | None
    launch: steps.LaunchStep
    todo: tuple[steps.Step, ...]
    # The steps whose results are judged.
    judged: tuple[str, ...]
    # The files of gates that only held a command until the host had seen it.
    open_gates: frozenset[str]

    def timeout_of(self, step: steps.Step) -> float | None:
        """The timeout that the harness got in the run, where the step is about one."""
        given = (each.timeout for each in self.evidence.all(Asked, step.id) if each.timeout)
        return next((max(each, SHORTEST_TIMEOUT) for each in given), None)

    def was_stopped(self, step: steps.Step) -> bool:
        """Whether the harness let this `run` go on at its timeout, so that the lab asked for a stop."""
        return isinstance(step, steps.Run) and any(each.action == "stop" for each in self.evidence.all(Asked, step.id))


def scenario_of(bundle: Bundle, failure: CheckResult) -> Scenario:
    """The scenario for one failed check of the bundle's run."""
    evidence = bundle.evidence()
    check = next((each for each in bundle.fixture.checks if each.id == failure.id), None)
    answer = evidence.last_word(check.step) if check else None
    breakdown = None
    if check is None or (answer and answer.outcome in ("hung", "crashed")):
        check, breakdown = None, evidence.breakdown
    if check:
        judged = (*filter(None, [getattr(check, "since", None)]), *check.steps_read[1:], check.step)
    else:
        judged = (breakdown.step if breakdown and breakdown.step in evidence.steps else list(evidence.steps)[-1],)
    skipped = {each.step for each in evidence.all(Skipped)}
    done = [step for step in evidence.steps.values() if step.id not in skipped]
    ends = [n for n, step in enumerate(done) if step.id in judged or (_collects(step) in judged)]
    first = max(n for n, step in enumerate(done[: ends[0] + 1]) if isinstance(step, steps.LaunchStep))
    launch = done[first]
    assert isinstance(launch, steps.LaunchStep)
    kept, open_gates = _without_gates(_without_unrelated(done[first + 1 : ends[-1] + 1], judged), judged)
    return Scenario(evidence, check, breakdown, launch, tuple(kept), judged, frozenset(open_gates))


def _collects(step: steps.Step) -> str | None:
    return step.run if isinstance(step, steps.Wait) else None


def _without_unrelated(todo: list[steps.Step], judged: tuple[str, ...]) -> list[steps.Step]:
    """Leaves out the opening commands that can't bear on the judged one. Where in doubt, a command stays."""
    commands = [step for step in todo if isinstance(step, steps.CommandStep)]
    about_a_job = bool(commands) and isinstance(commands[-1], steps.Start)
    while len(todo) > 1 and isinstance(step := todo[0], steps.Run) and step.id not in judged and step.wait:
        only_prints = _ONLY_PRINTS.fullmatch(step.command) and isinstance(todo[1], steps.Run)
        if not (only_prints or (about_a_job and step.timeout)):
            break
        todo = todo[1:]
    return todo


def _without_gates(todo: list[steps.Step], judged: tuple[str, ...]) -> tuple[list[steps.Step], set[str]]:
    """Start, look, release and collect become one plain `run`. A person wouldn't write the other three."""
    for n in range(len(todo)):
        match todo[n : n + 4]:
            case [steps.Run() as run, steps.Look() as look, steps.Touch() as touch, steps.Wait() as wait]:
                if wait.run == run.id and look.id not in judged and _GATE.findall(run.command) == [touch.path]:
                    rest, gates = _without_gates(todo[n + 4 :], judged)
                    return [*todo[:n], msgspec.structs.replace(run, wait=True), *rest], {touch.path, *gates}
    return todo, set()
