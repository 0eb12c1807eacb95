"""Finds what runs have saved in a folder: bundles, plans, task runs and grading runs."""

import fnmatch
import os
from pathlib import Path

from shellproof.errors import InputError

# A folder with this file is one task run or one grading run.
RUN_RECORD = "run.json"


def find_results(top: Path, pattern: str, depth: int | None = None) -> list[Path]:
    """The files below `top` whose names match. With `depth`, only those exactly that many folders down.

    They are sorted by path, with folder 10 after folder 9.
    """
    found: list[Path] = []
    # Only a search with a depth can follow links and be sure to end.
    for parent, folders, names in os.walk(top, followlinks=depth is not None):
        level = len(Path(parent).relative_to(top).parts)
        here = fnmatch.filter(names, pattern) if depth in (None, level) else []
        found += (Path(parent, name) for name in here if os.path.isfile(Path(parent, name)))
        if level == depth or (here and pattern == RUN_RECORD):
            folders.clear()
        elif pattern == RUN_RECORD:
            # Hidden folders hold drafts, and the runs that a resume set aside.
            folders[:] = [name for name in folders if not name.startswith(".")]
    return sorted(found, key=lambda path: [(len(part) if part.isdigit() else 0, part) for part in path.parts])


def require_results(top: Path, pattern: str, lack: str) -> list[Path]:
    """As `find_results`, but an empty search raises InputError. `lack` says what the folder lacks."""
    if found := find_results(top, pattern):
        return found
    raise InputError(f"{top}: {lack if top.exists() else 'no such file or folder'}")
