"""The `settings` of an adapter that has no adapter.py. docs/data-adapters.md explains each key."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from shellproof.adapters.declaration import AdapterFile, Variant
from shellproof.files.types import Name, Strict

Driver = Literal["cli", "acp", "mcp", "acp-client"]
# A value that isn't text is written as JSON.
HomeFiles = dict[str, str | dict[str, Any] | list[Any]]


class AnswerForm(Strict, frozen=True, kw_only=True):
    outcome: Literal["exited", "timed-out", "still-running", "stopped", "refused", "unknown"]
    pattern: str = ".*"
    fields: dict[str, str] = {}
    is_error: bool | None = None
    failed: bool = False


class CallDescription(Strict, frozen=True, kw_only=True):
    """A call about a job. By default it goes to the shell tool, and is answered in that tool's forms."""

    name: str = ""
    arguments: dict[str, Any]
    answers: tuple[AnswerForm, ...] = ()


class ToolDescription(Strict, frozen=True, kw_only=True):
    command: str = ""
    timeout: str = ""
    milliseconds: bool = False
    timeout_variable: str = ""
    default_timeout_variable: str = ""
    arguments: dict[str, Any] = {}
    if_required: dict[str, Any] = {}
    vary_repeats: bool = False
    first_part: bool = False
    no_output: str = ""
    file: str = ""
    headings: tuple[str, ...] = ()
    answers: Annotated[tuple[AnswerForm, ...], Meta(min_length=1)]
    start: CallDescription | None = None
    poll: CallDescription | None = None
    stop: CallDescription | None = None
    status: CallDescription | None = None


class FinalCall(Strict, frozen=True, kw_only=True):
    name: str
    arguments: dict[str, Any] = {}


class TerminalKeys(Strict, frozen=True, kw_only=True):
    cancel: tuple[str, ...]
    cancelled: str
    quit: str
    working: str = ""
    answers: dict[str, Any] = {}


class DescribedSettings(Strict, frozen=True, kw_only=True):
    """Every key is optional here, because a mode gives only those that differ."""

    driver: Driver = "cli"
    command: tuple[str, ...] = ()
    env: dict[str, str] = {}
    more_env: dict[str, str] = {}
    files: HomeFiles = {}
    more_files: HomeFiles = {}
    hook_files: HomeFiles = {}
    mcp_server_files: HomeFiles = {}
    program: str = ""
    wire: Literal["anthropic", "chat", "responses", "gemini"] | None = None
    shell_tool: str = ""
    units: dict[str, str] = {}
    tool: ToolDescription | None = None
    warm_up: bool = False
    ends_on_refusal: str = ""
    refusal_files: str = ""
    final_call: FinalCall | None = None
    tui: TerminalKeys | None = None
    authenticate: str = ""
    cancelled: str = ""
    stdin: Literal["idle", "empty"] = "idle"


class DescribedVariant(Variant, frozen=True, kw_only=True):
    settings: DescribedSettings = DescribedSettings()  # type: ignore[assignment]


class DescribedFile(AdapterFile, frozen=True, kw_only=True):
    """adapter.yaml once more, with types for the settings, so that a mistake among them is found with its line."""

    settings: DescribedSettings = DescribedSettings()  # type: ignore[assignment]
    modes: dict[Name, DescribedVariant] = {}  # type: ignore[assignment]
    versions: dict[str, DescribedVariant] = {}  # type: ignore[assignment]
