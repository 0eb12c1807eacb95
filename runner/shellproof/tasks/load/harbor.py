"""Reads a task folder in Harbor's format. What can't be run faithfully is refused by name."""

import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from shellproof.errors import InputError, suggestion
from shellproof.files.yaml_file import read_text
from shellproof.tasks.load.file import (
    MAX_PROMPT_BYTES,
    VARIABLE_NAME,
    VERIFY_SECONDS,
    Environment,
    LongSeconds,
    ProxyEntry,
    TaskFile,
    TaskLimits,
)
from shellproof.tasks.load.harbor_image import read_environment
from shellproof.tasks.load.task import Task, TaskJob

_NO_NETWORK = "the verifier has no network"
# Keys that change what a task is, with the feature that each stands for. An empty or false value asks for nothing.
_UNSUPPORTED = {
    "steps": "tasks with several steps",
    "agent.allowed_hosts": "a list of allowed hosts",
    "environment.allowed_hosts": "a list of allowed hosts",
    "environment.gpus": "GPUs",
    "environment.tpu": "TPUs",
    "environment.healthcheck": "services with a health check",
    "environment.mcp_servers": "MCP servers",
    "environment.skills_dir": "skills",
    "verifier.allowed_hosts": _NO_NETWORK,
    "verifier.collect": "commands that collect from services",
    "verifier.environment": "a separate image for the verifier",
}
_UNSUPPORTED_FILES = {
    "environment/docker-compose.yaml": "Docker Compose",
    "environment/docker-compose.yml": "Docker Compose",
    "trajectory.json": "an earlier conversation to continue",
    ".harborignore": "rules that leave out files",
    "tests/.harborignore": "rules that leave out files",
    "solution/.harborignore": "rules that leave out files",
}
# Keys that have no bearing on the verdict.
_IGNORED = {
    *("version", "schema_version", "metadata", "source", "artifacts", "multi_step_reward_strategy"),
    *(f"task.{key}" for key in ("version", "authors", "keywords")),
    *(f"environment.{key}" for key in ("build_timeout_sec", "cpus", "storage", "storage_mb", "gpu_types")),
}
_DOWNLOAD = re.compile(
    r"(?m)^[^#\n]*?\b((?:apt|apt-get|pip3?|npm) install|apt-get update|uvx|uv (?:add|sync)|(?:curl|wget)\b.* https://)"
)
# Harbor hides these first lines from the agent. They mark the text so that it can be kept out of training data.
_CANARY = re.compile(r"(?i)\A(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*(?:\n|\Z))*(?:[ \t]*\n)*")

NetworkMode = Literal["public", "no-network", "allowlist"]


class _About(Struct, frozen=True):
    name: Annotated[str, Meta(max_length=200)] = ""
    description: str = ""


class _Agent(Struct, frozen=True):
    timeout_sec: LongSeconds | None = None
    user: str | int | None = None
    network_mode: NetworkMode | None = None


class _Verifier(_Agent, frozen=True):
    env: dict[str, str] = {}
    environment_mode: Literal["shared", "separate"] = "shared"


class _Environment(Struct, frozen=True):
    docker_image: str = ""
    os: str = "linux"
    memory_mb: Annotated[int, Meta(ge=0, le=2**30)] = 0
    # The older spelling, such as "2G".
    memory: Annotated[str, Meta(pattern=r"^\s*\d{1,6}(\.\d+)?[KMGkmg]\s*$")] = "0M"
    env: dict[str, str] = {}
    workdir: str = ""
    network_mode: NetworkMode | None = None
    allow_internet: bool = True


class _Solution(Struct, frozen=True):
    env: dict[str, str] = {}


class _Config(Struct, frozen=True):
    task: _About = _About()
    agent: _Agent = _Agent()
    verifier: _Verifier = _Verifier()
    environment: _Environment = _Environment()
    solution: _Solution = _Solution()


def load_harbor_task(path: Path) -> Task:
    """Reads a Harbor task.

    Args:
        path: Its task.toml.

    Raises:
        InputError: A file is missing or wrong, or the task needs something that isn't supported. One message lists
            all that isn't.
    """
    folder, text = path.absolute().parent, read_text(path)
    document, config = _parse(path, text)
    problems = [f"{path}:{_line_of(text, key)}: {key}: {what}" for key, what in _unsupported_keys(document, config)]
    problems += [
        f"{path.parent / name}: {what}" for name, what in _UNSUPPORTED_FILES.items() if (folder / name).exists()
    ]
    if config.verifier.environment_mode == "separate" and (folder / "tests" / "Dockerfile").exists():
        problems.append(f"{path.parent / 'tests/Dockerfile'}: {_UNSUPPORTED['verifier.environment']}")
    _refuse(problems)
    prompt = _CANARY.sub("", read_text(path.parent / "instruction.md", MAX_PROMPT_BYTES))
    if not prompt.strip():
        raise InputError(f"{path.parent / 'instruction.md'}:1: the instruction is empty")
    test, solve = path.parent / "tests" / "test.sh", path.parent / "solution" / "solve.sh"
    # With a solution, running it shows for certain whether the verifier works without a network.
    if (download := download_in(test)) and not solve.is_file():
        problems.append(download)
    environment = config.environment
    image, workdir = read_environment(path.parent, environment.docker_image, environment.workdir, problems)
    _refuse(problems)
    offline = (config.agent.network_mode or environment.network_mode) == "no-network" or not environment.allow_internet
    file = TaskFile(
        test_id=config.task.name or folder.resolve().name,
        description=config.task.description,
        network="model-only" if offline else "open",
        proxy=ProxyEntry(listen_port=0, web_port=0),
        environment=Environment(
            extra_env={name: value.replace("${", "$${") for name, value in _values(environment.env).items()}
        ),
        # The agent itself needs memory too, which Harbor's tasks often don't allow for.
        limits=TaskLimits(memory_mb=max(_memory_mb(environment), TaskLimits().memory_mb)),
        prompt=prompt,
        time_limit=config.agent.timeout_sec,
    )
    verifier = _job(test, config.verifier.timeout_sec, config.verifier.env, writes_reward=True)
    solution = _job(solve, config.agent.timeout_sec, config.solution.env) if solve.is_file() else None
    return Task(file, folder, verifier=verifier, solution=solution, image=image, workdir=workdir)


