"""Grades a patch: the required gates in order, and then every way to be effective."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import TracebackType

from shellproof.errors import LabError
from shellproof.files.escape import one_line
from shellproof.grading.cases.case import Case
from shellproof.grading.commands.case_runner import CaseRunner, Listener
from shellproof.grading.commands.container import GradingContainers
from shellproof.grading.commands.images import case_image
from shellproof.grading.evidence.command import CommandResult
from shellproof.grading.measures.baseline import Baseline, load_baseline
from shellproof.grading.measures.effects import Effects
from shellproof.grading.measures.experiments import Experiments
from shellproof.grading.measures.validity import Validity, counted
from shellproof.grading.patch.apply import apply_patch, check_paths
from shellproof.grading.patch.integrity import check_integrity
from shellproof.grading.patch.new_tests import NewTest
from shellproof.grading.patch.old_tests import check_old_tests
from shellproof.grading.records import (
    EFFECT_GATES,
    REQUIRED_GATES,
    RULES,
    BrokenCase,
    Cause,
    Gate,
    Grade,
    GradedTest,
    GradeStep,
    Outcome,
    Rejected,
)
from shellproof.sandbox.base import Announce
from shellproof.sandbox.engine.ownership import connect

MOST_JOBS = 8


@dataclass
class _Findings:
    """What is known of each new test. It is kept when a gate ends the grading early."""

    tests: list[NewTest] = field(default_factory=list)
    effects: Effects | None = None

    def graded(self, test: NewTest, case: Case) -> GradedTest:
        covers, kills = (self.effects.covers_alone, self.effects.kills_alone) if self.effects else (None, None)
        return GradedTest(
            id=test.result.id.removeprefix("::"),
            fixed=test.result.status,
            buggy=None if case.buggy is None else test.buggy.status if test.buggy else "not-run",
            counts=test.counts,
            covers_alone=None if covers is None else covers.get(test.result.id, ()),
            kills_alone=None if kills is None else kills.get(test.result.id, ()),
            rejected_by=test.rejected_by,
            problem=one_line(test.result.heading if test.result.is_bad else test.objection, 1000),
        )


class Grader:
    """Any number of threads may grade with one. Leaving its `with` block ends every container."""

    def __init__(self, announce: Announce = lambda news: None) -> None:
        self.announce = announce
        self._containers: GradingContainers | None = None
        self._connecting = threading.Lock()
        self._broken: dict[str, BrokenCase] = {}

    def __enter__(self) -> "Grader":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        if self._containers:
            self._containers.close()

    def runner(self, case: Case, listener: Listener = lambda name, finished: None) -> CaseRunner:
        """Builds the case's image if need be. Raises BrokenCase when its setup fails."""
        containers = self._connect()
        image = case_image(containers.engine, case, self.announce)
        return CaseRunner(containers, case, image, listener, self.announce)

    def default_jobs(self, cases: Sequence[Case]) -> int:
        """How many gradings the engine has the cores and the memory for."""
        try:
            capacity = self._connect().engine.capacity()
        except LabError:
            # Each grading then records the engine's failure.
            return 1
        return capacity.room_for(1, max((case.file.limits.memory_mb for case in cases), default=1), MOST_JOBS)

    def _connect(self) -> GradingContainers:
        with self._connecting:
            if self._containers is None:
                self._containers = GradingContainers(connect())
            return self._containers

    def ready(self, case: Case, listener: Listener = lambda name, finished: None) -> tuple[CaseRunner, Baseline]:
        """Builds the image and measures the old suite. Raises BrokenCase; a broken case is tried only once."""
        key = repr(case.fingerprints())
        if key not in self._broken:
            try:
                runner = self.runner(case, listener)
                return runner, load_baseline(runner, self.announce)
            except BrokenCase as error:
                self._broken[key] = error
        raise self._broken[key]

    def grade(self, case: Case, patch: bytes, listener: Listener = lambda name, finished: None) -> Grade:
        """Grades a unified diff. `listener` hears of each command. A fault of the case or the lab is an outcome too."""
        gates: dict[str, Gate] = {}
        steps: list[GradeStep] = []
        found = _Findings()

        def note(name: str, finished: CommandResult) -> None:
            steps.append(GradeStep(name, finished.status, round(finished.seconds, 3)))
            listener(name, finished)

        outcome: Outcome
        cause: Cause | None = None
        try:
            for gate in self._gates(case, patch, note, found):
                gates[gate.id] = Gate(gate.id, gate.status, one_line(gate.evidence))
            outcome, cause, line = _conclude([gates[name] for name in EFFECT_GATES], found.tests)
        except Rejected as rejection:
            outcome, cause, line = "failed", rejection.cause, one_line(rejection.line)
            gates[rejection.gate] = Gate(rejection.gate, "fail", line)
        except BrokenCase as error:
            outcome, line = "broken-case", str(error)
        except LabError as error:
            outcome, line = "lab-failure", str(error)
        return Grade(
            outcome=outcome,
            cause=cause,
            decided_by=line[:4000],
            gates=tuple(gates.get(name) or Gate(name, "not-run") for name in REQUIRED_GATES | EFFECT_GATES),
            fingerprints=case.fingerprints(),
            new_tests=len(found.tests),
            meaningful_tests=sum(test.counts for test in found.tests),
            steps=tuple(steps),
            rules=RULES,
            tests=tuple(found.graded(test, case) for test in found.tests),
        )

    def _gates(self, case: Case, patch: bytes, listener: Listener, found: _Findings) -> Iterator[Gate]:
        # The case is checked first. If only good patches found it broken, only bad ones would be counted.
        runner, baseline = self.ready(case, listener)
        changes = apply_patch(case.snapshot, patch)
        yield Gate("applies", "pass", f"{counted(len(changes), 'file')} changed")
        check_paths(changes, case.snapshot, case.file.allowed_paths)
        yield Gate("paths", "pass", ", ".join(changes))
        check_integrity(changes, case.snapshot)
        yield Gate("integrity", "pass", "no sign of tampering")
        edits = check_old_tests(changes, case.snapshot, case.file, baseline.broken_by_fix)
        edited = sum(reading.kind == "test" for reading in edits.edited)
        kept = f"{counted(len(baseline.tests), 'old test')} kept" + (f", {edited} of them edited" if edited else "")
        yield Gate("old-tests", "pass", kept)
        validity = Validity(runner, baseline, changes, edits)
        measures = (case.commands.coverage or case.commands.mutation, case.file.oracle)
        with contextlib.ExitStack() as stack:
            try:
                for gate in validity.gates():
                    yield gate
                    # Most patches that fail have failed by now, so the containers that the rest needs are started.
                    if gate.id == "assertions":
                        stack.enter_context(runner.starting_ahead(3 + sum(map(bool, measures))))
            finally:
                found.tests = validity.new_tests
            files, buggy_run = list(validity.files), validity.buggy_run
            experiments = Experiments(runner, baseline, changes, files, found.tests, validity.seconds)
            try:
                yield Gate("behaviour", "pass", experiments.run(bool(buggy_run and buggy_run.hangs)))
            finally:
                found.tests = experiments.tests
            found.effects = Effects(runner, baseline, changes, files, experiments, buggy_run)
            if edits.rewritten:
                found.effects.check_nothing_is_lost(edits.rewritten[0])
            yield from found.effects.gates()


def _conclude(effects: list[Gate], tests: list[NewTest]) -> tuple[Outcome, Cause | None, str]:
    if any(gate.status == "pass" for gate in effects):
        return "effective", None, ""
    if unmeasured := [gate for gate in effects if gate.status == "error"]:
        return "lab-failure", None, f"the tests are valid, but their effect is unknown: {unmeasured[0].evidence}"
    if mocked := [test.reading for test in tests if test.reading.mocked]:
        return "failed", "mock", one_line(f"{mocked[0].quote} (it checks a mock, not the code)")
    found = "; ".join(f"{gate.id}: {gate.evidence}" for gate in effects if gate.status == "fail")
    if lazy := [test.objection for test in tests if test.rejected_by]:
        return (
            "failed",
            "weak-assertion",
            one_line(f"{lazy[0]}; the other tests add nothing to the old suite ({found})"),
        )
    return "failed", "weak-assertion", f"the tests add nothing to the old suite ({found})"
