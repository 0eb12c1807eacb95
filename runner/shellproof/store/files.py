"""Writing files so that they are whole or absent."""

import errno
import os
import secrets
import tempfile
from pathlib import Path

from shellproof.model.errors import InputError, LabError, ShellproofError


def check_writable_folder(folder: Path) -> None:
    """Makes sure that the folder can be written or made, and makes nothing."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise _unwritable(folder, error) from None


def ensure_writable_folder(folder: Path) -> None:
    check_writable_folder(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(folder, error) from None


def _unwritable(folder: Path, error: OSError) -> ShellproofError:
    # A full disk is the machine's fault; anything else is a wrong choice of folder.
    kind = LabError if error.errno == errno.ENOSPC else InputError
    return kind(f"Can't write results to {folder}: {error.strerror}. Choose another folder with --out.")


def write_atomically(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        partial.write_bytes(data)
        os.replace(partial, path)
    except OSError as error:
        if partial.exists():
            partial.unlink()
        raise LabError(f"Can't write {path}: {error.strerror}") from None
