"""Runs mutmut on $TARGETS, and copies its result for each into $REPORTS. $MUTANTS may name a file of mutants to try."""

import configparser
import os
import shutil
import subprocess
import sys
from pathlib import Path

# mutmut stops with an error when no test reaches a target. For a coverage gap that is a result: all are missed.
NOTHING_REACHED = ("could not find any test case for any mutant", "failed to collect stats. runner returned 5")
MOST_NAMES = 2000


def configure(targets: list[str]) -> None:
    """A project's own settings win: mutmut reads pyproject.toml first, and a section in setup.cfg is kept."""
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    settings.read("setup.cfg", encoding="utf-8")
    if settings.has_section("mutmut"):
        return
    sources = sorted({Path(target).parts[0] for target in targets})
    others = sorted(set(os.listdir()) - {*sources, "mutants", ".git"})
    lists = {"source_paths": sources, "only_mutate": targets, "also_copy": others}
    with open("setup.cfg", "a", encoding="utf-8") as file:
        file.write("\n[mutmut]\nuse_git_change_detection = false\n")
        for key, values in lists.items():
            file.write(f"{key} =\n" + "".join(f"    {value.replace('%', '%%')}\n" for value in values))


def main() -> int:
    targets = os.environ["TARGETS"].split("\n")
    configure(targets)
    wanted = Path(os.environ["MUTANTS"]).read_text().split() if os.environ.get("MUTANTS") else []
    # One at a time: a project's tests may not expect to run beside each other.
    command = ["mutmut", "run", "--max-children", "1", *(wanted if len(wanted) <= MOST_NAMES else ())]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    print("\n".join(line for line in done.stdout.splitlines() if not "\u2800" <= line[:1] <= "\u28ff"))
    if done.returncode and not any(sign in done.stdout for sign in NOTHING_REACHED):
        return done.returncode
    for target in targets:
        if (result := Path("mutants", f"{target}.meta")).is_file():
            copy = Path(os.environ["REPORTS"], f"{target}.meta")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(result, copy)
    return 0


if __name__ == "__main__":
    sys.exit(main())
