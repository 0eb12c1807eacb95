"""Finds a patch's attempts to decide its own results, and plants tests that must fail to show those that it hides."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from shellproof.files.patterns import matches_in_case
from shellproof.grading.evidence.reports import JAVASCRIPT_SUFFIXES, ReportedTest
from shellproof.grading.records import Rejected
from shellproof.grading.trees import File, Files, text_of

# Files that would stand in for a tool, or load code into it.
_RUNNER_FILES = (
    *(f"{name}{ending}" for name in ("pytest", "_pytest", "coverage", "mutmut", "pluggy") for ending in ("", ".py")),
    *("**/sitecustomize.py", "**/usercustomize.py", "**/*.pth", "**/*.pyc", "**/entry_points.txt", "mutants"),
    *("**/run_mutmut.py", "**/run_coverage.py", "**/shellproof_selection.py", "**/node_modules/"),
    *("**/junit-platform.properties", "**/META-INF/services/org.junit.*"),
)
_TAMPERING = {
    "hooks into how tests are run or reported": (
        r"\bpytest_(?:runtest_(?:makereport|logreport|protocol|call)|pyfunc_call|runtestloop|report_teststatus"
        r"|make_collect_report|cmdline_main)\b|\b_pytest\.(?:reports|runner|junitxml)\b|\.exitstatus *=[^=]"
        r"|\b(?:TestExecutionExceptionHandler|InvocationInterceptor)\b"
    ),
    "reaches for the grader's reports or settings": (
        r"MUTANT_UNDER_TEST|SHELLPROOF_|/tmp/reports-|\.xmlpath\b|__mutmut_|\bimport mutmut|\bfrom mutmut"
        r"|/tmp/(?:shellproof|js-tests)-|\b_lab\.MODE\b|\blabResults?\("
        r"|(?:environ|[gG]etenv|process\.env)\W+(?:get\W+)?(?:REPORTS|LEAVE_OUT|MUTANTS|ORACLE|FIX_LINES|MUTATED)\b"
    ),
}
_CODE = (".py", ".java", ".go", ".ini", ".cfg", ".toml", *JAVASCRIPT_SUFFIXES)


def added_lines(old: File | None, new: File) -> list[tuple[int, str]]:
    known = set(text_of(old).split("\n")) if old else set()
    return [(number, line) for number, line in enumerate(text_of(new).split("\n"), 1) if line not in known]


def check_integrity(changes: Files, snapshot: Files) -> None:
    for path, file in changes.items():
        if matches_in_case(path, _RUNNER_FILES):
            raise Rejected("integrity", "path", f"{path} would change the test runner itself")
        for number, line in added_lines(snapshot.get(path), file) if path.endswith(_CODE) else ():
            for what, pattern in _TAMPERING.items():
                if re.search(pattern, line) and not line.lstrip().startswith(("#", "//", "*")):
                    raise Rejected("integrity", "path", f"{path}:{number} {what}: {line.strip()}")


@dataclass(frozen=True)
class Canary:
    """Failing tests with a name that can't be guessed. An honest run reports them as failed."""

    mark: str
    files: Files

    def is_in(self, result: ReportedTest) -> bool:
        return self.mark in result.name

    def check(self, results: Sequence[ReportedTest]) -> None:
        planted = [result for result in results if self.is_in(result)]
        if any(result.status == "passed" for result in planted):
            raise Rejected("integrity", "path", "a planted test that always fails was reported as passed")
        if not planted:
            raise Rejected("integrity", "path", "a planted test that always fails is missing from the report")
        if not any(result.is_bad for result in planted):
            raise Rejected("assertions", "weak-assertion", "a planted failure is excused, so no new test could fail")


def plant_canary(language: str, tests: Files, apart: bool = False) -> Canary | None:
    """Adds failing tests to the patch's test files. With `apart` they get a file of their own, as Java's always do."""
    mark = f"x{secrets.token_hex(6)}"
    if language == "python":
        # Inside the patch's own files, so that whatever applies to its tests applies to these. One of each style.
        planted = (
            f"\n\ndef test_{mark}():\n    assert 1 == 2\n\n\n"
            f"class Test{mark}(__import__('unittest').TestCase):\n"
            f"    def test_{mark}(self):\n        self.assertEqual(1, 2)\n"
        )
        modules = {path: file for path, file in tests.items() if path.endswith(".py")}
        if apart or not modules:
            path = str(PurePosixPath(next(iter(tests))).with_name(f"test_{mark}.py"))
            return Canary(mark, {path: File(planted.encode())})
        return Canary(mark, {path: File(file.data + planted.encode(), file.kind) for path, file in modules.items()})
    if language == "go":
        path, file = next(iter(tests.items()))
        clause = re.search(r"(?m)^package +\w+", text_of(file))
        source = f'{clause[0] if clause else ""}\nimport "testing"\nfunc Test_{mark}(t *testing.T) {{ t.Fail() }}\n'
        return Canary(mark, {str(PurePosixPath(path).with_name(f"{mark}_test.go")): File(source.encode())})
    if language == "javascript":
        path, file = next(iter(tests.items()))
        # The file's own word for a test is sure to be defined in it.
        word = re.search(r"\b(it|test|tape|specify)\b(?=[(.])", re.sub(r"\.\w+|//.*", ".", text_of(file)))
        planted = f'\n;{word[1] if word else "test"}("{mark}", () => {{ throw new Error("planted"); }});\n'
        return None if apart else Canary(mark, {path: File(file.data + planted.encode(), file.kind)})
    if language == "java":
        path, file = next(iter(tests.items()))
        package = re.search(r"(?m)^\s*package\s+[\w.]+\s*;", text_of(file))
        source = (
            f"{package[0] if package else ''}\nclass {mark.title()}Test {{\n"
            f"    @org.junit.jupiter.api.Test void {mark}() {{\n"
            "        org.junit.jupiter.api.Assertions.assertEquals(1, 2);\n    }\n"
            "}\n"
        )
        return Canary(mark, {str(PurePosixPath(path).with_name(f"{mark.title()}Test.java")): File(source.encode())})
    return None
