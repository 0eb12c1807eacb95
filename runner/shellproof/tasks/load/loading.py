"""Reads a task, and refuses one whose keys don't fit together."""

import dataclasses
import os
import shlex
from pathlib import Path

from shellproof.errors import InputError
from shellproof.files.yaml_file import Where, YamlFile, read_text
from shellproof.tasks.load.file import (
    FILE_NAME,
    VARIABLE_NAME,
    VERIFY_SECONDS,
    Solution,
    TaskFile,
    is_loopback,
    is_target,
)
from shellproof.tasks.load.harbor import load_harbor_task
from shellproof.tasks.load.task import Task, TaskJob
from shellproof.tasks.record import OWN_NAMES

TASK_FILES = ("config.yaml", "task.toml")


def load_task(path: Path) -> Task:
    """Reads and checks a task.

    Args:
        path: A task file, a folder with a config.yaml, or a Harbor task's folder or task.toml.

    Raises:
        InputError: The task can't be used. The message names the file, the line and the cause.
    """
    if path.is_dir():
        path = _task_file_in(path)
    if path.suffix.lower() == ".toml":
        return dataclasses.replace(load_harbor_task(path), file_name=path.name)
    document = YamlFile(path)
    task = Task(document.load(TaskFile), path.absolute().parent, document, file_name=path.name)
    file = task.file
    if file.agent is not None and file.agents is not None:
        raise task.error(("agents",), "give `agent` or `agents`, not both")
    if file.agents == {}:
        raise task.error(("agents",), "`agents` names no agent")
    for name in file.agents or ():
        if not FILE_NAME.fullmatch(name):
            raise task.error(("agents", name), f"{name!r} can't name a results folder; use letters, digits and ._-")
    if task.repository and file.workspace:
        raise task.error(("workspace",), "give `repository` or `workspace`, not both")
    if file.repository.enabled and file.repository.commit and not file.repository.url:
        raise task.error(("repository",), "repository: a `commit` needs a `url`")
    for name in file.environment.extra_env:
        if not VARIABLE_NAME.fullmatch(name):
            raise task.error(("environment", "extra_env", name), f"{name!r} isn't the name of a variable")
    if file.prompt and file.prompt_file:
        raise task.error(("prompt_file",), "give `prompt` or `prompt_file`, not both")
    if file.solution and not file.verify:
        raise task.error(("solution",), "a `solution` needs a `verify` that judges it")
    _check_proxy(task)
    return dataclasses.replace(task, verifier=_verifier(task), solution=_solution(task))


def _task_file_in(folder: Path) -> Path:
    own, harbor = (folder / name for name in TASK_FILES)
    # A Harbor task may have a config.yaml too, with the settings of one of Harbor's jobs.
    if os.path.lexists(harbor) and not (own.is_file() and "test_id" in read_text(own)):
        return harbor
    if os.path.lexists(own):
        return own
    hint = ""
    if any(any(folder.glob(f"*/{name}")) for name in TASK_FILES):
        hint = f" To run the tasks in it, name each of them, as with {folder / '*'}{os.sep}"
    raise InputError(f"{folder}: the folder has no config.yaml, and no task.toml of a Harbor task.{hint}")


def _verifier(task: Task) -> TaskJob | None:
    if (verify := task.file.verify) is None:
        return None
    _check_command(task, ("verify", "command"), verify.command)
    if "\0" in verify.report or verify.report.startswith("/") or ".." in verify.report.split("/"):
        raise task.error(("verify", "report"), "verify.report: give a path or a pattern inside the workspace")
    files = _hidden_folder(task, ("verify", "files"), verify.files)
    return TaskJob(
        command=verify.command, files=files, place="/verify", seconds=verify.timeout, env={"VERIFY": "/verify"}
    )


def _solution(task: Task) -> TaskJob | None:
    """A path stands for the command that applies it: a patch, a shell script, or a folder of finished files."""
    if not (solution := task.file.solution):
        return None
    if isinstance(solution, Solution):
        _check_command(task, ("solution", "command"), solution.command)
        command, files = solution.command, _hidden_folder(task, ("solution", "files"), solution.files)
    elif os.path.isdir(task.path(solution)):
        files = _hidden_folder(task, ("solution",), solution)
        has_script = (task.path(solution) / "solve.sh").is_file()
        command = "bash /solution/solve.sh" if has_script else "cp -R --preserve=mode /solution/. ."
    elif os.path.isfile(files := task.path(solution)) and files.suffix in (".diff", ".patch", ".sh"):
        command = f"{'bash' if files.suffix == '.sh' else 'git apply'} /solution/{shlex.quote(files.name)}"
    else:
        cause = f"solution: {solution!r} isn't a folder, or a .diff, .patch or .sh file."
        raise task.error(("solution",), f"{cause} For a command, write `solution: {{command: ...}}`.")
    seconds = task.file.time_limit or VERIFY_SECONDS
    return TaskJob(command=command, files=files, place="/solution", seconds=seconds, env={"SOLUTION": "/solution"})


def _check_command(task: Task, where: Where, command: str) -> None:
    # A shell ends with status 0 when it has nothing to run, so every run would be solved.
    if "\0" in command or all(line.strip()[:1] in ("", "#") for line in command.splitlines()):
        raise task.error(where, f"{where[0]}.command: give a shell command")


def _hidden_folder(task: Task, where: Where, written: str) -> Path | None:
    if not written:
        return None
    key, folder = ".".join(map(str, where)), task.path(written)
    if not os.path.isdir(folder):
        raise task.error(where, f"{key}: {folder} isn't a folder")
    if task.file.workspace and task.path(task.file.workspace).resolve().is_relative_to(folder.resolve()):
        raise task.error(where, f"{key}: the folder holds the workspace, so it can't be hidden from the agent")
    return folder


def _check_proxy(task: Task) -> None:
    proxy = task.file.proxy
    if not FILE_NAME.fullmatch(proxy.flow_filename) or proxy.flow_filename.lower() in OWN_NAMES:
        cause = f"proxy.flow_filename: {proxy.flow_filename!r} must be a plain file name that no other artifact has"
        raise task.error(("proxy", "flow_filename"), cause)
    if not is_loopback(proxy.listen_host) and proxy.listen_host != "0.0.0.0":
        raise task.error(("proxy", "listen_host"), "proxy.listen_host: give a loopback address, such as 127.0.0.1")
    if proxy.target and not is_target(proxy.target):
        cause = "proxy.target: give a URL such as https://api.example.com, with no password or query"
        raise task.error(("proxy", "target"), cause)
