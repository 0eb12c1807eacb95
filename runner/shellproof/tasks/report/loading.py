"""Finds the runs below some folders, and opens them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from shellproof.errors import InputError
from shellproof.files.results import require_results
from shellproof.files.secrets import Secrets
from shellproof.tasks.hiding.record import hide_record
from shellproof.tasks.hiding.text import hide_text
from shellproof.tasks.record import RECORD, TaskRecord, Verification, read_record
from shellproof.tasks.traffic.flows import read_exchanges
from shellproof.tasks.traffic.outage import provider_error
from shellproof.tasks.traffic.reader import read_transcript
from shellproof.tasks.traffic.records import ModelTurn


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    record: TaskRecord
    # Empty when the proxy was off, or when the flow file can't be read. `problem` then says why.
    turns: list[ModelTurn]
    problem: str = ""
    # What is known of the credentials that an earlier release left in the run's files.
    secrets: Secrets = field(default_factory=Secrets)

    @property
    def files(self) -> list[Path]:
        return [self.folder / name for name in (RECORD, *self.record.checksums)]


def open_run(folder: Path) -> SavedRun:
    """Opens a run's folder, or the folder of a run.json.

    Raises:
        InputError: It isn't a task run, or a file doesn't match its checksum.
    """
    folder = folder.parent if folder.name == RECORD and folder.is_file() else folder
    record = read_record(folder)
    # Only a name among the checksums is known to be a file in this folder.
    if record.traffic.flow_file not in record.checksums:
        return SavedRun(folder, record, [], "the proxy was off, so there is no transcript")
    try:
        turns = read_transcript(folder / record.traffic.flow_file, live=record.answers == "live")
    except InputError as error:
        return SavedRun(folder, record, [], str(error))
    if record.solved is not None and record.traffic.failed:
        # Earlier releases gave a verdict to a run that the provider cut off.
        exchanges = read_exchanges(folder / record.traffic.flow_file)
        record.traffic.provider_error = provider_error(exchanges, agent_failed=record.exit_code != 0)
        if record.cut_off:
            record.solved, record.verification = None, Verification(reason=record.cut_off)
    if record.hidden is None:
        # Earlier releases saved credentials, and pages and transcripts are made from these.
        secrets = Secrets()
        for _ in range(2):
            turns = msgspec.json.decode(hide_text(secrets, msgspec.json.encode(turns)), type=list[ModelTurn])
        hide_record(secrets, record)
        return SavedRun(folder, record, turns, secrets=secrets)
    return SavedRun(folder, record, turns)


def find_runs(folders: Sequence[Path]) -> list[SavedRun]:
    """Opens every run in or below the folders. A run that is found twice, or that was copied, counts once.

    Raises:
        InputError: A folder holds no run, or a run is damaged.
    """
    runs: dict[object, SavedRun] = {}
    lack = f"it holds no task run (no {RECORD}). `shellproof task run` makes runs."
    for top in folders:
        found = [top] if top.name == RECORD and top.is_file() else require_results(top, RECORD, lack)
        for run in map(open_run, found):
            runs.setdefault(run.record.id or run.folder.resolve(), run)
    return list(runs.values())
