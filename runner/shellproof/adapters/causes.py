"""Why a check failed: a cause that the evidence shows, a documented choice, or a fault that is known already."""

import re
from typing import Annotated, Literal, NamedTuple, get_args

from msgspec import Meta, Struct

from shellproof.files.types import Name, Strict

Text = Annotated[str, Meta(min_length=1, max_length=1000)]
REPORT_PATTERN = r"^[A-Za-z0-9_.-]{1,100}/[A-Za-z0-9_.-]{1,100}#[0-9]{1,9}(?!\n)$"
# Worst first: the session can't go on, the model is misled, something is left running, or resources are wasted.
Harm = Literal["stuck", "wrong", "left", "waste"]
HARMS: tuple[Harm, ...] = get_args(Harm)


class UserSymptom(Struct, frozen=True):
    """What a user sees of a failure."""

    text: str
    harm: Harm


class CauseKind(NamedTuple):
    title: str
    # The page in docs/causes/ that shows how a correct runner handles it.
    page: str
    # What a user sees of it, in words that they would search for.
    symptom: str


# The ids are an interface: add to them, and never rename one.
CAUSES = {
    "only-shell-signalled": CauseKind(
        "Only the shell is signalled", "process-group", "Child processes keep running after their command is ended"
    ),
    "nothing-signalled": CauseKind(
        "No signal reaches the command", "process-group", "A command keeps running after it is reported as ended"
    ),
    "timeout-not-enforced": CauseKind(
        "The deadline passes with no action", "process-group", "A command runs on past its timeout"
    ),
    "sigterm-ignored": CauseKind(
        "No SIGKILL follows an ignored SIGTERM", "sigkill", "A process that ignores SIGTERM is never killed"
    ),
    "answered-before-end": CauseKind(
        "The answer comes before the command has ended", "sigkill", "A command is reported as ended while it still runs"
    ),
    "setsid": CauseKind(
        "A process leaves the group with setsid",
        "escaped-processes",
        "A detached child process keeps running after its command is ended",
    ),
    "daemonized": CauseKind(
        "A daemon leaves both the group and the tree",
        "escaped-processes",
        "A daemon keeps running after its command is ended",
    ),
    "setpgid": CauseKind(
        "A process moves to another process group",
        "escaped-processes",
        "A child in another process group keeps running after its command is ended",
    ),
    "pipe-held": CauseKind(
        "It waits for a pipe that a survivor holds",
        "pipes",
        "A command hangs while a leftover process holds its output open",
    ),
    "end-unnoticed": CauseKind("The command's end goes unnoticed", "pipes", "A command hangs although it has finished"),
    "no-final-newline": CauseKind(
        "The end goes unnoticed after output with no final newline",
        "pipes",
        "A command hangs when its output doesn't end in a newline",
    ),
    "not-reaped": CauseKind("Ended commands aren't waited for", "pipes", "Finished commands stay as zombie processes"),
    "shell-died": CauseKind(
        "The persistent shell dies and isn't replaced", "pipes", "No command works any more once the shell has exited"
    ),
    "stdin-inherited": CauseKind(
        "Commands get the harness's own stdin", "input", "A command that reads stdin hangs on the harness's own input"
    ),
    "stdin-left-open": CauseKind("A command's stdin is never closed", "input", "A command that reads stdin hangs"),
    "stderr-readable": CauseKind(
        "A command can wait for input on its stderr", "input", "A command that opens an editor hangs"
    ),
    "terminal-shared": CauseKind(
        "Commands share the harness's terminal", "input", "A command can read what the user types into the terminal"
    ),
    "pager": CauseKind("A terminal as stdout starts a pager", "input", "A git command hangs while it waits for a key"),
    "no-exit-cleanup": CauseKind(
        "The harness exits without ending its commands",
        "harness-exit",
        "Servers and other processes keep running after the harness exits",
    ),
    "no-lifeline": CauseKind(
        "Nothing ends commands when the harness is killed",
        "harness-exit",
        "Commands keep running after the harness is killed",
    ),
    "files-pile-up": CauseKind("Temporary files pile up", "plain-shell", "Temporary files pile up"),
    "sigpipe-ignored": CauseKind(
        "Commands inherit an ignored SIGPIPE", "plain-shell", "A pipeline into head prints Broken pipe"
    ),
    "output-lost": CauseKind("Output is lost", "plain-shell", "Output is lost"),
    "output-added": CauseKind(
        "The answer has output that the command doesn't print", "plain-shell", "The result has extra output"
    ),
    "output-changed": CauseKind("Output is changed", "plain-shell", "Output is changed"),
    "white-space-changed": CauseKind(
        "White space in the output is changed", "plain-shell", "White space in the output is changed"
    ),
    "cut-unannounced": CauseKind("Output is cut without a notice", "plain-shell", "Output is cut off without a notice"),
    "failure-hidden": CauseKind(
        "A failure is reported as a success", "plain-shell", "A failed command is reported as a success"
    ),
    "status-changed": CauseKind("The exit status is wrong", "plain-shell", "The exit status is wrong"),
    "files-differ": CauseKind(
        "A command writes other files than in a plain shell", "plain-shell", "A command writes the wrong files"
    ),
    "timeout-too-soon": CauseKind("A timeout fires too soon", "plain-shell", "A command times out too soon"),
    "cancel-lost": CauseKind("A cancel is lost", "plain-shell", "A cancelled command keeps running"),
    "wrong-job-status": CauseKind("A job's status is wrong", "plain-shell", "A background job's status is wrong"),
    "wrong-process-ended": CauseKind(
        "Another command than the one that was meant is ended", "plain-shell", "The wrong command is killed"
    ),
}


