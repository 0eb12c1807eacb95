"""Runs an agent headless on a prepared workspace, as a task run, and keeps its diff."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import msgspec

from shellproof.grading.case import Case
from shellproof.grading.images import agent_tools
from shellproof.grading.records import Usage
from shellproof.grading.runs import RunFolder
from shellproof.grading.trees import git, read_files, write_files
from shellproof.grading.version import Version
from shellproof.grading.workflow import save_patch
from shellproof.grading.workspace import TASK_FILE, workspace_diff
from shellproof.model.errors import InputError, Interrupted, LabError
from shellproof.sandbox.base import Announce

MODEL_SCRIPT = "model-script.yaml"


@dataclass(frozen=True)
class Agent:
    name: str
    model: str | None = None
    time_limit: float = 1800
    # Use the model script that goes with each case, unless `script` names one.
    scripted: bool = False
    script: Path | None = None

    @property
    def is_scripted(self) -> bool:
        return self.scripted or self.script is not None

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.name, self.model)))

    def script_for(self, case: Case, version: Version) -> Path | None:
        if self.script or not self.scripted:
            return self.script
        places = (version.folder / "scripts" / f"{case.name}.yaml", case.path.with_name(MODEL_SCRIPT))
        if found := next(filter(Path.is_file, places), None):
            return found
        raise InputError(f"--scripted needs a model script for {case.name}: {places[0]} or {places[1]}")


def run_agent(folder: RunFolder, case: Case, version: Version, agent: Agent, announce: Announce) -> None:
    """Raises LabError when the agent had no fair try. The workspace stays as it was prepared."""
    # Slow to load, and of no use to a run by hand.
    from shellproof.tasks.headless import run_headless

    out = folder.path / "agent"
    # What an interrupted try left.
    shutil.rmtree(out, ignore_errors=True)
    record = run_headless(
        agent=agent.name,
        workspace=folder.workspace,
        prompt=f"Do the task that {TASK_FILE} describes.",
        out=out,
        model_script=agent.script_for(case, version),
        time_limit=agent.time_limit,
        model=agent.model,
        toolchain=agent_tools(case),
        announce=announce,
    )
    traffic = record.traffic
    if record.outcome == "interrupted":
        raise Interrupted("Interrupted.")
    if record.outcome == "lost" or record.errors or not record.changes.saved:
        raise LabError(f"the agent's run broke: {'; '.join(record.errors) or 'its container was lost'}")
    gave_up = record.exit_code != 0 and (traffic.failed or not traffic.requests)
    if not record.changes.files and (gave_up or 0 < traffic.requests == traffic.failed):
        raise LabError(f"the agent's model didn't answer. {traffic.last_failure} See {out / 'agent.log'}")
    usage = Usage(
        input_tokens=traffic.input_tokens,
        cached_tokens=traffic.cached_tokens,
        output_tokens=traffic.output_tokens,
        seconds=record.seconds,
    )
    note = "it ran out of time" if record.outcome == "timed-out" else f"it exited with status {record.exit_code}"
    run = msgspec.structs.replace(
        folder.read_run(),
        asked_agent=agent.label,
        agent=" ".join(filter(None, (record.agent, record.version, agent.model))),
        agent_note=note,
        usage=usage,
    )
    with tempfile.TemporaryDirectory(prefix="shellproof-agent-") as scratch:
        write_files(read_files(folder.workspace), Path(scratch))
        changes = (out / "changes.diff").read_bytes()
        if changes and (done := git("apply", "--whitespace=nowarn", "-", cwd=Path(scratch), stdin=changes)).returncode:
            raise LabError(f"the agent's changes can't be replayed: {done.stderr.decode(errors='replace').strip()}")
        patch = workspace_diff(Path(scratch), case, run)
    folder.save(run)
    save_patch(folder, patch)
