import os
import shutil
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.tasks import commit, git, tree_of, write_files
from shellproof.guest.task.treediff import PristineTree, diff_stats, diff_trees


def applied(pristine, patch):
    if patch:
        (pristine.parent / "patch").write_bytes(patch)
        git(pristine, "apply", pristine.parent / "patch")
    return tree_of(pristine)


NAMES = st.sampled_from(["a", "b c", "-d", ":(top)e", 'q"\\', "line\nbreak", "é", os.fsdecode(b"\xff"), "*", "tab\t"])
LEAVES = st.one_of(
    st.tuples(st.sampled_from([b"", b"x\n", b"x\r\ny", b"\0\xff", b"--- a\n+++ b\n"]), st.booleans()),
    st.sampled_from(["a", "/etc/passwd", "../.."]),
)
TREES = st.dictionaries(NAMES, st.one_of(LEAVES, st.dictionaries(NAMES, LEAVES, max_size=2)), max_size=4)


def grow(folder, tree):
    folder.mkdir()
    for name, node in tree.items():
        if isinstance(node, dict):
            grow(folder / name, node)
        elif isinstance(node, str):
            (folder / name).symlink_to(node)
        else:
            (folder / name).write_bytes(node[0])
            (folder / name).chmod(0o755 if node[1] else 0o644)
    return folder


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(TREES, TREES)
def test_the_patch_turns_any_tree_into_any_other(before, after):
    with tempfile.TemporaryDirectory() as scratch:
        pristine, changed = grow(Path(scratch, "pristine"), before), grow(Path(scratch, "changed"), after)
        assert applied(pristine, diff_trees(pristine, changed)) == tree_of(changed)


def test_nothing_of_the_trees_own_git_counts(tmp_path):
    pristine, changed = tmp_path / "pristine", tmp_path / "changed"
    commit(pristine, {"kept": "1\n", ".gitignore": "build/\n", "build/tracked": "1\n"})
    git(pristine, "add", "-f", "build/tracked")
    shutil.copytree(pristine, changed)
    write_files(changed, {"build/tracked": "2\n", "build/new": "", ".gitignore": "*\n", "hidden": "a\r\n"})
    write_files(changed, {".gitattributes": "* filter=evil text -diff\n", ".GIT/x": "refused"})
    git(changed, "config", "filter.evil.clean", f"touch {tmp_path}/ran")
    commit(changed / "nested", {"inner": "1\n"})
    os.mkfifo(changed / "pipe")
    baseline = PristineTree.take(pristine, tmp_path / "store")

    patch = baseline.diff(changed)

    assert baseline.left_out == {
        "build/new": "ignored",
        ".GIT": "git refuses the name",
        "pipe": "neither a file nor a link",
    }
    assert b"build/new" in baseline.diff(changed, ignore=False)
    assert not (tmp_path / "ran").exists()
    wanted = {name: node for name, node in tree_of(changed).items() if name not in ("build/new", ".GIT/x")}
    assert applied(pristine, patch) == wanted


def test_statistics_tell_content_from_headers(tmp_path):
    pristine = write_files(tmp_path / "a", {"text": "-- x\nsame\n", "binary": b"\0"})
    changed = write_files(tmp_path / "b", {"text": "++ y\r+z\nsame\ndiff --git a b\n", "binary": b"\0\1"})
    assert diff_stats(diff_trees(pristine, changed)) == (2, 2, 1)
