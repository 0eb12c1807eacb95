"""Tries a sample of mutmut's mutants of $TARGETS, and writes the results into $REPORTS in mutmut's format.

mutmut's own runner isn't used. It rewrites whole files in a copy of the project, which many suites don't survive,
and it can't say which test killed a mutant. Here each mutant replaces the file, and only the tests that reach it run.
"""

from __future__ import annotations

import contextlib
import json
import math
import os
import resource
import signal
import subprocess
import sys
import tempfile
import tokenize
from pathlib import Path
from typing import Any

from run_coverage import REACH_FILE

# The exit codes by which mutmut's reports tell what became of a mutant.
SURVIVED, KILLED, NO_TESTS, UNCLEAR = 0, 1, 33, 36
FAILED_FILE = Path("/tmp/shellproof-failed.txt")


class Trial:
    """A pytest plugin that runs only the given tests, and writes down those that fail."""

    def __init__(self, tests: list[str], stop_at_first: bool) -> None:
        self._tests, self._stop_at_first = set(tests), stop_at_first
        self._session: Any = None

    def pytest_collection_modifyitems(self, session: Any, items: list[Any]) -> None:
        self._session = session
        items[:] = [item for item in items if item.nodeid in self._tests]

    def pytest_runtest_logreport(self, report: Any) -> None:
        # Only `preload_pytest` may import pytest before a mutant is in place.
        from shellproof_selection import report_id

        if report.failed:
            with FAILED_FILE.open("a", encoding="utf-8") as file:
                file.write(report_id(report.nodeid) + "\n")
            self._session.shouldfail = self._stop_at_first and "the mutant is dead"


def run_tests(tests: list[str], reach: dict[str, Any], stop_at_first: bool) -> tuple[int, list[str]]:
    """Runs them in a child process. Returns mutmut's exit code, and the tests that failed."""
    FAILED_FILE.write_text("")
    # A mutant may loop for ever. The limit is on CPU time, so that a busy machine doesn't change the result.
    limit = math.ceil(2 + 2 * (reach["startup_seconds"] + sum(reach["tests"][test]["seconds"] for test in tests)))
    if not (pid := os.fork()):
        status = UNCLEAR
        try:
            os.setsid()
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
            signal.alarm(30 + 5 * limit)
            import pytest

            files = list(dict.fromkeys(test.partition("::")[0] for test in tests))
            arguments = ["-q", "--rootdir=.", "--tb=no", *sys.argv[1:], *files]
            status = int(pytest.main(arguments, plugins=[Trial(tests, stop_at_first)]))
        finally:
            os._exit(status)
    ended = os.waitpid(pid, 0)[1]
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    failed = sorted(set(FAILED_FILE.read_text(encoding="utf-8").splitlines()))
    status = os.WEXITSTATUS(ended) if os.WIFEXITED(ended) else UNCLEAR
    return KILLED if failed else status if status in (SURVIVED, KILLED) else UNCLEAR, failed


def tests_reaching(mutant: dict[str, Any], reach: dict[str, Any]) -> list[str]:
    """A line that runs on import can affect any test."""
    first, last = mutant["statement"]

    def reaches(lines: dict[str, list[int]]) -> bool:
        return any(first <= line <= last for line in lines.get(mutant["path"], ()))

    everyone = reaches(reach["import"])
    return [
        name for name, test in reach["tests"].items() if not test["failed"] and (everyone or reaches(test["lines"]))
    ]


def preload_pytest(targets: list[str]) -> None:
    """Saves each child the time to import pytest, unless pytest itself imports a target."""
    before = set(sys.modules)
    import pytest  # noqa: F401

    loaded = set(sys.modules) - before
    if {getattr(sys.modules[name], "__file__", "") for name in loaded} & set(map(os.path.abspath, targets)):
        for name in loaded:
            del sys.modules[name]


def try_mutant(number: int, mutant: dict[str, Any], tests: list[str], reach: dict[str, Any]) -> tuple[int, list[str]]:
    path = Path(mutant["path"])
    original = path.read_bytes()
    with tokenize.open(path) as file:
        encoding = file.encoding
    try:
        path.write_bytes(mutant["source"].encode(encoding))
        # Python tells cached bytecode apart by the source's time in whole seconds.
        os.utime(path, (10**9 + number, 10**9 + number))
        return run_tests(tests, reach, stop_at_first=not os.environ.get("ONLY"))
    finally:
        path.write_bytes(original)


def main() -> int:
    targets = os.environ["TARGETS"].split("\n")
    lister = ["/opt/tools/bin/python", "-I", str(Path(__file__).with_name("list_mutants.py"))]
    if (listed := subprocess.run(lister, stdout=subprocess.PIPE)).returncode:
        return listed.returncode
    mutants = json.loads(listed.stdout)
    if os.environ.get("MUTANTS"):
        wanted = Path(os.environ["MUTANTS"]).read_text(encoding="utf-8").splitlines()
        mutants = [mutant for mutant in mutants if mutant["name"] in wanted]
    if not os.path.exists(REACH_FILE):
        command = [sys.executable, "-m", "run_coverage", *sys.argv[1:]]
        subprocess.run(command, env={**os.environ, "REPORTS": tempfile.mkdtemp()})
    reach = json.loads(Path(REACH_FILE).read_text(encoding="utf-8"))
    preload_pytest(targets)
    sys.dont_write_bytecode = False
    plan = [(mutant, tests_reaching(mutant, reach)) for mutant in mutants]
    # A new test that fails here without any mutant would seem to kill them all.
    needed = sorted({test for _, tests in plan for test in tests}) if os.environ.get("ONLY") else []
    if needed and (clean := run_tests(needed, reach, stop_at_first=True))[0] != SURVIVED:
        print(f"error: the tests don't pass without a mutant: {', '.join(clean[1]) or 'pytest ended early'}")
        return 1
    results: dict[str, dict[str, Any]] = {target: {"exit_code_by_key": {}, "killed_by": {}} for target in targets}
    for number, (mutant, tests) in enumerate(plan, 1):
        code, failed = try_mutant(number, mutant, tests, reach) if tests else (NO_TESTS, [])
        results[mutant["path"]]["exit_code_by_key"][mutant["name"]] = code
        results[mutant["path"]]["killed_by"][mutant["name"]] = failed
        outcome = {SURVIVED: "survived", KILLED: "killed", NO_TESTS: "no test reaches it", UNCLEAR: "unclear"}[code]
        line = mutant["source"].split("\n")[mutant["line"] - 1].strip()
        print(f"[{number}/{len(plan)}] {mutant['name']}: {outcome}: {line}", flush=True)
    for target, result in results.items():
        report = Path(os.environ["REPORTS"], f"{target}.meta")
        report.parent.mkdir(parents=True, exist_ok=True)
        report.write_text(json.dumps(result), encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
