"""`shellproof tests evaluate` on a small Python case, its baseline cached, beside the same commands run bare."""

import shlex
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.figures import ROOT, SHELLPROOF, Figure, timed
from shellproof.grading.cases.case import Case, load_case
from shellproof.grading.measures.grader import Grader
from shellproof.grading.patch.apply import apply_patch
from shellproof.grading.run.runs import RunFolder
from shellproof.grading.trees import File, with_changes

ROUNDS = 5
PATCH = ROOT / "tests" / "data" / "grading" / "patches" / "good.diff"


def _bare_seconds(grader: Grader, case: Case, steps: list[str]) -> float:
    """One shell runs the commands back to back, in a container that is up already and whose start isn't counted."""
    commands = case.commands
    # Every other step, as a rerun or an experiment, runs the new tests.
    by_step = {"suite": commands.suite}
    by_step |= {"coverage": commands.coverage, "mutation": commands.mutation}
    script = " && ".join(
        f"bash -c {shlex.quote(by_step.get(step.partition('-')[0], commands.generated))}" for step in steps
    )
    runner, baseline = grader.ready(case)
    changes = apply_patch(case.snapshot, PATCH.read_bytes())
    missed = "\n".join(name for name, state in baseline.mutants.items() if state == "missed")
    with runner.session(with_changes(changes, {"/tmp/missed": File(missed.encode())})) as session:
        finished = session.run("bare-mutation", script, tests=list(changes), env={"MUTANTS": "/tmp/missed"})
    if finished.status != 0:
        raise SystemExit(f"The bare commands failed:\n{finished.output}")
    return finished.seconds


def measure() -> Iterator[Figure]:
    case, graded, bare = load_case("pricing"), [], []
    with tempfile.TemporaryDirectory() as runs, Grader(print) as grader:
        grader.ready(case)
        for number in range(ROUNDS):
            options = ["--case", "pricing", "--patch", str(PATCH), "--runs-dir", runs, "--run-id", str(number)]
            graded.append(timed([SHELLPROOF, "tests", "evaluate", *options]))
            grade = RunFolder(Path(runs, str(number))).read_grade()
            assert grade
            bare.append(_bare_seconds(grader, case, [step.name for step in grade.steps]))
    whole, commands = statistics.median(each.seconds for each in graded), statistics.median(bare)
    yield Figure("the case's commands, bare", commands, "s")
    yield Figure("tests evaluate", whole, "s")
    yield Figure("tests evaluate / bare", whole / commands, "times", 1.5)
    yield Figure("peak memory of the host process", max(each.peak_mb for each in graded), "MB")
