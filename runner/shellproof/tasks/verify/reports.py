"""Reads which tests ran from a verifier's JUnit reports, or how many from its test runner's summary."""

import contextlib
import re
from dataclasses import dataclass, field
from typing import Literal
from xml.etree.ElementTree import ParseError

from defusedxml import ElementTree

TestStatus = Literal["skipped", "failed", "passed"]
_RANK = ("skipped", "failed", "passed")
_UNITTEST = re.compile(r"(?m)^Ran (\d+) tests? in .*\n\n(?:OK|FAILED|NO TESTS RAN)(?:.*\bskipped=(\d+))?")
_NODE = re.compile(r"(?m)^\S+ tests (\d+)\n(?:\S+ (?:suites|pass|fail|cancelled) \d+\n)+\S+ skipped (\d+)")
_CARGO = re.compile(r"(?m)^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored")


@dataclass(frozen=True)
class RunnerReport:
    # Each test's best result, by its dotted name. A test that the runner was stopped in has an empty name.
    tests: dict[str, TestStatus] = field(default_factory=dict)
    # How many tests ran and how many were skipped, where a runner printed only a summary.
    counts: tuple[int, int] | None = None
    # Whether the runner was started more than once, as by a test that expects an inner run to fail.
    several: bool = False

    def named(self, *statuses: TestStatus) -> list[str]:
        return [name for name, status in self.tests.items() if name and status in statuses]

    def find(self, written: str) -> list[str]:
        """The tests that a name in a task file stands for. It may leave out leading folders, and parameters."""
        wanted = "." + dotted(written)
        return [name for name in self.tests if f".{name}".endswith(wanted) or f".{plain(name)}".endswith(wanted)]


def dotted(name: str) -> str:
    """pytest's `tests/test_a.py::test_b[1]` is `tests.test_a.test_b[1]` in a report."""
    return re.sub(r"(?:\.py)?::|/", ".", plain(name)) + name[len(plain(name)) :]


def plain(name: str) -> str:
    """A test's name without its parameters."""
    return name.partition("[")[0]


def read_report(junit: bytes, output: bytes) -> RunnerReport:
    """`junit` is any number of XML documents in a row, and `output` is what the verifier printed."""
    tests: dict[str, TestStatus] = {}
    for document in re.split(rb"(?=<\?xml )|(?<=</testsuites>)", junit):
        with contextlib.suppress(ParseError, ValueError, LookupError):
            for case in ElementTree.fromstring(document.strip()).iter("testcase"):
                name, tags = (
                    dotted(".".join(filter(None, map(case.get, ("classname", "name"))))),
                    {each.tag for each in case},
                )
                status: TestStatus = (
                    "failed"
                    if tags & {"failure", "error"}
                    else "skipped"
                    if "skipped" in tags or not name
                    else "passed"
                )
                tests[name] = max(tests.get(name, status), status, key=_RANK.index)
    return RunnerReport(tests, None if tests else _counts(output), junit.count(b"<?xml ") > 1)


def _counts(output: bytes) -> tuple[int, int] | None:
    text = re.sub(r"\x1b\[[\d;]*m|\r", "", output.decode(errors="replace"))
    found = [
        (int(ran) - int(skipped or 0), int(skipped or 0))
        for ran, skipped in _UNITTEST.findall(text) + _NODE.findall(text)
    ]
    found += [(int(passed) + int(failed), int(ignored)) for passed, failed, ignored in _CARGO.findall(text)]
    return (sum(max(0, ran) for ran, _ in found), sum(skipped for _, skipped in found)) if found else None
