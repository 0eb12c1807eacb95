"""`tests new-case` and then `tests check`, with no editing, on the bug-fix commits of a list.

    python -m bench.real_commits CLONES OUT [--minutes N] [--jobs N] [--list FILE] [--debian-jars]

CLONES holds a clone of each repository, as OWNER/NAME or NAME. Each result is kept in OUT, so the same command resumes.
The list is real_commits.txt, or else one that `bench.drawn_commits` printed, such as drawn_commits.txt.
"""

import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from bench.figures import SHELLPROOF
from shellproof.grading.cases.case import load_case
from shellproof.grading.measures.grader import Grader
from shellproof.grading.records import BrokenCase
from shellproof.grading.run.swt_bench import find_clone

COMMITS = Path(__file__).with_suffix(".txt")
LEAST_ACCEPTED, MOST_SECONDS = 0.9, 90


def try_commit(clone: Path, commit: str, folder: Path, options: list[str]) -> dict[str, Any]:
    """The time is that of `check` with the image built, and with nothing measured yet."""
    shutil.rmtree(folder, ignore_errors=True)
    case = folder / "case"
    command = [SHELLPROOF, "tests", "new-case", "--repo", str(clone), "--commit", commit, "--out", str(case)]
    if (made := subprocess.run(command + options, capture_output=True, text=True)).returncode:
        return {"sound": False, "problem": made.stderr.strip(), "seconds": None}
    # `check` reports a setup that fails.
    with Grader() as grader, contextlib.suppress(BrokenCase):
        grader.runner(load_case(case))
    began = time.perf_counter()
    command = [SHELLPROOF, "tests", "check", "--json", "--case", str(case)]
    env = os.environ | {"SHELLPROOF_CACHE": str(folder / "cache")}
    checked = subprocess.run(command, capture_output=True, text=True, env=env)
    result = json.loads(checked.stdout) if checked.stdout else {"sound": False, "problem": checked.stderr[-1000:]}
    return {**result, "seconds": time.perf_counter() - began}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--minutes", type=float, default=float("inf"), help="start no commit after this long")
    parser.add_argument("--jobs", type=int, default=2, help="how many commits are tried at once")
    parser.add_argument("--list", type=Path, default=COMMITS, help="a repository and a commit on each line")
    parser.add_argument("--debian-jars", action="store_true", help="passed on to `new-case`")
    options = parser.parse_args()
    passed_on = ["--debian-jars"] * options.debian_jars
    commits = [line.split() for line in options.list.read_text().splitlines() if not line.startswith("#")]
    deadline, results = time.monotonic() + 60 * options.minutes, []
    if missing := [repo for repo, _ in commits if not find_clone(options.clones, repo)]:
        parser.error(f"{options.clones} has no clone of {missing[0]}")
    options.out.mkdir(parents=True, exist_ok=True)

    def result_of(repo: str, commit: str) -> Any:
        saved = options.out.resolve() / f"{repo.rpartition('/')[2]}-{commit}.json"
        if not saved.is_file() and time.monotonic() < deadline and (clone := find_clone(options.clones, repo)):
            saved.write_text(json.dumps(try_commit(clone, commit, saved.with_name(saved.stem), passed_on), indent=1))
        return json.loads(saved.read_text()) if saved.is_file() else None

    with ThreadPoolExecutor(options.jobs) as pool:
        for (repo, commit), result in zip(commits, pool.map(result_of, *zip(*commits, strict=True)), strict=True):
            if result:
                results.append(result)
                gates = (result.get("gold") or {}).get("gates", [])[-4:]
                ways = ", ".join(gate["id"] for gate in gates if gate["status"] == "pass")
                how = result["problem"] or f"sound ({ways})"
                print(f"{repo + ' ' + commit:<44}{result['seconds'] or 0:>5.0f} s  {how}", flush=True)
    accepted = sum(result["sound"] for result in results)
    median = statistics.median([result["seconds"] for result in results if result["seconds"]] or [0])
    print(f"{accepted} of {len(results)} accepted; median {median:.0f} s; {len(commits) - len(results)} still to try")
    return 0 if accepted >= LEAST_ACCEPTED * len(commits) and median < MOST_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
