"""A history as the page draws it: a bar for each request, process and port, and each answer beside what was seen."""

from typing import Literal

from msgspec import Struct

from shellproof.files.escape import code_parts, one_line, shorten, visible
from shellproof.sandbox.processes import Process
from shellproof.shell import history
from shellproof.shell.report.markdown import Exchange, exchanges
from shellproof.shell.report.processes import command_line, count_leftovers, process_tree
from shellproof.shell.verdicts.result import Bundle, Leftovers

MAX_BARS = 40
MAX_EXCHANGES = 12
MAX_TEXT = 1500
LEFT_AFTER_EXIT, LEFT_AFTER_STEPS = "outlived the harness", "left after the last step"


class Bar(Struct, kw_only=True, omit_defaults=True):
    kind: Literal["harness", "request", "process", "port"]
    label: str
    start: float
    end: float
    hint: str = ""
    # Why it counts as a survivor; empty for any other.
    survivor: str = ""
    depth: int = 0


class Mark(Struct, array_like=True):
    kind: Literal["deadline", "result", "exit"]
    t: float
    label: str


class RequestData(Struct, kw_only=True):
    request: str
    command: str
    # Every second part is code.
    said: list[str]
    raw: str
    saw: str
    tree: str


class TimelineData(Struct, kw_only=True):
    """Times count from when the harness was first ready."""

    end: float
    bars: list[Bar]
    bars_left_out: int
    marks: list[Mark]
    requests: list[RequestData]
    requests_left_out: int


def timeline_data_of(bundle: Bundle) -> TimelineData:
    builder = _Builder(bundle)
    everything = exchanges(bundle)
    shown = everything[:MAX_EXCHANGES]
    bars, marks = builder.harness()
    for exchange in shown:
        bars.append(builder.request(exchange, marks))
    seen = builder.sightings()
    # Where there are too many to draw, survivors are the ones to keep.
    kept = set(sorted(range(len(seen)), key=lambda index: (not seen[index].survivor, seen[index].kind))[:MAX_BARS])
    return TimelineData(
        end=builder.end,
        bars=bars + [bar for index, bar in enumerate(seen) if index in kept],
        bars_left_out=len(seen) - len(kept),
        marks=marks,
        requests=[builder.request_data(exchange) for exchange in shown],
        requests_left_out=len(everything) - len(shown),
    )


