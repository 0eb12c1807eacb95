"""What a harness declares about itself, and what a fixture can require of it."""

from collections.abc import Callable, Iterable
from typing import Annotated, Literal

from msgspec import Meta, Struct

CwdMode = Literal["isolated", "sticky"]
Descriptor = Literal["stdin", "stdout", "stderr"]
Refusable = Literal["ampersand", "carriage-return", "exec", "remove-cwd", "kill-self", "listen", "several-lines"]


class Capabilities(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Declared before any run: the only source of `unsupported`. docs/adapters.md explains each key."""

    platform: Literal["posix", "windows"] = "posix"
    shell: Literal["sh", "bash", "dash", "zsh", "fish"] | None = None
    timeout: Literal["kill", "inactivity", "background", "yield", "none"] = "none"
    min_timeout: float = 0
    grace: Annotated[float, Meta(ge=0, le=120)] = 0
    default_timeout: float | Literal["never"] | None = None
    default_timeout_setting: bool = False
    background: bool = False
    stop: bool = False
    cancel: bool = False
    concurrent: bool = False
    calls_in_turns: bool = False
    cwd: tuple[CwdMode, ...] = ("isolated",)
    explicit_env: bool = False
    inherits_env: bool = True
    tty: tuple[Descriptor, ...] = ()
    pty_on_request: bool = False
    input: bool = False
    merged_streams: bool = False
    exit_codes: Literal["all", "nonzero", "none"] = "all"
    live: Literal["none", "polled", "streamed", "callback", "screen"] = "none"
    own_process: bool = False
    exit_waits_for_jobs: bool = False
    jobs_outlive_harness: bool = False
    model_key: bool = False
    hook: bool = False
    mcp_server: bool = False
    tui: bool = False
    refuses: tuple[Refusable, ...] = ()

    @property
    def timeout_leaves_running(self) -> bool:
        return self.timeout in ("background", "yield")

    @property
    def has_live_events(self) -> bool:
        """A screen shows output, but has no events for a command's start and end."""
        return self.live not in ("none", "screen")


Need = Literal[
    "posix", "windows", "timeout", "wall-clock-timeout", "forced-end", "background", "stop", "cancel", "concurrent",
    "cwd-isolated", "cwd-sticky", "explicit-env", "inherits-env", "pty-on-request", "exit-codes", "live",
    "live-callback", "own-process", "exit-with-jobs", "model-key", "separate-streams",
    "optional-timeout", "default-timeout", "hook", "mcp-server",
    "ampersand", "remove-cwd", "kill-self", "independent-calls", "short-timeout", "exit-while-busy",
    "live-events", "unread-keyboard", "listen", "overlap-freely", "timed-cancel", "exit-after-jobs", "exec",
    "carriage-return", "several-lines",
]  # fmt: skip

_NEEDS: dict[Need, tuple[Callable[[Capabilities], bool], str]] = {
    "posix": (lambda c: c.platform == "posix", "needs a POSIX shell; this adapter runs Windows commands"),
    "windows": (lambda c: c.platform == "windows", "needs Windows processes; this adapter runs on POSIX"),
    "timeout": (lambda c: c.timeout != "none", "the harness declares no timeout"),
    "wall-clock-timeout": (
        lambda c: c.timeout not in ("none", "inactivity"),
        "the harness declares no timeout that fires while a command prints",
    ),
    "forced-end": (
        lambda c: c.stop if c.timeout_leaves_running else c.timeout != "none",
        "the harness declares no way to end a command that runs out of time",
    ),
    "optional-timeout": (lambda c: c.default_timeout is not None, "the adapter declares no call without a timeout"),
    "default-timeout": (lambda c: c.default_timeout not in (None, "never"), "the harness declares no default timeout"),
    "hook": (lambda c: c.hook, "the adapter declares no hook at the start of a session"),
    "mcp-server": (lambda c: c.mcp_server, "the adapter declares no MCP servers"),
    "background": (lambda c: c.background, "the harness declares no background jobs"),
    "stop": (lambda c: c.background and c.stop, "the harness declares no way to stop a background job"),
    "cancel": (lambda c: c.cancel, "the harness declares no way to cancel a running command"),
    "concurrent": (lambda c: c.concurrent, "the harness declares that it runs one command at a time"),
    "independent-calls": (
        lambda c: c.concurrent and not c.calls_in_turns,
        "the harness declares no way to start, answer or cancel one call while another goes on",
    ),
    "exit-while-busy": (
        lambda c: c.cancel or not c.own_process,
        "the harness declares no way to interrupt a running command, so it can't be told to exit during one",
    ),
    "short-timeout": (lambda c: c.min_timeout <= 2, "the harness declares no timeout short enough to repeat"),
    "cwd-isolated": (lambda c: "isolated" in c.cwd, "the harness declares no isolated working directory"),
    "cwd-sticky": (lambda c: "sticky" in c.cwd, "the harness declares no sticky working directory"),
    "explicit-env": (lambda c: c.explicit_env, "the harness declares no explicit-environment mode"),
    "inherits-env": (lambda c: c.inherits_env, "the harness declares that commands don't inherit its environment"),
    "pty-on-request": (lambda c: c.pty_on_request, "the harness declares no option for a pseudo-terminal"),
    "exit-codes": (lambda c: c.exit_codes != "none", "the harness declares that it reports no exit codes"),
    "live": (lambda c: c.live != "none", "the harness declares no live output"),
    "live-events": (lambda c: c.has_live_events, "the harness declares no live events for a command's start and end"),
    "unread-keyboard": (lambda c: not c.tui, "the harness's terminal interface reads every key itself"),
    "overlap-freely": (
        lambda c: not c.calls_in_turns,
        "the harness declares that parallel calls start together, are answered together and are cancelled together",
    ),
    "timed-cancel": (lambda c: not c.tui, "a terminal interface answers a cancelled call only with the next prompt"),
    "listen": (lambda c: "listen" not in c.refuses, "the harness declares that commands can't listen on a port"),
    "live-callback": (lambda c: c.live == "callback", "the harness declares no callback for live output"),
    "own-process": (lambda c: c.own_process, "the harness is a library: signals go to the application around it"),
    "exit-with-jobs": (
        lambda c: not (c.exit_waits_for_jobs or c.jobs_outlive_harness),
        "the harness declares that its exit waits for its jobs, or leaves them running",
    ),
    "exit-after-jobs": (
        lambda c: c.stop or not c.exit_waits_for_jobs,
        "the harness declares that its exit waits for its jobs, and no way to stop them",
    ),
    "model-key": (lambda c: c.model_key, "the harness declares that it holds no model key"),
    "separate-streams": (
        lambda c: not c.merged_streams and "stderr" not in c.tty,
        "the harness declares that stdout and stderr share one pipe or terminal",
    ),
    "ampersand": (lambda c: "ampersand" not in c.refuses, "the harness declares that it refuses `&` in commands"),
    "remove-cwd": (lambda c: "remove-cwd" not in c.refuses, "the harness declares that it refuses to remove its cwd"),
    "kill-self": (lambda c: "kill-self" not in c.refuses, "the harness declares that it refuses `kill $$`"),
    "exec": (lambda c: "exec" not in c.refuses, "the harness declares that it refuses `exec`"),
    "carriage-return": (
        lambda c: "carriage-return" not in c.refuses,
        "the harness declares that it refuses a carriage return in a command",
    ),
    "several-lines": (
        lambda c: "several-lines" not in c.refuses,
        "the harness declares that it refuses a call with commands on several lines",
    ),
}


def unmet_need(needs: Iterable[Need], capabilities: Capabilities) -> str | None:
    """Why these needs can't be met, or None when they can."""
    for need in needs:
        is_met, reason = _NEEDS[need]
        if not is_met(capabilities):
            return reason
    return None
