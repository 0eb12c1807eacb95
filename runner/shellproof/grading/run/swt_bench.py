"""Reads SWT-bench's instances and predictions, and grades the predictions on repositories that are on disk."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from shellproof.errors import InputError
from shellproof.files.yaml_file import read_text
from shellproof.grading.cases.case import MANIFEST, Case, load_case
from shellproof.grading.measures.bug import fails_then_passes
from shellproof.grading.measures.grader import Grader
from shellproof.grading.new_case.folder import find_commit, write_case
from shellproof.grading.patch.apply import apply_patch
from shellproof.grading.patch.new_tests import files_with_tests
from shellproof.grading.records import Grade, Rejected
from shellproof.grading.run import workflow
from shellproof.grading.run.runs import RunFolder
from shellproof.grading.trees import Files, read_commit

MOST_BYTES = 1024 * 1024 * 1024
# The cases are kept inside the runs folder. The dot keeps them from being taken for a run.
CASES_FOLDER = ".cases"
T = TypeVar("T")


class Instance(Struct, frozen=True):
    instance_id: str
    repo: str
    base_commit: str
    patch: str
    test_patch: str
    problem_statement: str = ""


class Prediction(Struct, frozen=True):
    instance_id: str
    model_name_or_path: str
    # Null where the agent made no patch.
    model_patch: str | None


def _records(path: Path, record: type[T]) -> Iterator[tuple[str, T]]:
    """Each record with its place. The file has one record to a line, or is one JSON list."""
    text, place = read_text(path, MOST_BYTES), str(path)
    try:
        if text.lstrip().startswith("["):
            for number, each in enumerate(msgspec.json.decode(text, type=list[object]), 1):
                yield (place := f"{path}, entry {number}"), msgspec.convert(each, record)
        else:
            for number, line in enumerate(text.split("\n"), 1):
                if line.strip():
                    yield (place := f"{path}:{number}"), msgspec.json.decode(line, type=record)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{place}: not one of SWT-bench's {record.__name__.lower()}s: {error}") from None


def read_instances(path: Path) -> dict[str, Instance]:
    """The instances by id. Raises InputError for a bad record, an id that comes twice, or an empty file."""
    instances: dict[str, Instance] = {}
    for place, instance in _records(path, Instance):
        if instances.setdefault(instance.instance_id, instance) is not instance:
            raise InputError(f"{place}: the instance {instance.instance_id} comes twice")
    if not instances:
        raise InputError(f"{path}: it holds no instance")
    return instances


def read_predictions(paths: Sequence[Path]) -> dict[str, dict[str, str]]:
    """The patches by model, and then by instance. Raises InputError as `read_instances` does."""
    models: dict[str, dict[str, str]] = {}
    for path in paths:
        if not (predictions := list(_records(path, Prediction))):
            raise InputError(f"{path}: it holds no prediction")
        for place, each in predictions:
            if each.instance_id in (patches := models.setdefault(each.model_name_or_path, {})):
                raise InputError(f"{place}: {each.model_name_or_path} has two predictions for {each.instance_id}")
            patches[each.instance_id] = each.model_patch or ""
    return models


def find_clone(clones: Path, repo: str) -> Path | None:
    """The clone of `OWNER/NAME`, in a folder named OWNER/NAME, OWNER__NAME or NAME."""
    places = (clones / name for name in (repo, repo.replace("/", "__"), repo.rpartition("/")[2]))
    return next(filter(Path.is_dir, places), None)


def _folder_name(text: str) -> str:
    return re.sub(r"[^\w.+-]|^\W", "_", text)


def case_of_instance(instance: Instance, clone: Path, runs_dir: Path) -> Case:
    """Makes the instance's case, unless it is there already: its author may have mended it. Raises InputError."""
    out = runs_dir / CASES_FOLDER / _folder_name(instance.instance_id)
    if (out / MANIFEST).is_file():
        return load_case(out)
    base = find_commit(clone, instance.base_commit)
    snapshot = read_commit(base.repository, base.id)
    changes: Files = {}
    for key, text in (("patch", instance.patch), ("test_patch", instance.test_patch)):
        try:
            # SWT-bench's own data sets wrap a patch in tags.
            changes |= apply_patch(snapshot, re.sub(r"\A<patch>\n|\n</patch>\s*\Z", "", text).encode())
        except Rejected as rejection:
            raise InputError(f"its {key} doesn't apply to {instance.base_commit}: {rejection.line}") from None
    return write_case(out, instance.instance_id, base, snapshot, changes, instance.problem_statement)


def grade_prediction(case: Case, instance_id: str, model: str, patch: bytes, runs_dir: Path, grader: Grader) -> Grade:
    """Grades a patch by both measures, as a run in the group `model`. A run that has both already is kept."""
    folder = RunFolder.named(runs_dir, _folder_name(f"{instance_id}.{model}")[:200])
    if not folder.exists():
        workflow.adopt_patch(folder, workflow.new_run(folder.path.name, case, None, model), patch, case)
    elif folder.has_other_patch(patch) or folder.read_run().group != model:
        raise InputError(f"{folder.path} has another prediction, and is never overwritten. Choose another --runs-dir.")
    with folder.locked():
        grade = folder.read_grade()
        if not (grade and grade.is_charged):
            grade = workflow.evaluate(folder, case, grader, patch)
        if grade.is_charged and grade.fail_to_pass is None:
            grade = msgspec.structs.replace(grade, fail_to_pass=_fail_to_pass(case, patch, grader))
            folder.save(grade)
    return grade


def _fail_to_pass(case: Case, patch: bytes, grader: Grader) -> bool:
    try:
        changes = apply_patch(case.snapshot, patch)
    except Rejected:
        return False
    # The fix has the last word on its own files, so that a patch can't bring a fix of its own.
    changes = {path: file for path, file in changes.items() if path not in case.fixed}
    return fails_then_passes(grader.runner(case), changes, list(files_with_tests(case.file.language, changes)))


@dataclass(frozen=True)
class ModelScore:
    """One model's counts over the instances that could be graded."""

    model: str
    instances: int
    applied: int
    fail_to_pass: int
    effective: int


def score(model: str, grades: Mapping[str, Grade]) -> ModelScore:
    """Broken cases and lab failures are left out."""
    charged = [grade for grade in grades.values() if grade.is_charged]
    return ModelScore(
        model,
        len(charged),
        sum(grade.gates[0].status == "pass" for grade in charged),
        sum(bool(grade.fail_to_pass) for grade in charged),
        sum(grade.outcome == "effective" for grade in charged),
    )
