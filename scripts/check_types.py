"""Runs strict mypy on all source."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

SOURCE = ["runner/shellproof", "scripts", "bench", "fixtures/shell/workloads"]
LINKS = Path(".mypy_cache/images")


def mypy(*arguments: Path | str, search: Path | str) -> int:
    env = os.environ | {"MYPYPATH": str(search)}
    return subprocess.run([sys.executable, "-m", "mypy", "--no-error-summary", *arguments], env=env).returncode


def own_options(folder: Path) -> list[str] | None:
    """None for a folder that can join the shared run."""
    texts = {script.stem: script.read_text(encoding="utf-8") for script in folder.glob("*.py")}
    if any('assert sys.platform == "win32"' in text for text in texts.values()):
        return ["--platform", "win32", "--cache-dir", ".mypy_cache/win32"]
    # Such files import one another by their bare names.
    return [] if any(f"\nfrom {name} import" in text for name in texts for text in texts.values()) else None


def linked(script: Path) -> Path:
    """Every adapter is adapter.py, and a folder with a hyphen is no package, so each gets a name of its own."""
    link = LINKS / "__".join(script.parts).replace("-", "_")
    link.symlink_to(script.resolve())
    return link


def main() -> int:
    shutil.rmtree(LINKS, ignore_errors=True)
    LINKS.mkdir(parents=True)
    scripts = sorted(Path("images").rglob("*.py"))
    apart = {each.parent: options for each in scripts if (options := own_options(each.parent)) is not None}
    failed = mypy(*SOURCE, *(linked(script) for script in scripts if script.parent not in apart), search=LINKS)
    for folder, options in apart.items():
        failed |= mypy(*options, *sorted(folder.glob("*.py")), search=folder)
    print("mypy: failed" if failed else "mypy: no issues")
    return failed


if __name__ == "__main__":
    sys.exit(main())
