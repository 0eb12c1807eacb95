"""Keeps a command's output file off its inputs, and off the files of any task run or grading run."""

from collections.abc import Iterable
from pathlib import Path

from shellproof.errors import InputError
from shellproof.files.access import check_not_overwriting, check_writable_file
from shellproof.files.records import read_record
from shellproof.tasks.record import OWN_NAMES, RECORD, TaskRecord

_GRADING_NAMES = ("grade.json", "patch.diff", "logs", "workspace", "agent")


def check_output(output: Path, inputs: Iterable[Path] = ()) -> None:
    """Raises InputError unless the file can be written with no loss."""
    check_writable_file(output)
    check_not_overwriting(output, inputs)
    place = output.resolve()
    # A new run.json would make its folder look like a run.
    if place.name == RECORD or any(_is_own(folder, place) for folder in place.parents if (folder / RECORD).is_file()):
        raise InputError(f"{output} is a run's own file. Choose another --output.")


def _is_own(run: Path, place: Path) -> bool:
    name = place.relative_to(run).parts[0]
    try:
        return name in (*OWN_NAMES, *read_record(run / RECORD, TaskRecord).checksums)
    except InputError:
        return name in (*OWN_NAMES, *_GRADING_NAMES)
