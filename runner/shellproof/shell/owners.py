"""Which command each process belongs to, and which commands the harness says that it has ended."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from shellproof.sandbox.processes import Process
from shellproof.shell.history import Answered, Asked, Event, Snapshot
from shellproof.shell.presence import Key
from shellproof.shell.roles import Roles

SHELLS = ("sh", "bash", "dash", "zsh", "fish")


@dataclass
class Sent:
    """One command that the lab sent."""

    asked: Asked
    # When the harness said that it was over, and that answer if the harness says that it ended the command itself.
    over: float = float("inf")
    ending: Answered | None = None
    # When the harness was due to end it. What starts later may be the harness's own, such as a new shell.
    due: float = float("inf")


class Owners:
    """Needs no tags. Where several commands could have started a process, all of them are its owners."""

    def __init__(self, roles: Roles) -> None:
        self.commands: dict[int, Sent] = {}
        self._roles = roles
        self._owners: dict[Key, frozenset[int]] = {}
        # By the number of each request, the command that it is about.
        self._about: dict[int, Sent] = {}
        self._read = 0

    def catch_up(self, history: Sequence[Event]) -> Self:
        """Takes in the events that it hasn't had yet."""
        events = history[self._read :]
        self._read += len(events)
        self._learn_commands(events)
        for event in events:
            if isinstance(event, Snapshot):
                self._learn(event.processes, event.previous_look, event.t)
        return self

    def _learn_commands(self, events: Iterable[Event]) -> None:
        about = self._about
        for event in events:
            if isinstance(event, Asked) and event.command is not None:
                due = event.t + (event.timeout or float("inf"))
                about[event.request] = self.commands[event.request] = Sent(event, due=due)
            elif isinstance(event, Asked) and event.about in self.commands:
                about[event.request] = sent = self.commands[event.about]
                if event.action in ("stop", "cancel") and sent.over > event.t:
                    sent.due = event.t
            elif isinstance(event, Answered) and event.request in about and event.action != "cancel":
                sent = about[event.request]
                if event.outcome in ("exited", "timed-out", "stopped") and sent.over > event.arrival:
                    sent.over = event.arrival
                    sent.ending = None if event.outcome == "exited" else event
                elif event.outcome == "refused" and event.action in ("run", "start"):
                    sent.over = sent.asked.t - 1

    def _learn(self, processes: Iterable[Process], since: float, now: float) -> None:
        table = tuple(processes)
        workloads = [each for each in self._roles.workloads(table) if not is_idle_shell(each)]
        if all(each.key in self._owners for each in workloads):
            return
        shared = {
            number for each in table if each not in workloads and not each.zombie for number in (each.pgid, each.sid)
        }
        under_way = [key for key, sent in self.commands.items() if sent.asked.t <= now and sent.over >= since]
        under_way = [key for key in under_way if since <= self.commands[key].due or not self.commands[key].ending]
        for process in sorted(workloads, key=lambda each: (each.started, each.pid)):
            if process.key not in self._owners:
                known = [each for each in workloads if each.key in self._owners]
                self._owners[process.key] = self._owners_of(process, known, shared, under_way)
        for process in workloads:
            # A process gets its tag only at its exec.
            if len(self._owners[process.key]) > 1 and (named := self._naming(process)):
                self._owners[process.key] = named

    def _owners_of(
        self, process: Process, known: list[Process], shared: set[int], under_way: list[int]
    ) -> frozenset[int]:
        kin = [each for each in known if each.pid == process.ppid]
        kin = kin or [each for each in known if each.sid == process.sid not in shared]
        kin = kin or [each for each in known if each.pgid == process.pgid not in shared]
        if kin:
            return frozenset().union(*(self._owners[each.key] for each in kin))
        if named := self._naming(process):
            return named
        # Any living process may have started an orphan.
        parents = known if process.ppid == 1 else ()
        return frozenset(under_way).union(*(self._owners[each.key] for each in parents))

    def _naming(self, process: Process) -> frozenset[int]:
        """The commands whose text has this process's tag."""
        tag = self._roles.tag_of(process)
        return frozenset(
            key for key, sent in self.commands.items() if tag and tag in (sent.asked.command or "").split()
        )

    def of(self, process: Process) -> list[Sent]:
        return [self.commands[key] for key in sorted(self._owners.get(process.key, ()))]

    def were_seen(self, sent: Sent) -> bool:
        return any(sent.asked.request in owners for owners in self._owners.values())


def program_of(process: Process) -> str:
    return "".join(process.argv[:1]).rpartition("/")[2].removeprefix("-")


def is_idle_shell(process: Process) -> bool:
    """A shell with no command and no script is one that a harness keeps for its commands."""
    options = process.argv[1:]
    return program_of(process) in SHELLS and all(each.startswith("-") for each in options) and "-c" not in options
