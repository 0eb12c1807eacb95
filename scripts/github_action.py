"""The main step of action.yml: turns its inputs into a run, and picks the bundles to upload."""

import json
import os
import secrets
import shutil
import subprocess
import sys
from pathlib import Path


def given(name: str) -> list[str]:
    return [line.strip() for line in os.environ.get(f"INPUT_{name}", "").splitlines() if line.strip()]


def explore_arguments(results: Path) -> list[str]:
    words = ["explore", "--json", f"--out={results}", *(f"--minutes={value}" for value in given("EXPLORE_MINUTES"))]
    for name in ("ADAPTER", "FROM_SOURCE", "SHARD", "SEED"):
        words += [f"--{name.lower().replace('_', '-')}={value}" for value in given(name)]
    return words + [f"--baseline={value}" for value in given("BASELINE") if value != "own"]


def run_arguments(results: Path) -> list[str]:
    # A result from outside a container would mean something else, so there is no falling back.
    words = ["run", "--sandbox=docker", "--json", f"--out={results}", f"--junit={results / 'junit.xml'}"]
    words += [f"--summary={os.environ['GITHUB_STEP_SUMMARY']}"]
    for name in ("ADAPTER", "LEVEL", "FROM_SOURCE", "SHARD", "REPEAT"):
        words += [f"--{name.lower().replace('_', '-')}={value}" for value in given(name)]
    words += [f"--baseline={'' if value == 'own' else value}" for value in given("BASELINE")]
    return [*words, "--", *given("FIXTURES")]


def copy_failing(document: bytes, folder: Path) -> Path | None:
    contents = json.loads(document) if document else {}
    for finding in (each for each in contents.get("findings", ()) if not each["known"]):
        folder.mkdir(exist_ok=True)
        for path in filter(None, (finding[key] for key in ("fixture", "bundle", "report", "script"))):
            shutil.copy(path, folder)
    for result in contents.get("results", ()):
        if result["bundle"] and (result["verdict"] in ("fail", "error") or not result["lab_clean"]):
            folder.mkdir(exist_ok=True)
            shutil.copy(result["bundle"], folder)
            shutil.copy(result["report"], folder)
    return folder if folder.exists() else None


def main() -> int:
    if (upload := "".join(given("UPLOAD")) or "failing") not in ("failing", "all", "none"):
        print("error: `upload` must be failing, all or none.", file=sys.stderr)
        return 2
    name, token = f"shellproof-{secrets.token_hex(4)}", secrets.token_hex(16)
    results = Path(os.environ["RUNNER_TEMP"], name, "results")
    results.mkdir(parents=True)
    # The log quotes the harness, and the runner would obey a workflow command in it.
    print(f"::stop-commands::{token}", file=sys.stderr, flush=True)
    arguments = explore_arguments(results) if given("EXPLORE_MINUTES") else run_arguments(results)
    done = subprocess.run([sys.executable, "-m", "shellproof", *arguments], stdout=subprocess.PIPE)
    print(f"::{token}::", file=sys.stderr, flush=True)
    (results / "run.json").write_bytes(done.stdout)
    chosen = copy_failing(done.stdout, results.with_name("failing")) if upload == "failing" else None
    chosen = results if upload == "all" else chosen
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as outputs:
        outputs.write(f"results={results}\nstatus={done.returncode}\nname={name}\nupload={chosen or ''}\n")
    return done.returncode


if __name__ == "__main__":
    sys.exit(main())
