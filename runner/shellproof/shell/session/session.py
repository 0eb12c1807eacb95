"""What the steps of one attempt share: the running harness, their calls and jobs, and the grace that survivors get."""

import time
from collections.abc import Callable, Mapping, Sequence

from shellproof.errors import LabError
from shellproof.guest.common.pauses import BEAT_SECONDS, PauseMeter
from shellproof.shell.history import AFTER_EXIT, Action, Answered, FileSeen, Paused, Snapshot
from shellproof.shell.session.context import AttemptContext
from shellproof.shell.session.harness import Call, Harness
from shellproof.shell.session.text_search import TextSearch

REQUEST_SECONDS = 15
JOB_POLL_SECONDS = 0.2
# A shorter delay of the link is noise, which the slack of every check covers.
LEAST_DELAY_SECONDS = 0.2
# What survivors get to end where they are only reported.
REPORTED_GRACE_SECONDS = 1
# For survivors that have outlasted a wait before. It only lets a signal that is on its way arrive.
SECOND_GRACE_SECONDS = 0.25
# These workloads catch no signal, and end only when something ends them.
IDLE_WORKLOADS = ("hold.py", "serve.py")


class AttemptSpoilt(Exception):
    """A timeout came before its workload, or the machine or the link stood still, so this attempt shows nothing."""


class Session:
    """`conditions` has, by the id of a `look`, what that step also waits for on behalf of its checks."""

    def __init__(
        self, context: AttemptContext, conditions: Mapping[str, Sequence[Callable[["Session"], bool]]]
    ) -> None:
        self.context, self.conditions = context, conditions
        self.request_seconds = REQUEST_SECONDS + context.capabilities.grace
        self.harness: Harness | None = None
        self.exited = False
        # These are all by the id of the step.
        self.calls: dict[str, Call] = {}
        self.collectors: dict[str, Callable[[], Answered]] = {}
        self.jobs: dict[str, str | None] = {}
        self.snapshots: dict[str, Snapshot] = {}
        # The number of the latest request when a `cancel` with `after` last fired.
        self.cancelled_after = 0
        # The seconds that survivors have had to end since something was last done to them or to the harness.
        self.grace_given = 0.0
        # The processes that were still there at the end of a whole wait.
        self.outlasted: set[tuple[int, int]] = set()
        self._host_pauses = PauseMeter()
        # Since when the same idle workloads have been all that is left.
        self._only_idle: tuple[set[tuple[int, int]], float] = set(), 0

    def close(self) -> None:
        self._host_pauses.close()

    def live_harness(self, step: str) -> Harness:
        if self.harness is None or not self.harness.running:
            raise LabError(f"Step {step} needs a harness, and it has ended. Put a `launch` before that step.")
        return self.harness

    def end_earlier_harness(self, step: str) -> None:
        if self.harness:
            if self.harness.running:
                self.exit(step, self.request_seconds)
            self.stop_if_paused()

    def begin_with(self, harness: Harness) -> None:
        self.harness, self.exited = harness, False
        # Clocks start when the harness is ready, so a pause before that does no harm.
        self._pauses()

    def exit(self, step: str, limit: float) -> None:
        self.grace_given = 0
        self.live_harness(step).exit(step, limit)
        self.exited = True

    def ask_about_job(self, step: str, action: Action, started_by: str, job: str) -> Answered:
        limit = self.request_seconds + self.context.capabilities.min_timeout
        return self.live_harness(step).ask(step, action, limit, self.calls[started_by], job=job)

    def read_file(self, step: str, path: str) -> None:
        tail = self.context.link.ask_supervisor("read", path=path)["tail"]
        matches = TextSearch(self.context.sought()).add(tail or "")
        self.context.recorder.record(FileSeen(step=step, path=path, tail=tail, matches=matches))

    def track_idleness(self) -> bool:
        """Notes the latest look. True once an ended harness has left only idle workloads, so no wait can help."""
        context, now = self.context, self.context.watcher.latest_look
        left = [each for each in context.watcher.processes if not context.roles.is_lab(each)]
        idle = [("-IS", f"{context.sandbox.layout.lab}/workloads/{name}") for name in IDLE_WORKLOADS]
        # Outside Docker, a process that no table shows could still send a signal.
        certain = self.exited and context.installed.sandbox == "docker"
        certain &= all(each.state == "S" and each.argv[1:3] in idle for each in left)
        if (keys := {each.key for each in left if certain}) != self._only_idle[0]:
            self._only_idle = keys, now
        return bool(keys) and now - self._only_idle[1] >= SECOND_GRACE_SECONDS

    def record_leftovers(self, label: str) -> None:
        watcher, roles, start = self.context.watcher, self.context.roles, time.monotonic()
        left = roles.orphans if label == AFTER_EXIT else roles.workloads
        watcher.look()
        waited_for_all = all(each.key in self.outlasted for each in left(watcher.processes))
        if (grace := (SECOND_GRACE_SECONDS if waited_for_all else REPORTED_GRACE_SECONDS) - self.grace_given) > 0:
            watcher.wait_for_state(lambda: not left(watcher.processes), grace, extend=False)
        # `docker top` is slow, so it is asked when there is something to show, and at least once.
        with_engine_table = bool(left(watcher.processes)) or not watcher.has_engine_table
        with_engine_table &= not self.context.attempt.hasty
        watcher.snapshot(label, self.grace_given + time.monotonic() - start, with_engine_table, fresh=grace <= 0)

    def stop_if_paused(self) -> None:
        """Across a pause an answer may seem late or early, and the host may miss the moment that a check is about."""
        for pause in self._pauses():
            if self.context.recorder.record(pause).voids:
                raise AttemptSpoilt

    def _pauses(self) -> list[Paused]:
        """Those since the last call. A sandbox that is paused now answers only once it runs again."""
        context = self.context
        sandbox, host = context.link.ask_supervisor("longest-pause")["seconds"], self._host_pauses.take()
        # A pause at either end holds traffic up too, and that part isn't the link's.
        link = max(context.link.take_delay(), context.watcher.take_delay()) - max(0, max(host, sandbox) - BEAT_SECONDS)
        ends = Paused(where="host", seconds=host), Paused(where="sandbox", seconds=sandbox)
        stalls = [Paused(where="link", seconds=round(link, 2))] if link >= LEAST_DELAY_SECONDS else []
        return [pause for pause in ends if pause.voids] + stalls
