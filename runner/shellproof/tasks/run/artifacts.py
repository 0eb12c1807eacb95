"""The results folder. Only bytes come out of a container: the host picks every name, and makes only plain files.

What comes is kept in files with no name, for the verdict. The folder gets copies with the credentials hidden.
"""

import io
import itertools
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from shellproof.errors import InputError
from shellproof.files.access import check_writable_folder, ensure_writable_folder, write_atomically
from shellproof.files.records import pretty_json
from shellproof.files.redact import Redactor
from shellproof.files.secrets import Secrets, names_in
from shellproof.guest.task.treediff import diff_stats
from shellproof.tasks.hiding.diff import hide_diff
from shellproof.tasks.hiding.flows import hide_flows
from shellproof.tasks.hiding.record import hide_record
from shellproof.tasks.hiding.text import hide_text
from shellproof.tasks.record import DIFF, OUTPUT, PLAN, PLANS, RECORD, TaskRecord, checksum

MAX_LOG_BYTES = 100 * 1024 * 1024
MAX_FILE_BYTES = 4 * 1024**3
MAX_NAME_BYTES = 150


@dataclass
class _File:
    real: IO[bytes] = field(default_factory=tempfile.TemporaryFile)
    size: int = 0
    # How much of it has been copied to the folder while the run goes on.
    shown: int = 0
    # How many credentials were known when its copy was begun, and the names that the copy holds.
    known: int | None = None
    names: set[str] = field(default_factory=set)


