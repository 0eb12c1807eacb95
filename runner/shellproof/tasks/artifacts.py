"""The results folder. Only bytes come out of a container: the host picks every name, and makes only plain files."""

import itertools
import re
import threading
import time
from pathlib import Path, PurePosixPath

from shellproof.guest.proxy.masking import Masker, mask
from shellproof.guest.task.treediff import diff_stats
from shellproof.model.errors import InputError, LabError
from shellproof.store.bundle import pretty_json
from shellproof.store.files import check_writable_folder, ensure_writable_folder, write_atomically
from shellproof.store.redact import Redactor
from shellproof.tasks.record import DIFF, PLAN, PLANS, RECORD, TaskRecord, checksum

MAX_LOG_BYTES = 100 * 1024 * 1024
MAX_FILE_BYTES = 4 * 1024**3
MAX_NAME_BYTES = 150


class Artifacts:
    """The folder is made by `open`, so that a run which is refused leaves none."""

    def __init__(self, chosen: Path | None, default_parent: Path, key: str) -> None:
        self.folder = chosen or default_parent
        self._chosen, self._key = chosen, key.encode()
        self._maskers: dict[str, Masker] = {}
        self._sizes: dict[str, int] = {}
        self._plans: dict[str, str] = {}
        self._lock = threading.Lock()
        self._opened = False
        self._early: list[tuple[str, bytes, int]] = []
        self.cut: set[str] = set()
        if chosen and chosen.is_dir() and any(chosen.iterdir()):
            raise InputError(f"{chosen} isn't empty. Give --out a new folder, so that two runs' files don't mix.")
        check_writable_folder(self.folder)

    def open(self) -> None:
        ensure_writable_folder(self.folder)
        if not self._chosen:
            stamp = time.strftime("%Y%m%d-%H%M%S")
            for suffix in itertools.chain([""], (f"-{number}" for number in itertools.count(2))):
                try:
                    (self.folder / (stamp + suffix)).mkdir()
                except FileExistsError:
                    continue
                self.folder /= stamp + suffix
                break
        with self._lock:
            self._opened = True
            for name, data, limit in self._early:
                self._write(name, data, limit)

    def append(self, name: str, data: bytes, limit: int = MAX_FILE_BYTES) -> bytes:
        """Returns what was added, with the key masked. Empty data makes the file, or ends it."""
        with self._lock:
            data = self._maskers.setdefault(name, Masker(self._key)).feed(data)
            if self._opened:
                self._write(name, data, limit)
            else:
                self._early.append((name, data, limit))
        return data

    def save_plan(self, source: str, name: str, content: bytes) -> None:
        """Saves a plan under plans/, and also as plan.md, which is thus the plan that changed last."""
        if source not in self._plans:
            self._plans[source] = self._free_name(plain_name(mask(name.encode(errors="replace"), self._key).decode()))
        ensure_writable_folder(self.folder / PLANS)
        for path in (self._plans[source], PLAN):
            write_atomically(self.folder / path, mask(content, self._key))

    def finish_files(self, record: TaskRecord) -> None:
        """Ends the files that are being written, and fills in what the record says of them."""
        for name in list(self._maskers):
            self.append(name, b"")
        record.plans = sorted(self._plans.values())
        record.traffic.flow_bytes = self._sizes.get(record.traffic.flow_file, 0)
        while self.cut:
            # Part of a log is still of use, but part of a diff or of the flows isn't.
            needed_whole = (name := self.cut.pop()) in (DIFF, record.traffic.flow_file)
            (record.errors if needed_whole else record.notes).append(f"{name} was cut at its size limit.")
        if DIFF in self._sizes:
            with (self.folder / DIFF).open("rb") as patch:
                record.changes.files, record.changes.insertions, record.changes.deletions = diff_stats(patch)

    def close(self, record: TaskRecord) -> None:
        """Saves the record, with a checksum of every file."""
        self.finish_files(record)
        names = sorted({*self._sizes, *record.plans, *([PLAN] if record.plans else [])})
        record.checksums = {name: checksum(self.folder / name) for name in names if (self.folder / name).is_file()}
        record.errors = Redactor().value(record.errors)
        write_atomically(self.folder / RECORD, mask(pretty_json(record), self._key))

    def _write(self, name: str, data: bytes, limit: int) -> None:
        size = self._sizes.get(name, 0)
        if data and size + len(data) > limit:
            self.cut.add(name)
            data = data[: max(0, limit - size)]
        try:
            with (self.folder / name).open("ab") as file:
                self._sizes[name] = size + file.write(data)
        except OSError as error:
            raise LabError(f"Can't write {self.folder / name}: {error.strerror}") from None

    def _free_name(self, name: str) -> str:
        # Some file systems ignore case.
        taken = {path.casefold() for path in self._plans.values()}
        options = (f"{PLANS}/{f'{number}-' if number > 1 else ''}{name}" for number in itertools.count(1))
        return next(path for path in options if path.casefold() not in taken)


def plain_name(name: str) -> str:
    """One file name that is harmless on any host, whatever path the agent gave its plan."""
    plain = re.sub(r"[^\w.+ -]", "_", "_".join(PurePosixPath(name).parts))
    return plain.encode()[-MAX_NAME_BYTES:].decode(errors="ignore").lstrip(". -").rstrip(". ") or "plan"
