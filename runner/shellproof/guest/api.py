"""What an adapter implements. An adapter translates: it adds no timeout, kill, buffering or exit code of its own."""

import functools
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

Outcome = Literal["exited", "timed-out", "still-running", "stopped", "refused"]
Stream = Literal["stdout", "stderr", "merged"]
T = TypeVar("T")


class HarnessCrashed(Exception):
    """The harness died or raised where it owed an answer. This is a `fail`; any other exception is an `error`."""


class HarnessRefused(Exception):
    """The harness declined a call, in these words. The call's outcome is `refused`."""


class CannotStart(Exception):
    """The harness can't run here as it was asked to. This is an `error` that shows the message and no traceback."""


class UnknownResult(Exception):
    """The harness answered in a form that the adapter doesn't know. This is an `error` that quotes the answer."""

    def __init__(self, raw: object, problem: str = "unknown result") -> None:
        # A notice often stands at the end of long output.
        text = str(raw) if len(str(raw)) <= 4000 else f"{str(raw)[:2500]} ... {str(raw)[-1500:]}"
        super().__init__(f"{problem}: {text!r}")


class AboveMaximum(UnknownResult):
    """All that is wrong with a tool call is a number above the most that the tool's schema allows."""


@contextmanager
def calling_harness(*refusals: type[Exception]) -> Iterator[None]:
    """Wrap a call into a library harness with this, and nothing else, so that its exceptions count against it.

    `refusals` are the exceptions by which it declines a command. A PermissionError of its own making is always one.
    """
    try:
        yield
    except Exception as error:
        # One that comes from the system has an error number.
        by_policy = isinstance(error, PermissionError) and error.errno is None
        kind = HarnessRefused if by_policy or isinstance(error, refusals) else HarnessCrashed
        raise kind(f"{type(error).__name__}: {error}") from error


def check_exit_status(status: int) -> None:
    """Call this in `close` with the status of a harness that is a program, so that a crash on its way out counts.

    `status` is as `subprocess` gives it. Raises HarnessCrashed for a fault such as SIGSEGV. Any other status may be
    the program's normal answer to being told to end.
    """
    import signal

    for name in ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE"):
        # A wrapper script passes its child's signal on as 128 plus the number.
        if (number := getattr(signal, name, None)) and status in (-number, 128 + number):
            raise HarnessCrashed(f"it died of {name} on its way out")


def signal_name(number: int) -> str:
    """A signal as `Result.signal` takes it: its name, or its number where it has none, as most real-time signals."""
    import signal

    try:
        return signal.Signals(number).name
    except ValueError:
        return str(number)


def await_call(calls: Mapping[str, T], command_id: str) -> T:
    """For `cancel`, which can overtake its `run`: waits until that has put its call to the harness into `calls`."""
    while command_id not in calls:
        time.sleep(0.005)
    return calls[command_id]


@dataclass(frozen=True)
class Launch:
    """How the harness is to be set up. The worker's own environment and directory are already in place."""

    workdir: str
    # Where the package is installed: a virtual environment, or the parent of node_modules.
    harness_dir: str
    version: str
    # The chosen mode. Modes that combine are joined with `+`; `modes` has them one by one.
    mode: str | None
    settings: dict[str, Any]
    capabilities: dict[str, Any]
    cwd: Literal["isolated", "sticky"]
    # The whole environment of commands, or None for the harness's default.
    env: dict[str, str] | None
    pty: bool
    # Whether to switch on live output, in a harness where that changes how commands run.
    live: bool
    # The dummy key for harnesses that talk to a model.
    model_key: str
    # Appends text to a named file in the bundle.
    attach: Callable[[str, str], None]
    # The shortest timeout that a timed command will get, for a harness that sets its timeout at start-up.
    timeout: float | None = None
    # Takes the text on a terminal interface's screen. The report shows the last one.
    show_screen: Callable[[str], None] = lambda text: None
    # Seconds for the harness's own setting of its default timeout, or None to leave that setting alone.
    default_timeout: float | None = None
    # Paths of programs for the harness's own settings: a hook at the start of a session, and an MCP server on stdio.
    hook: str | None = None
    mcp_server: str | None = None
    # The variables and the home files that the user's profile has set. Both are in place already.
    profile_env: Sequence[str] = ()
    profile_files: Sequence[str] = ()
    # Adds a sentence to the report's notes.
    note: Callable[[str], None] = lambda text: None

    @property
    def modes(self) -> tuple[str, ...]:
        return tuple(self.mode.split("+")) if self.mode else ()


