"""A pytest plugin that selects and orders tests as the lab asks.

It runs under the project's own Python and pytest, so it uses nothing newer than Python 3.8 and pytest 6.
"""

from __future__ import annotations

import json
import os
import random
import re
import signal
from collections.abc import Generator
from typing import Any

import pytest

ORDER = os.environ.get("ORDER", "")
NEW_FILES = os.environ.get("TESTS", "").split("\n")
# These leave the environment before the patch's code runs, so that a pytest which a test starts ignores them.
PLANTED = os.environ.pop("SHELLPROOF_PLANTED", "")
TEST_SECONDS = float(os.environ.pop("TEST_SECONDS", "") or 0)
ONLY = set(json.loads(os.environ.pop("ONLY", "") or "[]"))
LEFT_OUT = set(json.loads(os.environ.get("LEAVE_OUT") or "[]"))


def report_id(node_id: str) -> str:
    """A test's id as JUnit XML has it: `module.Class::function[parameters]`."""
    address, bracket, parameters = node_id.partition("[")
    path, *names = address.split("::")
    *classes, name = [re.sub(r"\.py$", "", path.replace("/", ".")), *names]
    return f"{'.'.join(classes)}::{name}{bracket}{parameters}"


def is_wanted(item: pytest.Item) -> bool:
    test = report_id(item.nodeid)
    names = {test, test.partition("[")[0]}
    return not names & LEFT_OUT and (not ONLY or bool(names & ONLY))


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, None, None]:
    """Turns off the `--cov` of the project's settings. It would slow every run, and disturb the lab's own measure."""
    if not any(str(argument).startswith("--cov") for argument in early_config.invocation_params.args):
        early_config.known_args_namespace.cov_source = []
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Generator[None, None, None]:
    """The lab needs a result for every test, from one process, whatever `-x` or `-n` the project sets."""
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    if hasattr(config.option, "numprocesses"):
        config.option.numprocesses, config.option.dist = 0, "no"
    # A project that turns warnings into errors would otherwise fail only because our pytest is newer than it is.
    config.addinivalue_line("filterwarnings", "ignore::pytest.PytestDeprecationWarning")
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> Generator[None, None, None]:
    planted = [item for item in items if PLANTED and PLANTED in item.name]
    yield
    items[:] = [item for item in items if item not in planted and is_wanted(item)]
    if ORDER == "reverse":
        items.reverse()
    elif ORDER == "shuffle":
        random.Random(os.environ.get("SEED")).shuffle(items)
    elif ORDER == "new-first":
        items.sort(key=lambda item: item.nodeid.partition("::")[0] not in NEW_FILES)
    # The planted tests are added last, so that a project's own `-m` or `-k` can't drop them.
    items += planted


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    """On the buggy version a test may never end. It then fails, and the other tests still get their results."""
    if TEST_SECONDS:
        signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"Timeout: still running after {TEST_SECONDS:.0f} s"))
        signal.setitimer(signal.ITIMER_REAL, TEST_SECONDS)
    yield
    if TEST_SECONDS:
        signal.setitimer(signal.ITIMER_REAL, 0)
