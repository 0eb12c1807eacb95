"""The folder of one run: runs/ID/, with run.json, the workspace, patch.diff, grade.json and the logs."""

import contextlib
import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from shellproof.errors import InputError, suggestion
from shellproof.files.access import write_atomically
from shellproof.files.locks import lock_folder
from shellproof.files.records import pretty_json, read_record
from shellproof.files.results import RUN_RECORD, find_results
from shellproof.grading.records import Grade, RunRecord


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def named(cls, runs_dir: Path, run_id: str) -> "RunFolder":
        if not re.fullmatch(r"\w[\w.+-]{0,199}", run_id):
            raise InputError(f"{run_id!r} can't be a run id: use up to 200 letters, digits, `.`, `_`, `+` and `-`")
        return cls(runs_dir / run_id)

    @classmethod
    def existing(cls, runs_dir: Path, run_id: str) -> "RunFolder":
        folder = cls.named(runs_dir, run_id)
        if not folder.exists():
            known = (each.path.name for each in cls.all_in(runs_dir))
            raise InputError(f"{runs_dir} has no run {run_id}.{suggestion(run_id, known)}")
        return folder

    @classmethod
    def all_in(cls, runs_dir: Path) -> list["RunFolder"]:
        return [cls(path.parent) for path in find_results(runs_dir, RUN_RECORD, depth=1)]

    @property
    def workspace(self) -> Path:
        return self.path / "workspace"

    @property
    def patch(self) -> Path:
        return self.path / "patch.diff"

    def exists(self) -> bool:
        return (self.path / RUN_RECORD).is_file()

    def has_other_patch(self, patch: bytes) -> bool:
        """Whether a patch is saved, and isn't this one."""
        if not self.patch.is_file():
            return False
        digest = self.read_run().real_patch
        return hashlib.sha256(patch).hexdigest() != digest if digest else self.patch.read_bytes() != patch

    @contextlib.contextmanager
    def creating(self) -> Iterator["RunFolder"]:
        """Yields a folder to fill, which gets this one's name only when it is whole. Nothing is ever replaced."""
        taken = InputError(f"{self.path} exists, and a run is never overwritten. Choose another --run-id.")
        if os.path.lexists(self.path):
            raise taken
        draft = self.path.with_name(f".partial-{secrets.token_hex(6)}")
        try:
            draft.mkdir(parents=True)
            yield RunFolder(draft)
            draft.rename(self.path)
        except OSError as error:
            if os.path.lexists(self.path):
                raise taken from None
            raise InputError(f"Can't write {self.path}: {error.strerror}. Choose another --runs-dir.") from None
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def locked(self) -> contextlib.AbstractContextManager[object]:
        return lock_folder(self.path)

    def read_run(self) -> RunRecord:
        return read_record(self.path / RUN_RECORD, RunRecord)

    def read_grade(self) -> Grade | None:
        return read_record(self.path / "grade.json", Grade) if (self.path / "grade.json").exists() else None

    def save(self, record: RunRecord | Grade) -> None:
        name = RUN_RECORD if isinstance(record, RunRecord) else "grade.json"
        write_atomically(self.path / name, pretty_json(record))
