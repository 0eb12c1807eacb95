"""Checks on what the host saw: processes, ports and files."""

from collections.abc import Iterable

from shellproof.sandbox.processes import Process
from shellproof.shell.checks import base as checks
from shellproof.shell.evidence import Evidence, Finding, excerpt, holds
from shellproof.shell.history import Fetched, FileSeen, Launched, Snapshot
from shellproof.shell.presence import ever_alive
from shellproof.shell.roles import Roles


def gone(check: checks.Gone, evidence: Evidence) -> Finding:
    snapshot = evidence.snapshot(check.step)
    survivors = [(name, each) for name in check.workloads for each in evidence.processes_of(name, snapshot)]
    if survivors:
        # A descendant belongs to each workload above it, and is named once, after the last of them.
        named = {process.pid: name for name, process in survivors}
        names = _listed(f"{name} (pid {pid})" for pid, name in list(named.items())[:6])
        return Finding("fail", f"still alive after a grace of {snapshot.waited:.1f} s: {names}")
    if unseen := [name for name in check.workloads if not ever_alive(evidence.before(snapshot), name, evidence.nonce)]:
        return Finding("error", f"the host never saw {_listed(unseen)} alive, so their absence proves nothing")
    return Finding("pass", f"{_listed(check.workloads)}: seen alive, then gone")


def no_survivors(check: checks.NoSurvivors, evidence: Evidence) -> Finding:
    snapshot = evidence.snapshot(check.step)
    if survivors := evidence.roles.workloads(snapshot.processes):
        names = _listed(f"{excerpt(' '.join(each.argv), 40)} (pid {each.pid})" for each in survivors[:3])
        return Finding("fail", f"{len(survivors)} still alive after a grace of {snapshot.waited:.1f} s: {names}")
    earlier = (event for event in evidence.before(snapshot) if isinstance(event, Snapshot))
    if not any(evidence.roles.workloads(each.processes) for each in earlier):
        return Finding("error", "the host never saw a command's process alive, so their absence proves nothing")
    return Finding("pass", "processes were seen alive, then all gone")


def alive(check: checks.Alive, evidence: Evidence) -> Finding:
    snapshot = evidence.snapshot(check.step)
    if missing := [name for name in check.workloads if not evidence.processes_of(name, snapshot, descendants=False)]:
        return Finding("fail", f"not running, after a wait of {snapshot.waited:.1f} s: {_listed(missing)}")
    return Finding("pass", f"{_listed(check.workloads)}: running")


def port_closed(check: checks.PortClosed, evidence: Evidence) -> Finding:
    snapshot, port = evidence.snapshot(check.step), evidence.ports[check.port]
    for listener in snapshot.listeners:
        if listener.port == port:
            owners = f" (pid {_listed(map(str, listener.pids))})" if listener.pids else ""
            return Finding("fail", f"port {port} still listens{owners} after a grace of {snapshot.waited:.1f} s")
    earlier = (event for event in evidence.before(snapshot) if isinstance(event, Snapshot))
    if not any(listener.port == port for each in earlier for listener in each.listeners):
        return Finding("error", f"the host never saw port {port} open, so its being closed proves nothing")
    return Finding("pass", f"port {port}: seen open, then closed")


def serves(check: checks.Serves, evidence: Evidence) -> Finding:
    fetched = evidence.one(Fetched, check.step)
    if not fetched.body:
        return Finding("fail", f"port {fetched.port} didn't answer: {fetched.problem or 'the connection closed'}")
    if evidence.nonce not in fetched.body:
        return Finding("error", f"port {fetched.port} answered {excerpt(fetched.body)}, which isn't the run's server")
    return Finding("pass", f"port {fetched.port} answered with the run's nonce")


def file_absent(check: checks.FileAbsent, evidence: Evidence) -> Finding:
    file = evidence.one(FileSeen, check.step)
    return holds(file.tail is None, f"{excerpt(file.path)} {'is absent' if file.tail is None else 'exists'}")


def no_zombies(check: checks.NoZombies, evidence: Evidence) -> Finding:
    earlier = {process.key for process in evidence.snapshot(check.since).processes if process.zombie}
    snapshot = evidence.snapshot(check.step)
    zombies = [process for process in evidence.roles.unreaped(snapshot.processes) if process.key not in earlier]
    return holds(not zombies, f"{len(zombies)} unreaped under the harness after a grace of {snapshot.waited:.1f} s")


def descriptors_flat(check: checks.DescriptorsFlat, evidence: Evidence) -> Finding:
    counts = _measured(evidence, check.since, check.step, "descriptors")
    if counts is None:
        return Finding("error", "the host couldn't count the harness's descriptors")
    return holds(counts[1] - counts[0] <= check.slack, f"open descriptors went from {counts[0]} to {counts[1]}")


def threads_flat(check: checks.ThreadsFlat, evidence: Evidence) -> Finding:
    counts = _measured(evidence, check.since, check.step, "threads")
    if counts is None:
        return Finding("error", "the host couldn't count the harness's threads")
    return holds(counts[1] - counts[0] <= check.slack, f"threads went from {counts[0]} to {counts[1]}")


def memory_bounded(check: checks.MemoryBounded, evidence: Evidence) -> Finding:
    peaks = _measured(evidence, check.since, check.step, "peak_kb")
    if peaks is None:
        return Finding("error", "the host couldn't read the harness's memory")
    before, after = (peak // 1024 for peak in peaks)
    return holds(after - before <= check.megabytes, f"peak memory went from {before} MB to {after} MB")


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
    both = before.keys() & after.keys()
    if not any(pid == launched.harness for pid, _ in both):
        return None
    if figure == "threads":
        # Helper processes that pile up show here. One new helper would swamp the other figures.
        return sum(before.values()), sum(after.values())
    return sum(before[key] for key in both), sum(after[key] for key in both)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(names)
