"""Chooses the files of a checkout that may go into a build: its code as it is on disk, and none of its secrets."""

import itertools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from shellproof.errors import InputError
from shellproof.files.patterns import matches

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
_NOT_WALKED = (".*", *_GENERATED)
# These hidden files are kept, because they decide what a build packs.
_ALWAYS_KEPT = (".gitignore", ".npmignore")


class Checkout:
    """A folder, in a git repository or not. What git would ignore is left out; uncommitted changes are kept."""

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

    def commit(self) -> str:
        return self._git("rev-parse", "--short=12", "HEAD").strip() if self._tracked else ""

    def names(self) -> list[PurePosixPath]:
        others = self._git("ls-files", "-z", "--others", "--exclude-standard").split("\0") if self._in_git else []
        listed = (self._tracked | set(others)) - {""} or set(itertools.islice(self._walk(), MAX_FILES + 1))
        if len(listed) > MAX_FILES:
            raise InputError(f"{self._folder}: the source is over the limit of {MAX_FILES:,} files")
        # A link with a harmless name must not bring in a secret, so the rules apply to its target too.
        targets = {name: target for name in sorted(listed) if (target := self._target_if_wanted(name))}
        ignored = self._ignored({*targets, *targets.values()} - self._tracked)
        return [PurePosixPath(name) for name, target in targets.items() if ignored.isdisjoint((name, target))]

    def _target_if_wanted(self, name: str) -> str | None:
        """The name of the file that holds the content, which differs for a link."""
        path = self._folder / name
        if not path.is_file() or _is_left_out(PurePosixPath(name), name in self._tracked):
            return None
        if (target := path.resolve()) == path:
            return name
        if not target.is_relative_to(self._top):
            return None
        if _is_left_out(PurePosixPath(target.relative_to(self._top).as_posix()), tracked=False):
            return None
        return Path(os.path.relpath(target, self._folder)).as_posix()

    def _ignored(self, names: Collection[str]) -> set[str]:
        """Those that git's rules ignore, also where the folder is in no repository, or in one that git refuses."""
        if not shutil.which("git"):
            if (self._folder / ".git").exists() or any(PurePosixPath(name).name == ".gitignore" for name in names):
                raise InputError(f"{self._folder}: only git can tell which files it ignores. Install git.")
            return set()
        if self._tracked or self._git("ls-files", "--others", "--exclude-standard"):
            return self._check_ignore(names)
        with tempfile.TemporaryDirectory() as empty:
            self._git("init", "--bare", empty)
            if (private_rules := self._folder / ".git/info/exclude").is_file():
                Path(empty, "info").mkdir(exist_ok=True)
                shutil.copyfile(private_rules, Path(empty, "info", "exclude"))
            return self._check_ignore(names, f"--git-dir={empty}", "--work-tree=.")

    def _check_ignore(self, names: Collection[str], *options: str) -> set[str]:
        # With `./` in front, git can't take the start of a name for an instruction.
        asked = "".join(f"./{name}\0" for name in names)
        done = self._run_git(*options, "check-ignore", "-z", "--no-index", "--stdin", text=asked)
        if done.returncode > 1:
            raise InputError(f"{self._folder}: git can't tell which files it ignores: {os.fsdecode(done.stderr)[:300]}")
        return {name.removeprefix("./") for name in os.fsdecode(done.stdout).split("\0")}

    def _walk(self) -> Iterator[str]:
        for parent, folders, names in os.walk(self._folder):
            folders[:] = [
                name
                for name in folders
                if not matches(name.lower(), _NOT_WALKED) and not os.path.exists(Path(parent, name, "pyvenv.cfg"))
            ]
            # setuptools would pack the stale copies that it keeps there.
            if Path(parent).name == "build" and any(name.startswith("bdist.") for name in folders):
                folders.clear()
            yield from (Path(parent, name).relative_to(self._folder).as_posix() for name in names)

    def _git(self, *arguments: str) -> str:
        """Empty where git is missing or has no answer."""
        try:
            done = self._run_git(*arguments)
        except FileNotFoundError:
            return ""
        return os.fsdecode(done.stdout) if done.returncode == 0 else ""

    def _run_git(self, *arguments: str, text: str = "") -> subprocess.CompletedProcess[bytes]:
        # Inside a git hook, these variables would point at the hook's repository.
        env = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
        argv = ["git", "-c", "core.fsmonitor=false", *arguments]
        return subprocess.run(argv, cwd=self._folder, env=env, input=os.fsencode(text), capture_output=True)


def _is_left_out(name: PurePosixPath, tracked: bool) -> bool:
    patterns = _SECRETS if tracked else (*_SECRETS, *_LIKELY_SECRETS, *_GENERATED)
    return any(part not in _ALWAYS_KEPT and matches(part.lower(), patterns) for part in name.parts)
