"""Finds a patch's test files, and tells which of the tests that ran are new, and which of those mean something."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from shellproof.grading.case import Case
from shellproof.grading.evidence.reports import ReportedTest
from shellproof.grading.patch import java_tests, python_tests
from shellproof.grading.patch.integrity import added_lines
from shellproof.grading.patch.reading import Reading
from shellproof.grading.trees import Files, matches, text_of, with_changes

_TEST_SOURCE = {
    "python": (".py", r"(?m)^\s*(?:async\s+)?def\s+test|^class\s+\w+\(.*Test"),
    "java": (".java", r"@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b"),
    "other": ("", ""),
}
_TRIVIAL = re.compile(r"(?i)assert\w*[ (!]+(?:true|1)[ );]*$|expect\((true|\d+)\)\.\w+\(\1\)|^\s*(?://|#|import\b)")


@dataclass(frozen=True)
class NewTest:
    result: ReportedTest
    reading: Reading

    @property
    def counts(self) -> bool:
        return self.result.status == "passed" and self.reading.meaningful > 0


def files_with_tests(language: str, changes: Files) -> Files:
    suffix, sign = _TEST_SOURCE[language]
    return {
        path: file
        for path, file in changes.items()
        if file.kind != "absent"
        and path.endswith(suffix)
        and PurePosixPath(path).name != "conftest.py"
        and (re.search(sign, text_of(file)) or matches(path, ("**/test_*.py", "**/*_test.py")))
    }


def find_new_tests(case: Case, changes: Files, results: Sequence[ReportedTest], old_ids: set[str]) -> list[NewTest]:
    """An old test that gained a meaningful assertion is new as well."""
    wanted = {result.function.rpartition("::")[2] for result in results}
    before = _read(case, case.snapshot, wanted) if old_ids & {result.id for result in results} else []
    after = _read(case, with_changes(case.snapshot, changes), wanted)
    found = []
    for result in results:
        reading = _reading_of(result, after, changes) or _by_pattern(case, changes, result)
        earlier = _reading_of(result, before, changes)
        if result.id not in old_ids or (earlier and reading.meaningful > earlier.meaningful):
            found.append(NewTest(result, reading))
    return found


def _read(case: Case, files: Files, wanted: set[str]) -> list[Reading]:
    """Helpers and base classes may be in any file where tests are allowed."""
    near = {path: file for path, file in files.items() if matches(path, case.file.allowed_paths)}
    if case.file.language == "java":
        return java_tests.read_tests({path: text_of(f) for path, f in near.items() if path.endswith(".java")}, wanted)
    if case.file.language == "python":
        parsed = {path: python_tests.parse(file.data) for path, file in near.items() if path.endswith(".py")}
        try:
            return python_tests.read_tests({path: module for path, module in parsed.items() if module}, wanted)
        except RecursionError:
            return []
    return []


def _reading_of(result: ReportedTest, readings: Sequence[Reading], changes: Files) -> Reading | None:
    name, parts = result.function.rpartition("::")[2], re.split(r"[.$]", result.classname)

    def fit(reading: Reading) -> tuple[bool, ...]:
        in_file = PurePosixPath(reading.path).stem in parts
        in_class = reading.owners == tuple(parts[len(parts) - len(reading.owners) :]) and bool(reading.owners)
        return in_file and in_class, in_file and not reading.owners, in_file, reading.path in changes

    return max((reading for reading in readings if reading.name == name), key=fit, default=None)


def _by_pattern(case: Case, changes: Files, result: ReportedTest) -> Reading:
    """For a test whose source can't be read as a tree: an added line that looks like a real assertion will do."""
    for path, file in files_with_tests(case.file.language, changes).items():
        for number, line in added_lines(case.snapshot.get(path), file):
            if re.search(case.file.assertion_pattern, line) and not _TRIVIAL.search(line):
                readable = case.file.language == "java" or (path.endswith(".py") and python_tests.parse(file.data))
                if case.file.language == "other" or not readable:
                    return Reading(path, (), result.name, 1, f"{path}:{number}: {line.strip()}")
    return Reading("", (), result.name, 0, f"{result.id}: no assertion of this test is found in the source")
