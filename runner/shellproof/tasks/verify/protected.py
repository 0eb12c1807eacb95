"""Finds the changes that could make tests pass without solving anything, and takes them out of a diff."""

import codecs
import re
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import IO

from shellproof.files.patterns import matches, matches_in_task, with_folders

# As in .gitignore, a pattern with a slash starts at the top, and any other matches a file or a folder at any depth.
TEST_FILES = (
    *("tests", "__tests__", "testdata", "test", "Tests", "spec", "specs", "e2e", "__mocks__", "__snapshots__"),
    *("testutil", "testutils", "test_utils", "test-utils", "test_helpers", "test-helpers", "*_tests", "*-tests"),
    *("test_*.py", "test_*.sh", "test_*.rb", "test_*.c", "*_test.*", "*_tests.*", "*.test.*", "*.spec.*", "*_spec.rb"),
    *("*Test.java", "*Tests.java", "*Tests.swift", "test.py", "tests.py", "test.sh", "test.js", "*.bats", "*.snap"),
)
# A test runner loads these by itself, so even a new one can decide the result.
RUNNER_FILES = (
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "sitecustomize.py", "usercustomize.py", "*.pyc"),
    *("jest.config.*", "vitest.config.*", ".mocharc*", ".rspec", ".npmrc"),
)
# `python -m` looks in the working folder first, so a new file with one of these names replaces the real module.
_MODULES = sys.stdlib_module_names | {"pytest", "_pytest", "pluggy"}
# These files hold much else, so only a change to a line that steers the tests counts.
_PYTEST_SETTING = rb"^\s*(addopts|testpaths|norecursedirs|python_(files|classes|functions))\s*="
_TEST_SETTINGS = {
    **dict.fromkeys(("pyproject.toml", "setup.cfg", "tox.ini"), _PYTEST_SETTING),
    "package.json": rb'"(pre)?test"\s*:',
    "Cargo.toml": rb"\b(autotests|test|doctest|harness)\s*=\s*false",
    **dict.fromkeys((".cargo/config.toml", ".cargo/config"), rb"\brunner\s*="),
    **dict.fromkeys(("pom.xml", ".mvn/maven.config"), rb"skipTests|maven\.test\.|testFailureIgnore|<skip>"),
}
_HEADER = b"diff --git "


@dataclass
class ChangedFile:
    path: str
    is_new: bool = False
    changes_test_setting: bool = False


def read_changes(diff: Iterable[bytes]) -> list[ChangedFile]:
    """The files of a diff that the lab took, from its lines."""
    changes: dict[str, ChangedFile] = {}
    change, setting = ChangedFile(""), None
    for line in diff:
        if line.startswith(_HEADER):
            # A file that becomes a link appears twice, first as deleted and then as new.
            first_time = (path := _path_in(line)) not in changes
            change = changes.setdefault(path, ChangedFile(path))
            setting = next((each for name, each in _TEST_SETTINGS.items() if f"/{path}".endswith(f"/{name}")), None)
        elif line.startswith(b"new file mode "):
            change.is_new = first_time
        elif setting and line.startswith((b"+", b"-")) and re.search(setting, line[1:]):
            change.changes_test_setting = True
    return list(changes.values())


def protected_paths(
    changes: Iterable[ChangedFile], command: str, protect: Collection[str] = (), editable: Collection[str] = ()
) -> tuple[list[str], list[str]]:
    """Chooses the changes to undo for another run of the verifier.

    Args:
        changes: What the agent changed.
        command: The verifier's command. A checking script that it names counts as a test.
        protect: Patterns for more files that must stay as they were.
        editable: Patterns for files that the agent may change, whatever they look like.

    Returns:
        The protected paths that changed, and the agent's new tests.
    """
    scripts = {word.removeprefix("./") for word in re.findall(r"[\w./-]*(?:test|check|verify)[\w./-]*\.\w+", command)}
    suspect, new_tests = [], []
    for change in (each for each in changes if not matches_in_task(each.path, editable)):
        is_test = matches(change.path, TEST_FILES) or change.path in scripts
        named = matches(change.path, RUNNER_FILES) or matches_in_task(change.path, protect)
        if named or change.changes_test_setting or (_replaces_module(change.path) if change.is_new else is_test):
            suspect.append(change.path)
        elif is_test:
            new_tests.append(change.path)
    return suspect, new_tests


def write_without(diff: Iterable[bytes], paths: Collection[str], out: IO[bytes]) -> None:
    """Copies a diff, less the changes to `paths`.

    Where a file and a folder took each other's place, neither change applies without the other, so both are left out.
    """
    wanted, unwanted = True, set(paths)
    folders = {folder for path in unwanted for folder in with_folders(path)}
    for line in diff:
        if line.startswith(_HEADER):
            path = _path_in(line)
            wanted = path not in folders and unwanted.isdisjoint(with_folders(path))
        if wanted:
            out.write(line)


def _replaces_module(path: str) -> bool:
    found = re.fullmatch(r"(\w+)(?:\.py|/__(?:init|main)__\.py)", path)
    return bool(found and found[1] in _MODULES)


def _path_in(header: bytes) -> str:
    """The lab's diffs have no renames, so a header names the same path twice. git quotes unusual names as C does."""
    names = header.removeprefix(_HEADER).rstrip(b"\n")
    name = names[: len(names) // 2]
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return name.removeprefix(b"a/").decode(errors="backslashreplace")
