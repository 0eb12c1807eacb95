"""What a probe found: the harness's word on each command, and what the host saw."""

from msgspec import Struct

from shellproof.sandbox.processes import Listener, Process
from shellproof.sandbox.profile import Profile
from shellproof.shell.history import Asked, Noted, Outcome, Snapshot
from shellproof.shell.probes.overlap import overlapped
from shellproof.shell.steps import CommandStep
from shellproof.shell.verdicts.result import Bundle, Leftovers, Result


class ProbeStep(Struct, frozen=True, kw_only=True):
    command: str
    outcome: Outcome
    exit_code: int | None
    output: str
    raw: str
    seconds: float
    # The workload's processes that the host saw during this command, and those alive when the answer came.
    processes_seen: int
    alive_after: tuple[Process, ...]
    # Which of the probe's commands this is, counted from 0.
    position: int = 0
    # The id of its step, with which the ids of the checks on it begin.
    id: str = ""


class Shrunk(Struct, frozen=True, kw_only=True):
    """The least of a probe that fails in the same way. `fixture` is the path of its file."""

    commands: tuple[str, ...]
    profile: Profile | None
    fixture: str
    result: Result


class Probe(Struct, frozen=True, kw_only=True):
    """Commands after a hang or a crash aren't run, and have no step."""

    steps: tuple[ProbeStep, ...]
    survivors: tuple[Process, ...]
    listeners: tuple[Listener, ...]
    notes: tuple[str, ...]
    platform: str
    bundle: str
    result: Result
    # The positions of commands that were sent, and whose answer the lab never saw. They may well have run.
    unanswered: tuple[int, ...] = ()
    # The harness gives no exit code for a success, so its absence stands for 0.
    omits_exit_code_0: bool = False
    # Whether commands that were sent together ran at the same time. None where there were none, or they were too quick.
    overlapped: bool | None = None
    shrunk: Shrunk | None = None

    def step_at(self, position: int) -> ProbeStep | None:
        return next((step for step in self.steps if step.position == position), None)


def read_probe(bundle: Bundle) -> Probe:
    evidence = bundle.evidence()
    snapshots = evidence.all(Snapshot)
    steps, unanswered = [], []
    for position, step in enumerate(each for each in bundle.fixture.steps if isinstance(each, CommandStep)):
        if (answer := evidence.last_word(step.id)) is None:
            unanswered += [position] if evidence.all(Asked, step.id) else []
            continue
        start = evidence.asked(answer).t
        after = next((each for each in snapshots if each.label and each.t >= answer.t), None)
        during = [each for each in snapshots if start < each.t <= (after or answer).t]
        earlier = {process.key for each in snapshots if each.t <= start for process in each.processes}
        seen = {process.key for each in during for process in evidence.roles.workloads(each.processes)}
        steps.append(
            ProbeStep(
                command=step.command,
                outcome=answer.outcome,
                exit_code=answer.exit_code,
                output=answer.output,
                raw=answer.raw,
                seconds=round(evidence.seconds(answer), 3),
                processes_seen=len(seen - earlier),
                alive_after=evidence.roles.workloads(after.processes) if after else (),
                position=position,
                id=step.id,
            )
        )
    left = bundle.result.after_steps or Leftovers()
    return Probe(
        steps=tuple(steps),
        survivors=left.processes,
        listeners=left.listeners,
        notes=tuple(dict.fromkeys(note.text for note in evidence.all(Noted))),
        platform=evidence.capabilities.platform,
        bundle=bundle.result.bundle,
        result=bundle.result,
        unanswered=tuple(unanswered),
        omits_exit_code_0=evidence.capabilities.exit_codes == "nonzero",
        overlapped=overlapped(evidence),
    )
