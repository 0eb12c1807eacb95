"""Makes the workspace that an agent sees, and takes the agent's diff out of it."""

import os
import shutil
import tempfile
from pathlib import Path

from shellproof.errors import LabError
from shellproof.files.escape import md_block
from shellproof.files.patterns import matches_in_case
from shellproof.grading.cases.case import Case
from shellproof.grading.cases.version import Version
from shellproof.grading.hiding import case_secrets, hide_files, restore_files
from shellproof.grading.records import RunRecord
from shellproof.grading.retrieval.context import retrieve
from shellproof.grading.trees import (
    ABSENT,
    NEVER_READ,
    File,
    Files,
    diff_between,
    git,
    read_files,
    text_of,
    with_changes,
    write_files,
)

TASK_FILE = "TASK.md"
# What an editor or a test run leaves in a workspace. New files with these names are no part of the agent's work.
_LEAVINGS = (
    *(".vscode", ".idea", "target", "build", "mutants", "htmlcov", "coverage.xml"),
    *(".classpath", ".project", ".settings", ".gradle", "**/*.egg-info/", "coverage"),
)
_BYPRODUCTS = (".class", ".pyc", ".swp")


def task_text(case: Case, version: Version) -> tuple[str, int]:
    """The task file, and how many of its bytes are context."""
    file = case.file
    shown = {name: each for name, each in sorted(case.snapshot.items()) if matches_in_case(name, file.context)}
    context = [f"### {name}\n\n{md_block(text_of(each), '')}" for name, each in shown.items()]
    context += filter(None, [version.context_for(case.name).strip(), retrieve(case, version).text.strip()])
    parts = [
        "# Task",
        version.file.instructions.strip(),
        file.prompt.strip(),
        "## Code to test\n\n" + "\n".join(f"- `{target}`" for target in file.targets),
        "Test these functions: " + ", ".join(f"`{name}`" for name in file.functions) if file.functions else "",
        "## Paths that you may change\n\n" + "\n".join(f"- `{pattern}`" for pattern in file.allowed_paths),
        "Change nothing else. You may strengthen or correct an existing test, but don't weaken or delete one.",
        *(["## Context", *context] if context else []),
    ]
    return "\n\n".join(filter(None, parts)) + "\n", len("".join([version.file.instructions, *context]).encode())


def planted_files(case: Case, version: Version, task: str) -> Files:
    """The version's `.github` replaces the repository's whole, or two versions would act at once."""
    replaced = {name: ABSENT for name in case.snapshot if name.startswith(".github/") and version.files}
    return replaced | version.files | {TASK_FILE: File(task.encode())}


def make_workspace(folder: Path, case: Case, planted: Files, hide: bool = True) -> None:
    """With a history of one commit: agents expect a repository, and an editor shows changes against it.

    Without `hide`, it holds the real credentials, and must not be kept.
    """
    snapshot = hide_files(secrets := case_secrets(case), case.snapshot) if hide else case.snapshot
    write_files(with_changes(snapshot, hide_files(secrets, planted) if hide else planted), folder)
    identity = ("-c", "user.name=shellproof", "-c", "user.email=shellproof@localhost")
    for command in (
        ("init", "--quiet", "--template=", "--initial-branch=main"),
        ("add", "--all", "--force"),
        (*identity, "commit", "--quiet", "--message=Start"),
    ):
        if (done := git(*command, cwd=folder)).returncode:
            raise LabError(f"git failed in the new workspace: {done.stderr.decode(errors='replace').strip()}")


def workspace_diff(folder: Path, case: Case, run: RunRecord, hidden: bool = True) -> bytes:
    """Against the snapshot, so it holds what the agent committed too, and none of the files that we put there.

    `hidden` says that the workspace was made with the snapshot's credentials hidden. The diff has the real ones.
    """
    skipped = NEVER_READ | {"node_modules", "venv"}
    now = restore_files(case, read_files(folder, skipped)) if hidden else read_files(folder, skipped)
    ours = {name: case.snapshot.get(name, ABSENT) for name in run.planted}
    unread = {name: file for name, file in case.snapshot.items() if not skipped.isdisjoint(name.split("/"))}
    leavings = {
        name: ABSENT
        for name in now.keys() - case.snapshot.keys()
        if name.endswith(_BYPRODUCTS)
        or (matches_in_case(name, _LEAVINGS) and not matches_in_case(name, case.file.allowed_paths))
    }
    # A headless agent's changes have been through the ignore rules already.
    keep = _tracked(folder) if hidden else list(now)
    return diff_between(case.snapshot, with_changes(now, ours | unread | leavings), keep)


def _tracked(folder: Path) -> list[str]:
    """The files in the workspace's index. It is read in a copy, because a repository's settings can run commands."""
    with tempfile.TemporaryDirectory(prefix="shellproof-index-") as scratch:
        git("init", "--quiet", "--template=", cwd=Path(scratch))
        for index in filter(Path.is_file, (folder / ".git").glob("*index*")):
            shutil.copy(index, Path(scratch, ".git"))
        return os.fsdecode(git("ls-files", "-z", cwd=Path(scratch)).stdout).split("\0")
