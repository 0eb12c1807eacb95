"""Draws bug-fix commits with a seed, and prints them as a list for `bench.real_commits --list`.

    python -m bench.drawn_commits CLONES [--seed N] [--count N]

The projects are those of drawn_projects.txt, each with the commit at which its history is cut. A commit is eligible by
its message and the names of its files alone. Each project gives one commit, and then a second, until there are enough.
"""

import argparse
import random
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from shellproof.grading.run.swt_bench import find_clone

PROJECTS = Path(__file__).with_name("drawn_projects.txt")
# Only a project's newest eligible commits are drawn from.
NEWEST = 15
FIX = re.compile(r"(?i)\b(?:fix(?:e[sd])?|bug(?:fix)?)\b")
NO_BUG = re.compile(
    r"(?i)\b(?:typos?|lint\w*|docs?|javadoc|comments?|spelling|style|ci|build|tests?|warnings?|types)\b"
)
CODE = re.compile(r"\.(?:py|[cm]?js|ts|java|go)$")
TEST = re.compile(r"(?:^|/)tests?(?:/|\.)|(?:^|/)test_|_test\.|\.(?:test|spec)\.")


def eligible(clone: Path, head: str) -> Iterator[str]:
    """The commits, newest first, whose subject names a fix, and that change code and add lines to tests."""
    command = ["git", "log", "--no-merges", "--no-renames", "--numstat", "--format=%x00%H %s", head]
    log = subprocess.run(command, cwd=clone, capture_output=True, text=True, errors="replace", check=True).stdout
    for entry in log.split("\0")[1:]:
        title, *rows = filter(None, entry.split("\n"))
        files = {path: added for added, _, path in (row.split("\t") for row in rows) if CODE.search(path)}
        tests = [path for path in files if TEST.search(path)]
        has_both = len(tests) < len(files) <= 10 and any(files[path] != "0" for path in tests)
        if has_both and FIX.search(title) and not NO_BUG.search(title):
            yield title[:10]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=30)
    options = parser.parse_args()
    chance, drawn = random.Random(options.seed), []
    for repo, head in (line.split() for line in PROJECTS.read_text().splitlines() if not line.startswith("#")):
        clone = find_clone(options.clones, repo) or parser.error(f"{options.clones} has no clone of {repo}")
        commits = list(eligible(clone, head))[:NEWEST]
        drawn += [(turn, chance.random(), repo, each) for turn, each in enumerate(chance.sample(commits, len(commits)))]
    print(
        f"# Drawn by `python -m bench.drawn_commits CLONES --seed {options.seed}`. Don't replace one because it fails."
    )
    for *_, repo, commit in sorted(drawn)[: options.count]:
        print(repo, commit)


if __name__ == "__main__":
    main()
