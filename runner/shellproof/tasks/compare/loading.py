"""Finds the runs below some folders, and opens them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from shellproof.model.errors import InputError
from shellproof.tasks.record import RECORD, TaskRecord, read_record
from shellproof.tasks.transcript.reader import read_transcript
from shellproof.tasks.transcript.records import Turn


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    record: TaskRecord
    # Empty when the proxy was off, or when the flow file can't be read. `problem` then says why.
    turns: list[Turn]
    problem: str = ""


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
        return SavedRun(folder, record, read_transcript(folder / record.traffic.flow_file))
    except InputError as error:
        return SavedRun(folder, record, [], str(error))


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
