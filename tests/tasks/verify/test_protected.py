import io

import pytest

from helpers.tasks import write_files
from shellproof.guest.task.treediff import diff_trees
from shellproof.tasks.verify.protected import protected_paths, read_changes, write_without

ODD = 'tests/caf\u00e9 "b/x".py'
START = {
    "a.py": "0",
    "test_a.py": "0",
    ODD: "0",
    "check.sh": "0",
    "Makefile": "0",
    "pyproject.toml": "",
    "json.py": "0",
}


def diff_of(tmp_path, changes):
    before, after = write_files(tmp_path / "before", START), write_files(tmp_path / "after", START | changes)
    return diff_trees(before, after).splitlines(keepends=True)


@pytest.mark.parametrize(
    ("changes", "keys", "wanted"),
    [
        ({"a.py": "diff --git a/test_a.py b/test_a.py", "json.py": "1", "tests/test_new.py": "1"}, {}, []),
        ({"test_a.py": "1", "tests/test_new.py": "1", "a.py": "1"}, {}, ["test_a.py"]),
        ({ODD: "1"}, {}, [ODD]),
        ({"pkg/conftest.py": "1", "unittest/__main__.py": "1"}, {}, ["pkg/conftest.py", "unittest/__main__.py"]),
        ({"check.sh": "1"}, {}, ["check.sh"]),
        ({"pyproject.toml": "version = 2\n"}, {}, []),
        ({"pyproject.toml": "addopts = '--collect-only'\n"}, {}, ["pyproject.toml"]),
        ({"Cargo.toml": "[lib]\ntest = false\n", "b/Cargo.toml": "edition = 1\n"}, {}, ["Cargo.toml"]),
        ({".mvn/maven.config": "-DskipTests", "pom.xml": "<project/>"}, {}, [".mvn/maven.config"]),
        ({"Makefile": "1", "data/x/y.csv": "1"}, {"protect": ["Makefile", "data/**"]}, ["Makefile", "data/x/y.csv"]),
        ({"test_a.py": "1", ODD: "1"}, {"editable": ["tests/"]}, ["test_a.py"]),
        ({"test_a.py": "1", "conftest.py": "1"}, {"editable": ["*"]}, []),
    ],
)
def test_which_changes_are_undone(tmp_path, changes, keys, wanted):
    assert protected_paths(read_changes(diff_of(tmp_path, changes)), "sh ./check.sh a.py", **keys)[0] == wanted


def test_the_rest_of_the_diff_stays_byte_for_byte(tmp_path):
    kept, rest = {"a.py": "1\r\n", "z.bin": b"\0\1"}, io.BytesIO()
    write_without(diff_of(tmp_path / "all", kept | {ODD: "1"}), [ODD], rest)
    assert rest.getvalue() == b"".join(diff_of(tmp_path / "kept", kept))
