"""What the host knew about the commands' processes at one moment of a history."""

from collections.abc import Iterator

from shellproof.sandbox.processes import Process
from shellproof.shell.evidence import Evidence
from shellproof.shell.history import Snapshot

Key = tuple[int, int]


class Scene:
    """The processes at one look, and what the looks before it showed of their parents.

    A command's *shell* is the process that the harness itself started for it, even where that has since become
    another program.
    """

    def __init__(self, evidence: Evidence, look: Snapshot) -> None:
        self.evidence, self.look = evidence, look
        self.alive = {each.key: each for each in evidence.roles.workloads(look.processes)}
        # The last sighting of each of the commands' processes, and of each of the harness's.
        self.seen: dict[Key, Process] = {}
        self.harness: dict[Key, Process] = {}
        self.first_seen: dict[Key, float] = {}
        self.harness_pipes: set[str] = set()
        self._parents: dict[Key, Key] = {}
        # For each process, the shells that were alive when the host first saw it.
        self._shells_beside: dict[Key, list[Key]] = {}
        for snapshot in (*(each for each in evidence.before(look) if isinstance(each, Snapshot)), look):
            self._learn(snapshot)

    def _learn(self, snapshot: Snapshot) -> None:
        roles = self.evidence.roles
        keys = {each.pid: each.key for each in snapshot.processes}
        for each in snapshot.processes:
            if roles.is_harness(each) and not each.zombie:
                self.harness[each.key] = each
                self.harness_pipes.update(each.pipes)
        workloads = roles.workloads(snapshot.processes)
        new = [each for each in workloads if each.key not in self.seen]
        self.seen |= {each.key: each for each in workloads}
        self.first_seen |= dict.fromkeys((each.key for each in new), snapshot.t)
        self._parents |= {each.key: keys[each.ppid] for each in new if each.ppid in keys}
        shells = [each.key for each in workloads if self._is_shell(each.key)]
        self._shells_beside |= dict.fromkeys((each.key for each in new), shells)

    def _is_shell(self, key: Key) -> bool:
        return self._parents.get(key) in self.harness

    def ancestors(self, process: Process) -> Iterator[Process]:
        """From its first known parent upward, as far as they belong to a command."""
        key, visited = process.key, {process.key}
        while (key := self._parents.get(key, key)) in self.seen and key not in visited:
            visited.add(key)
            yield self.seen[key]

    def shell_of(self, process: Process) -> Process | None:
        """The shell of the command that started this process. None where that isn't certain."""
        top = [process, *self.ancestors(process)][-1]
        older = [
            self.seen[key]
            for key in self._shells_beside.get(top.key, ())
            if (self.seen[key].started, key[0]) < (top.started, top.pid)
        ]
        if self._is_shell(top.key):
            # A harness that adopts orphans is the parent of a daemon too, which then looks like a shell.
            return None if top is process and any(each.key not in self.alive for each in older) else top
        leaders = [each for each in self.seen.values() if each.pid == top.pgid and self._is_shell(each.key)]
        candidates = leaders or older or self._shells_in_shared_session(top)[-1:]
        return candidates[0] if len(candidates) == 1 else None

    def _shells_in_shared_session(self, stray: Process) -> list[Process]:
        """Where all commands run in the harness's own session, a process in another one can only have left it."""
        sessions = {each.sid for each in self.harness.values()}
        shells = [each for each in self.seen.values() if self._is_shell(each.key)]
        return shells if stray.sid not in sessions and all(each.sid in sessions for each in shells) else []

    def is_orphan(self, process: Process) -> bool:
        """Whether no line of parents led from it to its command's shell, even when the host first saw it."""
        return not self._is_shell([process, *self.ancestors(process)][-1].key)

    def name(self, process: Process) -> str:
        """A short name for a sentence, such as `process 30 (server)`."""
        suffix = f"-{self.evidence.nonce}"
        tags = [part for part in process.argv if part.endswith(suffix) and part[:1].isalnum() and " " not in part]
        name = tags[0].removesuffix(suffix) if tags else "".join(process.argv[:1]).rpartition("/")[2]
        return f"process {process.pid} ({name[:40]})"