def download_in(test: Path) -> str:
    """Names the first line of a test.sh that seems to need a network. Empty when there is none."""
    if not (found := _DOWNLOAD.search(script := read_text(test))):
        return ""
    line = script.count("\n", 0, found.start(1)) + 1
    return f"{test}:{line}: `{found[1][:40]}`: {_NO_NETWORK}; install its tools in the Dockerfile"


def _parse(path: Path, text: str) -> tuple[dict[str, Any], _Config]:
    try:
        document = tomllib.loads(text)
        return document, msgspec.convert(document, _Config, strict=False)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise InputError(f"{path}:{line[1] if line else text.count(chr(10)) + 1}: bad TOML: {error}") from None
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$.")
        key = re.split(r"[`\[]", place)[0]
        raise InputError(f"{path}:{_line_of(text, key)}: {key}: {cause}") from None
    except RecursionError:
        raise InputError(f"{path}:1: bad TOML: it is nested too deeply") from None


def _line_of(text: str, key: str) -> int:
    """tomllib keeps no positions. This finds the last part of a dotted key, after the parts before it."""
    position = 0
    for part in key.split("."):
        if found := re.compile(rf"(?m)^[^#\n]*?(?<![\w-])({re.escape(part)})[\"']?\s*[=.\]]").search(text, position):
            position = text.rfind("\n", 0, found.start(1)) + 1
    return text.count("\n", 0, position) + 1


def _unsupported_keys(document: dict[str, Any], config: _Config) -> Iterator[tuple[str, str]]:
    tables = {name: getattr(config, name) for name in config.__struct_fields__}
    known = {f"{name}.{key}" for name, table in tables.items() for key in table.__struct_fields__} | _IGNORED
    given = {name: value for name, value in document.items() if name not in tables}
    given |= {f"{name}.{key}": value for name in tables for key, value in document.get(name, {}).items()}
    for key, value in given.items():
        if key in _UNSUPPORTED and value:
            yield key, _UNSUPPORTED[key]
        elif key not in known and key not in _UNSUPPORTED:
            yield key, f"an unknown key.{suggestion(key, [*known, *tables])}"
        elif key.endswith(".network_mode") and value == "allowlist":
            yield key, "a list of allowed hosts"
        elif key.endswith(".user") and str(value) not in ("root", "0"):
            yield key, "a user of the task's own"
        elif key == "environment.os" and value.lower() != "linux":
            yield key, "systems other than Linux"
        elif key.endswith(".env"):
            for name, text in _values(value).items():
                if re.fullmatch(r"\$\{\w+\}", text):
                    yield f"{key}.{name}", "variables from the host"
                elif not VARIABLE_NAME.fullmatch(name) or "\0" in text:
                    yield f"{key}.{name}", "a variable that a shell can't hold"


def _refuse(problems: list[str]) -> None:
    if problems:
        raise InputError("\n  ".join(["This Harbor task needs what shellproof doesn't support:", *problems]))


def _values(env: dict[str, str]) -> dict[str, str]:
    """`${NAME:-default}` gives its default. A task from elsewhere gets none of the host's variables."""
    return {name: re.sub(r"(?s)\A\$\{\w+:-(.*)\}\Z", r"\1", text) for name, text in env.items()}


def _memory_mb(environment: _Environment) -> int:
    size = environment.memory.strip().upper()
    return environment.memory_mb or int(float(size[:-1]) * {"K": 1 / 1024, "M": 1, "G": 1024}[size[-1]])


def _job(script: Path, seconds: float | None, env: dict[str, str], writes_reward: bool = False) -> TaskJob:
    place = f"/{script.parent.name}"
    if b"\r\n" in (data := script.read_bytes() if os.access(script, os.R_OK) else b""):
        raise InputError(f"{script}:1: it has Windows line endings, which bash can't run; save it with LF endings")
    # A script's first line may name another interpreter, or give bash options such as -e.
    interpreter = re.match(rb"#![ \t]*([\w/. -]+)\n", data)
    return TaskJob(
        command=f"exec {interpreter[1].decode() if interpreter else 'bash'} {place}/{script.name}",
        files=script.parent.absolute(),
        place=place,
        seconds=seconds or VERIFY_SECONDS,
        env=_values(env),
        writes_reward=writes_reward,
    )
