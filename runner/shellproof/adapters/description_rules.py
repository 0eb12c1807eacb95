"""Checks the settings of an adapter that has no adapter.py, so that a mistake is found before anything is built."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.declaration import AdapterFile, overlay
from shellproof.adapters.description import AnswerForm, DescribedFile, DescribedSettings, ToolDescription
from shellproof.errors import InputError, suggestion
from shellproof.files.yaml_file import Where, YamlFile

GROUPS = ("output", "stderr", "code", "signal", "file", "job")
PLACEHOLDERS = ("url", "key", "harness", "adapter", "home", "workdir", "hook", "mcp_server", "agent")
JOB_CALLS = ("start", "poll", "stop", "status")
_FOR_ALL = {"driver", "command", "env", "files"}
_FOR_TOOLS = _FOR_ALL | {"more_env", "more_files", "program", "shell_tool", "units", "tool"}
_FOR_AGENTS = _FOR_TOOLS | {"hook_files", "mcp_server_files", "wire", "warm_up", "final_call"}
KEYS_OF_DRIVERS = {
    "cli": _FOR_AGENTS | {"ends_on_refusal", "refusal_files", "tui"},
    "acp": _FOR_AGENTS | {"authenticate", "cancelled"},
    "mcp": _FOR_TOOLS,
    "acp-client": _FOR_ALL | {"stdin"},
}
# The settings that an error in a run may be about.
_LOCATED = ("command", "program", "shell_tool", "tool", "tool.answers", *(f"tool.{each}.answers" for each in JOB_CALLS))


def compiled(document: YamlFile, where: Where, pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise document.error(where, f"not a regular expression: {error}") from None


def with_checked_settings(document: YamlFile, file: AdapterFile, draft: bool) -> AdapterFile:
    """The file with its settings read by their types, and with their `lines` for the errors of a run.

    Raises:
        InputError: A setting is bad. Unless this is a `draft`, also: one is missing that the capabilities need.
    """
    if not file.settings:
        folder = Path(document.name).parent
        raise InputError(f"{folder}: an adapter folder needs an adapter.py, or `settings` in its adapter.yaml")
    typed = document.load(DescribedFile)
    driver = typed.settings.driver
    if not typed.settings.command:
        raise document.error(("settings",), "`settings.command` is missing: the harness's command line, as a list")

    def checked(where: Where, given: dict[str, Any], settings: DescribedSettings) -> dict[str, Any]:
        for key in (key for key in given if key not in KEYS_OF_DRIVERS[given.get("driver") or driver]):
            raise document.error((*where, key), f"the driver `{driver}` has no setting `{key}`")
        _check_settings(document, where, settings)
        # A value that equals its default is kept too, as it may replace another.
        plain = {key: msgspec.to_builtins(getattr(settings, key)) for key in given if given[key] is not None}
        plain = msgspec.json.decode(msgspec.json.encode(plain))
        lines = {key: _line(document, (*where, *key.split("."))) for key in _LOCATED if key.split(".")[0] in plain}
        return {**plain, "lines": lines}

    sections = {
        section: {
            name: replace(each, settings=checked((section, name, "settings"), each.settings, types[name].settings))
            for name, each in variants.items()
        }
        for section, variants, types in (
            ("modes", file.modes, typed.modes),
            ("versions", file.versions, typed.versions),
        )
    }
    file = replace(file, settings=checked(("settings",), file.settings, typed.settings), **sections)
    if not draft:
        _check_finished(document, ("capabilities",), file.capabilities, file.settings)
        for section, variants in sections.items():
            for name, each in variants.items():
                declared = overlay(file.capabilities, each)
                _check_finished(document, (section, name, "capabilities"), declared, file.settings | each.settings)
    return file


def _line(document: YamlFile, where: Where) -> int:
    return int(str(document.error(where, "")).removeprefix(document.name).strip(": "))


def _check_settings(document: YamlFile, where: Where, settings: DescribedSettings) -> None:
    patterns: dict[Where, str] = {(key,): getattr(settings, key) for key in ("program", "ends_on_refusal", "cancelled")}
    patterns |= {("units", key): pattern for key, pattern in settings.units.items()}
    if settings.tui:
        patterns |= {("tui", "cancelled"): settings.tui.cancelled, ("tui", "working"): settings.tui.working}
    for place, pattern in patterns.items():
        compiled(document, (*where, *place), pattern)
    for key in ("command", "env", "more_env", "files", "more_files", "hook_files", "mcp_server_files"):
        _check_placeholders(document, (*where, key), getattr(settings, key), PLACEHOLDERS)
    if settings.tool:
        _check_tool(document, (*where, "tool"), settings.tool)


def _check_tool(document: YamlFile, where: Where, tool: ToolDescription) -> None:
    _check_placeholders(document, (*where, "arguments"), tool.arguments, ("command", "id"))
    if not tool.command and "{command}" not in str(tool.arguments):
        raise document.error(where, "`command` is missing: the name of the argument that takes the command")
    if tool.file and compiled(document, (*where, "file"), tool.file).groups != 1:
        raise document.error((*where, "file"), "`file` needs one group, which takes the path")
    for index, heading in enumerate(tool.headings):
        compiled(document, (*where, "headings", index), heading)
    for index, form in enumerate(tool.answers):
        _check_form(document, (*where, "answers", index), form, names_job=True)
    for kind, call in ((kind, call) for kind in JOB_CALLS if (call := getattr(tool, kind))):
        _check_placeholders(document, (*where, kind, "arguments"), call.arguments, ("command", "id", "job"))
        if kind != "start" and "{job}" not in str(call.arguments):
            raise document.error((*where, kind, "arguments"), "one of these arguments must take the job, as `{job}`")
        for index, form in enumerate(call.answers):
            _check_form(document, (*where, kind, "answers", index), form, names_job=kind == "start")


def _check_form(document: YamlFile, where: Where, form: AnswerForm, names_job: bool) -> None:
    patterns: dict[Where, str] = {("pattern",): form.pattern} | {
        ("fields", key): each for key, each in form.fields.items()
    }
    groups: set[str] = set()
    for place, pattern in patterns.items():
        for group in compiled(document, (*where, *place), pattern).groupindex:
            if group not in GROUPS and f"(?P={group})" not in pattern:
                hint = suggestion(group, GROUPS) or f" Use one of: {', '.join(GROUPS)}."
                raise document.error((*where, *place), f"unknown group {group!r}.{hint}")
            groups.add(group)
    if names_job and form.outcome == "still-running" and "job" not in groups:
        raise document.error(where, "an answer that is `still-running` needs the group `job`")


def _check_placeholders(document: YamlFile, where: Where, value: object, known: tuple[str, ...]) -> None:
    """A harness's own settings have braces too, so only a near miss counts as a mistake."""
    for place, text in _texts(where, value):
        for name in re.findall(r"(?<![${])\{([a-z_]+)\}", text):
            if name not in known and (near := difflib.get_close_matches(name, known, 1, 0.66)):
                raise document.error(place, f"unknown placeholder {{{name}}}. Did you mean {{{near[0]}}}?")


