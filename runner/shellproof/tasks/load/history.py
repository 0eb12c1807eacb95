"""Runs git on the host, and cuts a repository's history off at the commit that a task starts from."""

import os
import shutil
import subprocess
from pathlib import Path

from shellproof.errors import LabError

# Set inside a git hook, these would point our commands at the user's own repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
# A copied repository's own settings must not make git run anything.
_SETTINGS = ("protocol.ext.allow=never", "core.fsmonitor=false")


def git(folder: Path, *arguments: str, given: str = "") -> "subprocess.CompletedProcess[str]":
    env = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    argv = [
        "git",
        *(word for each in _SETTINGS for word in ("-c", each)),
        *(each.replace("\0", "") for each in arguments),
    ]
    return subprocess.run(argv, cwd=folder, env=env, input=given, capture_output=True, text=True, errors="replace")


def forget_later_commits(store: Path, commit: str) -> None:
    """Leaves in `store`, a throwaway copy of a .git folder, only `commit` and what led to it.

    Raises:
        LabError: git failed, so the history may still hold more.
    """

    def run(*arguments: str, given: str = "") -> str:
        done = git(store, f"--git-dir={store}", "-c", f"core.hooksPath={os.devnull}", *arguments, given=given)
        if done.returncode:
            raise LabError(f"git can't remove the commits after {commit[:12]}: {done.stderr.strip()[-300:]}")
        return done.stdout

    listing = ("for-each-ref", "--format=%(refname)")
    later = {*run(*listing).split()} - {*run(*listing, f"--merged={commit}").split()}
    if git(store, f"--git-dir={store}", "rev-parse", "HEAD").stdout.strip() != commit:
        run("update-ref", "--no-deref", "HEAD", commit)
    run("update-ref", "--no-deref", "--stdin", given="".join(f"delete {name}\n" for name in later))
    for name in (
        "logs",
        "worktrees",
        "lost-found",
        "rr-cache",
        "rebase-merge",
        "rebase-apply",
        "objects/info/commit-graphs",
    ):
        shutil.rmtree(store / name, ignore_errors=True)
    for pattern in ("*_HEAD", "COMMIT_EDITMSG", "info/refs", "objects/pack/*.keep", "objects/info/commit-graph"):
        for path in store.glob(pattern):
            path.unlink()
    run("-c", "repack.writeBitmaps=false", "repack", "-a", "-d", "-q")
    run("prune", "--expire=now")
