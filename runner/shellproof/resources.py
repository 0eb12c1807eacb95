"""Where the shipped images and fixtures are, and where the lab keeps its cache."""

import functools
import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the data inside the package; an editable install finds it in the checkout.
_DATA = PACKAGE / "data" if (PACKAGE / "data").is_dir() else PACKAGE.parent.parent

IMAGES = _DATA / "images"
FIXTURES = _DATA / "fixtures"
CAUSE_PAGES = _DATA / "docs" / "causes"
SHELL_FIXTURES = FIXTURES / "shell"
WORKLOADS = SHELL_FIXTURES / "workloads"


def cache_dir() -> Path:
    if chosen := os.environ.get("SHELLPROOF_CACHE"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "shellproof"


@functools.cache
def workload_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in WORKLOADS.glob("*.py")))
