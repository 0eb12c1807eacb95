"""The closed vocabulary of things that a fixture can do. Docstrings feed the JSON Schema and the reference page."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from msgspec import Meta

from shellproof.adapters.capabilities import Capabilities, CwdMode, Need, unmet_need
from shellproof.files.types import RULES, Name, Seconds, Strict


class BaseStep(Strict, frozen=True, kw_only=True, tag_field="do"):
    id: Name
    needs: tuple[Need, ...] = ()


class LaunchStep(BaseStep, frozen=True, kw_only=True, tag="launch"):
    """Start the harness with options, after ending any earlier one. Left out, the harness starts with its defaults."""

    cwd: CwdMode | None = None
    env: dict[str, str] | None = None
    harness_env: dict[str, str] = {}
    path_first: str | None = None
    pty: bool = False
    terminal: bool = False
    live: Literal["off", "on", "faulty"] = "off"
    # Shell commands for the harness's own settings: a hook at the start of a session, and an MCP server on stdio.
    hook: str | None = None
    mcp_server: str | None = None
    # For the harness's own setting of its default timeout. One with no such setting keeps its built-in default.
    default_timeout: Seconds | None = None


class CommandStep(BaseStep, frozen=True, kw_only=True):
    command: str
    literal: bool = False


class Run(CommandStep, frozen=True, kw_only=True, tag="run"):
    """Run a command and wait for its result. `spawns` names workloads that must be alive before the timeout."""

    timeout: Seconds | Literal["default"] | None = None
    spawns: tuple[Name, ...] = ()
    within: Seconds = 10
    repeat: Annotated[int, Meta(ge=1, le=1000)] = 1
    wait: bool = True
    stop_if_running: bool = True
    # A refusal gives no verdict, unless the command is so plain that refusing it is the fault.
    must_run: bool = False


class Wait(BaseStep, frozen=True, kw_only=True, tag="wait"):
    """Collect the result of a `run` that had `wait: false`."""

    run: Name


class Cancel(BaseStep, frozen=True, kw_only=True, tag="cancel"):
    """Ask the harness to cancel a `run` that had `wait: false`; with `after`, once it has run that many seconds."""

    run: Name
    after: Seconds | None = None


class Start(CommandStep, frozen=True, kw_only=True, tag="start"):
    """Start a command as one of the harness's own background jobs."""


class Poll(BaseStep, frozen=True, kw_only=True, tag="poll"):
    """Ask the harness for a job's status and output. With an `until_` key, ask again for a few seconds if need be."""

    job: Name
    until_ended: bool = False
    until_output: str | None = None


class Stop(BaseStep, frozen=True, kw_only=True, tag="stop"):
    """Ask the harness to stop a job."""

    job: Name


class Exit(BaseStep, frozen=True, kw_only=True, tag="exit"):
    """End the harness the way its user normally would."""


class Signal(BaseStep, frozen=True, kw_only=True, tag="signal"):
    """Send a signal to the harness's own process and wait for it to end. HUP can come from closing its terminal."""

    signal: Literal["TERM", "KILL", "INT", "HUP"]
    close_terminal: bool = False


class Look(BaseStep, frozen=True, kw_only=True, tag="look"):
    """Record processes and ports as soon as the conditions hold, or after `within` seconds."""

    alive: tuple[Name, ...] = ()
    gone: tuple[Name, ...] = ()
    listening: tuple[Name, ...] = ()
    closed: tuple[Name, ...] = ()
    idle: bool = False
    live_output: str | None = None
    within: Seconds | None = None


class Fetch(BaseStep, frozen=True, kw_only=True, tag="fetch"):
    """Send an HTTP request to a loopback port, from outside the harness."""

    port: Name


class Touch(BaseStep, frozen=True, kw_only=True, tag="touch"):
    """Create a file in the working directory, to release a workload that waits for it."""

    path: str


