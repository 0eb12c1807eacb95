"""The steps of one run: prepare, capture and evaluate."""

import hashlib
import shutil
from pathlib import Path

import msgspec

from shellproof.errors import InputError
from shellproof.files.access import write_atomically
from shellproof.files.escape import visible
from shellproof.files.secrets import Secrets, names_in
from shellproof.grading.cases.case import Case, load_case
from shellproof.grading.cases.version import Version
from shellproof.grading.evidence.command import CommandResult
from shellproof.grading.hiding import case_secrets, hide_grade, hide_patch, put_back
from shellproof.grading.measures.grader import Grader
from shellproof.grading.records import AgentUsage, Grade, RunRecord
from shellproof.grading.retrieval.context import retrieve, share_of_fix
from shellproof.grading.run.runs import RunFolder
from shellproof.grading.run.workspace import make_workspace, planted_files, task_text, workspace_diff
from shellproof.tasks.hiding.text import hide_text


def new_run(
    run_id: str, case: Case, version: Version | None, group: str = "", demonstration: bool = False
) -> RunRecord:
    run = RunRecord(
        id=run_id,
        case=case.name,
        case_file=str(case.path),
        fingerprints=case.fingerprints(),
        group=group or (version.name if version else "patch"),
        demonstration=demonstration,
    )
    if version is None:
        return run
    task, context_bytes = task_text(case, version)
    return msgspec.structs.replace(
        run,
        version_fingerprint=version.fingerprint,
        control_for=version.file.control_for,
        context_bytes=context_bytes + sum(len(file.data) for file in version.files.values()),
        retrieved=share_of_fix(case, retrieve(case, version)),
        price=version.file.price,
        planted=tuple(planted_files(case, version, task)),
    )


def prepare(folder: RunFolder, case: Case, version: Version, run: RunRecord) -> None:
    with folder.creating() as draft:
        make_workspace(draft.workspace, case, planted_files(case, version, task_text(case, version)[0]))
        draft.save(run)


def adopt_patch(folder: RunFolder, run: RunRecord, patch: bytes, case: Case | None = None) -> None:
    """A new run, for a patch that was made elsewhere."""
    with folder.creating() as draft:
        draft.save(run)
        save_patch(draft, patch, case)


def check_same_run(folder: RunFolder, wanted: RunRecord, group_given: bool) -> None:
    """Lets the command that made a run be given again, as after an interruption. Raises InputError for another."""
    saved = folder.read_run()
    differences = {
        "group": group_given and saved.group != wanted.group,
        "agent version": wanted.version_fingerprint not in ("", saved.version_fingerprint),
        "demonstration label": wanted.demonstration and not saved.demonstration,
    }
    if different := [what for what, differs in differences.items() if differs]:
        raise InputError(
            f"{folder.path} has another {different[0]}, and a run is never overwritten. Choose another --run-id."
        )


def case_of(run: RunRecord, moved_to: str | None = None) -> Case:
    if moved_to is None and not Path(run.case_file).is_file():
        raise InputError(f"The case of run {run.id} is no longer at {run.case_file}. Say where it is with --case.")
    case = load_case(moved_to or run.case_file)
    if case.fingerprints()["snapshot"] != run.fingerprints.get("snapshot"):
        raise InputError(f"The snapshot of {case.path} isn't the one that run {run.id} was prepared from.")
    return case


def save_patch(folder: RunFolder, patch: bytes, case: Case | None = None) -> None:
    """Saves a patch with its credentials hidden, and its case's. Until a run is graded, it may be taken again."""
    grade = folder.read_grade()
    if grade and grade.is_charged and folder.has_other_patch(patch):
        raise InputError(f"{folder.path} is graded, and its patch is never overwritten. Make a new run.")
    hidden = hide_patch(case_secrets(case) if case else Secrets(), patch)
    digest = "" if hidden == patch else hashlib.sha256(patch).hexdigest()
    folder.save(msgspec.structs.replace(folder.read_run(), real_patch=digest))
    write_atomically(folder.patch, hidden)


def real_patch(folder: RunFolder, case: Case) -> bytes | None:
    """The run's patch with its credentials, from the case or the workspace. None when neither has them."""
    saved, run = folder.patch.read_bytes(), folder.read_run()
    if not run.real_patch:
        return saved
    if not folder.has_other_patch(patch := put_back(case_secrets(case), saved)):
        return patch
    if folder.workspace.is_dir() and not folder.has_other_patch(patch := workspace_diff(folder.workspace, case, run)):
        return patch
    return None


def capture(folder: RunFolder, case: Case) -> bytes:
    if not folder.workspace.is_dir():
        raise InputError(f"{folder.path} has no workspace to capture.")
    patch = workspace_diff(folder.workspace, case, folder.read_run())
    if not patch and (folder.path / "agent").exists():
        raise InputError(f"The agent of {folder.path} had no fair try, so there is nothing to grade. Make a new run.")
    save_patch(folder, patch, case)
    return patch


def note_usage(folder: RunFolder, usage: AgentUsage) -> None:
    if given := {key: value for key, value in msgspec.structs.asdict(usage).items() if value is not None}:
        run = folder.read_run()
        folder.save(msgspec.structs.replace(run, usage=msgspec.structs.replace(run.usage, **given)))


def evaluate(folder: RunFolder, case: Case, grader: Grader, patch: bytes | None = None) -> Grade:
    """Saves the grade, and in logs/ each command's output and reports. A fault never replaces an earlier grade.

    `patch` is the run's real patch, where the caller has it.
    """
    if not folder.patch.is_file():
        raise InputError(f"{folder.path} has no patch yet. Run `shellproof tests capture` first, or give --patch.")
    if patch is None and (patch := real_patch(folder, case)) is None:
        lacking = ", ".join(names_in(folder.patch.read_text(errors="replace")))
        raise InputError(f"{folder.patch} lacks the values of {lacking}. Capture it again, or give it with --patch.")
    logs: dict[str, bytes] = {}

    def keep(name: str, finished: CommandResult) -> None:
        logs[f"{name}.log"] = visible(finished.output).encode()
        # The patch's code chose these names, so none of them becomes a path.
        logs.update(
            {f"{name}-{n}{Path(key).suffix[:5]}": data for n, (key, data) in enumerate(finished.reports.items(), 1)}
        )

    grade, earlier = grader.grade(case, patch, keep), folder.read_grade()
    # Whatever the patch or any log names as a credential is then hidden in all of them.
    hide_patch(secrets := case_secrets(case), patch)
    for data in logs.values():
        hide_text(secrets, data)
    grade = hide_grade(secrets, grade)
    if grade.is_charged or not (earlier and earlier.is_charged):
        shutil.rmtree(folder.path / "logs", ignore_errors=True)
        (folder.path / "logs").mkdir(exist_ok=True)
        for name, data in logs.items():
            write_atomically(folder.path / "logs" / name, hide_text(secrets, data))
        folder.save(grade)
    return grade
