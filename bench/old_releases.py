"""Whether the adapters read old releases rightly: each shipped agent's first release of each of the last 12 months.

    python -m bench.old_releases OUT [AGENT[@VERSION]...] [--minutes N] [--jobs N] [--keep-unread]

Each release gets a command that passes, one that fails, and one that outlasts its timeout. Each result is kept in OUT,
so the same command resumes. The images that it builds are removed again.
"""

import argparse
import contextlib
import datetime
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import docker.errors

from bench.figures import SHELLPROOF
from shellproof.adapters.declaration import ChosenAdapter
from shellproof.adapters.loading import load_adapter, shipped_adapters
from shellproof.sandbox.engine.client import IMAGE_LABEL, Engine
from shellproof.sandbox.images.chain import VERSION_LABEL, Recipe, harness_recipe
from shellproof.shell.checks import RESPONSIVE

MONTHS = 12
TIMEOUT = 5
# No marker stands literally in a command, since some agents repeat it.
COMMANDS = (
    "test -t 1 && printf 'term%s\\n' inal || printf 'pi%s\\n' pe",
    "printf 'b%s\\n' ad >&2; (exit 3)",
    "printf 'ear%s\\n' ly; sleep 100",
)


def monthly_releases(adapter: ChosenAdapter) -> list[str]:
    """Of the releases that the registry or its mirror lists. A month may have none."""
    assert adapter.file.package
    listed = subprocess.check_output(["npm", "view", "--json", adapter.file.package.name, "time"], text=True)
    today, first = datetime.date.today(), dict[int, str]()
    for version, published in sorted(json.loads(listed).items(), key=lambda entry: entry[1]):
        age = (today.year - int(published[:4])) * 12 + today.month - int(published[5:7])
        if age < MONTHS and version.replace(".", "").isdigit():
            first.setdefault(age, f"{adapter.file.name}@{version}")
    return list(first.values())


def misreadings(adapter: ChosenAdapter, steps: list[dict[str, Any]]) -> list[str]:
    """Where the adapter's reading differs from what the commands do, and from what it declares."""
    declared = adapter.capabilities(adapter.wanted_version or "")
    late = "still-running" if declared.timeout in ("yield", "background") else "timed-out"
    stdout = "terminal" if "stdout" in declared.tty else "pipe"
    wanted: list[dict[str, Any]] = [
        {"outcome": "exited", "output": stdout, "exit_code": 0 if declared.exit_codes == "all" else None},
        {"outcome": "exited", "output": "bad", "exit_code": None if declared.exit_codes == "none" else 3},
        {"outcome": late},
    ]
    problems = [f"{len(steps)} of {len(wanted)} commands were answered"] * (len(steps) != len(wanted))
    for step, fields in zip(steps, wanted, strict=False):
        # A release that tells a line twice has a fault of its own.
        read = step | {"output": " ".join(dict.fromkeys(step["output"].split()))}
        problems += [f"{key} is {read[key]!r}, not {value!r}" for key, value in fields.items() if read[key] != value]
    # A release may lose the output of a command that timed out, but the adapter must add none.
    return problems + [f"output is {step['output']!r}" for step in steps[2:] if step["output"].strip() not in "early"]


def try_release(spec: str, out: Path) -> dict[str, Any]:
    adapter = load_adapter(spec)
    timeout = max(TIMEOUT, adapter.capabilities(adapter.wanted_version or "").min_timeout)
    command = [SHELLPROOF, "probe", "-a", spec, "--json", f"--out={out / 'bundles'}", f"--timeout={timeout}", *COMMANDS]
    done = subprocess.run(command, capture_output=True, text=True)
    probe: Any = json.loads(done.stdout) if done.stdout else {"steps": [], "result": {"verdict": "error"}}
    if probe["result"]["verdict"] == "error":
        said = done.stderr.partition("error: ")[2].strip() or done.stderr
        state = "not installed" if said.startswith("Installing ") else "error"
        state = "out of reach" if "doesn't reach back to" in said else state
        return {"state": "error" if "Traceback" in done.stderr else state, "detail": said, **probe}
    problems = misreadings(adapter, probe["steps"])
    # None of the commands should end an agent, so that would most likely be the adapter's doing.
    checks = {check["id"]: check for check in probe["result"]["checks"]}
    problems += [checks[RESPONSIVE]["detail"]] * (checks[RESPONSIVE]["verdict"] == "fail")
    return {"state": "misread" if problems else "read", "detail": "; ".join(problems), **probe}


def own_layers(adapter: ChosenAdapter) -> list[str]:
    """The tags of the images that hold this release, from the top down, without the lab's own layer."""
    tags = []
    recipe: Recipe | None = harness_recipe(adapter)
    while recipe and recipe.name.startswith(adapter.file.name):
        tags.append(recipe.tag)
        recipe = recipe.parent
    return tags


def remove_release(engine: Engine, adapter: ChosenAdapter) -> None:
    labels = [f"{IMAGE_LABEL}={adapter.file.name}", f"{VERSION_LABEL}={adapter.version}"]
    tops = [tag for image in engine.api.images(filters={"label": labels}) for tag in image["RepoTags"] or ()]
    for tag in (*tops, *own_layers(adapter)):
        with contextlib.suppress(docker.errors.APIError):
            engine.api.remove_image(tag)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("agents", nargs="*")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="start no release after this long")
    parser.add_argument("--jobs", type=int, default=2, help="how many releases are tried at once")
    parser.add_argument("--keep-unread", action="store_true", help="keep the images of releases that weren't read")
    options = parser.parse_args()
    agents = [load_adapter(name) for name in options.agents] or [
        each for each in shipped_adapters() if each.file.kind == "agent" and "wire" in each.file.settings
    ]
    specs = [
        spec
        for each in agents
        for spec in ([f"{each.label}@{each.version}"] if each.version else monthly_releases(each))
    ]
    deadline, engine, states = time.monotonic() + 60 * options.minutes, Engine(), []
    options.out.mkdir(parents=True, exist_ok=True)

    def result_of(spec: str) -> Any:
        saved, built_here, adapter = options.out / f"{spec}.json", options.out / f"{spec}.built", load_adapter(spec)
        if not saved.is_file() and time.monotonic() < deadline:
            if not engine.image(own_layers(adapter)[-1]):
                built_here.touch()
            saved.write_text(json.dumps(result := try_release(spec, options.out), indent=1))
            if built_here.exists() and (result["state"] == "read" or not options.keep_unread):
                remove_release(engine, adapter)
                built_here.unlink()
        return json.loads(saved.read_text()) if saved.is_file() else None

    with ThreadPoolExecutor(options.jobs) as pool:
        for spec, result in zip(specs, pool.map(result_of, specs), strict=True):
            if result:
                states.append(result["state"])
                print(f"{spec:<24}{result['state']:<14}{' '.join(result['detail'].split())[:300]}", flush=True)
    counts = ", ".join(f"{states.count(state)} {state}" for state in sorted(set(states)))
    print(f"{counts}; {len(specs) - len(states)} still to try")
    return 1 if {"misread", "error"} & set(states) else 0


if __name__ == "__main__":
    sys.exit(main())
