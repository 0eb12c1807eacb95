"""Splits a commit's changes into the fix and its tests."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePosixPath

from shellproof.errors import InputError
from shellproof.files.patterns import matches_in_case
from shellproof.grading.evidence.reports import JAVASCRIPT_SUFFIXES
from shellproof.grading.patch.sources import SUFFIXES
from shellproof.grading.trees import Files, with_changes

_TEST_FOLDERS = {"test", "tests", "testing", "spec", "specs", "unittests", "__tests__", "__mocks__", "__snapshots__"}
_TEST_FOLDERS |= {"testdata"}
_TEST_FILES = (
    *("**/test_*.py", "**/*_test.py", "**/*_tests.py", "**/tests.py", "test.py", "**/conftest.py", "**/*Test.java"),
    "**/*_test.go",
    *(f"**/*.{kind}{suffix}" for kind in ("test", "spec", "test-d") for suffix in JAVASCRIPT_SUFFIXES),
    *(f"{name}{suffix}" for name in ("test", "tests") for suffix in JAVASCRIPT_SUFFIXES),
)
# Code that a fix may touch, but that no unit test is about.
_NO_TARGETS = (
    *("docs/", "doc/", "examples/", "example/", "benchmarks/", "benchmark/", "bench/", "scripts/", ".*/", "dist/"),
    *("setup.py", "noxfile.py", "**/*.config.*", "**/*.d.ts"),
)


@dataclass(frozen=True)
class Split:
    language: str
    fix: Files
    tests: Files
    targets: list[str]
    # Folders, which end in `/`, and patterns.
    allowed_paths: list[str]


def _test_folder(path: str) -> str | None:
    """The outermost folder of the path that has a name for tests."""
    folders = (f"{each}/" for each in reversed(PurePosixPath(path).parents) if each.name.lower() in _TEST_FOLDERS)
    return next(folders, None)


def _places_of_tests(files: Files) -> list[str]:
    """A package may ship a `testing` folder or a `tests.py` as its own code, so these count only if they have tests."""
    places: set[str] = set()
    for path, file in files.items():
        folder, pattern = (
            _test_folder(path),
            next((each for each in _TEST_FILES if matches_in_case(path, [each])), None),
        )
        if folder and (pattern or folder.count("/") == 1 or folder.endswith(("__/", "src/test/", "testdata/"))):
            places.add(folder)
        elif pattern and (not path.endswith(".py") or re.search(rb"assert|pytest|unittest|doctest", file.data)):
            places.add(pattern)
    return sorted(places)


def split_changes(snapshot: Files, changes: Files) -> Split:
    """Raises InputError unless the changes hold both tests and a change to existing source code."""
    allowed = _places_of_tests(snapshot | with_changes({}, changes))
    tests = {path: file for path, file in changes.items() if matches_in_case(path, allowed)}
    fix = {path: file for path, file in changes.items() if path not in tests}
    if not tests:
        raise InputError("it changes no test, so the case would have no gold patch. Choose a fix that has its tests")
    sources = [path for path, file in fix.items() if path in snapshot and file.kind in ("file", "program")]
    sources = [path for path in sources if not matches_in_case(path, _NO_TARGETS)] or sources
    by_language = {name: [path for path in sources if path.endswith(ends)] for name, ends in SUFFIXES.items()}
    if not any(by_language.values()):
        raise InputError("apart from tests, it changes no existing Python, JavaScript, TypeScript, Java or Go file")
    tested = Counter(name for name, ends in SUFFIXES.items() for path in tests if path.endswith(ends))
    language = max(by_language, key=lambda name: (bool(by_language[name]), tested[name], len(by_language[name])))
    return Split(language, fix, tests, by_language[language], allowed)
