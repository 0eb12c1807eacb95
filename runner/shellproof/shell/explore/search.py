"""The loop of an exploration on one harness: programs run side by side, while their failures are examined."""

import collections
import dataclasses
import itertools
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from shellproof.errors import Interrupted, LabError
from shellproof.shell.explore.findings import Discovery, Examiner, Suspect, same_program, suspects_in
from shellproof.shell.explore.generator.programs import Program, generate
from shellproof.shell.explore.known import is_known
from shellproof.shell.history import Answered, Asked, Event
from shellproof.shell.results.plan import Shard, shard_of
from shellproof.shell.shrink.shrinker import SIMPLEST
from shellproof.shell.shrink.symptom import Symptom
from shellproof.shell.verdicts.result import Judgement

# A program is steered by those that are at least this many places before it. It waits for them, so the order in which
# programs end doesn't change what a seed gives.
STEERING_DISTANCE = 24
EXAMINED_AT_ONCE = 2
SHRINK_SECONDS, LATE_SHRINK_SECONDS = 20, 6
# This long after the time is up, no further known fault is examined.
OVERTIME_FOR_KNOWN_SECONDS = 20
# How often a fault that didn't show again gets another chance.
MOST_EXAMINATIONS = 4
# When this many programs at the start all give no verdict, the harness doesn't work here at all.
HOPELESS = 12


@dataclass
class Counts:
    """How far an exploration of one harness has got."""

    adapter: str
    programs: int = 0
    commands: int = 0
    seconds: float = 0
    findings: list[Discovery] = field(default_factory=list)
    # Why programs got no verdict, with how many did so.
    undecided: collections.Counter[str] = field(default_factory=collections.Counter)
    # The faults that showed once or more, and not again in a fresh sandbox.
    unconfirmed: list[str] = field(default_factory=list)
    examining: int = 0


@dataclass(frozen=True)
class Budget:
    seed: int
    seconds: float | None
    programs: int | None
    shard: Shard | None
    side_by_side: int | None


