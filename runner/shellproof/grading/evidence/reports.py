"""JUnit XML, Cobertura, JaCoCo, PIT and mutmut. A file's kind is told from its content, never from its name."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree
from msgspec import Struct

MutantState = Literal["killed", "missed", "unclear"]
# Lines by number, with how many of their branches were taken. A line that never ran is left out.
Coverage = dict[str, dict[int, int]]

# A timeout or a crash of the tool may come from a busy machine, so it is neither a kill nor a miss.
_MUTMUT: dict[int | None, MutantState] = {1: "killed", 0: "missed", 5: "missed", 33: "missed", None: "missed"}
_PIT: dict[str, MutantState] = {"KILLED": "killed", "SURVIVED": "missed", "NO_COVERAGE": "missed"}


class BadReport(Exception):
    pass


def function_of(test_id: str) -> str:
    """A test's id without parameters, which all instances of a parametrized test share."""
    classname, _, name = test_id.partition("::")
    return classname + "::" + re.split(r"[(\[]", name)[0]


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


def read_mutants(reports: Mapping[str, bytes], targets: Sequence[str]) -> dict[str, MutantState] | None:
    """The mutants of the targets. None when there is no mutation report."""
    documents = list(_documents(reports, "mutations"))
    results = {name: data for name, data in reports.items() if name.endswith(".meta")}
    mutants: dict[str, MutantState] = {}
    for name, data in results.items():
        if _target_of(name.removesuffix(".meta"), targets):
            try:
                codes = json.loads(data)["exit_code_by_key"]
                mutants |= {key: _MUTMUT.get(code, "unclear") for key, code in codes.items()}
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                raise BadReport(f"{name} isn't a result file of mutmut") from None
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
            mutants[key + "'" * (seen[key] - 1)] = _PIT.get(mutation.get("status", ""), "unclear")
    return mutants if documents or results else None
