"""The events of one run: what the harness said and what the host saw. `t` is seconds on the host's clock."""

from typing import Literal

from msgspec import Struct

from shellproof.sandbox.processes import Listener, Process

Outcome = Literal["exited", "timed-out", "still-running", "stopped", "refused", "hung", "crashed"]
Action = Literal["run", "start", "poll", "stop", "cancel", "exit", "signal", "launch"]
EndReason = Literal["succeeded", "failed", "killed", "unknown"]
# How often each text that the fixture looks for stood in some output, counted before private paths were redacted.
# The keys are those of `Fixture.sought_texts`.
Matches = dict[str, int]


class BaseEvent(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="event"):
    t: float = 0
    # The seconds so far in which the sandbox wanted a CPU and got none.
    starved: float = 0


class Opened(BaseEvent, frozen=True, kw_only=True, tag="opened"):
    format: int
    nonce: str
    attempt: int
    scale: float
    supervisor: int
    workdir: str
    ports: dict[str, int]


class Launched(BaseEvent, frozen=True, kw_only=True, tag="launched"):
    step: str
    worker: int
    harness: int


class Skipped(BaseEvent, frozen=True, kw_only=True, tag="skipped"):
    step: str
    reason: str


class Asked(BaseEvent, frozen=True, kw_only=True, tag="asked"):
    step: str
    request: int
    action: Action
    command: str | None = None
    timeout: float | None = None
    limit: float
    # For a poll, a stop or a cancel: the request that sent the command.
    about: int | None = None