def _texts(where: Where, value: object) -> Iterator[tuple[Where, str]]:
    if isinstance(value, str):
        yield where, value
    elif isinstance(value, dict | list | tuple):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts((*where, key), inner)


def _check_finished(document: YamlFile, where: Where, declared: Capabilities, settings: dict[str, Any]) -> None:
    """A capability that the settings can't deliver would otherwise count against the harness."""
    if (driver := settings.get("driver", "cli")) == "acp-client":
        return
    for key in (key for key in ("shell_tool", "tool") if not settings.get(key)):
        hint = "`shellproof discover -a FOLDER --write` finds it out."
        raise document.error(("settings",), f"`settings.{key}` is missing. {hint}")
    if settings.get("refusal_files") and not settings.get("ends_on_refusal"):
        raise document.error(("settings", "refusal_files"), "`refusal_files` needs `ends_on_refusal`, to search for")
    tool, shown = settings["tool"], driver == "acp" or "tui" in settings
    can_be_timed = "timeout" in tool or "timeout_variable" in tool or declared.min_timeout > 0
    needs = {
        "background": (declared.background, "start" in tool and "poll" in tool, "`tool.start` and `tool.poll`"),
        "stop": (declared.stop, "stop" in tool and "poll" in tool, "`tool.stop` and `tool.poll`"),
        "timeout": (declared.timeout != "none", can_be_timed, "`tool.timeout`, or `min_timeout` for a fixed one"),
        "default_timeout_setting": (
            declared.default_timeout_setting,
            "default_timeout_variable" in tool or "timeout_variable" in tool,
            "`tool.default_timeout_variable`",
        ),
        "cancel": (declared.cancel, shown, "the driver `acp`, or `tui`"),
        "live": (declared.live != "none", shown and declared.live == "screen", "to be `screen`, under `acp` or `tui`"),
        "tui": (declared.tui, "tui" in settings, "`settings.tui`"),
        "hook": (declared.hook, "hook_files" in settings, "`settings.hook_files`"),
        "mcp_server": (declared.mcp_server, driver == "acp" or "mcp_server_files" in settings, "`mcp_server_files`"),
        "explicit_env": (declared.explicit_env, False, "an adapter.py"),
        "pty_on_request": (declared.pty_on_request, False, "an adapter.py"),
        "cwd": (len(declared.cwd) > 1, False, "an adapter.py to choose between the two"),
        "concurrent": (declared.concurrent, driver == "mcp" or declared.calls_in_turns, "`calls_in_turns` in an agent"),
    }
    for key, (is_declared, is_delivered, need) in needs.items():
        if is_declared and not is_delivered:
            raise document.error((*where, key), f"`{key}` needs {need}")
