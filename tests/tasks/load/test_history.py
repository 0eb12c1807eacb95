"""A task on an old commit doesn't hand the agent the later commit that holds the fix."""

import contextlib
import tarfile

import pytest

from helpers.tasks import commit, git, write_files, write_task
from shellproof.tasks.load.loading import load_task
from shellproof.tasks.load.workspace import Archive, pack_workspace


@pytest.mark.parametrize("source", ["commit", "default branch", "workspace"])
def test_no_later_object_reaches_the_container(tmp_path, source):
    repo = tmp_path / "repo"
    commit(repo, {"answer": "40"})
    git(repo, "tag", "-am", "Old", "v1")
    start = commit(repo, {"answer": "41"})
    git(repo, "checkout", "-qb", "fix")
    commit(repo, {"answer": "the fix"})
    git(repo, "tag", "-am", "the fix", "v2")
    git(repo, "gc", "-q")
    write_files(repo, {"answer": "the fix, stashed"})
    git(repo, "stash", "-q")
    git(repo, "checkout", "-q", "fix" if source == "commit" else "main")
    before = git(repo, "for-each-ref")
    keys = (
        {"workspace": "repo"}
        if source == "workspace"
        else {"repository": {"url": "repo", "commit": start * (source == "commit")}}
    )
    with contextlib.closing(Archive()) as archive:
        pack_workspace(load_task(write_task(tmp_path, verify={"command": "true"}, **keys)), archive, [])
        archive.seal()
        archive.file.seek(0)
        with tarfile.open(fileobj=archive.file) as tar:
            tar.extractall(tmp_path, filter="data")
    copy = tmp_path / "workspace"
    contents = [
        git(copy, "cat-file", "-p", line.split()[0])
        for line in git(copy, "cat-file", "--batch-all-objects", "--batch-check").splitlines()
    ]
    assert "40" in contents and not [each for each in contents if "the fix" in each]
    assert (git(copy, "rev-parse", "HEAD"), git(copy, "tag"), git(repo, "for-each-ref")) == (start, "v1", before)
    git(copy, "fsck")
