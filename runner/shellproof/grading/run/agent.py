"""Runs an agent headless on a prepared workspace, as a task run, and keeps its diff."""

import io
import os
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import msgspec

from shellproof.errors import InputError, Interrupted, LabError
from shellproof.grading.cases.case import Case
from shellproof.grading.cases.version import Version
from shellproof.grading.commands.images import agent_tools
from shellproof.grading.hiding import case_secrets
from shellproof.grading.records import AgentUsage
from shellproof.grading.run.runs import RunFolder
from shellproof.grading.run.workflow import save_patch
from shellproof.grading.run.workspace import TASK_FILE, make_workspace, planted_files, task_text, workspace_diff
from shellproof.grading.trees import git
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


def run_agent(folder: RunFolder, case: Case, version: Version, agent: Agent, announce: Announce) -> bytes:
    """Saves the agent's patch, and returns it with its credentials. Raises LabError when the agent had no fair try."""
    # The run's own workspace has the credentials hidden, and the agent needs the real files.
    with tempfile.TemporaryDirectory(prefix="shellproof-agent-") as scratch:
        workspace = Path(scratch, "workspace")
        make_workspace(workspace, case, planted_files(case, version, task_text(case, version)[0]), hide=False)
        changes = _work(folder, workspace, case, version, agent, announce)
        # With a repository there, its attributes could convert the line endings.
        shutil.rmtree(workspace / ".git")
        if changes and (done := git("apply", "--whitespace=nowarn", "-", cwd=workspace, stdin=changes)).returncode:
            raise LabError(f"the agent's changes can't be replayed: {done.stderr.decode(errors='replace').strip()}")
        patch = workspace_diff(workspace, case, folder.read_run(), hidden=False)
    save_patch(folder, patch, case)
    return patch


def _work(folder: RunFolder, workspace: Path, case: Case, version: Version, agent: Agent, announce: Announce) -> bytes:
    """Runs the agent, notes what it used, and returns its changes to the workspace."""
    # This takes a tenth of a second to import, which a run by hand needn't wait for.
    from shellproof.tasks.headless import run_headless

    out, changes = folder.path / "agent", io.BytesIO()
    if out.exists():
        # An earlier try may have cost tokens, and it shows why that try failed.
        out.rename(out.with_name(f".agent-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"))
    record = run_headless(
        agent=agent.name,
        workspace=workspace,
        prompt=f"Do the task that {TASK_FILE} describes.",
        out=out,
        model_script=agent.script_for(case, version),
        time_limit=agent.time_limit,
        model=agent.model,
        toolchain=agent_tools(case),
        announce=announce,
        real_diff=changes,
        secrets={name: value for value, name in case_secrets(case).values.items()},
    )
    traffic = record.traffic
    if record.outcome == "interrupted":
        raise Interrupted("Interrupted.")
    if record.outcome == "lost" or record.errors or not record.changes.saved:
        raise LabError(f"the agent's run broke: {'; '.join(record.errors) or 'its container was lost'}")
    if record.cut_off:
        raise LabError(f"{record.cut_off} See {out / 'agent.log'}")
    if record.exit_code != 0 and not (traffic.requests or record.changes.files):
        raise LabError(f"the agent ended before it asked its model anything. See {out / 'agent.log'}")
    usage = AgentUsage(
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
    folder.save(run)
    return changes.getvalue()
