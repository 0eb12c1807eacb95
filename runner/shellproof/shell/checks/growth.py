"""Checks on what piles up in the harness between two looks."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any

from msgspec import Meta

from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.causes import Cause, UserSymptom
from shellproof.files.types import Name
from shellproof.sandbox.processes import Process
from shellproof.shell import steps
from shellproof.shell.checks.base import Check
from shellproof.shell.evidence import Evidence, Finding, holds
from shellproof.shell.history import Asked, FilesListed, Launched, PlainRun
from shellproof.shell.roles import Roles
from shellproof.shell.script_parts.writer import Ending, ScriptWriter
from shellproof.shell.session.session import Session
from shellproof.shell.steps.scope import Problem, Scope


class Growth(Check, frozen=True, kw_only=True):
    since: Name

    judges = (steps.Look,)

    def problems(self, scope: Scope) -> Iterator[Problem]:
        yield from scope.bad_reference("since", self.since, steps.Look)

    def _ending(self, figure: str, most: int, unit: int = 1) -> Ending:
        lines = [f"before, after = totals(first, harness.measure({figure!r}), {figure!r})"]
        lines.append("growth = after - before" if unit == 1 else f"growth = (after - before) // {unit}")
        first = {self.since: [f"first = harness.measure({figure!r})"]}
        return Ending(f"growth > {most}", 'f"{growth} more"', lines, first, uses=[totals])


class NoZombies(Growth, frozen=True, kw_only=True, tag="no-zombies"):
    """No process that ended between the `since` look and this one is left unreaped under the harness."""

    waits_to_settle = True
    symptom = UserSymptom("Zombie processes pile up", "waste")

    def expectation(self, capabilities: Capabilities) -> str:
        return "no zombie under the harness"

    def judge(self, evidence: Evidence) -> Finding:
        earlier = {process.key for process in evidence.snapshot(self.since).processes if process.zombie}
        snapshot = evidence.snapshot(self.step)
        zombies = [process for process in evidence.roles.unreaped(snapshot.processes) if process.key not in earlier]
        return holds(not zombies, f"{len(zombies)} unreaped under the harness after a grace of {snapshot.waited:.1f} s")

    def has_settled(self, session: Session) -> bool:
        if (earlier := session.snapshots.get(self.since)) is None:
            return True
        old = {process.key for process in earlier.processes if process.zombie}
        return all(each.key in old for each in session.context.roles.unreaped(session.context.watcher.processes))

    def cause(self, evidence: Evidence) -> Cause | None:
        zombie = evidence.roles.unreaped(evidence.snapshot(self.step).processes)[-1]
        text = f"The harness (pid {zombie.ppid}) never waits for its child (pid {zombie.pid}), which stays a zombie."
        return Cause("not-reaped", text)

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        lines = ["time.sleep(5)  # Time enough to clean up.", "left = harness.zombies() - earlier"]
        return Ending("left", 'f"{len(left)} zombie(s)"', lines, {self.since: ["earlier = harness.zombies()"]})


class DescriptorsFlat(Growth, frozen=True, kw_only=True, tag="descriptors-flat"):
    """Between two looks the harness's open descriptors grow by no more than `slack`."""

    slack: Annotated[int, Meta(ge=0)]

    waits_to_settle = True
    symptom = UserSymptom("File descriptors leak", "waste")

    def expectation(self, capabilities: Capabilities) -> str:
        return f"at most {self.slack} more open descriptors"

    def judge(self, evidence: Evidence) -> Finding:
        counts = _measured(evidence, self.since, self.step, "descriptors")
        if counts is None:
            return Finding("error", "the host couldn't count the harness's descriptors")
        return holds(counts[1] - counts[0] <= self.slack, f"open descriptors went from {counts[0]} to {counts[1]}")

    def has_settled(self, session: Session) -> bool:
        return _is_flat_now(session, self.since, "descriptors", self.slack)

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        return self._ending("descriptors", self.slack)


class ThreadsFlat(Growth, frozen=True, kw_only=True, tag="threads-flat"):
    """Between two looks the harness's threads, with those of its helper processes, grow by no more than `slack`."""

    slack: Annotated[int, Meta(ge=0)]

    waits_to_settle = True
    symptom = UserSymptom("Threads leak", "waste")

    def expectation(self, capabilities: Capabilities) -> str:
        return f"at most {self.slack} more threads"

    def judge(self, evidence: Evidence) -> Finding:
        counts = _measured(evidence, self.since, self.step, "threads")
        if counts is None:
            return Finding("error", "the host couldn't count the harness's threads")
        return holds(counts[1] - counts[0] <= self.slack, f"threads went from {counts[0]} to {counts[1]}")

    def has_settled(self, session: Session) -> bool:
        return _is_flat_now(session, self.since, "threads", self.slack)

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        return self._ending("threads", self.slack)


