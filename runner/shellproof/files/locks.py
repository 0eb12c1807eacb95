"""Keeps two shellproof processes from working in one results folder."""

from contextlib import AbstractContextManager
from pathlib import Path

import filelock

from shellproof.errors import InputError


def lock_folder(folder: Path) -> AbstractContextManager[object]:
    """Takes the folder until the `with` block ends. Raises InputError if it is taken or can't be written."""
    try:
        return filelock.FileLock(folder / ".lock").acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"Another shellproof is working on {folder}.") from None
    except OSError as error:
        raise InputError(f"Can't write to {folder}: {error.strerror}") from None
