"""Opens a log as a series of JSON records, whether it is JSON, JSONL or SQLite. It never writes beside the log."""

import codecs
import contextlib
import json
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from shellproof.errors import InputError
from shellproof.files.access import read_bytes

MAX_LOG_BYTES = 256 << 20
MAX_DATABASE_BYTES = 4096 << 20
_SQLITE = b"SQLite format 3\0"
_NOT_SPACE = re.compile(r"\S")


@dataclass(frozen=True)
class LogRecord:
    value: object
    path: Path
    # Where it starts. A row of a database has no line.
    line: int | None = None

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else str(self.path)


def is_database(path: Path) -> bool:
    # A pipe can be read only once, and a missing file gets its message from the reader of text.
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(_SQLITE)) == _SQLITE
    return False


def text_records(path: Path, notes: list[str]) -> Iterator[LogRecord]:
    """The JSON values in a file. If only its last line is cut off, a note says so."""
    text = _log_text(path)
    decoder, position, line, count = json.JSONDecoder(), 0, 1, 0
    while start := _NOT_SPACE.search(text, position):
        line += text.count("\n", position, start.start())
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            if count and start[0] == "{" and "\n" not in text[start.start() :].rstrip():
                notes.append(f"Line {line} of {path.name}, its last, is cut off. The lines before it are used.")
                return
            raise _not_json(path, error) from None
        except (RecursionError, ValueError):
            raise InputError(f"{path}:{line}: the JSON is nested too deeply, or has too long a number") from None
        yield LogRecord(value, path, line)
        count += 1
        line += text.count("\n", start.start(), position)
    if not count:
        raise InputError(f"{path}:1: the file is empty")


def _log_text(path: Path) -> str:
    _check_size(path, MAX_LOG_BYTES)
    data = read_bytes(path, MAX_LOG_BYTES)
    try:
        # This decoder leaves out a last character that is cut in two.
        return codecs.getincrementaldecoder(json.detect_encoding(data))().decode(data)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{path}:{line}: the file isn't UTF-8 text. If it is compressed, unpack it first.") from None


def _not_json(path: Path, error: json.JSONDecodeError) -> InputError:
    rest = error.doc[error.pos :].rstrip()
    if not rest or (error.msg.startswith("Unterminated") and "\n" not in rest):
        line = error.doc.rstrip().count("\n") + 1
        return InputError(f"{path}:{line}: the log is cut off in the middle of its JSON. Copy or export it again.")
    cause = f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
    return InputError(f"{path}:{error.lineno}: a session log is JSON, and this line is damaged or isn't JSON: {cause}")


def _check_size(path: Path, limit: int) -> None:
    with contextlib.suppress(OSError):
        if path.stat().st_size > limit:
            raise InputError(f"{path}: the file is over the limit of {limit >> 20} MB")


def database_records(path: Path, sql: str) -> list[LogRecord] | None:
    """None if the database lacks the tables or columns that the SQL names."""
    try:
        with _opened(path) as database:
            return [LogRecord(json.loads(text), path) for (text,) in database.execute(sql)]
    except sqlite3.Error as error:
        if str(error).startswith("no such "):
            return None
        raise InputError(f"{path}: the database is damaged or cut off: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: can't read it: {error.strerror}") from None


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """Even a read-only connection writes files beside a database, unless it is told that nothing can change."""
    path = path.resolve()
    recent = Path(f"{path}-wal")
    with tempfile.TemporaryDirectory() as scratch:
        address = f"{path.as_uri()}?immutable=1"
        # The newest rows are in this second file, which an immutable connection would ignore.
        if recent.is_file() and recent.stat().st_size:
            _check_size(path, MAX_DATABASE_BYTES)
            shutil.copyfile(recent, Path(scratch, "copy-wal"))
            address = shutil.copyfile(path, Path(scratch, "copy")).as_uri()
        with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
            yield database