class Live:
    """Takes the live events of one command, from any thread. It raises when a fixture plays a faulty host."""

    def start(self, command: str, cwd: str) -> None:
        """The harness started a process."""

    def output(self, stream: Stream, text: str) -> None:
        """The harness passed on a piece of output."""

    def end(self, exit_code: int | None, killed: bool) -> None:
        """The harness says that the command ended; `killed` when it says that a signal or a timeout ended it."""


@dataclass(frozen=True)
class Command:
    id: str
    text: str
    # Seconds. The lab always sets one for `run`, long where the fixture isn't about timeouts.
    timeout: float
    live: Live = field(default_factory=Live)
    # How many runs the lab starts at once, this one included. Each comes on a thread of its own.
    together: int = 1
    # The call must carry no timeout, and `timeout` is only what the lab expects. Needs `default_timeout` declared.
    use_default_timeout: bool = False

    def timeout_argument(self, name: str, *, milliseconds: bool = False) -> dict[str, Any]:
        """The timeout as a keyword argument called `name`, or no argument where it is left to the harness."""
        if self.use_default_timeout:
            return {}
        return {name: round(self.timeout * 1000) if milliseconds else self.timeout}


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    # The harness's answer as it came: its text, or its structure as JSON.
    raw: str
    # The command's output within that answer, without any echo of the command.
    output: str = ""
    exit_code: int | None = None
    signal: str | None = None
    # The harness marks the result as a failure, with or without an exit code.
    failed: bool = False
    # The harness's handle for a command that is still running.
    job: str | None = None
    # A file in which the harness says that the uncut output can be read.
    full_output_path: str | None = None
    # False for a command that the harness handled without starting a process.
    spawned: bool = True


def _answering_refusals(method: Callable[..., Result]) -> Callable[..., Result]:
    @functools.wraps(method)
    def answer(*arguments: Any, **options: Any) -> Result:
        try:
            return method(*arguments, **options)
        except HarnessRefused as refusal:
            return Result("refused", str(refusal), failed=True, spawned=False)

    return answer


class Adapter:
    """Subclass this once in adapter.py. Implement `run`, and whatever else adapter.yaml declares.

    The constructor starts the harness and returns when it is ready. Calls come on the main thread, unless that is
    busy with an earlier call.
    """

    def __init_subclass__(cls) -> None:
        for name in vars(cls).keys() & {"run", "start", "poll", "stop"}:
            setattr(cls, name, _answering_refusals(vars(cls)[name]))

    def __init__(self, launch: Launch) -> None:
        self.launch = launch

    def harness_pid(self) -> int | None:
        """The process that is the harness, when that isn't this one. Name the native program, not a wrapper."""
        return None

    def run(self, command: Command) -> Result:
        raise NotImplementedError("the adapter has no run()")

    def start(self, command: Command) -> Result:
        """Start a background job. The result carries its handle."""
        raise NotImplementedError("adapter.yaml declares `background`, but the adapter has no start()")

    def poll(self, job: str) -> Result:
        """A job's status and output. A job that the harness no longer knows is `refused`."""
        raise NotImplementedError("adapter.yaml declares jobs, but the adapter has no poll()")

    def stop(self, job: str) -> Result:
        raise NotImplementedError("adapter.yaml declares `stop`, but the adapter has no stop()")

    def cancel(self, command_id: str) -> None:
        """Cancel a `run` that is under way on another thread; that call then returns as `stopped`.

        That thread may not have reached the harness yet: see `await_call`.
        """
        raise NotImplementedError("adapter.yaml declares `cancel`, but the adapter has no cancel()")

    def close_terminal(self) -> None:
        """Close the window of the harness's terminal interface, and return at once."""
        raise NotImplementedError("adapter.yaml declares `tui`, but the adapter has no close_terminal()")

    def close(self) -> None:
        """End the harness as its user normally would, and return when it has ended."""
