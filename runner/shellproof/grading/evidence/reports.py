"""JUnit XML, Cobertura, JaCoCo, PIT and mutmut. A file's kind is told from its content, never from its name."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal
from xml.etree.ElementTree import Element, ParseError

import msgspec
from msgspec import Struct

from shellproof.grading.parsers import DefusedXmlException, ElementTree

MutantState = Literal["killed", "missed", "unclear"]
JAVASCRIPT_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
# Lines by number, with how many of their branches were taken. A line that never ran is left out.
Coverage = dict[str, dict[int, int]]

# A timeout or a crash of the tool may come from a busy machine, so it is neither a kill nor a miss.
_MUTMUT: dict[int | None, MutantState] = {1: "killed", 0: "missed", 5: "missed", 33: "missed", None: "missed"}
_PIT: dict[str, MutantState] = {"KILLED": "killed", "SURVIVED": "missed", "NO_COVERAGE": "missed"}


class _MutmutResult(Struct):
    exit_code_by_key: dict[str, int | None]
    killed_by: dict[str, list[str]] | None = None


class BadReport(Exception):
    """A report that can't be read."""


def function_of(test_id: str) -> str:
    """A test's id without parameters, which all instances of a parametrized test share."""
    classname, _, name = test_id.partition("::")
    # A title, as in JavaScript or a JUnit display name, is free text with no parameters to remove.
    is_title = classname.endswith(JAVASCRIPT_SUFFIXES) or not re.match(r"[^\s(\[{]+[(\[{]", name)
    return test_id if is_title else classname + "::" + re.split(r"[(\[{]", name)[0]


class ReportedTest(Struct, frozen=True):
    classname: str
    name: str
    status: Literal["passed", "failed", "error", "skipped"]
    message: str = ""
    text: str = ""

    @property
    def id(self) -> str:
        return f"{self.classname}::{self.name}"

    @property
    def function(self) -> str:
        return function_of(self.id)

    @property
    def heading(self) -> str:
        """The first line of what went wrong."""
        return (self.message.strip() or self.text.strip() or self.status).splitlines()[0]

    @property
    def is_bad(self) -> bool:
        return self.status in ("failed", "error")


def _documents(reports: Mapping[str, bytes], *roots: str) -> Iterator[Element]:
    for name, data in sorted(reports.items()):
        if name.endswith(".xml"):
            try:
                root = ElementTree.fromstring(data)
            except (ParseError, DefusedXmlException, ValueError, LookupError) as error:
                raise BadReport(f"{name} isn't readable XML: {error}") from None
            for element in root.iter():
                element.tag = element.tag.rpartition("}")[2]
            if root.tag in roots:
                yield root


def read_results(reports: Mapping[str, bytes]) -> list[ReportedTest] | None:
    """None when there is no JUnit report at all."""
    documents = list(_documents(reports, "testsuites", "testsuite"))
    return [_result(case) for root in documents for case in root.iter("testcase")] if documents else None


def _result(case: Element) -> ReportedTest:
    classname, name = case.get("classname", ""), case.get("name", "")
    # Surefire reports a test that passed only when tried again as `flaky...`.
    kinds: dict[str, Literal["failed", "error", "skipped"]] = {
        "failure": "failed",
        "error": "error",
        "flakyFailure": "failed",
        "flakyError": "error",
        "skipped": "skipped",
    }
    for tag, status in kinds.items():
        if (found := case.find(tag)) is not None:
            message, kind = found.get("message", ""), found.get("type", "")
            if status != "skipped" and kind and kind not in message:
                message = f"{kind}: {message}"
            return ReportedTest(classname, name, status, message, "".join(found.itertext()))
    return ReportedTest(classname, name, "skipped" if case.get("status") in ("notrun", "disabled") else "passed")


def _target_of(name: str, targets: Sequence[str], roots: Iterable[str] = ()) -> str | None:
    """Tools name a file from a source root, or from the top of the disk. A name that fits two targets fits none."""
    name = posixpath.normpath(name.replace("\\", "/"))
    if roots := [root for root in roots if root.startswith("/workspace")]:
        full = [posixpath.relpath(posixpath.join(root, name), "/workspace") for root in roots]
        return next((each for each in full if each in targets), None)
    if name in targets:
        return name
    fitting = [target for target in targets if target.endswith(f"/{name}") or name.endswith(f"/{target}")]
    return fitting[0] if len(fitting) == 1 else None


def _number(text: str | None) -> int:
    try:
        return int(float(text or 0))
    except (ValueError, OverflowError):
        raise BadReport(f"{text!r} isn't a number") from None


