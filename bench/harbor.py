"""The rewards of `task check` beside Harbor's own, on a seeded draw from a folder of Harbor tasks.

    python -m bench.harbor TASKS OUT [--harbor PROGRAM] [--count N] [--seed N] [--minutes N] [--jobs N]

Each drawn task gets its solution and an empty run from both sides, in containers with no network. Harbor needs
Docker's Compose plugin. Each result is kept in OUT, so the same command resumes.

Nothing is pulled. A base image that the engine lacks gets a stand-in under its name. OUT/stand-ins.txt lists those
names: remove them afterwards, and the images named shellproof-bench/*.
"""

import argparse
import collections
import contextlib
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from bench.figures import SHELLPROOF
from shellproof.errors import InputError
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.images.build import ca_bundle, download_network
from shellproof.sandbox.images.chain import present_root_image
from shellproof.tasks.load.loading import load_task
from shellproof.tasks.start import connect

# For one build, and for a solution or a verifier. A task that needs longer is passed over, whatever its rewards.
STEP_SECONDS = 90
STAND_IN, STAND_IN_FILE = "shellproof-bench/stand-in", Path(__file__).with_name("harbor_stand_in.Dockerfile")
# The stand-in is Debian 13 with Python 3.13, which is close enough to these.
_LIKE_DEBIAN = re.compile(r".*(python.3.13|ubuntu.24.04|debian:13)[^@]*")
# Builds may ask only the registries of Debian, PyPI and npm.
_OTHER_SOURCES = re.compile(
    r"(?i)https?://(?!localhost|127\.)|git clone|from_pretrained|load_dataset|hugging|download|fetch_\w+\(|cargo |"
    r"\bgo (get|mod|install)|gem install|conda |install\.packages|mvn |opam |add-apt-repository|--from=\S*[/:]"
)
# These take gigabytes.
_TOO_LARGE = re.compile(r"(?i)torch|tensorflow|texlive|transformers")
_INSTALLS = re.compile(r"(?m)^[^#\n]*((apt|apt-get|pip3?|npm|uv)\b.* (install|add)\b|(curl|wget|clone) .*https://)")
_ROLES = {"solution": "oracle", "untouched": "nop"}


def why_not_loaded(task: Path) -> list[str]:
    try:
        load_task(task)
    except InputError as error:
        lines = str(error).splitlines()
        return sorted({re.sub(r"^\s*\S+: ", "", line) for line in lines[1:] or lines})
    return []


def base_images(task: Path) -> list[str]:
    return re.findall(r"(?im)^FROM (?:--\S+ )?(\S+)", (task / "environment/Dockerfile").read_text())


def why_not_built(task: Path) -> str:
    """What the task's text shows, before any build."""
    folder = task / "environment"
    if (folder / "docker-compose.yaml").exists():
        return "it needs Compose"
    if not all(map(_LIKE_DEBIAN.fullmatch, base_images(task))):
        return "there is no stand-in for its base image"
    text = re.sub(r"(?m)^\s*#.*", "", (folder / "Dockerfile").read_text()).replace("\\\n", " ")
    commands = " ".join(re.findall(r"(?im)^RUN .*", text))
    scripts = [path for path in folder.rglob("*") if path.is_file() and path.name in commands]
    text += "".join(path.read_bytes()[:100_000].decode(errors="replace") for path in scripts)
    if _OTHER_SOURCES.search(text):
        return "its build downloads from elsewhere"
    if _TOO_LARGE.search(text):
        return "its image is too large"
    # With no network these would get 0 from both sides, which shows little.
    wanted = set(re.findall(r"[\w.-]+==[\w.]+", (task / "tests/test.sh").read_text()))
    if not wanted <= set(re.findall(r"[\w.-]+==[\w.]+", STAND_IN_FILE.read_text())):
        return "its verifier downloads more than the stand-in has"
    solution = task / "solution/solve.sh"
    return "its solution downloads" if not solution.is_file() or _INSTALLS.search(solution.read_text()) else ""


def docker(*arguments: str | Path, seconds: float | None = None) -> bool:
    env = os.environ | {"DOCKER_BUILDKIT": "0"}
    with contextlib.suppress(subprocess.TimeoutExpired):
        return not subprocess.run(["docker", *arguments], env=env, capture_output=True, timeout=seconds).returncode
    return False


def build(engine: Engine, task: Path, out: Path) -> bool:
    """Builds with Docker itself, so that neither side decides which tasks count. Both then find the layers cached."""
    network = f"--network={download_network(engine)}"
    if not engine.image(STAND_IN):
        with tempfile.TemporaryDirectory() as context:
            shutil.copy(STAND_IN_FILE, Path(context, "Dockerfile"))
            Path(context, "ca.pem").write_bytes(bundle.read_bytes() if (bundle := ca_bundle()) else b"")
            if not docker("build", network, f"--build-arg=BASE={present_root_image(engine)}", "-t", STAND_IN, context):
                sys.exit("The stand-in image can't be built.")
    for name in (each for each in base_images(task) if not engine.image(each)):
        docker("tag", STAND_IN, name)
        with (out / "stand-ins.txt").open("a") as names:
            print(name, file=names)
    tag = f"shellproof-bench/{task.name.lower()}"
    return docker("build", network, "--force-rm", "-t", tag, task / "environment", seconds=STEP_SECONDS)


