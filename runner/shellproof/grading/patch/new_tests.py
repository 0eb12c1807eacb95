"""Finds a patch's test files, and tells which of the tests that ran are the patch's work."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from shellproof.files.patterns import matches_in_case
from shellproof.grading.cases.case import Case
from shellproof.grading.evidence.reports import ReportedTest
from shellproof.grading.patch import doctests
from shellproof.grading.patch.integrity import added_lines
from shellproof.grading.patch.old_tests import Edits
from shellproof.grading.patch.python_claims import READS_SOURCE
from shellproof.grading.patch.reading import Reading, Strength, words
from shellproof.grading.patch.sources import SUFFIXES
from shellproof.grading.records import Experiment
from shellproof.grading.trees import Files, text_of

_HAS_TESTS = {
    "python": r"(?m)^\s*(?:async\s+)?def\s+test|^class\s+\w+\(.*Test",
    "java": r"@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b|\bextends\s+\w*TestCase\b",
    "go": r"(?m)^func +(?:Test|Example|Fuzz)",
    "javascript": r"(?<![\w.])(?:it|test|tape|describe|suite|specify)(?:\.\w+)*\s*[(`]",
    "other": "",
}
_PYTEST_NAMES = ("**/test_*.py", "**/*_test.py")
_TRIVIAL = re.compile(r"(?i)assert\w*[ (!]+(?:true|1)[ );]*$|expect\((true|\d+)\)\.\w+\(\1\)|^\s*(?://|#|import\b)")


@dataclass(frozen=True)
class NewTest:
    """A test that the patch adds, or an old one that it gives more to check."""

    result: ReportedTest
    reading: Reading
    # Its result on the buggy version, when the case has one and the test ran there.
    buggy: ReportedTest | None = None
    # It passes on the fixed version and fails on the buggy one, as no old form of it did.
    shows_bug: bool = False
    # It passes once the buggy version has the fix's text and names, so it isn't the bug that makes it fail.
    by_accident: bool = False
    # The experiment which showed that it doesn't check behaviour, and what that found.
    rejected_by: Experiment | None = None
    objection: str = ""

    @property
    def counts(self) -> bool:
        """A test that tells the two versions apart needs no assertion, unless it does so by reading the source."""
        by_behaviour = self.shows_bug and not words(self.reading.source) & set(READS_SOURCE)
        return self.result.status == "passed" and not self.rejected_by and (self.reading.meaningful > 0 or by_behaviour)


def files_with_tests(language: str, changes: Files) -> Files:
    """Those of the files that hold tests."""
    return {
        path: file
        for path, file in changes.items()
        if file.kind != "absent" and _has_tests(language, path, text_of(file))
    }


def _has_tests(language: str, path: str, text: str) -> bool:
    if language == "python" and path.endswith(doctests.TEXT_SUFFIXES) and doctests.EXAMPLE.search(text):
        return True
    is_code = path.endswith(SUFFIXES.get(language, "")) and PurePosixPath(path).name != "conftest.py"
    return is_code and bool(re.search(_HAS_TESTS[language], text) or matches_in_case(path, _PYTEST_NAMES))


def files_to_run(changes: Files, edits: Edits) -> Files:
    """The test files that the patch changes, and those that use the helpers or the data that it changes."""
    language = edits.after.language
    own = files_with_tests(language, changes)
    if language == "other":
        return own
    if any(path.endswith(".py") for path in own):
        # Beside real test files, a text with examples is their data or their notes, unless pytest looks for its name.
        own = {path: file for path, file in own.items() if matches_in_case(path, ("**/*.py", "**/test*.txt"))}
    tests = files_with_tests(language, edits.after.files)
    tests = {path: file for path, file in tests.items() if path.endswith(SUFFIXES[language])}
    # pytest doesn't collect a file of another name, such as one with a base class for the real test files.
    collected = {path for path in own if language != "python" or matches_in_case(path, _PYTEST_NAMES)}
    shared = (reading for reading in edits.changed if reading.path not in collected)
    names = {name for reading in shared for name in (*reading.owners[:1], reading.name) if not name.startswith("__")}
    for path in (PurePosixPath(each) for each in changes if edits.after.readings(each) is None and each not in own):
        # A data file is found by its own name, or by that of a folder which holds only data.
        folders = (each for each in path.parents[:-1] if not any(test.startswith(f"{each}/") for test in tests))
        names |= {path.stem, *(each.name for each in folders)}
    mention = re.compile("|".join(rf"\b{re.escape(name)}\b" for name in names if name) or "(?!)")
    return own | {path: file for path, file in tests.items() if mention.search(f"{path} {text_of(file)}")}


class NewTestFinder:
    """Matches reported tests with their source, before and after the patch."""

    def __init__(self, case: Case, changes: Files, edits: Edits) -> None:
        self._changes, self._pattern = changes, case.file.assertion_pattern
        self._before, self._after = edits.before, edits.after
        self._successors = edits.successors
        self._changed, self._edited = frozenset(edits.changed), frozenset(edits.edited)
        # A test that takes its inputs from a table, or its checks from a helper, grows when those do.
        was = {(each.path, each.owners, each.name): each for each in edits.edited}
        self._grown = {
            now.name
            for now in edits.changed
            if now.kind != "test" and (old := was.get((now.path, now.owners, now.name))) and _checks_more(old, now)
        }

    def find(self, results: Sequence[ReportedTest], old_ids: Collection[str]) -> list[NewTest]:
        """The tests with a new id, and the old ones that gained a meaningful assertion or an input."""
        return [self.describe(each) for each in results if each.id not in old_ids or self._has_grown(each.id)]

    def describe(self, result: ReportedTest) -> NewTest:
        return NewTest(result, self._after.reading_of(result.id, self._changed) or self._by_pattern(result))

    def lives_on(self, old_id: str, new_tests: Sequence[NewTest]) -> bool:
        """Whether an old test whose id is gone now passes under another, as after a rename or a move."""
        if (old := self._before.reading_of(old_id, self._edited)) is None:
            return False
        heirs = {(each.path, each.owners, each.name) for each in (old, *self._successors.get(old, ()))}
        passed = (test.reading for test in new_tests if test.result.status == "passed")
        return any((each.path, each.owners, each.name) in heirs for each in passed)

    def _has_grown(self, test_id: str) -> bool:
        if (now := self._after.reading_of(test_id, self._changed)) is None:
            return False
        if now in self._changed:
            old = self._before.reading_of(test_id, self._edited)
            if old is None or _checks_more(old, now):
                return True
        return _has_one_id(now) and bool(self._grown & words(now.source))

    def _by_pattern(self, result: ReportedTest) -> Reading:
        """For a test whose source can't be parsed: an added line that looks like a real assertion will do."""
        for path, file in self._changes.items():
            is_code = path.endswith(SUFFIXES.get(self._after.language, ""))
            if is_code and path in self._after.files and self._after.readings(path) is None:
                for number, line in added_lines(self._before.files.get(path), file):
                    if re.search(self._pattern, line) and not _TRIVIAL.search(line):
                        return Reading(path, (), result.name, 1, f"{path}:{number}: {line.strip()}")
        return Reading("", (), result.name, 0, f"{result.id}: no assertion of this test is found in the source")


def _checks_more(old: Reading, now: Reading) -> bool:
    known = {(check.text, check.strength) for check in old.checks}
    gained = any(each.strength > Strength.SHAPE and (each.text, each.strength) not in known for each in now.checks)
    return gained or (now.rows > old.rows and _has_one_id(now))


def _has_one_id(reading: Reading) -> bool:
    """A parametrized test reports a new input under a new id, so its old ids have gained nothing."""
    return "parametrize" not in reading.source and ".*" not in reading.title