def read_coverage(reports: Mapping[str, bytes], targets: Sequence[str]) -> Coverage | None:
    """Holds the targets that a report names. None when there is no coverage report."""
    documents = list(_documents(reports, "coverage", "report"))
    coverage: Coverage = {}
    for root in documents:
        for target, lines in (_cobertura if root.tag == "coverage" else _jacoco)(root, targets):
            if target:
                known = coverage.setdefault(target, {})
                for number, branches in lines:
                    known[number] = max(branches, known.get(number, 0))
    return coverage if documents else None


def _cobertura(root: Element, targets: Sequence[str]) -> Iterator[tuple[str | None, list[tuple[int, int]]]]:
    roots = [(source.text or "").strip() for source in root.iter("source")]
    for unit in root.iter("class"):
        lines = []
        for line in unit.findall("lines/line"):
            taken = re.search(r"\((\d{1,9})/", line.get("condition-coverage", ""))
            if _number(line.get("hits")) > 0:
                lines.append((_number(line.get("number")), int(taken[1]) if taken else 0))
        yield _target_of(unit.get("filename", ""), targets, roots), lines


def _jacoco(root: Element, targets: Sequence[str]) -> Iterator[tuple[str | None, list[tuple[int, int]]]]:
    for package in root.iter("package"):
        for source in package.findall("sourcefile"):
            executed = [line for line in source.findall("line") if _number(line.get("ci")) > 0]
            name = posixpath.join(package.get("name", ""), source.get("name", ""))
            yield _target_of(name, targets), [(_number(line.get("nr")), _number(line.get("cb"))) for line in executed]


def read_open_branches(reports: Mapping[str, bytes], targets: Sequence[str]) -> dict[str, dict[int, list[str]]]:
    """For each line that ran, where its branches that were never taken lead. Only coverage.py reports this."""
    found: dict[str, dict[int, list[str]]] = {}
    for root in _documents(reports, "coverage"):
        roots = [(source.text or "").strip() for source in root.iter("source")]
        for unit in root.iter("class"):
            if target := _target_of(unit.get("filename", ""), targets, roots):
                found[target] = {
                    _number(line.get("number")): line.get("missing-branches", "").split(",")
                    for line in unit.findall("lines/line[@missing-branches]")
                    if _number(line.get("hits")) > 0
                }
    return found


def read_lines_by_test(reports: Mapping[str, bytes]) -> dict[str, set[tuple[str, int]]] | None:
    """The files and lines that each test ran. None when the coverage command doesn't report that."""
    documents = list(_documents(reports, "reach"))
    tests = {
        test.get("id", ""): {
            (file.get("name", ""), _number(line)) for file in test for line in file.get("lines", "").split()
        }
        for root in documents
        for test in root
    }
    return tests if documents else None


@dataclass
class MutationReport:
    states: dict[str, MutantState] = field(default_factory=dict)
    # The missed mutants that are on a line which no test runs.
    unreached: set[str] = field(default_factory=set)
    # The tests that fail on each mutant. None when the tool doesn't say.
    killed_by: dict[str, list[str]] | None = None


def read_mutation_report(reports: Mapping[str, bytes], targets: Sequence[str]) -> MutationReport | None:
    """Reads mutmut's and PIT's reports. None when there is none. Raises BadReport."""
    documents = list(_documents(reports, "mutations"))
    results = {name: data for name, data in reports.items() if name.endswith(".meta")}
    report = MutationReport()
    for name, data in results.items():
        if _target_of(name.removesuffix(".meta"), targets):
            try:
                result = msgspec.json.decode(data, type=_MutmutResult)
            except (ValueError, RecursionError):
                raise BadReport(f"{name} isn't a result file of mutmut") from None
            report.states |= {key: _MUTMUT.get(code, "unclear") for key, code in result.exit_code_by_key.items()}
            report.unreached |= {key for key, code in result.exit_code_by_key.items() if code in (5, 33, None)}
            if result.killed_by is not None:
                report.killed_by = (report.killed_by or {}) | result.killed_by
    seen: Counter[str] = Counter()
    for mutation in (each for root in documents for each in root.iter("mutation")):
        owner, method, signature, line, mutator, source = (
            mutation.findtext(tag, "")
            for tag in ("mutatedClass", "mutatedMethod", "methodDescription", "lineNumber", "mutator", "sourceFile")
        )
        if _target_of(posixpath.join(*owner.split(".")[:-1], source), targets):
            indexes = ",".join(index.text or "" for index in mutation.iter("index"))
            key = f"{owner}.{method}{signature}:{line}:{mutator.rpartition('.')[2]}@{indexes}"
            seen[key] += 1
            key += "'" * (seen[key] - 1)
            report.states[key] = _PIT.get(mutation.get("status", ""), "unclear")
            report.unreached |= {key} if mutation.get("status") == "NO_COVERAGE" else set()
    return report if documents or results else None
