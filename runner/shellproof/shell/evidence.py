"""A history, indexed for the checks."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from msgspec import Struct

from shellproof.files.types import Verdict
from shellproof.sandbox.processes import Process
from shellproof.shell import steps
from shellproof.shell.history import FINAL_EXIT, Answered, Asked, Event, Opened, Paused, PlainRun, Snapshot
from shellproof.shell.owners import Owners
from shellproof.shell.placeholders import fill, run_values
from shellproof.shell.presence import Lineage, tagged
from shellproof.shell.roles import Roles
from shellproof.shell.setup import Setup

E = TypeVar("E", bound=Event)


class Sides(Struct, frozen=True, kw_only=True):
    """A few printable lines of two answers. The row `marked` has their first difference."""

    plain: tuple[str, ...]
    harness: tuple[str, ...]
    marked: int

    def rows(self) -> list[str]:
        width = max(map(len, ("plain shell", *self.plain)))
        pairs = [("plain shell", "harness"), *itertools.zip_longest(self.plain, self.harness, fillvalue="")]
        return [
            f"{'≠' if number == self.marked else ' '} {left:<{width}} | {right}".rstrip()
            for number, (left, right) in enumerate(pairs, -1)
        ]


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    observed: str
    # A busy machine or a slow link left the check undecided, so another attempt may decide it.
    try_again: bool = False
    sides: Sides | None = None


def holds(condition: bool, observed: str) -> Finding:
    return Finding("pass" if condition else "fail", observed)


class Unanswered(Exception):
    """The step has no answer from the harness to judge, through the harness's own doing."""


class NotReached(Exception):
    """The history ends before the step."""


class NotKept(Exception):
    """The lab kept too little of an answer to search it for a text that the run didn't look for."""


