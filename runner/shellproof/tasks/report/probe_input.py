"""What `probe --from-run` takes from a task run: the agent's shell commands, and the files that they need."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import msgspec

from shellproof.errors import InputError
from shellproof.files.secrets import names_in
from shellproof.sandbox.images.staging import write_tree
from shellproof.tasks.load.agent_type import read_agent_type, shipped_agent_folders
from shellproof.tasks.record import DIFF, MAX_START_BYTES, START_FILES
from shellproof.tasks.report.loading import SavedRun, open_run
from shellproof.tasks.traffic.records import ModelCall
from shellproof.tasks.traffic.shell_calls import commands_of
from shellproof.tasks.verify.protected import read_changes, write_without

PROBE_WORKDIR = "/sandbox/work"


@dataclass(frozen=True)
class ProbeInput:
    commands: list[str]
    # The text of each file, by its path in the working folder.
    files: dict[str, str]
    # The shipped adapter of the run's agent, at the run's version. None for any other agent.
    adapter: str | None
    # Where the probe differs from the run.
    notes: list[str]


def read_probe_input(folder: Path, most_commands: int) -> ProbeInput:
    """Opens a task run, and finds what repeats its shell calls.

    Args:
        folder: The run's results folder.
        most_commands: Of a longer run, the last commands are taken, since a hang ends a run.

    Raises:
        InputError: It isn't a task run, or its traffic holds no shell call.
    """
    run = open_run(folder)
    record, shipped = run.record, shipped_agent_folders().get(run.record.type)
    # The first release's records don't name the tool.
    declared = read_agent_type(shipped).file.shell_tool if shipped else None
    tool = record.shell_tool or (declared.address if declared else ())
    # An answer that failed was never acted on.
    calls = [call for turn in run.turns if not turn.error for call in turn.calls]
    if not (commands := commands_of(calls, tool)):
        names = ", ".join(sorted({call.name for call in calls}))
        cause = run.problem or (f"the agent called only {names}" if names else "the agent called no tool")
        raise InputError(f"{folder}: the run has no shell call to repeat: {cause}.")
    files = _files(run, [call for call in calls if not commands_of([call], tool)])
    notes = [f"Taking {len(commands[-most_commands:])} of {len(commands)} shell calls, and {len(files)} file(s)."]
    if START_FILES not in record.checksums:
        notes.append("The run's folder doesn't hold its starting tree, so commands that need those files will fail.")
    if lacking := names_in("\n".join([*commands[-most_commands:], *files.values()])):
        notes.append(f"The run didn't save these credentials, so markers stand for them: {', '.join(lacking)}.")
    workdir = re.compile(rf"(?<![\w./-]){re.escape(record.workdir.rstrip('/') or PROBE_WORKDIR)}(?![\w.-])")
    adapter = f"{record.type}@{record.version}".rstrip("@") if shipped and (shipped / "adapter.yaml").exists() else None
    return ProbeInput([workdir.sub(PROBE_WORKDIR, each) for each in commands[-most_commands:]], files, adapter, notes)


def _files(run: SavedRun, other_calls: Sequence[ModelCall]) -> dict[str, str]:
    """The starting tree. A file that the agent's other tools name is as the run left it, since they aren't repeated."""
    files: dict[str, str] = {}
    if START_FILES in run.record.checksums:
        try:
            files = msgspec.json.decode((run.folder / START_FILES).read_bytes(), type=dict[str, str])
        except msgspec.DecodeError as error:
            raise InputError(f"{run.folder / START_FILES}: {error}") from None
    if not all(map(_is_inside, files)):
        raise InputError(f"{run.folder / START_FILES}: a path leaves the working folder")
    if DIFF not in run.record.checksums or not other_calls or not shutil.which("git"):
        return files
    diff = (run.folder / DIFF).read_bytes().splitlines(keepends=True)
    named = json.dumps([call.arguments for call in other_calls], ensure_ascii=False)
    changes = read_changes(diff)
    wanted = {each.path for each in changes if each.path in named and (each.is_new or each.path in files)}
    with tempfile.TemporaryDirectory(prefix="shellproof-probe-") as tree, tempfile.TemporaryFile() as patch:
        write_tree({name: files[name].encode() for name in wanted & files.keys()}, Path(tree))
        write_without(diff, {each.path for each in changes} - wanted, patch)
        patch.seek(0)
        # git refuses a path that leaves the folder. It must not find a repository above it.
        env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CEILING_DIRECTORIES": str(Path(tree).parent)}
        subprocess.run(["git", "apply", "-"], stdin=patch, cwd=tree, env=env, capture_output=True)
        for name in filter(_is_inside, wanted):
            path = Path(tree, name)
            if (
                path.is_file()
                and path.resolve() == Path(tree).resolve() / name
                and path.stat().st_size < MAX_START_BYTES
            ):
                files[name] = path.read_bytes().decode(errors="replace")
    return files


def _is_inside(name: str) -> bool:
    path = PurePosixPath(name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts and "\0" not in name
