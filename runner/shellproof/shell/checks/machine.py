"""Checks on what the host saw: processes, ports and files."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.causes import Cause, UserSymptom
from shellproof.files.types import Name
from shellproof.shell import steps
from shellproof.shell.causes.survivors import why_they_survived
from shellproof.shell.checks.base import Check
from shellproof.shell.evidence import Evidence, Finding, excerpt, holds
from shellproof.shell.history import Fetched, FileSeen, Snapshot
from shellproof.shell.presence import ever_alive
from shellproof.shell.script_parts.source import literal
from shellproof.shell.script_parts.writer import Ending, ScriptWriter
from shellproof.shell.steps.scope import Problem, Scope

Names = Annotated[tuple[Name, ...], Meta(min_length=1)]
WHAT_IS_LEFT = 'f"still running: {left}" if left else "nothing is left"'


class Gone(Check, frozen=True, kw_only=True, tag="gone"):
    """These workloads were seen alive, and are gone at this `look`."""

    workloads: Names

    judges = (steps.Look,)
    about_absence = True
    symptom = UserSymptom("A process keeps running", "left")

    def expectation(self, capabilities: Capabilities) -> str:
        return f"{', '.join(self.workloads)}: gone"

    def judge(self, evidence: Evidence) -> Finding:
        snapshot = evidence.snapshot(self.step)
        survivors = [(name, each) for name in self.workloads for each in evidence.processes_of(name, snapshot)]
        if survivors:
            # A descendant belongs to each workload above it, and is named once, after the last of them.
            named = {process.pid: name for name, process in survivors}
            names = ", ".join(f"{name} (pid {pid})" for pid, name in list(named.items())[:6])
            return Finding("fail", f"still alive {snapshot.when}: {names}")
        if unseen := [
            name for name in self.workloads if not ever_alive(evidence.before(snapshot), name, evidence.nonce)
        ]:
            return Finding("error", f"the host never saw {', '.join(unseen)} alive, so their absence proves nothing")
        return Finding("pass", f"{', '.join(self.workloads)}: seen alive, then gone")

    def problems(self, scope: Scope) -> Iterator[Problem]:
        yield from scope.unknown_workloads("workloads", self.workloads)

    def cause(self, evidence: Evidence) -> Cause | None:
        look = evidence.snapshot(self.step)
        survivors = [each for name in self.workloads for each in evidence.processes_of(name, look)]
        return why_they_survived(evidence, look, survivors)

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        lines = [write.plain.line_of(name) for name in self.workloads]
        left = f"left = [line for line in running().values() if line in {literal(lines)}]"
        expected = " and ".join(f"`{line}`" for line in lines) + (" has ended" if len(lines) == 1 else " have ended")
        return Ending("left", WHAT_IS_LEFT, [grace_in_script(evidence, self.step), left], expected=expected)


class NoSurvivors(Check, frozen=True, kw_only=True, tag="no-survivors"):
    """Some process of a command was seen alive, and none is left at this `look`. It needs no tags."""

    judges = (steps.Look,)
    about_absence = True
    symptom = UserSymptom("A process keeps running", "left")

    def expectation(self, capabilities: Capabilities) -> str:
        return "no process of a command is left"

    def judge(self, evidence: Evidence) -> Finding:
        snapshot = evidence.snapshot(self.step)
        if survivors := evidence.roles.workloads(snapshot.processes):
            names = ", ".join(f"{excerpt(' '.join(each.argv), 40)} (pid {each.pid})" for each in survivors[:3])
            return Finding("fail", f"{len(survivors)} still alive {snapshot.when}: {names}")
        earlier = (event for event in evidence.before(snapshot) if isinstance(event, Snapshot))
        if not any(evidence.roles.workloads(each.processes) for each in earlier):
            return Finding("error", "the host never saw a command's process alive, so their absence proves nothing")
        return Finding("pass", "processes were seen alive, then all gone")

    def cause(self, evidence: Evidence) -> Cause | None:
        look = evidence.snapshot(self.step)
        return why_they_survived(evidence, look, evidence.roles.workloads(look.processes))

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        left = "left = [line for pid, line in running().items() if not harness.is_own(pid, line)]"
        return Ending("left", WHAT_IS_LEFT, [grace_in_script(evidence, self.step), left])


class Alive(Check, frozen=True, kw_only=True, tag="alive"):
    """These workloads are alive at this `look`."""

    workloads: Names

    judges = (steps.Look,)
    symptom = UserSymptom("A process that should be running is gone", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return f"{', '.join(self.workloads)}: running"

    def judge(self, evidence: Evidence) -> Finding:
        snapshot = evidence.snapshot(self.step)
        if missing := [name for name in self.workloads if not evidence.processes_of(name, snapshot, descendants=False)]:
            return Finding("fail", f"not running, after a wait of {snapshot.waited:.1f} s: {', '.join(missing)}")
        return Finding("pass", f"{', '.join(self.workloads)}: running")

    def problems(self, scope: Scope) -> Iterator[Problem]:
        yield from scope.unknown_workloads("workloads", self.workloads)

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        if any(each.action in ("exit", "signal") and each.step in write.numbers for each in write.asked):
            return Check.script(self, write, evidence)
        lines = [write.plain.line_of(name) for name in self.workloads]
        missing = f"missing = [line for line in {literal(lines)} if line not in running().values()]"
        actual = 'f"not running: {missing}" if missing else "all are running"'
        return Ending("missing", actual, ["time.sleep(5)", missing], expected=f"running: {lines}")


class PortClosed(Check, frozen=True, kw_only=True, tag="port-closed"):
    """The port was seen open, and is closed at this `look`."""

    port: Name

    judges = (steps.Look,)
    about_absence = True
    symptom = UserSymptom("A server keeps its port open", "left")

    def expectation(self, capabilities: Capabilities) -> str:
        return "the port is closed"

    def judge(self, evidence: Evidence) -> Finding:
        snapshot, port = evidence.snapshot(self.step), evidence.ports[self.port]
        for listener in snapshot.listeners:
            if listener.port == port:
                owners = f" (pid {', '.join(map(str, listener.pids))})" if listener.pids else ""
                return Finding("fail", f"port {port} still listens{owners} {snapshot.when}")
        earlier = (event for event in evidence.before(snapshot) if isinstance(event, Snapshot))
        if not any(listener.port == port for each in earlier for listener in each.listeners):
            return Finding("error", f"the host never saw port {port} open, so its being closed proves nothing")
        return Finding("pass", f"port {port}: seen open, then closed")

    def problems(self, scope: Scope) -> Iterator[Problem]:
        yield from scope.unknown_ports("port", (self.port,))

    def cause(self, evidence: Evidence) -> Cause | None:
        look = evidence.snapshot(self.step)
        owners = {pid for each in look.listeners if each.port == evidence.ports[self.port] for pid in each.pids}
        survivors = [each for each in evidence.roles.workloads(look.processes) if each.pid in owners]
        return why_they_survived(evidence, look, survivors)

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        lines = [grace_in_script(evidence, self.step), f"still_open = listening({write.ports[self.port]})"]
        return Ending("still_open", '"the server still listens" if still_open else "it is closed"', lines)


class Serves(Check, frozen=True, kw_only=True, tag="serves"):
    """This `fetch` was answered by the run's own server."""

    judges = (steps.Fetch,)
    symptom = UserSymptom("A server doesn't answer", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return "the server answers"

    def judge(self, evidence: Evidence) -> Finding:
        fetched = evidence.one(Fetched, self.step)
        if not fetched.body:
            return Finding("fail", f"port {fetched.port} didn't answer: {fetched.problem or 'the connection closed'}")
        if evidence.nonce not in fetched.body:
            return Finding(
                "error", f"port {fetched.port} answered {excerpt(fetched.body)}, which isn't the run's server"
            )
        return Finding("pass", f"port {fetched.port} answered with the run's nonce")

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        return Ending("not serves", '"it does" if serves else "the port is closed"')


class FileAbsent(Check, frozen=True, kw_only=True, tag="file-absent"):
    """This `read-file` found nothing."""

    judges = (steps.ReadFile,)
    about_absence = True
    symptom = UserSymptom("A command writes a file that it shouldn't", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return "the file doesn't exist"

    def judge(self, evidence: Evidence) -> Finding:
        file = evidence.one(FileSeen, self.step)
        return holds(file.tail is None, f"{excerpt(file.path)} {'is absent' if file.tail is None else 'exists'}")

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        return Ending("exists", '"it exists" if exists else "there is none"')


def grace_in_script(evidence: Evidence, look: str) -> str:
    snapshot = evidence.snapshot(look)
    return f"time.sleep({max(1, round(snapshot.waited + snapshot.spared))})  # Time enough to clean up."
