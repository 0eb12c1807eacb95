"""Writes the folder of a new case: case.yaml, the fixed files and the gold patch."""

import os
import re
import secrets
import shutil
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import yaml

from shellproof.errors import InputError
from shellproof.grading.cases.case import BUG_REPORT_WORDING, MANIFEST, Case, load_case
from shellproof.grading.new_case.go_project import go_settings
from shellproof.grading.new_case.java_project import java_settings
from shellproof.grading.new_case.javascript_project import javascript_settings
from shellproof.grading.new_case.python_project import python_settings
from shellproof.grading.new_case.split import split_changes
from shellproof.grading.trees import Files, changes_between, diff_between, git, read_commit, with_changes, write_files

FIXED, GOLD = "hidden/fixed", "hidden/gold.diff"
# Real suites are slower than the default allows for, above all under coverage.
TIMEOUT = 600
_OPENING, _TASK = BUG_REPORT_WORDING


@dataclass(frozen=True)
class Commit:
    repository: Path
    id: str
    parents: tuple[str, ...]
    day: date
    message: str


def _ask_git(repository: Path, *arguments: str) -> str:
    """What git prints, or nothing when it fails."""
    done = git(*arguments, cwd=repository, inside=True)
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()


def find_commit(repository: Path, name: str) -> Commit:
    """Raises InputError unless the folder is in a git repository that has this commit."""
    if not repository.is_dir() or not (git_dir := _ask_git(repository, "rev-parse", "--absolute-git-dir")):
        raise InputError(f"{repository} isn't a git repository. Clone the project, and name its folder.")
    top = Path(_ask_git(repository, "rev-parse", "--show-toplevel") or git_dir)
    if not (full := _ask_git(top, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")):
        raise InputError(f"{repository} has no commit {name!r}. Check the id, or fetch more of the history.")
    about = _ask_git(top, "log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%cs %P%n%B", full, "--")
    first_line, _, message = about.partition("\n")
    day, *parents = first_line.split()
    return Commit(top, full, tuple(parents), date.fromisoformat(day), message)


def case_from_commit(
    repository: Path, commit: str, out: Path | None, name: str = "", python: str = "", debian_jars: bool = False
) -> Case:
    """Writes a case whose snapshot is the commit's first parent, and returns it.

    `out`, `name` and `python` have defaults. Raises InputError when `out` holds anything, or when the commit
    isn't a change to source code together with its tests.
    """
    fix = find_commit(repository, commit)
    if not fix.parents:
        raise InputError(f"{commit} has no parent, so there is no buggy version. In a shallow clone, fetch more.")
    base = find_commit(fix.repository, fix.parents[0])
    snapshot = read_commit(base.repository, base.id)
    changes = changes_between(snapshot, read_commit(fix.repository, fix.id))
    # Trailers name people, and say nothing about the bug.
    message = re.sub(r"(?im)^[\w-]+-by:.*\n?", "", fix.message).strip()
    report = f"{_OPENING}\n\n{message}"
    name = name or f"{fix.repository.name.removesuffix('.git')}-{fix.id[:7]}"
    return write_case(
        out or Path("cases", _tidy_name(name)), name, base, snapshot, changes, report, python, debian_jars
    )


def write_case(
    out: Path,
    name: str,
    base: Commit,
    snapshot: Files,
    changes: Files,
    report: str,
    python: str = "",
    debian_jars: bool = False,
) -> Case:
    """Writes the case that `changes`, a fix with its tests, make of the files of `base`. Raises InputError."""
    if os.path.lexists(out) and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists, and a case is never overwritten. Choose another --out.")
    try:
        split = split_changes(snapshot, changes)
        settings: dict[str, Any] = {"python": python}
        if split.language == "python":
            settings = python_settings(with_changes(snapshot, changes), split, base.day, python)
        elif split.language == "javascript":
            settings |= javascript_settings(snapshot, changes)
        elif split.language == "java":
            settings |= java_settings(with_changes(snapshot, changes), split, debian_jars)
        else:
            settings |= go_settings(with_changes(snapshot, changes), split)
    except InputError as error:
        raise InputError(f"Can't make a case of {name}: {error}.") from None
    removed = [path for path, file in split.fix.items() if file.kind == "absent"]
    tag = _ask_git(base.repository, "describe", "--tags", "--abbrev=0", "--match=*[0-9].[0-9]*", base.id)
    manifest = {
        "format": 1,
        "name": _tidy_name(name),
        "language": split.language,
        "repo": str(base.repository),
        "commit": base.id,
        "version_tag": tag if re.fullmatch(r"\w[\w.+/@-]*", tag) else "",
        "targets": split.targets,
        "allowed_paths": split.allowed_paths,
        "prompt": "\n".join(line.rstrip() for line in f"{report}\n\n{_TASK}".expandtabs().splitlines()) + "\n",
        **settings,
        "timeout": TIMEOUT,
        "bug": {"fixed": FIXED} | ({"removed": removed} if removed else {}),
        "gold": GOLD,
    }
    out = out.resolve()
    # The folder gets its name only when it is whole and loads.
    draft = out.with_name(f".partial-{secrets.token_hex(6)}")
    try:
        write_files(with_changes({}, split.fix), draft / FIXED)
        old_tests = {path: snapshot[path] for path in split.tests if path in snapshot}
        (draft / GOLD).write_bytes(diff_between(old_tests, with_changes({}, split.tests), split.tests))
        given = {key: value for key, value in manifest.items() if value}
        (draft / MANIFEST).write_text(
            yaml.dump(given, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120), "utf-8"
        )
        load_case(draft)
        if out.is_dir():
            for each in draft.iterdir():
                each.rename(out / each.name)
        else:
            draft.rename(out)
    except OSError as error:
        raise InputError(f"Can't write {out}: {error.strerror}") from None
    except InputError as error:
        reason = re.sub(r"^.*?case\.yaml:\d+: ", "", str(error))
        raise InputError(f"Can't make a case of {name}: {reason}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return load_case(out)


def _tidy_name(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


class _Dumper(yaml.SafeDumper):
    """Writes text of several lines as a block, which is easier to edit."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
