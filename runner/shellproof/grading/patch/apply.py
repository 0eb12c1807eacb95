"""Applies a patch to a snapshot, and checks where it reaches."""

import codecs
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from shellproof.errors import InputError
from shellproof.files.access import read_bytes
from shellproof.files.patterns import matches_in_case
from shellproof.grading.records import Rejected
from shellproof.grading.trees import Files, changes_between, git, read_files, write_files

MOST_PATCH_BYTES = 20 * 1024 * 1024
_SAVE_AGAIN = "Save it again with `git diff --no-color --output=FILE`."


def read_patch(path: Path) -> bytes:
    """Reads a patch from a file. Raises InputError when it is too large, or was damaged as it was saved."""
    patch = read_bytes(path, MOST_PATCH_BYTES).removeprefix(codecs.BOM_UTF8)
    # What was done to a patch on its way into a file isn't the agent's work. It shows in the first file's header.
    head, hunk, _ = patch.partition(b"@@ -")
    header = head[max(head.rfind(b"--- "), 0) :]
    line = head.removesuffix(header).count(b"\n") + 1
    text = header.decode(errors="replace")
    if "\0" in text or "\ufffd" in text:
        raise InputError(f"{path}:{line}: the file isn't UTF-8; PowerShell's `>` writes UTF-16. {_SAVE_AGAIN}")
    if hunk and text.startswith("--- ") and "+++ " in text:
        # The hunks may be wrong through the agent's fault, so git gets an empty one.
        names = _names_in(header + b"@@ -0,0 +0,0 @@\n", "--recount")
        if not names or names[0].endswith((" ", "^M")):
            raise InputError(f"{path}:{line}: the patch has colour codes, or its line ends are damaged. {_SAVE_AGAIN}")
    return patch


def _names_in(patch: bytes, *options: str) -> list[str]:
    """The paths that git reads in a patch, with no folder stripped. Empty if it can't read the patch that way."""
    listed = git("apply", "-p0", "--numstat", "-z", *options, "-", cwd=Path(tempfile.gettempdir()), stdin=patch).stdout
    return [row.split("\t", 2)[2] for row in listed.decode(errors="replace").split("\0") if row]


def apply_patch(snapshot: Files, patch: bytes) -> Files:
    """The files that the patch changes. git refuses paths that leave the folder, and nothing of the patch runs."""
    if not patch.strip():
        raise Rejected("applies", "patch", "the diff is empty")
    # git writes no carriage return in a header, so an editor has converted the whole file. No option of git undoes it.
    if converted := re.search(rb"(?m)^\+\+\+ [^\r\n]*(\r+\n)", patch):
        patch = patch.replace(converted[1], b"\n")
    if not patch.endswith(b"\n"):
        patch += b"\n"
    # `git diff --no-prefix` and `diff -u` name files with no folder to strip.
    names = _names_in(patch)
    tops = [name.partition("/")[0] for name in names if "/" in name]
    known = {path.partition("/")[0] for path in snapshot} | {"tests", "test"}
    strip = "-p0" if names and {"a", "b"}.isdisjoint(tops) and known.issuperset(tops[:1]) else "-p1"
    with tempfile.TemporaryDirectory(prefix="shellproof-patch-") as folder:
        write_files(snapshot, Path(folder))
        command = ("apply", strip, "--whitespace=nowarn")
        done = git(*command, "-", cwd=Path(folder), stdin=patch)
        if done.returncode and git(*command, "--ignore-whitespace", "-", cwd=Path(folder), stdin=patch).returncode:
            said = done.stderr.decode(errors="replace").strip().splitlines() or ["git apply failed"]
            escapes = re.search("invalid path|beyond a symbolic link", said[0])
            raise Rejected("applies", "path" if escapes else "patch", said[0])
        try:
            changes = changes_between(snapshot, read_files(Path(folder), skipped=()))
        except InputError as error:
            raise Rejected("applies", "patch", str(error).replace(folder, "the patched snapshot")) from None
    if not changes:
        raise Rejected("applies", "patch", "the diff changes nothing")
    return changes


def check_paths(changes: Files, snapshot: Files, allowed: Sequence[str]) -> None:
    """A rename is a deletion and an addition, so both of its ends are checked."""
    for path, file in changes.items():
        if not matches_in_case(path, allowed):
            verb = "deletes" if file.kind == "absent" else "edits" if path in snapshot else "adds"
            raise Rejected("paths", "path", f"{verb} {path}, which is outside {', '.join(allowed)}")
        if file.kind == "link":
            raise Rejected("paths", "path", f"{path} is a symbolic link, which could lead anywhere")
        if not path.isprintable() or "__pycache__" in PurePosixPath(path).parts:
            raise Rejected("paths", "path", f"{path!a} isn't the name of a source file")
