"""Folders as trees in memory, with hidden files, modes and symbolic links."""

import io
import os
import stat
import subprocess
import tarfile
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from shellproof.errors import InputError, LabError
from shellproof.guest.task.treediff import DiffError, PristineTree
from shellproof.sandbox.images.staging import digest


class File(NamedTuple):
    data: bytes
    kind: Literal["file", "program", "link", "absent"] = "file"


Files = dict[str, File]

ABSENT = File(b"", "absent")
MOST_BYTES = 200 * 1024 * 1024
MOST_FILES = 50_000
# History could give away a fix, and the others are left by running tools.
NEVER_READ = frozenset(
    {".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".venv", ".DS_Store"}
    | {".coverage"}
)


def read_files(folder: Path, skipped: Iterable[str] = NEVER_READ) -> Files:
    files: Files = {}
    room, skipped = MOST_BYTES, frozenset(skipped)
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in skipped]
        for path in (Path(parent, name) for name in (*names, *folders) if name not in skipped):
            try:
                about, name = path.lstat(), path.relative_to(folder).as_posix()
                if stat.S_ISLNK(about.st_mode):
                    files[name] = File(os.fsencode(os.readlink(path)), "link")
                elif stat.S_ISREG(about.st_mode):
                    if (room := room - about.st_size) < 0 or len(files) >= MOST_FILES:
                        raise _too_large(folder)
                    files[name] = File(path.read_bytes(), "program" if about.st_mode & 0o100 else "file")
            except OSError as error:
                raise InputError(f"{path}: can't read it: {error.strerror}") from None
    return files


def read_commit(repository: Path, commit: str) -> Files:
    """The files of one commit, with nothing of the history around it."""
    listed = git("ls-tree", "-r", "-z", "--long", "--end-of-options", commit, cwd=repository, inside=True)
    if listed.returncode:
        raise InputError(f"git can't read {commit!r}: {listed.stderr.decode(errors='replace').strip()}")
    entries = [line.split(b"\t", 1) for line in listed.stdout.split(b"\0") if line]
    blobs = [(about.split(), os.fsdecode(name)) for about, name in entries if about.split()[1] == b"blob"]
    if len(blobs) > MOST_FILES or sum(int(about[3]) for about, _ in blobs) > MOST_BYTES:
        raise _too_large(repository)
    wanted = b"".join(about[2] + b"\n" for about, _ in blobs)
    contents = io.BytesIO(git("cat-file", "--batch", cwd=repository, inside=True, stdin=wanted).stdout)
    files: Files = {}
    for (mode, _, _, size), name in blobs:
        contents.readline()
        data = contents.read(int(size) + 1)[:-1]
        files[name] = File(data, "link" if mode == b"120000" else "program" if mode == b"100755" else "file")
    return files


def _too_large(folder: Path) -> InputError:
    return InputError(f"{folder}: over the limit of {MOST_BYTES >> 20} MB or {MOST_FILES:,} files")


def write_files(files: Mapping[str, File], folder: Path) -> None:
    """Links go last, so that nothing is written through one."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, file in sorted(files.items(), key=lambda item: item[1].kind == "link"):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if file.kind == "link":
            path.symlink_to(os.fsdecode(file.data))
        else:
            path.write_bytes(file.data)
            if file.kind == "program":
                path.chmod(0o755)


def pack_files(files: Mapping[str, File]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, file in sorted(files.items()):
            member = tarfile.TarInfo(name)
            member.mode = 0o755 if file.kind == "program" else 0o644
            # Zip files, and so wheels, can't hold a time before 1980.
            member.mtime = 1_000_000_000
            if file.kind == "link":
                member.type, member.linkname = tarfile.SYMTYPE, os.fsdecode(file.data)
            else:
                member.size = len(file.data)
            archive.addfile(member, io.BytesIO(file.data))
    return packed.getvalue()


def changes_between(old: Mapping[str, File], new: Mapping[str, File]) -> Files:
    return {name: new.get(name, ABSENT) for name in sorted({*old, *new}) if old.get(name) != new.get(name)}


def diff_between(old: Mapping[str, File], new: Mapping[str, File], keep: Iterable[str] = ()) -> bytes:
    """New files that a `.gitignore` of `old` names are left out, but for those in `keep`."""
    with tempfile.TemporaryDirectory(prefix="shellproof-diff-") as scratch:
        write_files(old, before := Path(scratch, "before"))
        write_files(new, after := Path(scratch, "after"))
        try:
            patch = Path(scratch, "patch")
            with patch.open("wb") as output:
                pristine = PristineTree.take(before, Path(scratch, "store"))
                pristine.write_diff(after, output, keep=list(map(os.fsencode, keep)))
            return patch.read_bytes()
        except DiffError as error:
            raise LabError(f"Can't take the diff: {error}") from None


def with_changes(files: Mapping[str, File], changes: Mapping[str, File]) -> Files:
    return {name: file for name, file in {**files, **changes}.items() if file.kind != "absent"}


def fingerprint(files: Mapping[str, File], *parts: str) -> str:
    return digest({f"{file.kind} {name!a}": file.data for name, file in files.items()}, *parts)


def text_of(file: File) -> str:
    return file.data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def git(*arguments: str, cwd: Path, stdin: bytes = b"", inside: bool = False) -> subprocess.CompletedProcess[bytes]:
    """Runs git with none of the user's settings. Unless `inside`, it sees no repository around `cwd`."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}
    if not inside:
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CEILING_DIRECTORIES": str(cwd.resolve().parent)}
    try:
        return subprocess.run(["git", *arguments], cwd=cwd, env=env, input=stdin, capture_output=True)
    except OSError as error:
        raise LabError(f"Can't run git, which grading needs: {error.strerror}") from None
