"""Takes the shell calls out of an agent's own session log, and nothing of the conversation."""

import itertools
import math
import ntpath
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Literal
from urllib.parse import unquote

from shellproof.errors import InputError
from shellproof.shell.logs.calls import REASONS, CallEntry, CallFinder, FoundCall
from shellproof.shell.logs.form import LogForm, ask, ask_all, shipped_forms
from shellproof.shell.logs.records import LogRecord, database_records, is_database, text_records

# A log whose first records show no agent is refused, without reading on.
RECORDS_TO_RECOGNIZE = 1000
LINES_IN_A_NOTE = 5
# A name from a log becomes part of a path, and a version reaches npm.
_NAME = re.compile(r"[\w-]{1,100}", re.ASCII)
_VERSION = re.compile(r"[0-9]+\.[0-9A-Za-z.+_-]{1,60}")


@dataclass(frozen=True)
class LoggedCall:
    # Shell text, as the agent's shell would get it.
    command: str
    # Seconds, or "default" when the call gave none.
    timeout: float | Literal["default"]
    # The call asked for a background job.
    background: bool = False
    # The call's own argument for its working folder. It is relative where it lies inside the session's folder.
    workdir: str | None = None
    # Calls that the model made in one answer share this number.
    batch: int = 0


@dataclass(frozen=True)
class SessionLog:
    # The shipped adapter's name.
    adapter: str
    # The release that wrote the last call, where the log says.
    version: str | None
    # The session's working folder on the user's machine.
    folder: str | None
    calls: tuple[LoggedCall, ...]
    # Whole sentences for the user: what was left out, and why.
    notes: tuple[str, ...]


def read_session_log(path: Path) -> SessionLog:
    """Reads a log of any agent that has a session-log.yaml, with the files that it links to.

    Raises:
        InputError: The file can't be read, is of no known form, or holds no shell call that ran.
    """
    notes: list[str] = []
    adapter, records = _open_database(path, notes) if is_database(path) else _open_text(path, notes)
    form = shipped_forms()[adapter]
    finder, links = CallFinder(form), _Links(path, form, notes)
    for record in links.follow(records):
        finder.take(record)
    # A sub-agent whose own records were read is no loss.
    found = [call for call in finder.calls if call.entry.delegate not in links.followed]
    kept = [call for call in found if not call.left_out]
    notes += _notes_on(found, path)
    if not kept:
        raise InputError(" ".join([f"{path}: this log of {adapter} holds no shell call that ran.", *notes]))
    versions = [call.version for call in kept if call.version and _VERSION.fullmatch(call.version)]
    if len(set(versions)) > 1:
        notes.append(f"The session began on {versions[0]}, and its last call ran on {versions[-1]}.")
    answers = itertools.groupby(kept, lambda call: call.answer)
    calls = (_logged(call, finder.folder, batch) for batch, (_, together) in enumerate(answers) for call in together)
    return SessionLog(adapter, versions[-1] if versions else None, finder.folder, tuple(calls), tuple(notes))


def _open_text(path: Path, notes: list[str]) -> tuple[str, Iterable[LogRecord]]:
    records, first = text_records(path, notes), []
    for record in itertools.islice(records, RECORDS_TO_RECOGNIZE):
        first.append(record)
        for adapter, form in shipped_forms().items():
            if ask(form.recognize, record.value):
                return adapter, itertools.chain(first, records)
    raise _unknown_form(first[0].place, "JSON", notes)


def _open_database(path: Path, notes: list[str]) -> tuple[str, Iterable[LogRecord]]:
    for adapter, form in shipped_forms().items():
        if form.database and (records := database_records(path, form.database.records)) is not None:
            notes += [form.database.note] if records else []
            return adapter, records
    raise _unknown_form(str(path), "database", notes)


def _unknown_form(place: str, kind: str, notes: Sequence[str]) -> InputError:
    known = f"The lab reads the logs of {', '.join(shipped_forms())}."
    return InputError(" ".join([f"{place}: this {kind} isn't a session log of a known form.", known, *notes]))


class _Links:
    """Reads the files that a log's records link to, each once."""

    def __init__(self, path: Path, form: LogForm, notes: list[str]) -> None:
        # The names whose records have been read.
        self.followed: set[str] = set()
        self._path, self._form, self._notes = path, form, notes
        self._patterns: set[str] = set()

    def follow(self, records: Iterable[LogRecord]) -> Iterator[LogRecord]:
        for record in records:
            yield record
            for link in self._form.linked:
                for name in ask_all(link.names, record.value):
                    if isinstance(name, str) and _NAME.fullmatch(name):
                        yield from self._read(name, link.pattern.format(name))

    def _read(self, name: str, pattern: str) -> Iterator[LogRecord]:
        if pattern in self._patterns:
            return
        self._patterns.add(pattern)
        for path in sorted(self._path.parent.glob(pattern)):
            self.followed.add(name)
            try:
                yield from self.follow(text_records(path, self._notes))
            except InputError as error:
                self._notes.append(f"Left out the rest of a file that belongs to the session. {error}")


def _notes_on(found: Sequence[FoundCall], path: Path) -> Iterator[str]:
    for reason, words in REASONS.items():
        if calls := [call for call in found if call.left_out == reason]:
            yield f"Left out {_counted(calls, path)} {words}."
    if calls := [call for call in found if not call.left_out and not call.answered]:
        yield f"Kept {_counted(calls, path)} with no result in the log, as a command that hangs has none."


def _counted(calls: Sequence[FoundCall], path: Path) -> str:
    # A JSON document is one record, whose first line would point to nothing.
    lines = sorted({line for call in calls if call.record.path == path and (line := call.record.line or 0) > 1})
    shown = ", ".join(map(str, lines[:LINES_IN_A_NOTE])) + " and more" * (len(lines) > LINES_IN_A_NOTE)
    return f"{len(calls)} call{'s' * (len(calls) > 1)}" + f" (line{'s' * (len(lines) > 1)} {shown})" * bool(lines)


def _logged(call: FoundCall, folder: str | None, batch: int) -> LoggedCall:
    assert call.text
    background = call.entry.background in (True, "true")
    return LoggedCall(call.text, _timeout(call.entry), background, _workdir(call.entry.workdir, folder), batch)


def _timeout(entry: CallEntry) -> float | Literal["default"]:
    """Models also write numbers as text, which agents accept."""
    try:
        seconds = float(entry.milliseconds) / 1000 if entry.seconds is None else float(entry.seconds)
    except (TypeError, ValueError, OverflowError):
        return "default"
    return seconds if 0 < seconds < math.inf else "default"


def _workdir(given: object, folder: str | None) -> str | None:
    """None for the session's own folder."""
    if not given or not isinstance(given, str):
        return None
    if given.startswith("file://"):
        given = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(given.removeprefix("file://")))
    on_windows = bool(folder and PureWindowsPath(folder).drive)
    path = PureWindowsPath(ntpath.normpath(given)) if on_windows else PurePosixPath(posixpath.normpath(given))
    if folder and path.is_relative_to(folder):
        path = path.relative_to(folder)
    return path.as_posix() if path.parts else None
