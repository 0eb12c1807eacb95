"""Runs strict mypy on all source."""

import os
import subprocess
import sys
from pathlib import Path

SOURCE = ["runner/shellproof", "scripts", "bench", "fixtures/shell/workloads"]


def mypy(*paths: Path | str, search: str = "") -> int:
    env = os.environ | {"MYPYPATH": search}
    return subprocess.run([sys.executable, "-m", "mypy", "--no-error-summary", *paths], env=env).returncode


def imports_a_sibling(folder: Path) -> bool:
    scripts = list(folder.glob("*.py"))
    return any(f"\nfrom {other.stem} import" in script.read_text() for script in scripts for other in scripts)


def main() -> int:
    scripts = sorted(Path("images").rglob("*.py"))
    # An adapter imports its other files by their bare names, so such a folder needs a run of its own.
    apart = sorted(filter(imports_a_sibling, {script.parent for script in scripts}))
    failed = mypy(*SOURCE, *(script for script in scripts if script.parent not in apart))
    for folder in apart:
        failed |= mypy(*sorted(folder.glob("*.py")), search=str(folder))
    print("mypy: failed" if failed else "mypy: no issues")
    return failed


if __name__ == "__main__":
    sys.exit(main())
