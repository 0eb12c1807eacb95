"""Applies a patch to a snapshot, and checks where it reaches."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from shellproof.errors import InputError
from shellproof.grading.records import Rejected
from shellproof.grading.trees import Files, changes_between, git, matches, read_files, write_files

MOST_PATCH_BYTES = 20 * 1024 * 1024
# What is done to a patch on its way into a file. None of it is the agent's work, so none of it is graded.
_DAMAGE = {
    r"\A[^\n]{0,8}\0": "the file isn't UTF-8 text; PowerShell's `>` writes UTF-16",
    r"(?m)^(?:\x1b|\^\[)\[[\d;]*m(?:diff |--- |\+\+\+ |@@ )": "the patch has colour codes",
    r"(?m)^(?:diff --git|\+\+\+|---) [^\n]*(?:\r[^\n]|\^M$| \r?$)": "the patch's line ends are damaged",
    r"(?m)^\"?(?:diff --git|---) [^\n]*\\n(?:---|\+\+\+) [^\n]*\\n@@ ": "the patch's line ends are spelt out as `\\n`",
    r"(?m)^\+\+\+ [^\n]*\n\r?\n@@ ": "the patch's line ends are doubled",
}


def read_patch(path: Path) -> bytes:
    """Reads a patch from a file. Raises InputError when it is too large, or was damaged as it was saved."""
    try:
        with path.open("rb") as file:
            data = file.read(MOST_PATCH_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: can't read it: {error.strerror}") from None
    if len(data) > MOST_PATCH_BYTES:
        raise InputError(f"{path}: the patch is over the limit of {MOST_PATCH_BYTES >> 20} MB")
    # The files in a patch may have any encoding, so bytes that aren't UTF-8 are kept as they are.
    text = data.decode("utf-8-sig", "surrogateescape")
    # A hunk's lines may look like anything, so only the part up to the first hunk is examined.
    first_hunk = re.search(r"@@ -\d", text)
    head = text[: first_hunk.end()] if first_hunk else text[:10_000]
    for pattern, damage in _DAMAGE.items():
        if found := re.search(pattern, head):
            line = head.count("\n", 0, found.start()) + 1
            raise InputError(f"{path}:{line}: {damage}. Save it again with `git diff --no-color --output=FILE`.")
    return text.encode("utf-8", "surrogateescape")


def apply_patch(snapshot: Files, patch: bytes) -> Files:
    """The files that the patch changes. git refuses paths that leave the folder, and nothing of the patch runs."""
    if not patch.strip():
        raise Rejected("applies", "patch", "the diff is empty")
    if re.search(rb"(?m)^\+\+\+ .*\r$", patch):
        # git writes no carriage return in a header, so an editor has converted the whole file.
        patch = patch.replace(b"\r\n", b"\n")
    if not patch.endswith(b"\n"):
        patch += b"\n"
    # `git diff --no-prefix` and `diff -u` name files with no folder to strip.
    prefixed = re.search(rb'(?m)^(?:diff --git "?a/|\+\+\+ "?b/|--- "?a/)', patch)
    named = [name.decode(errors="replace") for name in re.findall(rb"(?m)^\+\+\+ ([^\t\n/]+)/", patch)]
    known = {path.partition("/")[0] for path in snapshot} | {"tests", "test"}
    strip = "-p1" if prefixed or (named and named[0] not in known) else "-p0"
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
        if not matches(path, allowed):
            verb = "deletes" if file.kind == "absent" else "edits" if path in snapshot else "adds"
            raise Rejected("paths", "path", f"{verb} {path}, which is outside {', '.join(allowed)}")
        if file.kind == "link":
            raise Rejected("paths", "path", f"{path} is a symbolic link, which could lead anywhere")
        if not path.isprintable() or "__pycache__" in PurePosixPath(path).parts:
            raise Rejected("paths", "path", f"{path!a} isn't the name of a source file")
