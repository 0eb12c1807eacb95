"""Runs an agent on a folder from Python, with no task file."""

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO

from shellproof.sandbox.base import Announce
from shellproof.sandbox.images.chain import Recipe
from shellproof.tasks.load.file import HEADLESS_SECONDS, PINNED, AgentEntry, Environment, Network, ProxyEntry, TaskFile
from shellproof.tasks.load.setup import Options, make_setup
from shellproof.tasks.load.task import Task
from shellproof.tasks.record import TaskRecord
from shellproof.tasks.run.task_run import TaskRun


def run_headless(
    *,
    agent: str,
    workspace: Path,
    prompt: str,
    out: Path,
    model_script: Path | None = None,
    replay: Path | None = None,
    time_limit: float = HEADLESS_SECONDS,
    model: str | None = None,
    network: Network | None = None,
    languages: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    settings: Path | None = None,
    toolchain: Recipe | None = None,
    stop: threading.Event | None = None,
    announce: Announce = print,
    on_output: Callable[[bytes], None] | None = None,
    real_diff: IO[bytes] | None = None,
    secrets: Mapping[str, str] | None = None,
) -> TaskRecord:
    """`agent` is NAME (its pinned version), NAME@VERSION or a folder. `toolchain` is built on the agent's image.

    Ports are chosen freely, so runs may be parallel. Ctrl-C or `stop` gives the outcome "interrupted".
    `real_diff` gets the diff with its credentials, which the saved one lacks. `secrets` names more values to hide.
    """
    kind, _, version = (agent, "", "") if Path(agent).is_dir() else agent.partition("@")
    file = TaskFile(
        test_id=workspace.resolve().name or "workspace",
        workspace=str(workspace.absolute()),
        languages=tuple(languages),
        proxy=ProxyEntry(listen_port=0, web_port=0),
        agent=AgentEntry(type=kind, version=version or PINNED),
        environment=Environment(extra_env={name: text.replace("${", "$${") for name, text in (env or {}).items()}),
    )
    options = Options(
        prompt=prompt,
        time_limit=time_limit,
        model_script=model_script,
        replay=replay,
        settings=settings,
        out=out,
        model=model,
        network=network,
        toolchain=toolchain,
        stop=stop,
        real_diff=real_diff,
        secrets=dict(secrets or {}),
    )
    return TaskRun(make_setup(Task(file, Path.cwd()), options), announce, on_output).perform()
