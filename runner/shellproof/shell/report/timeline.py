"""A history as a short list of moments."""

from collections.abc import Iterator
from dataclasses import dataclass

from shellproof.sandbox.processes import Process
from shellproof.shell import history
from shellproof.shell.evidence import Evidence
from shellproof.shell.probes.standing import has_only_standing_checks
from shellproof.shell.report.processes import command_line
from shellproof.shell.verdicts.result import Bundle

MAX_MOMENTS = 36


@dataclass(frozen=True)
class Moment:
    t: float
    who: str
    what: str


def timeline(bundle: Bundle) -> list[Moment]:
    """Times count from when the harness was first ready."""
    evidence = bundle.evidence()
    zero = next((event.t for event in evidence.all(history.Launched)), 0)
    moments = sorted(
        (*_conversation(evidence), *_sightings(evidence, not has_only_standing_checks(bundle.fixture))),
        key=lambda moment: moment.t,
    )
    moments = [Moment(max(0, moment.t - zero), moment.who, moment.what) for moment in moments]
    if len(moments) > MAX_MOMENTS:
        half = MAX_MOMENTS // 2
        gap = Moment(moments[half].t, "", f"… {len(moments) - 2 * half} more in history.jsonl …")
        moments = [*moments[:half], gap, *moments[-half:]]
    return moments


def _conversation(evidence: Evidence) -> Iterator[Moment]:
    answered_at = {answer.request: answer.t for answer in evidence.all(history.Answered)}
    for event in evidence.history:
        match event:
            case history.Launched():
                yield Moment(event.t, "harness", f"ready (pid {event.harness})")
            # A launch is recorded only once it has hung, so its time says nothing.
            case history.Asked() if event.action != "launch":
                step = evidence.steps.get(event.step)
                name = f" {getattr(step, 'signal', '')}" if event.action == "signal" else ""
                name += ", by closing the terminal" * getattr(step, "close_terminal", False)
                timeout = f", timeout {event.timeout:g} s" if event.timeout else ""
                yield Moment(event.t, "lab", f"{event.action}{name}" + (f" ({event.step}{timeout})" if step else ""))
                if event.timeout and answered_at.get(event.request, 0) >= event.t + event.timeout:
                    yield Moment(event.t + event.timeout, "lab", "deadline")
            case history.Answered() if event.outcome in ("hung", "crashed"):
                yield Moment(event.t, "host", evidence.describe(event))
            case history.Answered():
                status = f", exit code {event.exit_code}" if event.exit_code is not None else ""
                yield Moment(
                    event.t, "harness", "ended" if event.action in ("exit", "signal") else event.outcome + status
                )
            case history.Fetched():
                yield Moment(event.t, "host", f"port {event.port} {'answers' if event.body else 'gives no answer'}")
            case history.Did():
                yield Moment(event.t, "lab", event.what)
            case history.LiveEvent() if event.kind != "output":
                yield Moment(event.t, "harness", f"live event: {event.kind}")


def _sightings(evidence: Evidence, only_tagged: bool) -> Iterator[Moment]:
    alive: dict[tuple[int, int], Process] = {}
    ports: set[int] = set()
    for snapshot in evidence.all(history.Snapshot):
        workloads = evidence.roles.workloads(snapshot.processes)
        # Where a fixture tags its workloads, the shells around them are noise.
        now = {each.key: each for each in workloads if evidence.roles.is_tagged(each) or not only_tagged}
        for key, process in sorted(now.items()):
            # Between fork and exec a process still carries its parent's tag, so a new tag is a new sighting.
            name = evidence.roles.tag_of(process)
            if key not in alive or name != evidence.roles.tag_of(alive[key]):
                yield Moment(snapshot.t, "host", f"sees pid {key[0]}: {name or command_line(process, 70)}")
        if gone := sorted(alive.keys() - now.keys()):
            yield Moment(snapshot.t, "host", f"gone: pid {', '.join(str(pid) for pid, _ in gone[:12])}")
        pids = {each.pid for each in workloads}
        open_now = {each.port for each in snapshot.listeners if pids & set(each.pids)}
        for port in sorted(open_now ^ ports):
            yield Moment(snapshot.t, "host", f"port {port} {'listens' if port in open_now else 'is closed'}")
        alive, ports = now, open_now
