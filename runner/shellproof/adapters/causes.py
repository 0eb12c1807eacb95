"""Why a check failed: a cause that the evidence shows, or a choice that the harness's makers have documented."""

from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from shellproof.files.types import Name, Strict

Text = Annotated[str, Meta(min_length=1, max_length=1000)]


class CauseKind(NamedTuple):
    title: str
    # The page in docs/causes/ that shows how a correct runner handles it.
    page: str


# The ids are an interface: add to them, and never rename one.
CAUSES = {
    "only-shell-signalled": CauseKind("Only the shell is signalled", "process-group"),
    "nothing-signalled": CauseKind("No signal reaches the command", "process-group"),
    "timeout-not-enforced": CauseKind("The deadline passes with no action", "process-group"),
    "sigterm-ignored": CauseKind("No SIGKILL follows an ignored SIGTERM", "sigkill"),
    "answered-before-end": CauseKind("The answer comes before the command has ended", "sigkill"),
    "setsid": CauseKind("A process leaves the group with setsid", "escaped-processes"),
    "daemonized": CauseKind("A daemon leaves both the group and the tree", "escaped-processes"),
    "setpgid": CauseKind("A process moves to another process group", "escaped-processes"),
    "pipe-held": CauseKind("It waits for a pipe that a survivor holds", "pipes"),
    "end-unnoticed": CauseKind("The command's end goes unnoticed", "pipes"),
    "not-reaped": CauseKind("Ended commands aren't waited for", "pipes"),
    "shell-died": CauseKind("The persistent shell dies and isn't replaced", "pipes"),
    "stdin-inherited": CauseKind("Commands get the harness's own stdin", "input"),
    "stdin-left-open": CauseKind("A command's stdin is never closed", "input"),
    "stderr-readable": CauseKind("A command can wait for input on its stderr", "input"),
    "terminal-shared": CauseKind("Commands share the harness's terminal", "input"),
    "pager": CauseKind("A terminal as stdout starts a pager", "input"),
    "no-exit-cleanup": CauseKind("The harness exits without ending its commands", "harness-exit"),
    "no-lifeline": CauseKind("Nothing ends commands when the harness is killed", "harness-exit"),
    "files-pile-up": CauseKind("Temporary files pile up", "plain-shell"),
    "output-lost": CauseKind("Output is lost", "plain-shell"),
    "output-added": CauseKind("The answer has output that the command doesn't print", "plain-shell"),
    "output-changed": CauseKind("Output is changed", "plain-shell"),
    "white-space-changed": CauseKind("White space in the output is changed", "plain-shell"),
    "cut-unannounced": CauseKind("Output is cut without a notice", "plain-shell"),
    "failure-hidden": CauseKind("A failure is reported as a success", "plain-shell"),
    "status-changed": CauseKind("The exit status is wrong", "plain-shell"),
    "files-differ": CauseKind("A command writes other files than in a plain shell", "plain-shell"),
    "timeout-too-soon": CauseKind("A timeout fires too soon", "plain-shell"),
    "cancel-lost": CauseKind("A cancel is lost", "plain-shell"),
    "wrong-job-status": CauseKind("A job's status is wrong", "plain-shell"),
    "wrong-process-ended": CauseKind("Another command than the one that was meant is ended", "plain-shell"),
}


class Cause(Struct, frozen=True):
    """`id` is a key of CAUSES, and `text` says what the host saw in this run."""

    id: str
    text: str

    @property
    def title(self) -> str:
        return CAUSES[self.id].title if self.id in CAUSES else self.id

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
    cause: Name | None = None
    versions: str = ""
    modes: tuple[str, ...] = ()
