"""Finds the runs below some folders, and opens them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from shellproof.errors import InputError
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
        turns = read_transcript(folder / record.traffic.flow_file)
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
    for top in folders:
        if not (found := list(_run_folders(top))):
            cause = f"it holds no task run (no {RECORD})" if top.exists() else "no such folder"
            raise InputError(f"{top}: {cause}. `shellproof task run` makes runs.")
        for run in map(open_run, found):
            runs.setdefault(run.record.id or run.folder.resolve(), run)
    return list(runs.values())


def _run_folders(top: Path) -> Iterator[Path]:
    if top.name == RECORD and top.is_file():
        yield top.parent
    for parent, folders, names in os.walk(top):
        # Hidden folders hold the attempts that a resume set aside. Sorting by length puts run 10 after run 9.
        visible = [] if RECORD in names else [name for name in folders if not name.startswith(".")]
        folders[:] = sorted(visible, key=lambda name: (len(name) if name.isdigit() else 0, name))
        if RECORD in names:
            yield Path(parent)
