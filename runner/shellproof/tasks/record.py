"""run.json: the versioned record of a task run, with a checksum of every artifact beside it."""

import hashlib
from pathlib import Path, PurePosixPath
from typing import Literal

import msgspec
from msgspec import Struct

from shellproof.model.errors import InputError
from shellproof.model.history import Listener, Process
from shellproof.store import records

RECORD_FORMAT = 1
RECORD, DIFF, PLAN, PLANS, OUTPUT = "run.json", "changes.diff", "plan.md", "plans", "agent.log"
OWN_NAMES = (RECORD, DIFF, PLAN, PLANS, OUTPUT)

Outcome = Literal["exited", "timed-out", "interrupted", "lost"]


class Changes(Struct, kw_only=True):
    # False when the container was lost before a diff could be taken.
    saved: bool = False
    files: int = 0
    insertions: int = 0
    deletions: int = 0
    # The first hundred paths that the diff leaves out, each with the reason.
    left_out: dict[str, str] = {}
    left_out_count: int = 0


class Traffic(Struct, kw_only=True):
    # POST requests alone: agents also probe the address with HEAD and GET.
    requests: int = 0
    failed: int = 0
    last_failure: str = ""
    # None until an answer reports tokens. The input includes the cached tokens.
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    # Empty when the proxy is off.
    flow_file: str = ""
    flow_bytes: int = 0


class Leftovers(Struct, kw_only=True):
    processes: tuple[Process, ...]
    listeners: tuple[Listener, ...]


class TaskRecord(Struct, kw_only=True):
    format: int = RECORD_FORMAT
    shellproof: str
    test_id: str
    agent: str
    type: str
    version: str = ""
    image: str
    commit: str | None = None
    mode: Literal["headless", "interactive"]
    answers: Literal["live", "script", "replay"]
    network: str
    started: str
    ready_seconds: float = 0
    seconds: float = 0
    outcome: Outcome = "lost"
    # Negative for a signal; None when the agent didn't end by itself.
    exit_code: int | None = None
    changes: Changes = msgspec.field(default_factory=Changes)
    traffic: Traffic = msgspec.field(default_factory=Traffic)
    plans: list[str] = []
    # None when the container couldn't be looked into, which isn't the same as nothing left.
    leftovers: Leftovers | None = None
    departures: list[str] = []
    notes: list[str] = []
    # What broke in the lab itself.
    errors: list[str] = []
    checksums: dict[str, str] = {}

    @property
    def exit_status(self) -> int:
        if self.errors or self.outcome == "lost":
            return 3
        if self.outcome == "interrupted":
            return 130
        # A shell ends with the status of its last command, which says nothing about the run.
        agent_failed = self.mode == "headless" and self.exit_code != 0
        never_answered = 0 < self.traffic.requests == self.traffic.failed
        return int(self.outcome == "timed-out" or agent_failed or never_answered or bool(self.departures))


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_record(folder: Path) -> TaskRecord:
    """The record in a results folder, once every artifact that it names matches its checksum."""
    record = records.read_record(folder / RECORD, TaskRecord, RECORD_FORMAT)
    for name, expected in record.checksums.items():
        artifact = folder / PurePosixPath(name)
        try:
            if not artifact.resolve().is_relative_to(folder.resolve()) or not artifact.is_file():
                raise InputError(f"{folder}: {name!r} is missing, or isn't a file in this folder")
            if checksum(artifact) != expected:
                raise InputError(f"{folder}: {name!r} doesn't match its checksum in {RECORD}; it was changed")
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"{folder}: can't read {name!r}: {error}") from None
    return record
