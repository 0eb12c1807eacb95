"""Finds the plan files that an agent writes, as they appear and change."""

import os
import stat
from collections.abc import Iterator, Sequence

MAX_PLAN_BYTES = 2 * 1024 * 1024
MAX_PLANS = 200


class PlanWatcher:
    """Files that are there at the start, such as a repository's old plans, count only once they change."""

    def __init__(self, folders: Sequence[str], suffixes: Sequence[str]) -> None:
        self._folders, self._suffixes = folders, tuple(suffixes)
        self._seen = {path: _stamp(about) for path, _, about in self._files()}
        self._reported: set[str] = set()

    def changes(self) -> Iterator[tuple[str, str, bytes]]:
        """Path, name below its folder and content of each new or changed plan, the newest last."""
        for path, name, about in sorted(self._files(), key=lambda file: file[2].st_mtime_ns):
            if self._seen.get(path) == _stamp(about) or len(self._reported | {path}) > MAX_PLANS:
                continue
            if (content := _read(path)) is not None:
                self._seen[path] = _stamp(about)
                self._reported.add(path)
                yield path, name, content

    def _files(self) -> Iterator[tuple[str, str, os.stat_result]]:
        for folder in self._folders:
            for parent, _, names in os.walk(folder) if os.path.realpath(folder) == folder else ():
                for path in (os.path.join(parent, name) for name in names if name.endswith(self._suffixes)):
                    try:
                        about = os.lstat(path)
                    except OSError:
                        continue
                    if stat.S_ISREG(about.st_mode):
                        yield path, os.path.relpath(path, folder), about


def _stamp(about: os.stat_result) -> tuple[int, int]:
    return about.st_ctime_ns, about.st_size


def _read(path: str) -> bytes | None:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            # The agent may have swapped the file, or a folder above it, since it was listed.
            opened = os.readlink(f"/proc/self/fd/{file.fileno()}")
            genuine = opened == path and stat.S_ISREG(os.fstat(file.fileno()).st_mode)
            return file.read(MAX_PLAN_BYTES) if genuine else None
    except OSError:
        return None
