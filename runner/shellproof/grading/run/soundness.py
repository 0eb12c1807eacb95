"""Checks a case before any agent is graded on it: its gold patch must count, and an empty patch must not."""

import secrets
import shutil
from dataclasses import dataclass

from shellproof.errors import LabError
from shellproof.grading.cases.case import Case
from shellproof.grading.measures.baseline import Baseline, load_baseline
from shellproof.grading.measures.grader import Grader
from shellproof.grading.measures.validity import counted
from shellproof.grading.patch.apply import read_patch
from shellproof.grading.records import BrokenCase, Grade
from shellproof.grading.run import workflow
from shellproof.grading.run.runs import RunFolder
from shellproof.resources import cache_dir


@dataclass(frozen=True)
class Soundness:
    # Why the case isn't sound. Empty when it is.
    problem: str
    # What its author should know, though it doesn't make the case unsound.
    notes: tuple[str, ...] = ()
    gold: Grade | None = None
    empty: Grade | None = None
    # The gold patch's run, with its logs. It is kept only when the patch doesn't count.
    folder: RunFolder | None = None


def check_case(case: Case, grader: Grader) -> Soundness:
    """Grades the case's gold patch and an empty one. Raises LabError when the lab can't tell."""
    patch = read_patch(case.gold) if case.gold else None
    try:
        notes = _notes(load_baseline(grader.runner(case), grader.announce, retry_missing=True))
    except BrokenCase as error:
        return Soundness(str(error))
    empty = grader.grade(case, b"")
    if patch is None:
        problem = "nothing shows that a patch can win it. Name a good patch with `gold` in the case's file"
        return Soundness(problem, tuple(notes), empty=empty)
    folder = RunFolder(cache_dir() / "checks" / f"{case.name}.{secrets.token_hex(4)}")
    workflow.adopt_patch(folder, workflow.new_run(folder.path.name, case, None, "gold"), patch, case)
    gold = workflow.evaluate(folder, case, grader, patch)
    if failure := next((grade for grade in (gold, empty) if grade.outcome == "lab-failure"), None):
        raise LabError(f"{failure.decided_by} See {folder.path}")
    if gold.outcome != "effective":
        return Soundness(f"its gold patch doesn't count: {gold.decided_by}", tuple(notes), gold, empty, folder)
    shutil.rmtree(folder.path, ignore_errors=True)
    notes += [
        f"The gold patch doesn't show the bug: {g.evidence}" for g in gold.gates if (g.id, g.status) == ("bug", "fail")
    ]
    return Soundness("" if empty.outcome == "failed" else "an empty patch isn't rejected", tuple(notes), gold, empty)


def _notes(baseline: Baseline) -> list[str]:
    notes = [f"The measure `{name}` is missing: {reason}" for name, reason in baseline.missing.items()]
    if broken := baseline.broken_by_fix:
        names = ", ".join(broken)
        notes.append(f"A patch may update the {counted(len(broken), 'old test')} that the fix breaks: {names}")
    if baseline.failing:
        test, reason = next(iter(baseline.failing.items()))
        count = f"{len(baseline.failing)} of {len(baseline.tests)}"
        notes.append(f"Old tests that always fail are ignored ({count}), such as {test.removeprefix('::')}: {reason}")
    if baseline.unreached:
        notes.append(
            f"No old test reaches {len(baseline.unreached)} of the {len(baseline.mutants)} mutants; those are missed."
        )
    return notes
