"""Reads a task folder in Harbor's format. What can't be run as Harbor runs it is refused by name."""

import os
import re
from pathlib import Path

from shellproof.errors import InputError
from shellproof.files.yaml_file import read_text
from shellproof.tasks.load.file import HEADLESS_SECONDS, MAX_PROMPT_BYTES, Environment, ProxyEntry, TaskFile, TaskLimits
from shellproof.tasks.load.harbor_file import HarborFile, read_harbor_file, variables
from shellproof.tasks.load.harbor_image import TaskImage, read_task_image
from shellproof.tasks.load.task import HarborParts, Task, TaskJob

# Agents refuse an empty prompt, and the task that `harbor task init` writes has one.
NO_INSTRUCTION = "This task has no instruction yet. Do nothing."
_UNSUPPORTED_FILES = {
    "environment/docker-compose.yaml": "Docker Compose",
    "trajectory.json": "an earlier conversation to continue",
    "tests/.harborignore": "rules that leave out files",
    "solution/.harborignore": "rules that leave out files",
}
_DOWNLOAD = re.compile(
    r"(?m)^[^#\n]*?\b((?:apt|apt-get|pip3?|npm) install|apt-get update|uvx|uv (?:add|sync)|(?:curl|wget)\b.* https://)"
)
# Harbor hides these first lines from the agent. They mark the text so that it can be kept out of training data.
_CANARY = re.compile(r"(?i)\A(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*(?:\n|\Z))*(?:[ \t]*\n)*")


def load_harbor_task(path: Path) -> Task:
    """Reads a Harbor task.

    Args:
        path: Its task.toml.

    Raises:
        InputError: A file is missing or wrong, or the task needs something that isn't supported. One message lists
            all that isn't.
    """
    folder = path.parent
    problems: list[str] = []
    notes: list[str] = []
    config = read_harbor_file(path, problems, notes)
    problems += [f"{folder / name}: {what}" for name, what in _UNSUPPORTED_FILES.items() if (folder / name).exists()]
    if config.is_separate and (folder / "tests/docker-compose.yaml").exists():
        problems.append(f"{folder / 'tests/docker-compose.yaml'}: Docker Compose")
    _refuse(problems)
    environment = config.environment
    image = read_task_image(folder / "environment", environment.docker_image, environment.workdir, problems)
    own_image = _own_verifier_image(folder, config, problems) if config.is_separate else None
    _refuse(problems)
    if not (prompt := _CANARY.sub("", read_text(folder / "instruction.md", MAX_PROMPT_BYTES))).strip():
        prompt = NO_INSTRUCTION
        notes.append("instruction.md is empty, so the agent is told to do nothing.")
    file = TaskFile(
        test_id=config.task.name or folder.resolve().name,
        description=config.task.description,
        network="open" if environment.is_public(config.agent.network_mode) else "model-only",
        proxy=ProxyEntry(listen_port=0, web_port=0),
        environment=Environment(
            extra_env={name: value.replace("${", "$${") for name, value in variables(environment.env).items()}
        ),
        # The agent itself needs memory too, which Harbor's tasks often don't allow for.
        limits=TaskLimits(
            memory_mb=max(environment.megabytes, config.verifier_environment.megabytes, TaskLimits().memory_mb)
        ),
        prompt=prompt,
        time_limit=config.agent.timeout_sec,
    )
    test, solve = folder / "tests/test.sh", folder / "solution/solve.sh"
    verifier = _job(test, config.verifier.timeout_sec, config.verifier.env, in_image=own_image is not None)
    solution_env = {"DEBIAN_FRONTEND": "noninteractive"} | config.solution.env
    solution = _job(solve, config.agent.timeout_sec or HEADLESS_SECONDS, solution_env) if solve.is_file() else None
    parts = HarborParts(config, image, own_image, _download_in(test) if test.is_file() else "")
    return Task(file, folder.absolute(), verifier=verifier, solution=solution, harbor=parts, notes=tuple(notes))


def _own_verifier_image(folder: Path, config: HarborFile, problems: list[str]) -> TaskImage | None:
    """The image of a separate verifier, which holds the tests. Without one, the task's image is started anew."""
    named = config.verifier.environment.docker_image if config.verifier.environment else ""
    if not named and not (folder / "tests/Dockerfile").is_file():
        return None
    return read_task_image(folder / "tests", named, None, problems)


def _download_in(test: Path) -> str:
    """Names the first line of a test.sh that seems to need a network. Empty when there is none."""
    if not (found := _DOWNLOAD.search(script := test.read_bytes().decode(errors="replace"))):
        return ""
    line = script.count("\n", 0, found.start(1)) + 1
    return f"tests/test.sh:{line}: `{found[1][:40]}`"


def _refuse(problems: list[str]) -> None:
    if problems:
        raise InputError("\n  ".join(["This Harbor task needs what shellproof doesn't support:", *problems]))


def _job(script: Path, seconds: float, env: dict[str, str], in_image: bool = False) -> TaskJob:
    place = f"/{script.parent.name}"
    if not in_image:
        if not (script.is_file() and os.access(script, os.R_OK)):
            raise InputError(f"{script}: can't read it: it is missing, or isn't a readable file")
        if script.read_bytes().partition(b"\n")[0].endswith(b"\r"):
            raise InputError(f"{script}:1: it has Windows line endings, which bash can't run; save it with LF endings")
    files = None if in_image else script.parent.absolute()
    return TaskJob(command=f"{place}/{script.name}", files=files, place=place, seconds=seconds, env=variables(env))
