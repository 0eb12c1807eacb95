"""The diff of a folder against its pristine state, as a patch that `git apply` takes.

The folder's own .git is never read, so it may be damaged, hostile or absent. Its files go, byte for byte, into a
private repository: no filter, hook or attribute applies, and a nested repository is a folder like any other.
"""

import errno
import io
import math
import os
import re
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import IO, Any

MAX_NEW_FILE_BYTES = 256 * 1024 * 1024
# Git refuses a patch with a name that some file system would take for .git, or with a link for one of its own files.
_REFUSED_NAME = re.compile(rb"(?:^|\\)(?:\.git|git~1)[. ]*(?:$|[\\:])", re.IGNORECASE)
_REFUSED_LINK = re.compile(rb"(?:^|/)(?:\.gitmodules|gitmod~[1-4])[. ]*(?:$|[/:])", re.IGNORECASE)


class DiffError(Exception):
    pass


class PristineTree:
    """A folder's state at one moment, kept in a store outside it."""

    def __init__(self, store: Path, paths: Collection[bytes], git: Sequence[str]) -> None:
        self._store, self._paths, self._program = store.absolute(), set(paths), git
        # Each path that the last diff left out, with the reason.
        self.left_out: dict[str, str] = {}

    @classmethod
    def take(
        cls, tree: Path, store: Path, git: Sequence[str] = ("git",), most_bytes: float = math.inf
    ) -> "PristineTree":
        files = _walk(tree, {})
        if sum(about.st_size for about in files.values()) > most_bytes:
            raise DiffError(f"{tree} holds over {most_bytes / 2**20:.0f} MB")
        pristine = cls(store, files, git)
        (store / "rules").mkdir(parents=True)
        pristine._git("init", "--quiet", "--template=")
        pristine._import("pristine", tree, files)
        for name in map(os.fsdecode, files):
            if Path(name).name == ".gitignore" and not (tree / name).is_symlink():
                (store / "rules" / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(tree / name, store / "rules" / name)
        return pristine

    def diff(self, tree: Path, ignore: bool = True) -> bytes:
        with tempfile.TemporaryFile() as patch:
            self.write_diff(tree, patch, ignore)
            patch.seek(0)
            return patch.read()

    def write_diff(self, tree: Path, patch: IO[bytes], ignore: bool = True, keep: Collection[bytes] = ()) -> None:
        """With `ignore`, new files that the pristine .gitignore files name are left out, but for those in `keep`."""
        self.left_out = {}
        files = _walk(tree, self.left_out)
        new = files.keys() - self._paths
        unwanted = dict.fromkeys(self._ignored(new - set(keep)) if ignore else (), "ignored")
        for path in new - unwanted.keys():
            if files[path].st_size > MAX_NEW_FILE_BYTES:
                unwanted[path] = f"over {MAX_NEW_FILE_BYTES >> 20} MB"
        self.left_out |= {_shown(path): reason for path, reason in sorted(unwanted.items())}
        self._import("changed", tree, {path: about for path, about in files.items() if path not in unwanted})
        self._git("diff-tree", "-r", "--patch", "--binary", "--no-renames", "pristine", "changed", "--", stdout=patch)

    def _ignored(self, paths: Collection[bytes]) -> list[bytes]:
        # `./` keeps a name that starts with a colon from being read as a pattern.
        asked = b"".join(b"./" + path + b"\0" for path in paths)
        found = self._git("check-ignore", "--no-index", "--stdin", "-z", input=asked, fine=(0, 1)) if paths else b""
        return [path.removeprefix(b"./") for path in found.split(b"\0") if path]

    def _import(self, branch: str, tree: Path, files: dict[bytes, os.stat_result]) -> None:
        with tempfile.TemporaryFile(dir=self._store) as stream:
            stream.write(f"commit refs/heads/{branch}\ncommitter lab <lab> 0 +0000\ndata 0\n".encode())
            for path, about in files.items():
                place = os.path.join(os.fsencode(tree), path)
                linked = stat.S_ISLNK(about.st_mode)
                mode = b"120000" if linked else b"100755" if about.st_mode & stat.S_IXUSR else b"100644"
                try:
                    data = os.readlink(place) if linked else Path(os.fsdecode(place)).read_bytes()
                except OSError as error:
                    raise DiffError(f"can't read {_shown(path)}: {error.strerror}") from None
                quoted = re.sub(rb'[\x00-\x1f"\\]', lambda found: b"\\%03o" % found[0][0], path)
                stream.writelines((b'M %s inline "%s"\ndata %d\n' % (mode, quoted, len(data)), data, b"\n"))
            stream.seek(0)
            self._git("-c", "pack.compression=0", "fast-import", "--quiet", "--force", "--depth=0", stdin=stream)

    def _git(self, *arguments: str, fine: tuple[int, ...] = (0,), **streams: Any) -> bytes:
        env = {
            "PATH": os.environ.get("PATH", os.defpath),
            "GIT_DIR": str(self._store / "git"),
            "GIT_WORK_TREE": str(self._store / "rules"),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        done = subprocess.run([*self._program, *arguments], env=env, cwd=self._store / "rules", **streams)
        if done.returncode not in fine:
            raise DiffError(f"git failed: {done.stderr.decode(errors='replace').strip()[-500:]}")
        return bytes(done.stdout or b"")


def _walk(tree: Path, left_out: dict[str, str]) -> dict[bytes, os.stat_result]:
    """Files and links by their paths below the tree. No link is followed."""
    files, folders = {}, [b""]
    while folders:
        folder = folders.pop()
        path = folder
        try:
            for entry in list(os.scandir(os.path.join(os.fsencode(tree), folder))):
                path = os.path.join(folder, entry.name)
                if entry.name == b".git":
                    continue
                if _REFUSED_NAME.search(entry.name) or (entry.is_symlink() and _REFUSED_LINK.search(path)):
                    left_out[_shown(path)] = "git refuses the name"
                elif len(entry.path) >= 4096:
                    left_out[_shown(path)] = "the path is too long"
                elif entry.is_dir(follow_symlinks=False):
                    folders.append(path)
                elif entry.is_symlink() or entry.is_file(follow_symlinks=False):
                    files[path] = entry.stat(follow_symlinks=False)
                else:
                    left_out[_shown(path)] = "neither a file nor a link"
        except OSError as error:
            if error.errno != errno.ENAMETOOLONG:
                raise DiffError(f"can't read {_shown(path) or tree}: {error.strerror}") from None
            left_out[_shown(path)] = "the path is too long"
    return files


def _shown(path: bytes) -> str:
    return path.decode(errors="backslashreplace")


def diff_trees(pristine: Path, changed: Path, ignore: bool = True) -> bytes:
    with tempfile.TemporaryDirectory(prefix="shellproof-diff-") as store:
        return PristineTree.take(pristine, Path(store)).diff(changed, ignore)


def diff_stats(patch: bytes | Iterable[bytes]) -> tuple[int, int, int]:
    """Files, inserted lines and deleted lines of a patch, whole or as its lines."""
    files, insertions, deletions, in_hunk = set(), 0, 0, False
    for line in io.BytesIO(patch) if isinstance(patch, bytes) else patch:
        if line.startswith(b"diff --git "):
            # A file that becomes a link appears twice.
            files.add(line)
            in_hunk = False
        elif line.startswith(b"@@ "):
            in_hunk = True
        elif in_hunk:
            insertions += line.startswith(b"+")
            deletions += line.startswith(b"-")
    return len(files), insertions, deletions
