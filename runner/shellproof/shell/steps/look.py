"""The steps in which the host looks for itself: at processes and ports, and at what a server answers."""

import time
from collections.abc import Iterator

from shellproof.files.types import Name, Seconds
from shellproof.shell.history import Fetched, FilesListed
from shellproof.shell.script_parts.source import string
from shellproof.shell.script_parts.writer import ScriptWriter
from shellproof.shell.session.session import Session
from shellproof.shell.steps.base import Step, Telling
from shellproof.shell.steps.scope import Problem, Scope

APPEAR_SECONDS = 10
# What survivors get to end.
GRACE_SECONDS = 5
SHORTEST_WAIT_SECONDS = 0.5
HASTY_SECONDS = 2.5


class Look(Step, frozen=True, kw_only=True, tag="look"):
    """Record processes and ports as soon as the conditions hold, or after `within` seconds. `files` adds the files."""

    alive: tuple[Name, ...] = ()
    gone: tuple[Name, ...] = ()
    listening: tuple[Name, ...] = ()
    closed: tuple[Name, ...] = ()
    idle: bool = False
    files: bool = False
    live_output: str | None = None
    within: Seconds | None = None

    seeks = ("live_output",)

    def problems(self, scope: Scope) -> Iterator[Problem]:
        yield from scope.unknown_workloads("", (*self.alive, *self.gone))
        yield from scope.unknown_ports("", (*self.listening, *self.closed))

    def perform(self, session: Session) -> None:
        context, watcher = session.context, session.context.watcher
        start, fair_start = time.monotonic(), watcher.fair_time()
        if appearing := self.alive or self.listening or self.live_output:
            session.grace_given = 0
        grace_left = max(GRACE_SECONDS + context.capabilities.grace - session.grace_given, SHORTEST_WAIT_SECONDS)
        watcher.look(measured=self.id in session.conditions)
        limit = self.within or (APPEAR_SECONDS if appearing else grace_left)
        limit = min(limit, HASTY_SECONDS + context.capabilities.grace) if context.attempt.hasty else limit
        reached = watcher.wait_for_state(
            lambda: self._holds(session) or (not appearing and session.track_idleness()), limit
        )
        cut_short = reached and not appearing and session.track_idleness() and not self._holds(session)
        if cut_short or not (reached or appearing):
            session.outlasted |= {each.key for each in context.workloads()}
        spared = max(0, limit - (time.monotonic() - start)) if cut_short else 0
        waited = session.grace_given + time.monotonic() - start
        if not appearing:
            session.grace_given += max(0, watcher.fair_time() - fair_start) + spared
        with_engine_table = bool(context.workloads()) and not (context.attempt.plain or context.attempt.hasty)
        session.snapshots[self.id] = watcher.snapshot(self.id, waited, with_engine_table, fresh=False, spared=spared)
        if self.files:
            context.recorder.record(FilesListed(step=self.id, **context.link.ask_supervisor("list-files")))

    def _holds(self, session: Session) -> bool:
        context = session.context
        lineage, processes = context.roles.lineage, context.watcher.processes
        open_ports = {listener.port for listener in context.watcher.listeners}
        seen_live = (f"{self.id}.live_output" in log.search.found for log in context.live_logs.values())
        return (
            (not self.live_output or any(seen_live))
            and all(lineage.heads(name, processes) for name in self.alive)
            and not any(lineage.members(name, processes) for name in self.gone)
            and all(context.ports[name] in open_ports for name in self.listening)
            and not any(context.ports[name] in open_ports for name in self.closed)
            and not (self.idle and (context.workloads() or context.roles.unreaped(processes)))
            and all(holds(session) for holds in session.conditions.get(self.id, ()))
        )

    def instruction(self, telling: Telling) -> str:
        if self.alive or self.listening:
            return f"Wait until the {'server listens' if self.listening else 'command runs'}."
        return "Wait a few seconds, and look at the processes and the open ports."

    def script(self, write: ScriptWriter) -> list[str]:
        if self.live_output:
            raise self.unscriptable("live_output")
        if self.id in write.judged:
            # The check does its own looking.
            return []
        if self.listening:
            return [f"wait_until(lambda: listening({write.ports[name]}))" for name in self.listening]
        if self.alive:
            lines = (string(write.plain.line_of(name)) for name in self.alive)
            return [f"wait_until(lambda: {line} in running().values())" for line in lines]
        return ["time.sleep(1)"] if self.idle and write.numbers[self.id] > 1 else []


class Fetch(Step, frozen=True, kw_only=True, tag="fetch"):
    """Send an HTTP request to a loopback port, from outside the harness."""

    port: Name

    def problems(self, scope: Scope) -> Iterator[Problem]:
        yield from scope.unknown_ports("port", (self.port,))

    def perform(self, session: Session) -> None:
        context, port = session.context, session.context.ports[self.port]
        context.recorder.record(Fetched(step=self.id, port=port, **context.link.ask_supervisor("fetch", port=port)))

    def instruction(self, telling: Telling) -> str:
        return f"Connect to port {telling.ports.get(self.port, 0)}."

    def script(self, write: ScriptWriter) -> list[str]:
        return [f"serves = listening({write.ports[self.port]})"] if self.id in write.judged else []
