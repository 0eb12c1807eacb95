"""The `look` step, and the lab's own looks at what a harness left behind."""

import time

from shellproof.shell.checks import base as checks
from shellproof.shell.checks.processes import harness_totals
from shellproof.shell.history import AFTER_EXIT, Launched, Snapshot
from shellproof.shell.session.context import AttemptContext
from shellproof.shell.steps.base import Look

APPEAR_SECONDS = 10
# What survivors get to end, where a check depends on it and where it is only reported.
GRACE_SECONDS = 5
REPORTED_GRACE_SECONDS = 1
# For survivors that have outlasted a wait before. It only lets a signal that is on its way arrive.
SECOND_GRACE_SECONDS = 0.25
SHORTEST_WAIT_SECONDS = 0.5


class Looks:
    def __init__(self, context: AttemptContext) -> None:
        self._context = context
        self._snapshots: dict[str, Snapshot] = {}
        # The grace that survivors have had in looks that directly follow each other.
        self._grace_given = 0.0
        # The processes that were still there at the end of a whole wait.
        self._outlasted: set[tuple[int, int]] = set()

    def restart_grace(self) -> None:
        """Something was done to the harness or a workload, so a survivor is owed its whole grace again."""
        self._grace_given = 0.0

    def perform(self, step: Look) -> None:
        context, watcher = self._context, self._context.watcher
        start, fair_start = time.monotonic(), watcher.fair_time()
        if appearing := step.alive or step.listening or step.live_output:
            self.restart_grace()
        grace_left = max(GRACE_SECONDS + context.capabilities.grace - self._grace_given, SHORTEST_WAIT_SECONDS)
        watcher.look(measured=bool(self._growth_checks(step)))
        limit = step.within or (APPEAR_SECONDS if appearing else grace_left)
        if not watcher.wait_for_state(lambda: self._holds(step), limit) and not appearing:
            self._outlasted |= {each.key for each in context.workloads()}
        waited = self._grace_given + time.monotonic() - start
        if not appearing:
            self._grace_given += max(0, watcher.fair_time() - fair_start)
        self._snapshots[step.id] = watcher.snapshot(step.id, waited, bool(context.workloads()), fresh=False)

    def record_leftovers(self, label: str) -> None:
        watcher, roles, start = self._context.watcher, self._context.roles, time.monotonic()
        left = roles.orphans if label == AFTER_EXIT else roles.workloads
        watcher.look()
        waited_for_all = all(each.key in self._outlasted for each in left(watcher.processes))
        if (grace := (SECOND_GRACE_SECONDS if waited_for_all else REPORTED_GRACE_SECONDS) - self._grace_given) > 0:
            watcher.wait_for_state(lambda: not left(watcher.processes), grace, extend=False)
        # `docker top` is slow, so it is asked when there is something to show, and at least once.
        with_engine_table = bool(left(watcher.processes)) or not watcher.has_engine_table
        watcher.snapshot(label, self._grace_given + time.monotonic() - start, with_engine_table, fresh=grace <= 0)

    def _holds(self, step: Look) -> bool:
        context = self._context
        lineage, processes = context.roles.lineage, context.watcher.processes
        open_ports = {listener.port for listener in context.watcher.listeners}
        seen_live = (f"{step.id}.live_output" in log.search.found for log in context.live_logs.values())
        return (
            (not step.live_output or any(seen_live))
            and all(lineage.heads(name, processes) for name in step.alive)
            and not any(lineage.members(name, processes) for name in step.gone)
            and all(context.ports[name] in open_ports for name in step.listening)
            and not any(context.ports[name] in open_ports for name in step.closed)
            and not (step.idle and (context.workloads() or context.roles.unreaped(processes)))
            and all(map(self._has_settled, self._growth_checks(step)))
        )

    def _growth_checks(self, step: Look) -> list[checks.NoZombies | checks.DescriptorsFlat | checks.ThreadsFlat]:
        kinds = (checks.NoZombies, checks.DescriptorsFlat, checks.ThreadsFlat)
        own = [check for check in self._context.fixture.checks if isinstance(check, kinds) and check.step == step.id]
        return [check for check in own if check.since in self._snapshots]

    def _has_settled(self, check: checks.NoZombies | checks.DescriptorsFlat | checks.ThreadsFlat) -> bool:
        """A harness may close pipes and reap children a moment after its answer, and that isn't a leak."""
        roles, earlier, now = self._context.roles, self._snapshots[check.since], self._context.watcher.processes
        if isinstance(check, checks.NoZombies):
            old_zombies = {process.key for process in earlier.processes if process.zombie}
            return all(process.key in old_zombies for process in roles.unreaped(now))
        launched = next(each for each in reversed(self._context.recorder.events) if isinstance(each, Launched))
        figure = "threads" if isinstance(check, checks.ThreadsFlat) else "descriptors"
        totals = harness_totals(roles, launched, earlier.processes, now, figure)
        return totals is not None and totals[1] - totals[0] <= check.slack