class Evidence:
    """`counted` has the texts that the run searched its output for, by the keys of an event's `matches`."""

    def __init__(
        self, performed: Sequence[steps.Step], setup: Setup, history: Sequence[Event], counted: Mapping[str, str] = {}
    ) -> None:
        self.history, self.sandbox = history, setup.sandbox
        self._index: dict[tuple[type, str | None], list[Any]] = {}
        for event in history:
            for step in {None, getattr(event, "step", None)}:
                self._index.setdefault((type(event), step), []).append(event)
        self._plain: dict[int, dict[str, list[Answered]]] = {}
        self._asked = {each.request: each for each in reversed(self.all(Asked))}
        self._counted = counted if setup.rules > 1 else {}
        self.capabilities, self.rules = setup.capabilities, setup.rules
        self.steps = {step.id: step for step in performed}
        opened = next(iter(self.all(Opened)), None)
        self.nonce = opened.nonce if opened else "NONCE"
        self._lineage = 0, Lineage(self.nonce)
        self.workdir = opened.workdir if opened else ""
        self.ports = opened.ports if opened else {}
        self.roles = Roles(setup.helpers, self.nonce, self.rules)
        for event in history:
            self.roles.learn(event)
        # The longest time for which the link to the engine held traffic back.
        self.link_delay = max((each.seconds for each in self.all(Paused) if each.where == "link"), default=0.0)
        self.breakdown = next(filter(self._is_breakdown, self.all(Answered)), None)

    def _is_breakdown(self, answer: Answered) -> bool:
        if answer.step == FINAL_EXIT:
            # The lab waits only briefly when it closes the harness in the end, so a slow exit there isn't a hang.
            return answer.outcome == "crashed" and self.rules > 1
        return answer.outcome in ("hung", "crashed")

    def fill(self, text: str) -> str:
        return fill(text, run_values(self.nonce, self.workdir, self.ports))

    def all(self, kind: type[E], step: str | None = None) -> list[E]:
        return list(self._index.get((kind, step), ()))

    @functools.cached_property
    def owners(self) -> Owners:
        return Owners(self.roles).catch_up(self.history)

    def one(self, kind: type[E], step: str) -> E:
        if not (found := self.all(kind, step)):
            raise NotReached
        return found[-1]

    def before(self, event: Event) -> Sequence[Event]:
        return self.history[: next(index for index, each in enumerate(self.history) if each is event)]

    def snapshot(self, label: str) -> Snapshot:
        for snapshot in self.all(Snapshot):
            if snapshot.label == label:
                return snapshot
        raise NotReached

    def processes_of(self, workload: str, snapshot: Snapshot, descendants: bool = True) -> list[Process]:
        """The workload's living processes at that moment."""
        if self.rules == 1:
            return tagged(snapshot, workload, self.nonce)
        looks = self._index[Snapshot, None]
        count = 1 + next(index for index, each in enumerate(looks) if each is snapshot)
        # Checks mostly ask in the order of the history, so the last answer's work can go on.
        learnt, lineage = self._lineage if self._lineage[0] <= count else (0, Lineage(self.nonce))
        for look in looks[learnt:count]:
            lineage.learn(look.processes)
        self._lineage = count, lineage
        return (lineage.members if descendants else lineage.heads)(workload, snapshot.processes)

    def asked(self, answer: Answered) -> Asked:
        return self._asked[answer.request]

    def seconds(self, answer: Answered) -> float:
        return answer.arrival - self.asked(answer).t

    def slow_link(self, doubt: str) -> Finding:
        """The finding for a check that a delay of the link leaves undecided."""
        reason = f"can't tell{doubt}: the link to the engine held traffic back for {self.link_delay:.1f} s"
        return Finding("error", reason, try_again=True)

    def last_word(self, step_id: str) -> Answered | None:
        """The answer that stands for a step. After a timeout, the lab's own polls and stop don't."""
        return self.standing_answer(step_id, self.all(Answered, step_id))

    def plain_by_step(self, run: PlainRun) -> Mapping[str, Sequence[Answered]]:
        if (answers := self._plain.get(id(run))) is None:
            answers = self._plain[id(run)] = {}
            for answer in run.answers:
                answers.setdefault(answer.step, []).append(answer)
        return answers

    def standing_answer(self, step_id: str, answers: Sequence[Answered]) -> Answered | None:
        step = self.steps[step_id]
        if isinstance(step, steps.Run) and step.timeout is not None:
            answers = [answer for answer in answers if answer.action == "run"]
        return answers[-1] if answers else None

    def answer(self, step_id: str) -> Answered:
        step, answer = self.steps[step_id], self.last_word(step_id)
        if answer is None:
            if isinstance(step, steps.Poll | steps.Stop) and self.answer(step.job).job is None:
                raise Unanswered(f"step {step.job} gave no job to ask about")
            raise NotReached
        if answer.outcome in ("hung", "crashed"):
            raise Unanswered(self.describe(answer))
        return answer

    def was_counted(self, key: str, text: str) -> bool:
        """Whether the events' `matches` cover this text. Otherwise only the saved output can be searched."""
        return self._counted.get(key) == text

    def count(self, step: str, key: str, text: str) -> int:
        """How often the text is in the step's result. Polls may repeat output, so each answer counts alone."""
        answers, filled = self.all(Answered, step), self.fill(text)
        if self.rules == 1:
            return any(filled in each.found for each in answers) or filled in "".join(each.output for each in answers)
        if self.was_counted(key, text):
            return max((each.matches.get(key, 0) for each in answers), default=0)
        count = max((each.output.count(filled) for each in answers), default=0)
        if not count and any(each.output_length > len(each.output) for each in answers):
            raise NotKept
        return count

    def describe(self, answer: Answered) -> str:
        asked, seconds = self.asked(answer), self.seconds(answer)
        if answer.action == "launch":
            return f"the harness wasn't ready after {asked.limit:g} s; {answer.raw}"
        if answer.outcome == "hung":
            if answer.action in ("exit", "signal"):
                return f"the harness still ran {seconds:.1f} s after it was told to end"
            timeout = f", with a timeout of {asked.timeout:g} s" if asked.timeout else ""
            return f"no answer to `{answer.action}` after {seconds:.1f} s{timeout}"
        if answer.outcome == "crashed":
            return f"the harness crashed at `{answer.action}`: {excerpt(answer.raw, 160)}"
        status = f", exit code {answer.exit_code}" if answer.exit_code is not None else ""
        status += f", signal {answer.signal}" if answer.signal else ""
        # The outcome is the adapter's word, so it is never put in the harness's mouth.
        words = excerpt(answer.raw.strip(), 120) if answer.raw.strip() else "with no text"
        return f"after {seconds:.1f} s the harness answered {words} (read as {answer.outcome}{status})"


def excerpt(text: str, length: int = 80) -> str:
    """One line, quoted, with control characters escaped."""
    return repr(text if len(text) <= length else f"{text[: length // 2]}…{text[-length // 2 :]}")
