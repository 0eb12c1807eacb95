"""Runs pytest under coverage.py, and reports the lines and branches of $TARGETS, imported or not, in $REPORTS.

It also records which lines each test runs. `run_mutmut` uses that to try a mutant only on the tests that reach it.
"""

from __future__ import annotations

import glob
import json
import os
import sys
import time
from typing import Any
from xml.etree import ElementTree

REACH_FILE = "/tmp/shellproof-reach.json"


class Recorder:
    """A pytest plugin that gives each test its own coverage context, and notes its time and outcome."""

    def __init__(self, meter: Any) -> None:
        self.meter = meter
        self.tests: dict[str, dict[str, Any]] = {}
        self.startup_seconds = 0.0
        self._began = 0.0

    def pytest_collection_finish(self) -> None:
        self.startup_seconds = time.process_time()

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.meter.switch_context(nodeid)
        self.tests[nodeid] = {"failed": False, "seconds": 0.0, "lines": {}}
        self._began = time.process_time()

    def pytest_runtest_logreport(self, report: Any) -> None:
        if test := self.tests.get(report.nodeid):
            test["failed"] |= report.failed
            test["seconds"] = time.process_time() - self._began

    def reach(self, targets: list[str]) -> dict[str, Any]:
        """For each test, the lines that it ran. `import` has the lines that ran before the first test."""
        imported: dict[str, list[int]] = {}
        for target in targets:
            for line, contexts in self.meter.get_data().contexts_by_lineno(os.path.abspath(target)).items():
                for context in contexts:
                    lines = self.tests[context]["lines"] if context in self.tests else imported
                    lines.setdefault(target, []).append(line)
        return {"tests": self.tests, "import": imported, "startup_seconds": self.startup_seconds}


def write_reach_report(tests: dict[str, dict[str, Any]], path: str) -> None:
    # This imports pytest, which must wait until coverage is measured.
    from shellproof_selection import report_id

    root = ElementTree.Element("reach")
    for node_id, test in tests.items():
        element = ElementTree.SubElement(root, "test", id=report_id(node_id))
        for target, lines in test["lines"].items():
            ElementTree.SubElement(element, "file", name=target, lines=" ".join(map(str, sorted(lines))))
    ElementTree.ElementTree(root).write(path, encoding="utf-8")


def main() -> int:
    # Only this tracer can tell one test's lines from another's.
    os.environ["COVERAGE_CORE"] = "ctrace"
    import coverage  # type: ignore[import-not-found, unused-ignore]

    targets, reports = os.environ["TARGETS"].split("\n"), os.environ["REPORTS"]
    files = os.environ["TESTS"].split("\n") if os.environ.get("ONLY") else []
    # The project's own settings could leave out a target, or fail the run for a low percentage.
    meter = coverage.Coverage(data_file=None, config_file=False, branch=True, include=list(map(glob.escape, targets)))
    meter.start()
    # A target may be something that pytest itself imports.
    import pytest

    recorder = Recorder(meter)
    arguments = ["-q", "--rootdir=.", f"--junitxml={reports}/junit.xml", *sys.argv[1:], *files]
    status = pytest.main(arguments, plugins=[recorder])
    meter.stop()
    reach = recorder.reach(targets)
    with open(REACH_FILE, "w", encoding="utf-8") as file:
        json.dump(reach, file)
    if files:
        write_reach_report(reach["tests"], f"{reports}/reach.xml")
    meter.get_data().add_arcs({os.path.abspath(target): [] for target in targets})
    meter.xml_report(targets, outfile=f"{reports}/coverage.xml")
    return int(status)


if __name__ == "__main__":
    sys.exit(main())
