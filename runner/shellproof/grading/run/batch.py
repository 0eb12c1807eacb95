"""Runs every case for every version, with repeats, side by side. What is graded already is left alone."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from shellproof.errors import InputError, LabError
from shellproof.grading.cases.case import Case
from shellproof.grading.cases.version import Version
from shellproof.grading.hiding import case_secrets, hide_grade
from shellproof.grading.measures.grader import Grader
from shellproof.grading.patch.apply import read_patch
from shellproof.grading.records import BrokenCase, Grade, RunRecord
from shellproof.grading.run import workflow
from shellproof.grading.run.agent import Agent, run_agent
from shellproof.grading.run.runs import RunFolder
from shellproof.sandbox.side_by_side import run_side_by_side


@dataclass(frozen=True)
class PlannedRun:
    folder: RunFolder
    case: Case
    version: Version
    run: RunRecord
    # Who makes the patch, or where it is.
    source: Agent | Path


def plan(
    cases: Sequence[Case],
    versions: Sequence[Version],
    repeats: int,
    runs_dir: Path,
    source: Agent | Path,
    demonstration: bool = False,
) -> list[PlannedRun]:
    """Versions take turns, so that a model that drifts, or a batch that stops early, favours none."""
    demonstration |= isinstance(source, Agent) and source.is_scripted
    trials: dict[str, PlannedRun] = {}
    for repeat in range(1, repeats + 1):
        for case in cases:
            for version in versions:
                run_id = re.sub(r"[^\w.+-]", "_", f"{case.name}.{version.name}.{repeat}")
                if run_id in trials:
                    raise InputError(f"Two cases or two versions have one name, and both would be run as {run_id}.")
                run = workflow.new_run(run_id, case, version, demonstration=demonstration)
                if isinstance(source, Agent):
                    source.script_for(case, version)
                maker = source if isinstance(source, Agent) else _patch_for(source, case, version, repeat)
                trials[run_id] = PlannedRun(RunFolder.named(runs_dir, run_id), case, version, run, maker)
                _check_resumable(trials[run_id])
    return list(trials.values())


def inputs_of(trials: Sequence[PlannedRun]) -> list[Path]:
    """The files that a batch reads."""
    files = {trial.source for trial in trials if isinstance(trial.source, Path)}
    for case in {trial.case.path: trial.case for trial in trials}.values():
        files.update(case.sources)
    for version in {trial.version.folder: trial.version for trial in trials}.values():
        files.update(version.folder / name for name in version.files)
        files.update(version.folder.glob("context/*"))
    return sorted(files)


def _patch_for(patches: Path, case: Case, version: Version, repeat: int) -> Path:
    stems = [f"{case.name}.{repeat}", *([case.name] if repeat == 1 else [])]
    places = [patches / version.name / f"{stem}{suffix}" for stem in stems for suffix in (".diff", ".patch")]
    if found := next(filter(Path.is_file, places), None):
        return found
    raise InputError(f"{places[0]} is missing. Where the agent changed nothing, make it an empty file.")


def _check_resumable(trial: PlannedRun) -> None:
    if not trial.folder.exists():
        return
    saved, wanted = trial.folder.read_run(), trial.run
    differences = [key for key, value in wanted.fingerprints.items() if saved.fingerprints.get(key) != value]
    if (saved.version_fingerprint, saved.context_bytes) != (wanted.version_fingerprint, wanted.context_bytes):
        differences.append("agent version")
    if saved.demonstration != wanted.demonstration:
        differences.append("demonstration label")
    if isinstance(trial.source, Agent):
        if saved.asked_agent != trial.source.label and trial.folder.patch.is_file():
            differences.append("agent or model")
    elif trial.folder.has_other_patch(read_patch(trial.source)):
        differences.append("patch")
    if differences:
        raise InputError(
            f"{trial.folder.path} was made with another {' and '.join(differences)}, and a run is never "
            "overwritten. Choose another --runs-dir."
        )


def carry_out(trial: PlannedRun, grader: Grader) -> Grade:
    folder, case = trial.folder, trial.case
    patch = None if isinstance(trial.source, Agent) else read_patch(trial.source)
    if not folder.exists():
        if patch is None:
            workflow.prepare(folder, case, trial.version, trial.run)
        else:
            workflow.adopt_patch(folder, trial.run, patch, case)
    with folder.locked():
        if patch is None and folder.patch.is_file():
            patch = workflow.real_patch(folder, case)
        if patch is None and isinstance(trial.source, Agent):
            try:
                # A model isn't paid for a case that can't grade its work.
                grader.ready(case)
                patch = run_agent(folder, case, trial.version, trial.source, grader.announce)
            except (BrokenCase, LabError) as error:
                broken = isinstance(error, BrokenCase)
                grade = Grade(outcome="broken-case" if broken else "lab-failure", decided_by=str(error))
                folder.save(grade := hide_grade(case_secrets(case), grade))
                return grade
        return workflow.evaluate(folder, case, grader, patch)


def run_all(
    trials: Sequence[PlannedRun], grader: Grader, jobs: int, on_grade: Callable[[PlannedRun, Grade, bool], None]
) -> list[Grade]:
    """`on_grade` is also told whether the grade is from an earlier batch. Faults are tried again."""
    grades, waiting = [], []

    def keep(trial: PlannedRun, grade: Grade, earlier: bool = False) -> None:
        grades.append(grade)
        on_grade(trial, grade, earlier)

    for trial in trials:
        if (grade := trial.folder.read_grade()) and grade.is_charged:
            keep(trial, grade, earlier=True)
        else:
            waiting.append(trial)
    # There is no `stop`, so that Ctrl-C doesn't wait for an agent.
    run_side_by_side(waiting, lambda trial: carry_out(trial, grader), keep, jobs)
    return grades
