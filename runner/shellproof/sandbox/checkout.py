"""Chooses the files of a checkout that may go into a build: its code as it is on disk, and none of its secrets."""

import itertools
import os
import subprocess
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from shellproof.model.errors import InputError

MAX_FILES = 100_000
# Left out even where git tracks them.
_SECRETS = (".env", ".env.*", "*.env", ".envrc", ".npmrc", ".pypirc", ".netrc", ".git-credentials", ".git")
# Left out unless git tracks them.
_LIKELY_SECRETS = (
    ".*",
    "*.pem",
    "*.key",
    "*.p12",
    "id_rsa*",
    "id_ecdsa*",
    "id_ed25519*",
    "credentials.json",
    "secrets.json",
)
_GENERATED = ("__pycache__", "node_modules", "*.egg-info")
# These hidden files are kept, because they decide what a build packs.
_ALWAYS_KEPT = (".gitignore", ".npmignore")


class Checkout:
    """A folder, in a git repository or not. In one, what git ignores is left out; uncommitted changes are kept."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._tracked = set(self._git("ls-files", "-z", "--recurse-submodules").split("\0")) - {""}
        # A folder can lie inside a repository that tracks none of its files. It then counts as a plain folder.
        self._in_git = bool(self._tracked) or (folder / ".git").exists()
        self.prefix = PurePosixPath(self._git("rev-parse", "--show-prefix").rstrip("\n") if self._tracked else "")
        self._top = self._folder.parents[len(self.prefix.parts) - 1] if self.prefix.parts else self._folder

    def version_tag(self) -> str | None:
        if not self._in_git:
            return None
        return self._git("describe", "--tags", "--abbrev=0", "--match", "*[0-9].[0-9]*").strip() or None

    def names(self) -> list[PurePosixPath]:
        others = self._git("ls-files", "-z", "--others", "--exclude-standard").split("\0") if self._in_git else []
        listed = (self._tracked | set(others)) - {""} or set(itertools.islice(self._walk(), MAX_FILES + 1))
        if len(listed) > MAX_FILES:
            raise InputError(f"{self._folder}: the source is over the limit of {MAX_FILES:,} files")
        return [PurePosixPath(name) for name in sorted(listed) if self._is_wanted(name)]

    def _is_wanted(self, name: str) -> bool:
        path = self._folder / name
        if not path.is_file() or _is_left_out(PurePosixPath(name), name in self._tracked):
            return False
        # A link with a harmless name must not bring in a secret, or a file from outside the checkout.
        target = path.resolve()
        return target == path or (
            target.is_relative_to(self._top)
            and not _is_left_out(PurePosixPath(target.relative_to(self._top).as_posix()), tracked=False)
        )

    def _walk(self) -> Iterator[str]:
        for parent, folders, names in os.walk(self._folder):
            folders[:] = [
                name
                for name in folders
                if not _matches(name, (".*", *_GENERATED)) and not os.path.exists(Path(parent, name, "pyvenv.cfg"))
            ]
            # setuptools would pack the stale copies that it keeps there.
            if Path(parent).name == "build" and any(name.startswith("bdist.") for name in folders):
                folders.clear()
            yield from (Path(parent, name).relative_to(self._folder).as_posix() for name in names)

    def _git(self, *arguments: str) -> str:
        """Empty where git is missing or has no answer."""
        # Inside a git hook, these variables would point at the hook's repository.
        env = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
        try:
            argv = ["git", "-c", "core.fsmonitor=false", *arguments]
            done = subprocess.run(argv, cwd=self._folder, env=env, stdin=subprocess.DEVNULL, capture_output=True)
        except FileNotFoundError:
            return ""
        return os.fsdecode(done.stdout) if done.returncode == 0 else ""


def _is_left_out(name: PurePosixPath, tracked: bool) -> bool:
    patterns = _SECRETS if tracked else (*_SECRETS, *_LIKELY_SECRETS, *_GENERATED)
    return any(part not in _ALWAYS_KEPT and _matches(part, patterns) for part in name.parts)


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch(name.lower(), pattern) for pattern in patterns)
