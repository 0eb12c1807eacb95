"""Runs an experiment: the steps of a fixture with no checks, under a declaration that may differ from the real one."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from shellproof.adapters.capabilities import Capabilities
from shellproof.errors import LabError
from shellproof.sandbox.base import Installed
from shellproof.shell.fixtures.loading import load_fixture
from shellproof.shell.history import Answered, Event, FileSeen, LabFailed, Launched, Opened, Snapshot
from shellproof.shell.results.bundle import read_bundle, read_members
from shellproof.shell.run.job import Job
from shellproof.shell.run.schedule import schedule
from shellproof.shell.run.suite import run_suite

Json = dict[str, Any]


@dataclass(frozen=True)
class Seen:
    """What an experiment showed about one key of adapter.yaml."""

    value: Any
    evidence: str


@dataclass(frozen=True)
class Experiment:
    name: str
    steps: Sequence[Json]
    # Capabilities to assume, so that the lab tries what the adapter doesn't declare.
    assumed: Json = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class TrialRecord:
    """The record of one experiment. It ends early where the adapter failed, or the harness hung."""

    history: Sequence[Event]
    # The first line of the bundle's tools.jsonl, which says what an agent or an MCP server offers.
    offer: Json

    @property
    def problem(self) -> str:
        return next((event.message for event in self.history if isinstance(event, LabFailed)), "")

    @property
    def started(self) -> bool:
        return any(isinstance(event, Launched) for event in self.history)

    def answer(self, step: str, action: str | None = None) -> Answered | None:
        """The first answer in this step, or the first to this action in it."""
        answers = (event for event in self.history if isinstance(event, Answered) and event.step == step)
        return next((each for each in answers if action in (None, each.action)), None)

    def output(self, step: str) -> str:
        answer = self.answer(step)
        return answer.output if answer else ""

    def file(self, step: str) -> str:
        return next((each.tail or "" for each in self.history if isinstance(each, FileSeen) and each.step == step), "")

    def alive(self, look: str, workload: str) -> bool | None:
        """Whether the host saw the workload at this `look`. None if the experiment ended before it."""
        tag = f"{workload}-{next(event.nonce for event in self.history if isinstance(event, Opened))}"
        for event in self.history:
            if isinstance(event, Snapshot) and event.label == look:
                return any(tag in process.argv and not process.zombie for process in event.processes)
        return None


@dataclass(frozen=True)
class TriedHarness:
    """An installed harness, with the declaration under which it is tried."""

    installed: Installed
    capabilities: Capabilities
    settings: Json
    out: Path

    def with_settings(self, **settings: Any) -> "TriedHarness":
        return dataclasses.replace(self, settings=self.settings | settings)

    def perform(self, *experiments: Experiment) -> list[TrialRecord]:
        """Each runs in a sandbox of its own. Raises LabError if one left no record."""
        trials = []
        for result in run_suite(schedule([self._job(each) for each in experiments], None), self.out):
            if not result.bundle:
                raise LabError(result.reason)
            tools = read_members(Path(result.bundle)).get("tools.jsonl", b"{}")
            trials.append(TrialRecord(read_bundle(Path(result.bundle)).history, json.loads(tools.splitlines()[0])))
        return trials

    def _job(self, experiment: Experiment) -> Job:
        fixture = {"format": 1, "name": f"discover-{experiment.name}", "level": "core", "platform": "any"}
        fixture |= {"contract": "An experiment, which judges nothing.", "files": dict(experiment.files)}
        chosen = self.installed.adapter
        # The chosen mode and the ranges of versions are in the declaration already.
        modes = {name: replace(mode, capabilities={}, settings={}) for name, mode in chosen.file.modes.items()}
        assumed = replace(self.capabilities, **experiment.assumed)
        file = replace(chosen.file, capabilities=assumed, settings=self.settings, modes=modes, versions={})
        installed = dataclasses.replace(self.installed, adapter=replace(chosen, file=file))
        return Job(load_fixture("an experiment", json.dumps(fixture | {"steps": experiment.steps})), installed)


def run(name: str, command: str, **keys: Any) -> Json:
    return {"do": "run", "id": name, "command": command, **keys}


def look(name: str, **conditions: Any) -> Json:
    return {"do": "look", "id": name, **conditions}


def quoted(answer: Answered | None) -> str:
    """An answer, short enough for a line of evidence."""
    if answer is None:
        return "no answer"
    if answer.outcome in ("hung", "crashed"):
        return f"none: it {answer.outcome}"
    text = " ".join(answer.raw.split())
    return repr(text if len(text) <= 90 else f"{text[:30]} ... {text[-55:]}")