class ReadFile(BaseStep, frozen=True, kw_only=True, tag="read-file"):
    """Record whether a file exists in the working directory, and its end."""

    path: str


class Type(BaseStep, frozen=True, kw_only=True, tag="type"):
    """Type a line into the terminal of a harness launched with `terminal: true`."""

    text: str


Step = LaunchStep | Run | Wait | Cancel | Start | Poll | Stop | Exit | Signal | Look | Fetch | Touch | ReadFile | Type


def needs_of(step: Step) -> tuple[Need, ...]:
    """A step's stated needs, and those that follow from what it does."""
    implied: list[Need] = []
    match step:
        case LaunchStep():
            options: dict[Need, bool] = {
                "cwd-isolated": step.cwd == "isolated",
                "cwd-sticky": step.cwd == "sticky",
                "explicit-env": step.env is not None,
                "pty-on-request": step.pty,
                "live": step.live != "off",
                "live-callback": step.live == "faulty",
                "hook": step.hook is not None,
                "mcp-server": step.mcp_server is not None,
                "default-timeout": step.default_timeout is not None,
            }
            implied = [need for need, used in options.items() if used]
        case Run(timeout="default"):
            implied = ["optional-timeout"]
        case Start() | Poll():
            implied = ["background"]
        case Stop():
            implied = ["stop"]
        case Cancel():
            implied = ["cancel"]
        case Type():
            implied = ["unread-keyboard"]
    return (*step.needs, *implied)


def needs_in_order(steps: Iterable[Step]) -> Iterator[tuple[Step, tuple[Need, ...]]]:
    """Each step with its needs, including those that come from a `run` that is still under way."""
    under_way: set[str] = set()
    steps = tuple(steps)
    for before, step, after in zip((None, *steps), steps, (*steps[1:], None), strict=False):
        needs = needs_of(step)
        if under_way and isinstance(step, CommandStep | Poll | Stop):
            needs += ("concurrent",)
        elif under_way and isinstance(step, Exit):
            needs += ("exit-while-busy",)
        if under_way - {target_of(step)} and not _fits_one_turn(before, step, after):
            needs += ("overlap-freely",)
        yield step, needs
        if isinstance(step, LaunchStep):
            under_way.clear()
        elif isinstance(step, Wait | Cancel):
            under_way.discard(step.run)
        elif isinstance(step, Run) and not step.wait:
            under_way.add(step.id)


def _fits_one_turn(before: Step | None, step: Step, after: Step | None) -> bool:
    """Whether an agent can do this step while another run is under way.

    Its parallel calls are one answer of the model. They start together, their results come together, and a cancel
    ends them all.
    """
    match step:
        case Run():
            return isinstance(before, Run) and not before.wait and (not step.wait or isinstance(after, Wait))
        case Wait() | Cancel():
            return type(after) is type(step)
    return not isinstance(step, Start | Poll | Stop)


def skipped_steps(steps: Iterable[Step], capabilities: Capabilities, rules: int = RULES) -> dict[str, str]:
    """The reason for each step that is left out. A step goes with its launch, and with the step that it refers to."""
    steps = tuple(steps)
    reasons: dict[str, str] = {}
    if rules > 1:
        # A run that waits to be cancelled would look like a hang without its cancel.
        for cancel in (step for step in steps if isinstance(step, Cancel)):
            if reason := unmet_need(needs_of(cancel), capabilities):
                reasons[cancel.run] = reason
    launch_reason = None
    for step, needs in needs_in_order(steps):
        reason = unmet_need(needs if rules > 1 else needs_of(step), capabilities)
        if isinstance(step, LaunchStep):
            launch_reason = reason
        if reason := launch_reason or reason or reasons.get(target_of(step)):
            reasons[step.id] = reason
    return reasons


def target_of(step: Step) -> str:
    """The id of the `run` or `start` that a step is about; empty for the other kinds."""
    return step.job if isinstance(step, Poll | Stop) else step.run if isinstance(step, Wait | Cancel) else ""
