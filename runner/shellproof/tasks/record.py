"""run.json: the versioned record of a task run, with a checksum of every artifact beside it."""

import hashlib
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from shellproof.errors import InputError
from shellproof.files import records
from shellproof.files.results import RUN_RECORD
from shellproof.files.types import Strict
from shellproof.sandbox.processes import Listener, Process

RECORD_FORMAT = 1
# The edition of the rules by which a run is judged. docs/task-verdicts.md says how the editions differ.
RULES = 2
RECORD, DIFF, PLAN, PLANS, OUTPUT = RUN_RECORD, "changes.diff", "plan.md", "plans", "agent.log"
VERIFY_LOG, TRAJECTORY, START_FILES = "verify.log", "trajectory.json", "start.json"
OWN_NAMES = (RECORD, DIFF, PLAN, PLANS, OUTPUT, VERIFY_LOG, TRAJECTORY, START_FILES)
# A starting tree's text is kept for `probe --from-run` up to this size, because a probe's fixture must hold it.
MAX_START_BYTES = 256 * 1024

Outcome = Literal["exited", "timed-out", "interrupted", "lost"]
Dollars = Annotated[float, Meta(ge=0, le=1e9)]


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
    # The provider's failure that the agent never got past. Such a run has no verdict.
    provider_error: str = ""
    # None until an answer reports tokens. The input includes the cached tokens.
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    # Empty when the proxy is off.
    flow_file: str = ""
    flow_bytes: int = 0


class LeftRunning(Struct, kw_only=True):
    processes: tuple[Process, ...]
    listeners: tuple[Listener, ...]


class ModelPrice(Strict, frozen=True, kw_only=True):
    """US dollars for a million tokens."""

    input: Dollars
    output: Dollars
    # For tokens that are read from the cache, and written to it. None means the price of other input.
    cached: Dollars | None = None
    cache_write: Dollars | None = None


class Verification(Struct, frozen=True, kw_only=True):
    """How a run's verdict came about."""

    # Why the run is solved, isn't solved, or has no verdict.
    reason: str
    # Of the verifier's last run. None when it didn't end by itself, or never ran.
    exit_code: int | None = None
    seconds: float = 0
    # What a Harbor task's verifier wrote to its reward file.
    reward: float | None = None
    # The protected files that were put back for a second run of the verifier, a hundred at most.
    restored: tuple[str, ...] = ()


class EarlierVerdict(Struct, frozen=True, kw_only=True):
    """A verdict that `task rejudge` replaced."""

    solved: bool | None
    verification: Verification | None
    rules: int
    # The file that has the verifier's output from then. Empty when there was none.
    log: str


class StalledCall(Struct, frozen=True, kw_only=True):
    """A shell call that the agent's own tool timed out, or that hadn't returned when the time limit came."""

    kind: Literal["timed-out", "hung"]
    command: str
    seconds: float
    # Its place among the run's shell calls, from 1.
    number: int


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
    leftovers: LeftRunning | None = None
    departures: list[str] = []
    notes: list[str] = []
    # What broke in the lab itself.
    errors: list[str] = []
    checksums: dict[str, str] = {}
    # None when the task has no verifier, or when the run couldn't be judged. `verification` then says why.
    solved: bool | None = None
    verification: Verification | None = None
    # The model that the user named, if any, and the one that answered most of the conversation.
    chosen_model: str = ""
    model: str = ""
    # None when the proxy is off.
    turns: int | None = None
    # In US dollars. None when a price or an answer's usage is unknown.
    cost: float | None = None
    prices: dict[str, ModelPrice] = {}
    # The agent's shell tool, if its task.yaml declares one: the tool's name, then the command's argument.
    shell_tool: tuple[str, ...] = ()
    workdir: str = "/workspace"
    # Tells a copy of this run from another run.
    id: str = ""
    # Digests of the task (starting tree, prompt and verifier), and of how the agent was set up for it.
    task_fingerprint: str = ""
    agent_fingerprint: str = ""
    # The names of the credentials that were taken out of each file. None for a run from before they were.
    hidden: dict[str, list[str]] | None = None
    # The credentials that a replay's tool calls needed, and that its recording doesn't hold.
    lacking: list[str] = []
    rules: int = 1
    earlier_verdicts: list[EarlierVerdict] = []
    # Parts of `task_fingerprint`, by which `task rejudge` tells a mended verifier from another task.
    tree_fingerprint: str = ""
    prompt_fingerprint: str = ""
    # The task file, relative to the folder in which the run was started. Only its name if it lay elsewhere.
    task_file: str = ""
    # None when the run has no transcript, or is from before these were looked for.
    stalled_calls: list[StalledCall] | None = None

    @property
    def seconds_lost(self) -> float | None:
        """The time that the agent spent waiting for calls that timed out or hung."""
        return None if self.stalled_calls is None else round(sum(each.seconds for each in self.stalled_calls), 1)

    @property
    def never_answered(self) -> bool:
        return 0 < self.traffic.requests == self.traffic.failed

    @property
    def cut_off(self) -> str:
        """Why the model's provider gave the agent no fair chance. Empty when it did."""
        if self.never_answered:
            return f"The model answered no request, so the agent had no chance: {self.traffic.last_failure}"
        error = self.traffic.provider_error
        return error and f"The model's provider failed, and didn't recover before the run ended: {error}"

    @property
    def exit_status(self) -> int:
        if self.errors or self.outcome == "lost":
            return 3
        if self.outcome == "interrupted":
            return 130
        if self.cut_off or (self.verification and self.solved is None):
            return 3
        # A shell ends with the status of its last command, which says nothing about the run.
        agent_failed = self.mode == "headless" and self.exit_code != 0
        troubled = self.outcome == "timed-out" or agent_failed or bool(self.departures)
        return int(troubled or (self.verification is not None and not self.solved))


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
