"""Reads files within a limit, and writes files so that they are whole or absent."""

import contextlib
import errno
import os
import secrets
import tempfile
from collections.abc import Iterable
from pathlib import Path

from shellproof.errors import InputError, LabError, ShellproofError

# Bundles, plans, journals, and the report beside each bundle.
_EVIDENCE = ("*.tar.gz", "plan-????????????.json", "*.unfinished.jsonl", "*--*--????????.md")


def read_bytes(path: Path, limit: int) -> bytes:
    """A file's content. Raises InputError if it can't be read, or is over `limit` bytes."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: can't read it: {error.strerror}") from None
    if len(data) > limit:
        size = f"{limit >> 20} MB" if limit >= 10 << 20 else f"{limit >> 10} KB"
        raise InputError(f"{path}: the file is over the limit of {size}")
    return data


def check_writable_folder(folder: Path) -> None:
    """Makes sure that the folder can be written or made, and makes nothing."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise _unwritable(folder, error) from None


def ensure_writable_folder(folder: Path) -> None:
    """Makes the folder. Raises InputError if it can't be written, and LabError if the disk is full."""
    check_writable_folder(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(folder, error) from None


def _unwritable(folder: Path, error: OSError) -> ShellproofError:
    # A full disk is the machine's fault; anything else is a wrong choice of folder.
    kind = LabError if error.errno == errno.ENOSPC else InputError
    return kind(f"Can't write results to {folder}: {error.strerror}. Choose another folder with --out.")


def check_writable_file(path: Path, append: bool = False) -> None:
    """For a file that a long run ends with, so that a wrong path is refused first."""
    if os.path.isdir(path):
        raise InputError(f"Can't write {path}: it is a folder")
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise InputError(f"Can't write {path}: {path} isn't writable")
    if os.path.exists(path) and (append or path.is_symlink() or not path.is_file()):
        return
    # The file is replaced through a new one beside it. Only trying shows whether the folder allows that.
    nearest = next(each for each in path.absolute().parents if os.path.lexists(each))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"Can't write {path}: {nearest} isn't writable as a folder: {error.strerror}") from None


def check_not_overwriting(output: Path, inputs: Iterable[Path] = ()) -> None:
    """Raises InputError if the file exists and is one of the inputs, under any name, or is evidence of a run."""
    if not output.is_file():
        return
    if any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"Can't write {output}: this command reads that file. Name another.")
    real = output.resolve()
    # A bundle may have been renamed, and no report is ever compressed.
    with contextlib.suppress(OSError), real.open("rb") as file:
        if _is_a_run(real.parent) or any(map(real.match, _EVIDENCE)) or file.read(2) == b"\x1f\x8b":
            raise InputError(f"Can't write {output}: it is the evidence of a run. Name another file.")


def _is_a_run(folder: Path) -> bool:
    """Whether it is a task run's or a grading run's. A user's own run.json lists no checksums."""
    record = folder / "run.json"
    return (folder / "grade.json").is_file() or (record.is_file() and b'\n  "checksums": {' in record.read_bytes())


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces the file in one step. Raises LabError if it can't, and then leaves the old file as it was."""
    partial = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        partial.write_bytes(data)
        os.replace(partial, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        raise LabError(f"Can't write {path}: {error.strerror}") from None


def write_output(path: Path, text: str, append: bool = False) -> None:
    """For a path that the user named: its folder is made, and a link, a pipe or a device is written through."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if append or (path.exists() and not path.is_file()) or path.is_symlink():
            with path.open("ab" if append else "wb") as file:
                file.write(text.encode())
        else:
            write_atomically(path, text.encode())
    except OSError as error:
        raise LabError(f"Can't write {path}: {error.strerror}") from None
