"""Packs what the agent's container starts with: the repository or the folder, and the agent's home."""

import contextlib
import hashlib
import io
import os
import shutil
import tarfile
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import urlsplit

from shellproof.errors import InputError, LabError
from shellproof.tasks.load.agent_type import HOME
from shellproof.tasks.load.file import WORKSPACE, Repository
from shellproof.tasks.load.history import forget_later_commits, git
from shellproof.tasks.load.task import Task, TaskJob

AGENT_ID = 1000
MAX_FOLDER_BYTES = 4 * 1024**3


@dataclass(frozen=True)
class Revision:
    commit: str | None = None
    # For `git checkout` in the container. Empty when the files are there already.
    arguments: tuple[str, ...] = ()


class Archive:
    """A tar file for a container. The file has no name on the host, so it can't be left behind."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        self._tar = tarfile.open(fileobj=self.file, mode="w", format=tarfile.GNU_FORMAT)  # noqa: SIM115
        self._folders: set[PurePosixPath] = set()

    def add_workspace(self) -> None:
        self._add_folder(PurePosixPath(WORKSPACE))

    def add_text(self, path: str, text: str, mode: int = 0o644) -> None:
        self._add_folder(PurePosixPath(path).parent)
        member = _owned(tarfile.TarInfo(path.lstrip("/")))
        member.size, member.mode, member.mtime = len(text.encode()), mode, int(time.time())
        self._tar.addfile(member, io.BytesIO(text.encode()))

    def add_tree(self, folder: Path, path: str, skip: Collection[Path] = (), follow_links: bool = False) -> None:
        """Adds a folder as the agent's. Links stay links unless `follow_links`, so they bring in no other host file."""
        folder, skipped, room = folder.resolve(), {each.parent.resolve() / each.name for each in skip}, MAX_FOLDER_BYTES
        top = PurePosixPath(path.lstrip("/"))

        def admit(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
            nonlocal room
            source = folder / PurePosixPath(member.name).relative_to(top)
            # A .git that is a file or a link points at a repository that the container doesn't have.
            if source in skipped or member.isdev() or (source.name == ".git" and not member.isdir()):
                return None
            if (room := room - member.size) < 0:
                raise InputError(f"{folder}: the folder is over the limit of {MAX_FOLDER_BYTES >> 30} GB")
            member.mode = member.mode & 0o777 | (0o700 if member.isdir() else 0o600)
            return _owned(member)

        self._add_folder(PurePosixPath(path))
        self._tar.dereference = follow_links
        try:
            self._tar.add(folder, str(top), filter=admit)
        except OSError as error:
            raise InputError(f"{error.filename or folder}: can't copy it: {error.strerror}") from None

    def add_hidden(self, job: TaskJob) -> None:
        """Adds a job's files as root's, so that the code under test can read them and can't change them."""

        def admit(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
            if self.file.tell() + member.size > MAX_FOLDER_BYTES:
                raise InputError(f"{job.files}: it is over the limit of {MAX_FOLDER_BYTES >> 30} GB")
            member = _owned(member, 0)
            member.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
            return None if member.isdev() or member.name.endswith("/__pycache__") else member

        top = tarfile.TarInfo(job.place.lstrip("/"))
        top.type, top.mode = tarfile.DIRTYPE, 0o755
        self._tar.addfile(top)
        # Tasks often share their tests through links, which would lead nowhere in the container.
        self._tar.dereference = True
        try:
            if job.files:
                self._tar.add(
                    job.files, top.name if job.files.is_dir() else f"{top.name}/{job.files.name}", filter=admit
                )
        except OSError as error:
            raise InputError(f"{error.filename or job.files}: can't copy it: {error.strerror}") from None

    def add_file(self, source: IO[bytes], path: str) -> None:
        """Adds an open file as root's."""
        member = tarfile.TarInfo(path.lstrip("/"))
        member.size, member.mode = source.seek(0, os.SEEK_END), 0o644
        source.seek(0)
        self._tar.addfile(member, source)

    def digest(self, skip: Callable[[str], bool] = lambda _: False) -> str:
        """A hash of the sealed archive's names and contents. Times don't count, nor do the names that `skip` picks."""
        found = hashlib.sha256()
        for member, content in self._files():
            if skip(member.name):
                continue
            found.update(os.fsencode(f"{member.name}\0{member.linkname}\0{member.size}\0"))
            while content and (piece := content.read(1024 * 1024)):
                found.update(piece)
        return found.hexdigest()

    def texts(self, limit: int) -> dict[str, str] | None:
        """The workspace's UTF-8 files in the sealed archive. None if its files take more than `limit` bytes."""
        texts, top = {}, WORKSPACE.lstrip("/") + "/"
        for member, content in self._files():
            if (limit := limit - member.size) < 0:
                return None
            if content and member.name.startswith(top) and member.name.isprintable():
                with contextlib.suppress(UnicodeDecodeError):
                    texts[member.name.removeprefix(top)] = content.read().decode()
        return texts

    def contents(self, folder: str, wanted: Callable[[str], bool], limit: int) -> dict[str, bytes]:
        """Every file below a folder, by its path there. One that isn't wanted, or is over `limit` bytes, is empty."""
        found, top = {}, folder.strip("/") + "/"
        for member, content in self._files():
            if content and (path := member.name.removeprefix(top)) != member.name:
                found[path] = content.read() if member.size <= limit and wanted(path) else b""
        return found

    def _files(self) -> Iterator[tuple[tarfile.TarInfo, IO[bytes] | None]]:
        """Each link, and each file with its content, but for what git and Python generate."""
        self.file.seek(0)
        with tarfile.open(fileobj=self.file) as tar:
            for member in tar:
                if not member.isdir() and {".git", "__pycache__"}.isdisjoint(member.name.split("/")):
                    yield member, tar.extractfile(member) if member.isfile() else None

    def seal(self) -> None:
        self._tar.close()

    def close(self) -> None:
        self.file.close()

    def _add_folder(self, path: PurePosixPath) -> None:
        for folder in (*reversed(path.parents), path):
            if folder not in self._folders and (folder.is_relative_to(HOME) or folder.is_relative_to(WORKSPACE)):
                self._folders.add(folder)
                member = _owned(tarfile.TarInfo(str(folder).lstrip("/")))
                member.type, member.mode, member.mtime = tarfile.DIRTYPE, 0o755, int(time.time())
                self._tar.addfile(member)


def _owned(member: tarfile.TarInfo, owner: int = AGENT_ID) -> tarfile.TarInfo:
    member.uid = member.gid = owner
    member.uname = member.gname = ""
    return member


def pack_workspace(task: Task, archive: Archive, private: Collection[Path]) -> Revision:
    """Adds the task's repository or folder to the archive.

    Args:
        task: The task. Its verifier's files and its solution stay out.
        archive: Where the files go.
        private: What else must stay out of a copied folder, such as .env files and results.

    Raises:
        InputError: The source can't be read, or its git history would show the agent the hidden files.
    """
    archive.add_workspace()
    hidden = [job.files for job in (task.verifier, task.solution) if job and job.files]
    if source := task.repository.url if task.repository else task.file.workspace:
        _refuse_hidden_history(task, task.path(source), hidden)
    if task.repository:
        with tempfile.TemporaryDirectory(prefix="shellproof-clone-") as clone:
            checkout = _clone(task, task.repository, Path(clone))
            archive.add_tree(Path(clone), WORKSPACE)
            return checkout
    if task.file.workspace:
        if not (folder := task.path(task.file.workspace)).is_dir():
            raise task.error(("workspace",), f"workspace: {folder} isn't a folder")
        skip = [*private, *hidden, *(path.resolve() for path in hidden)]
        if task.verifier and _add_earlier_history(folder / ".git", archive):
            skip.append(folder / ".git")
        archive.add_tree(folder, WORKSPACE, skip)
    return Revision()


def _add_earlier_history(store: Path, archive: Archive) -> bool:
    """Adds a copy of a workspace's .git that ends at its HEAD. Returns False if it has no commit."""
    if store.is_symlink() or not store.is_dir():
        return False
    if not shutil.which("git"):
        raise LabError("A task whose workspace is a git repository needs git on the host.")
    with tempfile.TemporaryDirectory(prefix="shellproof-history-") as scratch:
        try:
            # git mustn't be led back to the user's own files, so links are copied as what they lead to.
            copy = shutil.copytree(store, Path(scratch, "git"), ignore=_not_copied, ignore_dangling_symlinks=True)
        except OSError as error:
            raise InputError(f"{store}: can't copy it: {error}") from None
        if not (commit := git(copy, f"--git-dir={copy}", "rev-parse", "--verify", "--quiet", "HEAD").stdout.strip()):
            return False
        forget_later_commits(copy, commit)
        archive.add_tree(copy, f"{WORKSPACE}/.git")
    return True


def _not_copied(folder: str, names: list[str]) -> list[str]:
    """Sockets and pipes, and the file that would make git work on another repository."""
    paths = [Path(folder, name) for name in names]
    return [path.name for path in paths if path.name == "commondir" or not (path.is_file() or path.is_dir())]


def _refuse_hidden_history(task: Task, source: Path, hidden: Collection[Path]) -> None:
    """The agent gets the history, so a file that git knows can't be hidden by leaving it out."""
    if not (os.path.isdir(source / ".git") and shutil.which("git")):
        return
    for path in (each.resolve() for each in hidden if each.resolve().is_relative_to(source.resolve())):
        if git(source, "--literal-pathspecs", "log", "--all", "--max-count=1", "--format=%H", "--", str(path)).stdout:
            cause = f"{path} is in the git history that the agent gets. Keep it outside that repository."
            raise task.error(("verify",), cause)


def _clone(task: Task, repository: Repository, clone: Path) -> Revision:
    """Clones on the host, which has the network and the user's credentials. The container checks the files out."""
    if not shutil.which("git"):
        raise LabError("A task with a repository needs git on the host.")
    local = task.path(repository.url)
    url = str(local) if os.path.exists(local) else repository.url
    shown = _without_password(url)
    cloned = git(
        clone, "clone", "--quiet", "--no-checkout", "--no-local", "--template=", "-o", "origin", "--", url, "."
    )
    if cloned.returncode:
        cause = " ".join(cloned.stderr.replace(url, shown).split())[:300]
        raise task.error(("repository", "url"), f"can't clone {shown}: {cause}")
    commit = _resolve(clone, repository.commit.strip() or "HEAD")
    if commit is None and repository.commit:
        raise task.error(("repository", "commit"), f"{shown} has no commit, branch or tag {repository.commit!r}")
    if commit is None and git(clone, "for-each-ref", "--count=1").stdout:
        raise task.error(("repository",), f"{shown} has no default branch; name a `commit`")
    cut_off = bool(commit and (repository.commit or task.verifier))
    if commit and cut_off:
        forget_later_commits(clone / ".git", commit)
    # These would carry the host's paths, the user's name or a token into the container, or lead to the later commits.
    is_remote = "://" in url and not url.startswith("file:")
    git(clone, "remote", "set-url", "origin", shown if is_remote and not (cut_off and task.verifier) else "unavailable")
    for setting in ("ignorecase", "symlinks", "filemode", "precomposeunicode"):
        git(clone, "config", "--unset", f"core.{setting}")
    shutil.rmtree(clone / ".git" / "logs", ignore_errors=True)
    (clone / ".git" / "FETCH_HEAD").unlink(missing_ok=True)
    if commit is None:
        return Revision()
    return Revision(commit, ("--detach", commit) if repository.commit else ("HEAD",))


def _resolve(clone: Path, wanted: str) -> str | None:
    def commit_of(name: str) -> str:
        return git(clone, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}").stdout.strip()

    if commit := commit_of(wanted) or commit_of(f"origin/{wanted}"):
        return commit
    # A clone lacks commits that no branch holds, such as a pull request's.
    fetched = git(clone, "fetch", "--quiet", "--end-of-options", "origin", wanted).returncode == 0
    return (commit_of("FETCH_HEAD") or None) if fetched else None


def _without_password(url: str) -> str:
    try:
        place = urlsplit(url)
    except ValueError:
        return url
    return url.replace(place.netloc, place.netloc.rpartition("@")[2], 1) if place.scheme.startswith("http") else url
