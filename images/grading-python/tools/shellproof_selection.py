"""A pytest plugin that orders and leaves out tests as the lab asks. It never touches a result."""

import json
import os
import random
import re
from collections.abc import Generator

import pytest

ORDER = os.environ.get("ORDER", "")
NEW_FILES = os.environ.get("TESTS", "").split("\n")
# Taken out of the environment before any of the patch's code runs.
PLANTED = os.environ.pop("SHELLPROOF_PLANTED", "")
LEFT_OUT = set(json.loads(os.environ.get("LEAVE_OUT") or "[]"))


def report_id(item: pytest.Item) -> str:
    """The test's class and function as JUnit XML names them, without parameters."""
    path, *classes, name = item.nodeid.partition("[")[0].split("::")
    return ".".join([re.sub(r"\.py$", "", path).replace("/", "."), *classes]) + f"::{name}"


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> Generator[None, None, None]:
    planted = [item for item in items if PLANTED and PLANTED in item.name]
    yield
    if LEFT_OUT:
        items[:] = [item for item in items if "::" not in item.nodeid or report_id(item) not in LEFT_OUT]
    if ORDER == "reverse":
        items.reverse()
    elif ORDER == "shuffle":
        random.Random(os.environ.get("SEED")).shuffle(items)
    elif ORDER == "new-first":
        items.sort(key=lambda item: item.nodeid.partition("::")[0] not in NEW_FILES)
    # A project's own `-m` or `-k` must not drop these, and its `-x` must not stop the others because of them.
    items[:] = [item for item in items if item not in planted] + planted
