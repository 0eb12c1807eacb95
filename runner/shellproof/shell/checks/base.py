"""The closed vocabulary of things that a fixture can assert. Docstrings feed the JSON Schema and the reference page."""

from typing import Annotated, Literal

from msgspec import Meta

from shellproof.adapters.capabilities import Need
from shellproof.files.types import Name, Strict

Names = Annotated[tuple[Name, ...], Meta(min_length=1)]
Text = Annotated[str, Meta(min_length=1)]
Times = Annotated[int, Meta(ge=1, le=100)]


class BaseCheck(Strict, frozen=True, kw_only=True, tag_field="check"):
    id: Name
    step: Name
    needs: tuple[Need, ...] = ()


class Returns(BaseCheck, frozen=True, kw_only=True, tag="returns"):
    """The harness answers the step within its time, in one of the listed ways."""

    outcome: tuple[Literal["exited", "timed-out", "still-running", "stopped", "refused"], ...] = ("exited",)


class TimesOut(BaseCheck, frozen=True, kw_only=True, tag="times-out"):
    """Soon after the deadline the harness says that time ran out or, where it declares so, that the command runs on."""


class OnTime(BaseCheck, frozen=True, kw_only=True, tag="on-time"):
    """A timeout fires at its deadline, or the answer follows promptly on a `stop`, or on the step named in `after`."""

    after: Name | None = None


class ExitCode(BaseCheck, frozen=True, kw_only=True, tag="exit-code"):
    """The result carries this exit code."""

    equals: int


class NotSuccess(BaseCheck, frozen=True, kw_only=True, tag="not-success"):
    """The result can be told from a success."""


class NamesSignal(BaseCheck, frozen=True, kw_only=True, tag="names-signal"):
    """The command died of this signal, and neither the signal nor the exit code in the result points to another."""

    signal: Literal["HUP", "INT", "ABRT", "KILL", "SEGV", "PIPE", "ALRM", "TERM"]


class InputEnds(BaseCheck, frozen=True, kw_only=True, tag="input-ends"):
    """A command that reads stdin gets end-of-file or, where the harness offers input, is reported as running."""

    # What the command prints at end-of-file. Without it, a command that ends on a read error passes too.
    proof: Text | None = None


class OutputHas(BaseCheck, frozen=True, kw_only=True, tag="output-has"):
    """The text is in the result of the step, or of one named in `or_steps`; with `times`, exactly that often."""

    text: Text
    or_steps: tuple[Name, ...] = ()
    or_in_named_file: bool = False
    times: Times | None = None


class OutputWhole(BaseCheck, frozen=True, kw_only=True, tag="output-whole"):
    """The `lines` of the `count` workload are in the result, in order and once. A cut needs a notice."""

    # The lab itself keeps no more of an answer than these lines take.
    lines: Annotated[int, Meta(ge=3, le=2000)]


class OutputLacks(BaseCheck, frozen=True, kw_only=True, tag="output-lacks"):
    """The result holds `proof`, which shows that the command ran, and doesn't hold the text."""

    text: Text
    proof: Text


class OutputBounded(BaseCheck, frozen=True, kw_only=True, tag="output-bounded"):
    """The result is no longer than this many characters."""

    characters: Annotated[int, Meta(ge=1)]


class TtyAsDeclared(BaseCheck, frozen=True, kw_only=True, tag="tty-as-declared"):
    """What the `ttys` workload printed about its three descriptors matches the declaration."""


class Gone(BaseCheck, frozen=True, kw_only=True, tag="gone"):
    """These workloads were seen alive, and are gone at this `look`."""

    workloads: Names


class NoSurvivors(BaseCheck, frozen=True, kw_only=True, tag="no-survivors"):
    """Some process of a command was seen alive, and none is left at this `look`. It needs no tags."""


class Alive(BaseCheck, frozen=True, kw_only=True, tag="alive"):
    """These workloads are alive at this `look`."""

    workloads: Names


class PortClosed(BaseCheck, frozen=True, kw_only=True, tag="port-closed"):
    """The port was seen open, and is closed at this `look`."""

    port: Name


class Serves(BaseCheck, frozen=True, kw_only=True, tag="serves"):
    """This `fetch` was answered by the run's own server."""


class FileAbsent(BaseCheck, frozen=True, kw_only=True, tag="file-absent"):
    """This `read-file` found nothing."""


class NoZombies(BaseCheck, frozen=True, kw_only=True, tag="no-zombies"):
    """No process that ended between the `since` look and this one is left unreaped under the harness."""

    since: Name


class DescriptorsFlat(BaseCheck, frozen=True, kw_only=True, tag="descriptors-flat"):
    """Between two looks the harness's open descriptors grow by no more than `slack`."""

    since: Name
    slack: Annotated[int, Meta(ge=0)]


class ThreadsFlat(BaseCheck, frozen=True, kw_only=True, tag="threads-flat"):
    """Between two looks the harness's threads, with those of its helper processes, grow by no more than `slack`."""

    since: Name
    slack: Annotated[int, Meta(ge=0)]


class MemoryBounded(BaseCheck, frozen=True, kw_only=True, tag="memory-bounded"):
    """Between two looks the harness's peak memory grows by no more than this."""

    since: Name
    megabytes: Annotated[int, Meta(ge=1)]


class LiveStart(BaseCheck, frozen=True, kw_only=True, tag="live-start"):
    """The step's first live event is its one start, with the command and the working directory."""


class LiveOutput(BaseCheck, frozen=True, kw_only=True, tag="live-output"):
    """The text arrived as live output: before the step named in `before`, or else at any time. `times` counts it.

    With `stream`, it was named as that stream's output, unless the harness merges the two.
    """

    text: Text
    before: Name | None = None
    times: Times | None = None
    stream: Literal["stdout", "stderr"] | None = None


class LiveEnd(BaseCheck, frozen=True, kw_only=True, tag="live-end"):
    """The step's last live event is its one end, and gives this reason and, if one is named, this exit code."""

    reason: Literal["succeeded", "failed", "killed"]
    exit_code: int | None = None


Check = (
    Returns | TimesOut | OnTime | ExitCode | NotSuccess | NamesSignal | InputEnds
    | OutputHas | OutputWhole | OutputLacks | OutputBounded | TtyAsDeclared
    | Gone | NoSurvivors | Alive | PortClosed | Serves | FileAbsent
    | NoZombies | DescriptorsFlat | ThreadsFlat | MemoryBounded
    | LiveStart | LiveOutput | LiveEnd
)  # fmt: skip

# Every fixture has this check without naming it: the harness neither hangs nor crashes.
RESPONSIVE = "harness-responds"