def harbor_reward(harbor: str, task: Path, agent: str) -> float | str:
    """The reward, or else the name of Harbor's error."""
    with tempfile.TemporaryDirectory() as home:
        (offline := Path(home, "offline.yaml")).write_text("services: {main: {network_mode: none}}\n")
        env = {name: os.environ[name] for name in ("PATH", "DOCKER_HOST") if name in os.environ}
        env |= {"DOCKER_CONFIG": os.environ.get("DOCKER_CONFIG", str(Path.home() / ".docker")), "HOME": home}
        env |= {"HARBOR_TELEMETRY": "off", "LITELLM_LOCAL_MODEL_COST_MAP": "true"}
        env |= {"DOCKER_BUILDKIT": "0", "COMPOSE_BAKE": "false"}
        options = [f"--path={task}", f"--agent={agent}", f"--trials-dir={home}", f"--extra-docker-compose={offline}"]
        options += [f"--agent-timeout={STEP_SECONDS}", f"--verifier-timeout={STEP_SECONDS}"]
        done = subprocess.run([harbor, "trial", "start", *options], env=env, capture_output=True, text=True)
        if not (found := next(Path(home).glob("*/result.json"), None)):
            sys.exit(f"Harbor gave no result for {task}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        result = json.loads(found.read_text())
    if error := result["exception_info"]:
        if "Timeout" in error["exception_type"] or "timed out" in error["exception_message"]:
            return "Timeout"
        return str(error["exception_type"])
    return float(result["verifier_result"]["rewards"]["reward"])


def take_step(engine: Engine, harbor: str, task: Path, out: Path, result: dict[str, Any]) -> None:
    """Adds the next thing that a task's result lacks: its build, each of Harbor's rewards, and then ours."""
    if "harbor" not in result:
        if build(engine, task, out):
            result["harbor"] = {}
        else:
            result["passed_over"] = f"its image doesn't build, or not in {STEP_SECONDS} s"
    elif role := next((each for each in _ROLES if each not in result["harbor"]), None):
        result["harbor"][role] = harbor_reward(harbor, task, _ROLES[role])
        if result["harbor"][role] == "Timeout":
            result["passed_over"] = f"a step takes over {STEP_SECONDS} s in Harbor"
    else:
        result |= ask_shellproof(task)


def ask_shellproof(task: Path) -> dict[str, Any]:
    argv = [SHELLPROOF, "task", "check", str(task), "--network=model-only", "--json"]
    done = subprocess.run(argv, capture_output=True, text=True)
    if done.returncode > 1:
        return {"shellproof": dict.fromkeys(_ROLES), "error": done.stderr[-2000:]}
    trials = json.loads(done.stdout)["trials"]
    return {"shellproof": {trial["name"]: trial["reward"] for trial in trials}, "trials": trials}


def agrees(result: dict[str, Any]) -> bool:
    """Where Harbor has an error in place of a reward, we must have no reward."""
    wanted = {role: None if isinstance(each, str) else each for role, each in result["harbor"].items()}
    return bool(wanted == result["shellproof"])


def show_counts(title: str, reasons: list[str]) -> None:
    print(title)
    for reason, count in collections.Counter(reasons).most_common():
        print(f"  {count:>4}  {reason}")


def report(tasks: list[Path], pool: list[Path], results: dict[str, dict[str, Any]]) -> int:
    refusals = list(filter(None, map(why_not_loaded, tasks)))
    show_counts(f"{len(tasks) - len(refusals)} of {len(tasks)} load. The rest need:", list(map("; ".join, refusals)))
    show_counts(f"{len(pool)} are in the draw. The rest:", list(filter(None, map(why_not_built, tasks))))
    passed_over = [each["passed_over"] for each in results.values() if "passed_over" in each]
    show_counts(f"{len(results)} were drawn. Passed over:", passed_over)
    compared = {name: each for name, each in results.items() if "shellproof" in each}
    outcomes = [
        f"{'same' if agrees(each) else 'DIFFERENT'}: Harbor gives {each['harbor']}" for each in compared.values()
    ]
    show_counts(f"{sum(map(agrees, compared.values()))} of {len(compared)} get the same rewards:", outcomes)
    if waiting := len(results) - len(passed_over) - len(compared):
        print(f"{waiting} are still to do. Give the same command again.")
    for name in (name for name, each in compared.items() if not agrees(each)):
        print(f"{name}: Harbor {compared[name]['harbor']}, shellproof {compared[name]['shellproof']}")
    return int(bool(waiting) or not all(map(agrees, compared.values())))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--harbor", default="harbor")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=24 * 60, help="Start no step after this time.")
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    tasks = sorted(path.parent.absolute() for path in given.tasks.glob("*/task.toml"))
    pool = [task for task in tasks if not why_not_built(task)]
    random.Random(given.seed).shuffle(pool)
    engine, deadline = connect(), time.monotonic() + given.minutes * 60
    results: dict[str, dict[str, Any]] = {}
    waiting, turn = iter(pool), threading.Lock()

    def work() -> None:
        while True:
            with turn:
                enough = sum("passed_over" not in each for each in results.values()) >= given.count
                if enough or (task := next(waiting, None)) is None:
                    return
                file = given.out / f"{task.name}.json"
                result = results[task.name] = json.loads(file.read_text()) if file.exists() else {}
            while result.keys().isdisjoint({"passed_over", "shellproof"}) and time.monotonic() < deadline:
                take_step(engine, given.harbor, task, given.out, result)
                file.write_text(json.dumps(result))

    with ThreadPoolExecutor(given.jobs) as threads:
        for each in [threads.submit(work) for _ in range(given.jobs)]:
            each.result()
    return report(tasks, pool, results)


if __name__ == "__main__":
    sys.exit(main())
