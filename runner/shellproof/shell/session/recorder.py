"""Records a run as it happens: the append-only history, and the capped files beside it."""

import re
import threading
import time
from pathlib import Path
from typing import TypeVar

import msgspec

from shellproof.errors import InputError, LabError
from shellproof.files.records import check_format
from shellproof.files.redact import Redactor
from shellproof.files.secrets import Secrets
from shellproof.shell.history import HISTORY_FORMAT, Event, LiveEvent, Opened

MAX_FILE_CHARACTERS = 2 * 1024 * 1024
MAX_FILES_CHARACTERS = 6 * 1024 * 1024
MAX_FILES = 300
MAX_EVENTS = 500_000
CUT_NOTICE = "\n[shellproof cut this file here: it reached its size limit]\n"

E = TypeVar("E", bound=Event)


class Recorder:
    """Any thread may record. Private paths are redacted at once, and credentials only in what goes to the journal."""

    def __init__(self, journal: Path | None, secrets: Secrets | None = None) -> None:
        self._secrets = secrets or Secrets()
        self.events: list[Event] = []
        self.redactor = Redactor()
        # The watcher keeps this up to date, and every event carries it.
        self.starved = 0.0
        self._files: dict[str, list[str]] = {}
        self._sizes: dict[str, int] = {}
        self._cut: set[str] = set()
        self._lock = threading.Lock()
        self._start = time.monotonic()
        self._write_error: OSError | None = None
        try:
            self._journal = journal and journal.open("wb", buffering=0)
        except OSError as error:
            raise LabError(f"Can't write to {Path(error.filename).parent}: {error.strerror}") from None

    def now(self) -> float:
        return self.time_of(time.monotonic())

    def time_of(self, monotonic: float) -> float:
        """A reading of `time.monotonic` on the history's clock."""
        return round(monotonic - self._start, 3)

    def record(self, event: E) -> E:
        if not self._journal:
            # Nothing of such a run is saved as it is.
            with self._lock:
                self.events.append(
                    timed := msgspec.structs.replace(event, t=self.now(), starved=round(self.starved, 2))
                )
            return timed
        plain = self.redactor.value(msgspec.to_builtins(event))
        with self._lock:
            saved = msgspec.convert(plain | {"t": self.now(), "starved": round(self.starved, 2)}, type(event))
            self.events.append(saved)
            # Live output may bring a credential a few characters at a time, which only the whole history shows.
            shown = msgspec.structs.replace(saved, text="") if isinstance(saved, LiveEvent) else saved
            try:
                self._journal.write(msgspec.json.encode(self._secrets.hide_at_once(msgspec.to_builtins(shown))) + b"\n")
            except OSError as error:
                # The run must still be torn down; `close` reports this.
                self._write_error = error
        return saved

    def attach(self, name: str, text: str) -> None:
        """Appends to a file of the bundle. The name may come from an adapter."""
        name = "/".join(re.sub(r"[^A-Za-z0-9_.-]|^\.", "_", part)[:80] or "_" for part in name.split("/")[:2])
        with self._lock:
            if name in self._cut or (name not in self._files and len(self._files) >= MAX_FILES):
                return
            size = self._sizes.get(name, 0)
            room = min(MAX_FILE_CHARACTERS - size, MAX_FILES_CHARACTERS - sum(self._sizes.values()))
            self._files.setdefault(name, []).append(text[:room])
            self._sizes[name] = size + min(len(text), room)
            if len(text) > room:
                self._files[name].append(CUT_NOTICE)
                self._cut.add(name)

    def files(self) -> dict[str, str]:
        with self._lock:
            return {name: self.redactor.text("".join(pieces)) for name, pieces in self._files.items()}

    def close(self) -> None:
        if self._journal:
            self._journal.close()
        if self._write_error:
            raise LabError(f"Can't write the history: {self._write_error.strerror}")


def encode_history(events: tuple[Event, ...]) -> bytes:
    return msgspec.json.Encoder().encode_lines(events)


def decode_history(data: bytes, name: str) -> tuple[Event, ...]:
    """The events in JSON Lines `data`. Raises InputError with `name` and the line for a bad one."""
    if data.count(b"\n") > MAX_EVENTS:
        raise InputError(f"{name}: it has more than the limit of {MAX_EVENTS:,} events")
    decoder: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)
    events = []
    for number, line in enumerate(data.removesuffix(b"\n").split(b"\n"), start=1):
        try:
            events.append(decoder.decode(line))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"{name}:{number}: {str(error)[:300]}") from None
        if isinstance(opened := events[-1], Opened):
            check_format(f"{name}:{number}", opened.format, HISTORY_FORMAT)
    return tuple(events)