class Search:
    """`counts` is always up to date, so it holds what was found when `run` is interrupted."""

    def __init__(
        self, examiner: Examiner, budget: Budget, on_progress: Callable[[Counts, Discovery | None], None]
    ) -> None:
        self._examiner, self._budget, self._on_progress = examiner, budget, on_progress
        self._installed = examiner.job.installed
        self.counts = Counts(self._installed.adapter.label)
        # A program takes two sandboxes, and a slow harness more of the machine.
        usual = examiner.runner.slots(self._installed) * 3 // (2 + self._installed.adapter.file.weight)
        self._side_by_side = budget.side_by_side or max(2, usual)
        self._began = time.monotonic()
        # It ends the programs that are under way when time is up. Examinations go on.
        self._time_is_up = threading.Event()
        self._running: dict[Future[tuple[Judgement, Sequence[Event]]], tuple[int, Program]] = {}
        self._examining: dict[Future[Discovery | None], Suspect] = {}
        self._waiting: dict[str, list[Suspect]] = {}
        self._seen, self._examined = collections.Counter[str](), collections.Counter[str]()
        # The faults that shrank to the program of another.
        self._merged: set[str] = set()
        # The symptoms that even the simplest command shows, and those for which that has been tried.
        self._general: set[Symptom] = set()
        self._tried_simply: set[Symptom] = set()
        # By a program's place in this shard, the kinds of part at which it failed or broke.
        self._blamed: dict[int, set[str]] = {}

    def run(self) -> None:
        """Raises LabError when the first programs all give no verdict."""
        places = enumerate(self._numbers())
        upcoming = next(places, None)
        with ThreadPoolExecutor(self._side_by_side) as programs, ThreadPoolExecutor(EXAMINED_AT_ONCE) as examinations:
            try:
                while upcoming or self._running or self._examining or self._waiting:
                    if self._budget.seconds and (over := time.monotonic() - self._began - self._budget.seconds) > 0:
                        upcoming = None
                        self._wind_down(over)
                    while upcoming and self._has_room(upcoming[0]):
                        self._start(programs, *upcoming)
                        upcoming = next(places, None)
                    self._examine_next(examinations)
                    self._collect()
            finally:
                self._time_is_up.set()
                self._examiner.cancelled.set()
        found = {*self._merged, *(each.name for each in self.counts.findings)}
        self.counts.unconfirmed = sorted(
            fault for fault, count in self._examined.items() if count and fault not in found
        )

    def _wind_down(self, overtime: float) -> None:
        # On a slow harness, ending the first programs would leave nothing judged.
        if self.counts.programs:
            self._time_is_up.set()
        if overtime > OVERTIME_FOR_KNOWN_SECONDS:
            self._waiting = {fault: each for fault, each in self._waiting.items() if not self._is_known(each[0])}

    def _is_known(self, suspect: Suspect) -> bool:
        return is_known(suspect.symptom, suspect.part.kind, self._examiner.baseline)

    def _numbers(self) -> Iterator[int]:
        index, shards = self._budget.shard or (1, 1)
        numbers = itertools.count() if self._budget.programs is None else range(self._budget.programs)
        # The deal moves on by one with each round, so that every shard gets programs of every sort.
        return (number for number in numbers if shard_of(number + number // shards, shards) == index)

    def _has_room(self, place: int) -> bool:
        oldest = min((each for each, _ in self._running.values()), default=place)
        room = self._side_by_side - 3 * len(self._examining)
        return len(self._running) < max(1, room) and place - oldest < STEERING_DISTANCE

    def _start(self, pool: ThreadPoolExecutor, place: int, number: int) -> None:
        avoided = {
            kind for earlier, kinds in self._blamed.items() if earlier <= place - STEERING_DISTANCE for kind in kinds
        }
        adapter, version = self._installed.adapter, self._installed.version
        program = generate(self._budget.seed, number, adapter.capabilities(version), avoided, adapter.file.weight)
        job = dataclasses.replace(self._examiner.job, fixture=program.fixture())
        self._running[pool.submit(self._examiner.runner.try_hastily, job, self._time_is_up, False)] = place, program

    def _examine_next(self, pool: ThreadPoolExecutor) -> None:
        busy = {suspect.fault for suspect in self._examining.values()}
        # New faults come first, and among them those that nothing else can have brought about.
        ready = [suspects[0] for fault, suspects in self._waiting.items() if fault not in busy]
        ready.sort(key=lambda each: (self._is_known(each), each.follows_another))
        for suspect in ready:
            is_first = suspect.fault == suspect.part.kind and suspect.symptom not in self._tried_simply
            # The first examination of a symptom may show that all the others are the same fault.
            under_way = any(each.symptom == suspect.symptom for each in self._examining.values())
            if len(self._examining) >= EXAMINED_AT_ONCE or (is_first and under_way):
                continue
            self._waiting[suspect.fault].pop(0)
            if not self._waiting[suspect.fault]:
                del self._waiting[suspect.fault]
            seconds = LATE_SHRINK_SECONDS if self._time_is_up.is_set() else SHRINK_SECONDS
            self._examined[suspect.fault] += 1
            self._examining[
                pool.submit(self._examiner.examine, suspect, seconds, self._has_only_new_parts, is_first)
            ] = suspect

    def _is_particular(self, suspect: Suspect) -> bool:
        """What goes wrong even for the simplest command is no fault of one kind of part."""
        return suspect.fault != suspect.part.kind or suspect.symptom not in self._general

    def _has_only_new_parts(self, kinds: Sequence[str]) -> bool:
        return not any(each.name in kinds for each in self.counts.findings)

    def _collect(self) -> None:
        futures: list[Future[Any]] = [*self._running, *self._examining]
        done, finding = wait(futures, timeout=0.5, return_when=FIRST_COMPLETED).done, None
        for trial in [each for each in self._running if each in done]:
            place, program = self._running.pop(trial)
            if not isinstance(trial.exception(), Interrupted):
                self._take(place, program, *trial.result())
        for examination in [each for each in self._examining if each in done][:1]:
            finding = self._keep(self._examining.pop(examination), examination.result())
        counts = self.counts
        counts.findings = [replace(each, seen=self._seen[each.name]) for each in counts.findings]
        counts.examining = len(self._examining) + len(self._waiting)
        counts.seconds = time.monotonic() - self._began
        self._on_progress(counts, finding)

    def _take(self, place: int, program: Program, judgement: Judgement, history: Sequence[Event]) -> None:
        counts, suspects = self.counts, suspects_in(program, judgement, history)
        self._blamed[place] = {
            each.part.kind for each in suspects if not each.follows_another or each.fault != each.part.kind
        }
        counts.programs += 1
        if judgement.verdict in ("pass", "fail") or judgement.inconclusive:
            judged = {
                check.id.removesuffix("-ending")
                for check in judgement.checks
                if check.reached and check.verdict in ("pass", "fail")
            }
            counts.commands += len(
                {each.step for each in history if isinstance(each, Asked) and each.command and each.step in judged}
            )
        else:
            answered = {each.request for each in history if isinstance(each, Answered)}
            open_calls = [each.step for each in history if isinstance(each, Asked) and each.request not in answered]
            self._blamed[place] = {program.part_of(step).kind for step in open_calls[:1]}
            counts.undecided[judgement.reason.partition("\n")[0][:300]] += 1
            if counts.undecided.total() == counts.programs >= HOPELESS:
                raise LabError(f"None of the first {HOPELESS} programs got a verdict. The last one: {judgement.reason}")
        for suspect in filter(self._is_particular, suspects):
            self._seen[suspect.fault] += 1
            queue = self._waiting.get(suspect.fault, [])
            if (
                all(each.name != suspect.fault for each in counts.findings)
                and self._examined[suspect.fault] + len(queue) < MOST_EXAMINATIONS
            ):
                self._waiting[suspect.fault] = sorted([*queue, suspect], key=lambda each: each.follows_another)

    def _keep(self, suspect: Suspect, finding: Discovery | None) -> Discovery | None:
        if suspect.fault == suspect.part.kind:
            self._tried_simply.add(suspect.symptom)
        if finding is None:
            if suspect.follows_another:
                self._examined[suspect.fault] -= 1
            return None
        self._waiting.pop(suspect.fault, None)
        if any(same_program(finding, each) for each in self.counts.findings):
            finding.remove_files()
            self._examined[suspect.fault] = MOST_EXAMINATIONS
            self._merged.add(suspect.fault)
            return None
        self.counts.findings.append(finding)
        if len(finding.commands) == 1 and finding.commands[0] in SIMPLEST:
            self._general.add(suspect.symptom)
            particular = {fault: list(filter(self._is_particular, each)) for fault, each in self._waiting.items()}
            self._waiting = {fault: suspects for fault, suspects in particular.items() if suspects}
        return finding