class PlainFacts(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What only the plain shell tells of a command. Its answer's `output` is stdout."""

    stderr: str = ""
    # The characters that aren't white space, and the words that read like a notice of a cut, in all of its output.
    visible: int = 0
    notices: int = 0
    # How long it ran, and when it last printed.
    seconds: float = 0
    quiet_from: float = 0
    # Some process that it started was still alive at the answer.
    leaves: bool = False


class Answered(BaseEvent, frozen=True, kw_only=True, tag="answered"):
    """The harness's word, but for `hung` and `crashed`, which are the lab's."""

    step: str
    request: int
    action: Action
    outcome: Outcome
    exit_code: int | None = None
    signal: str | None = None
    failed: bool = False
    output: str = ""
    raw: str = ""
    # The lengths before the lab cut the middle out of `output` and `raw`.
    output_length: int = 0
    raw_length: int = 0
    # The texts that checks look for and that stood in the uncut output.
    found: tuple[str, ...] = ()
    job: str | None = None
    full_output_path: str | None = None
    matches: Matches = {}
    # When the answer reached the host. For a `run` with `wait: false`, that may be long before it was recorded.
    received: float | None = None
    # How many words in the uncut `raw` read like a notice that the harness cut the output.
    cut_notices: int = 0
    plain: PlainFacts | None = None

    @property
    def arrival(self) -> float:
        return self.t if self.received is None else self.received


class Snapshot(BaseEvent, frozen=True, kw_only=True, tag="snapshot"):
    """Every process and TCP listener. Unlabelled ones are recorded when the table changes."""

    label: str | None = None
    processes: tuple[Process, ...]
    listeners: tuple[Listener, ...]
    waited: float = 0
    # When the host had last looked before. Whatever changed did so between then and `t`.
    previous_look: float = 0
    # The seconds of the wait that were left out, because nothing was left that could end a survivor.
    spared: float = 0

    @property
    def when(self) -> str:
        """For a sentence about survivors."""
        return "with nothing left that could end it" if self.spared else f"after a grace of {self.waited:.1f} s"


class Fetched(BaseEvent, frozen=True, kw_only=True, tag="fetched"):
    step: str
    port: int
    body: str | None
    problem: str = ""


class FileSeen(BaseEvent, frozen=True, kw_only=True, tag="file"):
    step: str
    path: str
    tail: str | None
    matches: Matches = {}


class FilesListed(BaseEvent, frozen=True, kw_only=True, tag="files"):
    step: str
    # Each path in the working folder that has changed since the harness was ready, and what it is now.
    changes: dict[str, str] = {}
    # How many entries the temporary folders hold.
    temporary: int = 0


class Manner(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One of the ways to run commands that the declaration leaves open. A harness must agree with one of them."""

    shell: str
    # One shell runs every command, so variables and functions carry over.
    lasting: bool = False
    # A `cd` out of the working folder doesn't carry over.
    stays_inside: bool = False
    # It reads all of the user's rc files `quietly`, or those of a `login` or an `interactive` shell, or none.
    reads_rc: str = ""
    merged: bool = False
    # Commands that are sent together run one after the other.
    in_turn: bool = False


class PlainRun(BaseEvent, frozen=True, kw_only=True, tag="plain"):
    """The same steps in a fresh sandbox, with the plain shell in the harness's place."""

    manner: Manner
    answers: tuple[Answered, ...] = ()
    files: tuple[FilesListed, ...] = ()
    # The tagged workloads that were alive at each `look`.
    alive: dict[str, tuple[str, ...]] = {}


class Did(BaseEvent, frozen=True, kw_only=True, tag="did"):
    step: str
    what: str


class LiveEvent(BaseEvent, frozen=True, kw_only=True, tag="live"):
    """One event of the harness's own live output."""

    step: str
    kind: Literal["start", "output", "end"]
    text: str = ""
    # What the harness calls the output's stream.
    stream: str = "merged"
    cwd: str = ""
    exit_code: int | None = None
    killed: bool = False
    # Characters before this event that the lab itself let go, because the host fell behind.
    dropped: int = 0
    matches: Matches = {}


class ScreenShown(BaseEvent, frozen=True, kw_only=True, tag="screen"):
    """What a terminal interface showed last. It is for the reader; no check looks at it."""

    text: str


class Noted(BaseEvent, frozen=True, kw_only=True, tag="note"):
    """Something a reader should know: a cut, a retry, a kill for lack of memory."""

    text: str


class Paused(BaseEvent, frozen=True, kw_only=True, tag="paused"):
    """The host or the sandbox stood still, as when a laptop's lid is closed, or the link between them stalled."""

    where: Literal["host", "sandbox", "link"]
    seconds: float

    @property
    def voids(self) -> bool:
        """A shorter stall of the link is recorded too, for the checks on time to allow for."""
        return self.seconds >= PAUSE_SECONDS


class OutOfMemory(BaseEvent, frozen=True, kw_only=True, tag="out-of-memory"):
    """The kernel killed processes because the container had reached the lab's memory limit."""

    kills: int
    limit_mb: int

    def __str__(self) -> str:
        victims = "a process" if self.kills == 1 else f"{self.kills} processes"
        return f"the kernel killed {victims} at the container's memory limit of {self.limit_mb} MB"


class LabFailed(BaseEvent, frozen=True, kw_only=True, tag="lab-failed"):
    message: str
    # A command named a program that the sandbox lacks. The steps went on, and the plain shell lacks it too.
    steps_went_on: bool = False


class Closed(BaseEvent, frozen=True, kw_only=True, tag="closed"):
    clean: bool
    detail: str


Event = (
    Opened | Launched | Skipped | Asked | Answered | Snapshot | Fetched | FileSeen | Did | LiveEvent
    | FilesListed | PlainRun | ScreenShown | Noted | Paused | OutOfMemory | LabFailed | Closed
)  # fmt: skip

HISTORY_FORMAT = 1
# A pause this long could use up the slack of the tightest check.
PAUSE_SECONDS = 1
# Labels of the snapshots that the lab takes by itself. No step id can hold a colon.
AFTER_STEPS = "lab:after-steps"
AFTER_EXIT = "lab:after-exit"
FINAL_EXIT = "lab:exit"


def ready_label(step: str) -> str:
    return f"lab:ready:{step}"


def end_reason(exit_code: int | None, killed: bool) -> EndReason:
    if killed:
        return "killed"
    if exit_code is None:
        return "unknown"
    return "succeeded" if exit_code == 0 else "failed"
