"""Runs strict mypy on all source. Each adapter folder is a program of its own, so each is checked apart."""

import os
import subprocess
import sys
from pathlib import Path


def mypy(*paths: Path, search: str = "") -> int:
    env = os.environ | {"MYPYPATH": search}
    return subprocess.run([sys.executable, "-m", "mypy", "--no-error-summary", *paths], env=env).returncode


def main() -> int:
    shared = [Path("runner/shellproof"), Path("scripts"), Path("bench"), Path("fixtures/shell/workloads")]
    scripts = sorted(Path("images").rglob("*.py"))
    # With one file, a folder has no imports of its own to resolve, and can join the shared run.
    folders = sorted({path.parent for path in scripts if len(list(path.parent.glob("*.py"))) > 1})
    failed = mypy(*shared, *(path for path in scripts if path.parent not in folders))
    for folder in folders:
        failed |= mypy(*sorted(folder.glob("*.py")), search=str(folder))
    print("mypy: failed" if failed else "mypy: no issues")
    return failed


if __name__ == "__main__":
    sys.exit(main())