class Artifacts:
    """The folder is made by `open`, so that a run which is refused leaves none.

    Args:
        chosen: The folder that the user named.
        default_parent: Where a new folder is made otherwise.
        flow_file: The name of the file that holds flows. Each is appended whole.
        on_output: Gets the lines of the agent's log as they are saved.
    """

    def __init__(
        self,
        chosen: Path | None,
        default_parent: Path,
        flow_file: str,
        on_output: Callable[[bytes], None] | None = None,
    ) -> None:
        self.folder = chosen or default_parent
        self._chosen, self._flow_file, self._on_output = chosen, flow_file, on_output
        self._files: dict[str, _File] = {}
        self._plans: dict[str, str] = {}
        self._lock = threading.Lock()
        # The search for credentials has its own thread, so that it holds up none of the model's traffic.
        self._writer: ThreadPoolExecutor | None = None
        self._errors: dict[str, str] = {}
        self.cut: set[str] = set()
        if chosen and chosen.is_dir() and any(chosen.iterdir()):
            raise InputError(f"{chosen} isn't empty. Give --out a new folder, so that two runs' files don't mix.")
        check_writable_folder(self.folder)

    def open(self, secrets: Secrets) -> None:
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
        self._secrets = secrets
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="shellproof-artifacts")
        for name in list(self._files):
            self._later(name, self._show, name)

    def append(self, name: str, data: bytes, limit: int = MAX_FILE_BYTES) -> None:
        """Empty data makes the file."""
        with self._lock:
            file = self._files.get(name) or self._files.setdefault(name, _File())
            if file.size + len(data) > limit:
                self.cut.add(name)
                data = b"" if name == self._flow_file else data[: max(0, limit - file.size)]
            try:
                file.real.seek(file.size)
                file.size += file.real.write(data)
            except OSError as error:
                self._errors[name] = f"Can't keep {name} in the temporary folder: {error.strerror}"
        if name != DIFF:
            self._later(name, self._show, name)

    def real(self, name: str) -> IO[bytes]:
        """A file as it came, with its credentials. Call `finish_files` first."""
        self._files[name].real.seek(0)
        return self._files[name].real

    def save_plan(self, source: str, name: str, content: bytes) -> None:
        """Saves a plan under plans/, and also as plan.md, which is thus the plan that changed last."""
        self._later(PLANS, self._save_plan, source, name, content)

    def finish_files(self, record: TaskRecord) -> None:
        """Saves all that has come, and fills in what the record says of it."""
        assert self._writer
        for name in set(self._files) - {DIFF}:
            self._later(name, self._show, name, True)
        if DIFF in self._files:
            self._later(DIFF, self._copy, DIFF)
        self._writer.submit(lambda: None).result()
        record.plans = sorted(self._plans.values())
        record.errors += [error for error in self._errors.values() if error not in record.errors]
        while self.cut:
            # Part of a log is still of use, but part of a diff or of the flows isn't.
            needed_whole = (name := self.cut.pop()) in (DIFF, self._flow_file)
            (record.errors if needed_whole else record.notes).append(f"{name} was cut at its size limit.")
        if DIFF in self._files:
            record.changes.files, record.changes.insertions, record.changes.deletions = diff_stats(self.real(DIFF))

    def close(self, record: TaskRecord) -> None:
        """Saves the record, with a checksum of every file."""
        self.finish_files(record)
        # A credential that is known only from its last appearance may stand bare in an earlier one.
        for name in [*self._files] * 2:
            self._later(name, self._copy, name)
        self.finish_files(record)
        paths = {name: path for name in sorted(self._files) if (path := self.folder / name).is_file()}
        record.checksums = {name: checksum(path) for name, path in paths.items()}
        record.hidden = {name: sorted(self._files[name].names) for name in paths if self._files[name].names}
        record.traffic.flow_bytes = paths[self._flow_file].stat().st_size if self._flow_file in paths else 0
        record.errors = Redactor().value(record.errors)
        hide_record(self._secrets, record)
        write_atomically(self.folder / RECORD, pretty_json(record))

    def discard(self) -> None:
        """Lets go of the files as they came."""
        if writer := self._writer:
            self._writer = None
            writer.shutdown()
        for file in self._files.values():
            file.real.close()

    def _later(self, name: str, work: Callable[..., None], *arguments: object) -> None:
        def attempt() -> None:
            try:
                work(*arguments)
            except Exception as error:
                self._errors[name] = f"Can't write {self.folder / name}: {getattr(error, 'strerror', None) or error}"

        if self._writer:
            self._writer.submit(attempt)

    def _show(self, name: str, to_the_end: bool = False) -> None:
        """Adds the whole lines, or the flows, that have come since the last call."""
        file, are_flows = self._files[name], name == self._flow_file
        with self._lock:
            file.real.seek(file.shown)
            data = file.real.read()
        data = data if to_the_end or are_flows else data[: data.rfind(b"\n") + 1]
        if are_flows and file.known is None:
            file.known = len(self._secrets.values)
        file.shown += len(data)
        parts = list(self._hidden(name, io.BytesIO(data))) if data else []
        self._write(name, parts, "ab")
        if name == OUTPUT and parts and self._on_output:
            self._on_output(parts[0])

    def _copy(self, name: str) -> None:
        """Writes the copy anew and whole, unless no credential has been found since it was."""
        file = self._files[name]
        if file.known != len(self._secrets.values):
            file.known, file.shown, file.names = len(self._secrets.values), file.size, set()
            self._write(name, self._hidden(name, self.real(name)), "wb")

    def _hidden(self, name: str, real: IO[bytes]) -> Iterable[bytes]:
        if name == self._flow_file:
            return hide_flows(self._secrets, real)
        return hide_diff(self._secrets, real) if name == DIFF else [hide_text(self._secrets, real.read())]

    def _write(self, name: str, parts: Iterable[bytes], mode: str) -> None:
        with (self.folder / name).open(mode) as copy:
            for part in parts:
                copy.write(part)
                self._files[name].names.update(names_in(part.decode("latin-1")))

    def _save_plan(self, source: str, name: str, content: bytes) -> None:
        if source not in self._plans:
            self._plans[source] = self._free_name(plain_name(self._secrets.hide(name)))
        ensure_writable_folder(self.folder / PLANS)
        for path in (self._plans[source], PLAN):
            self._files[path] = _File(io.BytesIO(content), len(content))
            self._copy(path)

    def _free_name(self, name: str) -> str:
        # Some file systems ignore case.
        taken = {path.casefold() for path in self._plans.values()}
        options = (f"{PLANS}/{f'{number}-' if number > 1 else ''}{name}" for number in itertools.count(1))
        return next(path for path in options if path.casefold() not in taken)


def plain_name(name: str) -> str:
    """One file name that is harmless on any host, whatever path the agent gave its plan."""
    plain = re.sub(r"[^\w.+ -]", "_", "_".join(PurePosixPath(name).parts))
    return plain.encode()[-MAX_NAME_BYTES:].decode(errors="ignore").lstrip(". -").rstrip(". ") or "plan"