class MemoryBounded(Growth, frozen=True, kw_only=True, tag="memory-bounded"):
    """Between two looks the harness's peak memory grows by no more than this."""

    megabytes: Annotated[int, Meta(ge=1)]

    symptom = UserSymptom("Memory use shoots up", "waste")

    def expectation(self, capabilities: Capabilities) -> str:
        return f"peak memory grows by at most {self.megabytes} MB"

    def judge(self, evidence: Evidence) -> Finding:
        peaks = _measured(evidence, self.since, self.step, "peak_kb")
        if peaks is None:
            return Finding("error", "the host couldn't read the harness's memory")
        before, after = (peak // 1024 for peak in peaks)
        return holds(after - before <= self.megabytes, f"peak memory went from {before} MB to {after} MB")

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        return self._ending("peak_kb", self.megabytes, unit=1024)


class TemporaryFilesFlat(Growth, frozen=True, kw_only=True, tag="temporary-files-flat"):
    """Between two looks with `files: true`, the temporary folders gain no more than `slack` entries.

    The fewest that any look after the last command saw count, so a cache that is written at the exit is no fault.
    """

    slack: Annotated[int, Meta(ge=0)]

    symptom = UserSymptom("Temporary files pile up", "waste")

    def expectation(self, capabilities: Capabilities) -> str:
        return f"at most {self.slack} more temporary files"

    def problems(self, scope: Scope) -> Iterator[Problem]:
        yield from Growth.problems(self, scope)
        for key, name in (("since", self.since), ("step", self.step)):
            if isinstance(step := scope.steps.get(name), steps.Look) and not step.files:
                yield key, f"step {name!r} needs `files: true`"

    def judge(self, evidence: Evidence) -> Finding:
        before, after = (evidence.one(FilesListed, step).temporary for step in (self.since, self.step))
        last = max((each.t for each in evidence.all(Asked) if each.command), default=0)
        after = min([after, *(each.temporary for each in evidence.all(FilesListed) if each.t > last)])
        # What the commands themselves leave there isn't the harness's.
        own = max((each.temporary for run in evidence.all(PlainRun)[:1] for each in run.files), default=0)
        return holds(after - before - own <= self.slack, f"temporary files went from {before} to {after}")

    def cause(self, evidence: Evidence) -> Cause | None:
        return Cause("files-pile-up", "The harness makes a temporary file for a command, and never removes it.")

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        lines = ['count = len(list(Path(WORK).with_name("tmp").rglob("*")))']
        most = self.slack + evidence.one(FilesListed, self.since).temporary
        return Ending(f"count > {most}", 'f"{count} are in TMPDIR"', lines)


def _is_flat_now(session: Session, since: str, figure: str, slack: int) -> bool:
    if (earlier := session.snapshots.get(since)) is None:
        return True
    context = session.context
    launched = next(each for each in reversed(context.recorder.events) if isinstance(each, Launched))
    sums = harness_totals(context.roles, launched, earlier.processes, context.watcher.processes, figure)
    return sums is not None and sums[1] - sums[0] <= slack


def _measured(evidence: Evidence, since: str, until: str, figure: str) -> tuple[int, int] | None:
    first, last = evidence.snapshot(since), evidence.snapshot(until)
    launched = [event for event in evidence.before(last) if isinstance(event, Launched)][-1]
    return harness_totals(evidence.roles, launched, first.processes, last.processes, figure)


def harness_totals(
    roles: Roles, launched: Launched, first: Iterable[Process], last: Iterable[Process], figure: str
) -> tuple[int, int] | None:
    """A field of `Process`, summed over the harness's processes at two looks. None where it wasn't measured."""

    def counted(process: Process) -> bool:
        # Beside a harness that is a program of its own, the worker is the lab's.
        is_ours = process.pid == launched.worker != launched.harness
        return roles.is_harness(process) and not is_ours and getattr(process, figure) is not None

    before, after = ({each.key: getattr(each, figure) for each in look if counted(each)} for look in (first, last))
    if not any(pid == launched.harness for pid, _ in before.keys() & after.keys()):
        return None
    return totals(before, after, figure)


def totals(before: Mapping[Any, int], after: Mapping[Any, int], figure: str) -> tuple[int, int]:
    """Sums a figure that is given for each process. Scripts carry a copy of this function."""
    both = before.keys() & after.keys()
    if figure == "threads":
        # Helper processes that pile up show here. One new helper would swamp the other figures.
        return sum(before.values()), sum(after.values())
    return sum(before[key] for key in both), sum(after[key] for key in both)
