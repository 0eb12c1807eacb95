"""Checks that hold for any command: what the harness says that it ended is gone, and nothing outlives the harness."""

from collections.abc import Iterable, Iterator, Sequence

from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.causes import Cause, UserSymptom
from shellproof.sandbox.processes import Process
from shellproof.shell import steps
from shellproof.shell.causes.survivors import why_they_survived
from shellproof.shell.checks.base import Check
from shellproof.shell.checks.machine import WHAT_IS_LEFT, NoSurvivors, grace_in_script
from shellproof.shell.evidence import Evidence, Finding, excerpt
from shellproof.shell.history import Launched, PlainRun, Snapshot
from shellproof.shell.owners import Sent, is_idle_shell
from shellproof.shell.script_parts.source import literal
from shellproof.shell.script_parts.writer import Ending, ScriptWriter
from shellproof.shell.session.session import Session


class EndedIsGone(Check, frozen=True, kw_only=True, tag="ended-is-gone"):
    """No process is left of a command that the harness has timed out, stopped or cancelled since the `look` before."""

    judges = (steps.Look,)
    standing = about_absence = waits_to_settle = True
    symptom = UserSymptom("A process keeps running", "left")

    def expectation(self, capabilities: Capabilities) -> str:
        return "no process is left of a command that the harness says it ended"

    def judge(self, evidence: Evidence) -> Finding:
        look = evidence.snapshot(self.step)
        if survivors := self._survivors(evidence):
            return Finding("fail", f"{_listed(survivors)} {look.when}")
        ended = self._ended(evidence)
        if not ended:
            return Finding("pass", "the harness ended no command here")
        unseen = [sent for sent in ended if not evidence.owners.were_seen(sent)]
        for sent in (each for each in unseen if each.ending and each.ending.outcome == "timed-out"):
            assert sent.ending
            if sent.ending.starved - sent.asked.starved > evidence.seconds(sent.ending) / 2:
                return Finding("error", "can't tell: a busy machine held the command back until its timeout", True)
        return Finding("pass", "the host saw no process of the command" if unseen else "seen alive, then gone")

    def _ended(self, evidence: Evidence) -> list[Sent]:
        look = evidence.snapshot(self.step)
        since = max((each.t for each in evidence.all(Snapshot) if each.label and each.t < look.t), default=0)
        return [sent for sent in evidence.owners.commands.values() if sent.ending and since <= sent.ending.t <= look.t]

    def _survivors(self, evidence: Evidence) -> list[Process]:
        look, ended = evidence.snapshot(self.step), self._ended(evidence)
        survivors = []
        for process, owners in _with_owners(evidence, look):
            if any(sent in ended for sent in owners) and all(sent.ending and sent.over <= look.t for sent in owners):
                survivors.append(process)
        return survivors

    def has_settled(self, session: Session) -> bool:
        context = session.context
        if not (waiting := [each for each in context.workloads() if each.key not in session.outlasted]):
            return True
        owners = context.owners()
        return not any(sent.ending for process in waiting for sent in owners.of(process))

    def cause(self, evidence: Evidence) -> Cause | None:
        return why_they_survived(evidence, evidence.snapshot(self.step), self._survivors(evidence))

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        if len(self._survivors(evidence)) == len(evidence.roles.workloads(evidence.snapshot(self.step).processes)):
            return NoSurvivors(id=self.id, step=self.step).script(write, evidence)
        # Other commands have processes too, which are no fault, so the survivors go by their command lines.
        return _by_command_line(write, evidence, self.step, self._survivors(evidence))


class NothingOutlives(Check, frozen=True, kw_only=True, tag="nothing-outlives"):
    """At this `look`, the harness has ended, and no process of a command is left."""

    judges = (steps.Look,)
    standing = about_absence = waits_to_settle = True
    symptom = UserSymptom("A process keeps running", "left")

    def expectation(self, capabilities: Capabilities) -> str:
        return "no process of a command outlives the harness"

    def judge(self, evidence: Evidence) -> Finding:
        look = evidence.snapshot(self.step)
        if survivors := self._survivors(evidence):
            after = "after the harness had ended"
            when = f"{after}, {look.when}" if look.spared else f"{look.waited:.1f} s {after}"
            return Finding("fail", f"{_listed(survivors)} {when}")
        return Finding("pass", "no process of a command is left")

    def _survivors(self, evidence: Evidence) -> list[Process]:
        """Those of a command that the harness claims to have ended are the fault of that ending."""
        workers = {each.worker for each in evidence.all(Launched)}
        alive = _with_owners(evidence, evidence.snapshot(self.step))
        owned = [(each, owners) for each, owners in alive if each.pid not in workers and not is_idle_shell(each)]
        if evidence.capabilities.jobs_outlive_harness:
            owned = [(each, owners) for each, owners in owned if all(sent.over < float("inf") for sent in owners)]
        return [each for each, owners in owned if owners and not all(sent.ending for sent in owners)]

    def has_settled(self, session: Session) -> bool:
        if not (left := [each for each in session.context.workloads() if not is_idle_shell(each)]):
            return True
        # What ran on rightly during an earlier wait hasn't had its time to end yet.
        owners = session.context.owners()
        return all(each.key in session.outlasted and all(sent.ending for sent in owners.of(each)) for each in left)

    def cause(self, evidence: Evidence) -> Cause | None:
        return why_they_survived(evidence, evidence.snapshot(self.step), self._survivors(evidence))

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        return _by_command_line(write, evidence, self.step, self._survivors(evidence))


def _by_command_line(write: ScriptWriter, evidence: Evidence, look: str, survivors: Iterable[Process]) -> Ending:
    lines = sorted({write.line_of(each, evidence.roles.tag_of(each)) for each in survivors})
    left = f"left = [line for line in running().values() if line.endswith(tuple({literal(lines)}))]"
    return Ending("left", WHAT_IS_LEFT, [grace_in_script(evidence, look), left])


def _with_owners(evidence: Evidence, look: Snapshot) -> Iterator[tuple[Process, list[Sent]]]:
    """Each process of a command, with the commands that may have started it."""
    answers = [each for run in evidence.all(PlainRun) for each in run.answers if each.outcome == "exited"]
    # A command that leaves nothing behind in the plain shell isn't what started a survivor, if another may have.
    tidy = {each.step for each in answers} - {each.step for each in answers if each.plain and each.plain.leaves}
    for process in evidence.roles.workloads(look.processes):
        owners = evidence.owners.of(process)
        likely = [sent for sent in owners if sent.ending or sent.asked.step not in tidy or sent.over > look.t]
        yield process, likely or owners


def _listed(survivors: Sequence[Process]) -> str:
    return f"{len(survivors)} still alive ({', '.join(_names(survivors[:3]))})"


def _names(processes: Iterable[Process]) -> list[str]:
    return [f"{excerpt(' '.join(each.argv), 40)}, pid {each.pid}" for each in processes]