class Cause(Struct, frozen=True):
    """`id` is a key of CAUSES, and `text` says what the host saw in this run."""

    id: str
    text: str

    @property
    def title(self) -> str:
        return CAUSES[self.id].title if self.id in CAUSES else self.id

    @property
    def symptom(self) -> str:
        return CAUSES[self.id].symptom if self.id in CAUSES else "A command goes wrong"

    @property
    def is_a_difference(self) -> bool:
        """Whether it only says how an answer differs from the plain shell's. Unrelated faults may share it."""
        return self.id in CAUSES and CAUSES[self.id].page == "plain-shell"

    @property
    def page(self) -> str:
        return f"docs/causes/{CAUSES[self.id].page if self.id in CAUSES else 'README'}.md"


class DesignChoice(Strict, frozen=True, kw_only=True):
    """One entry of `by_design` in adapter.yaml. docs/adapters.md explains each key."""

    fixture: Name
    checks: Annotated[tuple[Name, ...], Meta(min_length=1)]
    why: Text
    source: Text
    answer_has: Text | None = None
    command_matches: Text | None = None
    cause: Name | None = None
    versions: str = ""
    modes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        try:
            re.compile(self.command_matches or "")
        except re.error as error:
            raise ValueError(f"`command_matches` isn't a regular expression: {error}") from None


class KnownFault(Strict, frozen=True, kw_only=True):
    """One entry of `known_faults` in adapter.yaml. docs/adapters.md explains each key."""

    fixtures: tuple[Name, ...] = ()
    cause: Name | None = None
    report: Annotated[str, Meta(pattern=REPORT_PATTERN)] | None = None
    confirmed: Text | None = None
    last_good: Text | None = None
    first_seen: Text | None = None
    fixed_in: Text | None = None
    versions: str = ""
    modes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not (self.fixtures or self.cause) or not (self.report or self.confirmed or self.first_seen):
            raise ValueError("an entry needs `fixtures` or `cause`, and `report`, `confirmed` or `first_seen`")
        if (self.confirmed or self.first_seen) and not self.fixtures:
            raise ValueError("`confirmed` and `first_seen` need `fixtures`")
        if (self.last_good or self.fixed_in) and not self.first_seen:
            raise ValueError("`last_good` and `fixed_in` need `first_seen`")

    @property
    def history(self) -> str:
        """The releases that have the fault, as sentences."""
        if not self.first_seen:
            return ""
        before = f", and not in {self.last_good}" if self.last_good else ", the oldest release that was judged"
        return f"Seen in {self.first_seen}{before}." + f" Fixed in {self.fixed_in}." * bool(self.fixed_in)