class _Builder:
    def __init__(self, bundle: Bundle) -> None:
        self._result = bundle.result
        self._evidence = bundle.evidence()
        self._snapshots = self._evidence.all(history.Snapshot)
        self._zero = next((event.t for event in self._evidence.all(history.Launched)), 0)
        watched = (*self._snapshots, *self._evidence.all(history.Answered))
        self.end = self._at(max((event.t for event in watched), default=0))

    def _at(self, t: float) -> float:
        return round(max(0, t - self._zero), 3)

    def harness(self) -> tuple[list[Bar], list[Mark]]:
        bars: list[Bar] = []
        marks: list[Mark] = []
        for event in self._evidence.history:
            if isinstance(event, history.Launched) and len(bars) < MAX_BARS:
                label = f"harness · {event.harness}"
                bars.append(Bar(kind="harness", label=label, start=self._at(event.t), end=self.end))
            elif isinstance(event, history.Answered) and len(marks) < len(bars) and _ends_the_harness(event):
                bars[-1].end = self._at(event.t)
                marks.append(Mark("exit", bars[-1].end, "crashed" if event.outcome == "crashed" else "exited"))
        return bars, marks

    def request(self, exchange: Exchange, marks: list[Mark]) -> Bar:
        asked, answer = exchange.asked, exchange.answer
        end = self._at(answer.t) if answer else self.end
        # A deadline that the answer beat isn't drawn.
        if asked.timeout and (self._at(asked.t + asked.timeout) <= end or (answer and answer.outcome == "timed-out")):
            marks.append(Mark("deadline", self._at(asked.t + asked.timeout), f"timeout of {asked.timeout:g} s"))
        if answer and answer.outcome not in ("hung", "crashed"):
            marks.append(Mark("result", end, f"{asked.action}: {answer.outcome}"))
        label, outcome = one_line(f"{asked.step}: {asked.action}", 80), answer.outcome if answer else "not waited for"
        return Bar(kind="request", label=label, start=self._at(asked.t), end=end, hint=outcome)

    def sightings(self) -> list[Bar]:
        """A bar runs from the first look that had the thing to the first that didn't."""
        bars: dict[tuple[int, ...], Bar] = {}
        present: set[tuple[int, ...]] = set()
        depths: dict[int, int] = {}
        for snapshot in self._snapshots:
            now, seen = self._at(snapshot.t), self._workload(snapshot)
            for process in seen.processes:
                depths[process.pid] = min(depths.get(process.ppid, -1) + 1, 6)
                new = Bar(kind="process", label="", start=now, end=now, depth=depths[process.pid])
                bar = bars.setdefault(process.key, new)
                # A process changes its arguments when it execs, and has only `[name]` left while it exits.
                if not bar.label or not "".join(process.argv[:1]).startswith("["):
                    bar.label, bar.hint = self._name(process), command_line(process, 200)
            for listener in seen.listeners:
                hint = f"{one_line(listener.address, 60)}, held by pid {', '.join(map(str, listener.pids[:8])) or '?'}"
                new = Bar(kind="port", label=f"port {listener.port}", start=now, end=now, hint=hint)
                bars.setdefault((listener.port,), new)
            for key in present:
                bars[key].end = now
            present = _keys(seen)
        for key in present:
            bars[key].end = self.end
        for left, why in ((self._result.after_steps, LEFT_AFTER_STEPS), (self._result.after_exit, LEFT_AFTER_EXIT)):
            for key in _keys(left or Leftovers()) & bars.keys():
                bars[key].survivor = why
        return sorted(bars.values(), key=lambda bar: bar.kind == "port")

    def request_data(self, exchange: Exchange) -> RequestData:
        asked, answer = exchange.asked, exchange.answer
        t = answer.t if answer else asked.t
        # The host's considered look after the answer, unless another request came first and may have changed things.
        following = next((each.t for each in self._evidence.all(history.Asked) if each.t > t), float("inf"))
        after = next((each for each in self._snapshots if each.label and t <= each.t <= following), None)
        look = after or next((each for each in reversed(self._snapshots) if each.t <= t), None)
        seen = self._workload(look) if look else Leftovers()
        when = f"{after.t - t:.1f} s later" if after else "At its last look before that"
        timeout = f", timeout {asked.timeout:g} s" if asked.timeout else ""
        said = self._evidence.describe(answer).removeprefix("the harness said ") if answer else "not waited for"
        return RequestData(
            request=one_line(f"{asked.action} (step {asked.step}{timeout})"),
            command=visible(shorten(asked.command or "", MAX_TEXT)),
            said=code_parts(one_line(said)),
            raw=visible(shorten(answer.raw if answer else "", MAX_TEXT)),
            saw=f"{when}: {count_leftovers(seen)} running" if look else "The host had not looked yet",
            tree="\n".join(process_tree(seen.processes)),
        )

    def _workload(self, snapshot: history.Snapshot) -> Leftovers:
        roles = self._evidence.roles
        processes = (roles.orphans if snapshot.label == history.AFTER_EXIT else roles.workloads)(snapshot.processes)
        pids, ports = {each.pid for each in processes}, self._evidence.ports.values()
        listeners = tuple(each for each in snapshot.listeners if pids & set(each.pids) or each.port in ports)
        return Leftovers(processes=processes, listeners=listeners)

    def _name(self, process: Process) -> str:
        tag = (self._evidence.roles.tag_of(process) or "").removesuffix(f"-{self._evidence.nonce}")
        name = tag or "".join(process.argv[:1]).replace("\\", "/").rpartition("/")[2] or "?"
        return f"{one_line(name, 40)} · {process.pid}"


def _keys(seen: Leftovers) -> set[tuple[int, ...]]:
    return {each.key for each in seen.processes} | {(each.port,) for each in seen.listeners}


def _ends_the_harness(answer: history.Answered) -> bool:
    return answer.outcome == "crashed" or (answer.action in ("exit", "signal") and answer.outcome != "hung")
