"""From the schemas of the tools that a harness offers, proposes the shell tool, its arguments and its job calls."""

import json
import re
from collections.abc import Mapping

from shellproof.shell.discover.trials import Json, Seen

# Each list of patterns has the likeliest first.
SHELL_TOOLS = ("^(bash|shell|terminal)$", "bash|shell|terminal", "exec|command", "run|process")
COMMANDS = ("^command$", "^(cmd|commands|script|command_?line)$", "command")
TIMEOUTS = ("^timeout$", "timeout", "yield|initial_wait|wait_?(ms|sec)")
BACKGROUNDS = ("background", "^(async|detach)")
JOB_IDS = ("^(task|job|shell|bash|session|process|terminal)_?id$", "^(pid|id|handle)$")
POLLS = ("output|poll", "read|check|status|log")
STOPS = ("kill|stop|terminate", "cancel")
ABOUT_JOBS = "task|job|shell|bash|process|background|terminal|command"


def propose_tool(schemas: Mapping[str, Json]) -> dict[str, Seen] | None:
    """The setting `shell_tool`, and the keys of `tool` as `tool.KEY`. None if no tool takes a command."""
    keys = {name: _first(COMMANDS, _arguments(schema)) for name, schema in schemas.items()}
    # An editor's `command` is one of a few words.
    takers = [name for name, key in keys.items() if key and "enum" not in _arguments(schemas[name])[key]]
    if not (name := _first(SHELL_TOOLS, takers) or next(iter(takers), None)):
        return None
    arguments = _arguments(schemas[name])
    command = keys[name] or ""
    found = {"shell_tool": Seen(name, f"{len(takers)} of the {len(schemas)} tools that it offers take a command")}
    timeout = _first(TIMEOUTS, [key for key in arguments if re.search("number|integer", _type(arguments[key]))])
    others = _required(schemas[name], without=(command, timeout))
    if "array" in _type(arguments[command]):
        others[command] = ["{command}"]
    else:
        found["tool.command"] = Seen(command, f"its arguments are {', '.join(arguments)}")
    if timeout:
        said = str(arguments[timeout].get("description", ""))
        found["tool.timeout"] = Seen(timeout, f"its description is {' '.join(said.split())[:80]!r}")
        if unit := _unit_of_milliseconds(timeout, arguments[timeout]):
            found["tool.milliseconds"] = Seen(True, unit)
    if others:
        found["tool.arguments"] = Seen(others, "the tool requires these")
    return found


def propose_job_calls(schemas: Mapping[str, Json], shell_tool: str) -> dict[str, Json]:
    """Those of `start`, `poll` and `stop` that the schemas suggest, without their answers."""
    arguments, calls = _arguments(schemas.get(shell_tool, {})), {}
    if switch := _first(BACKGROUNDS, [key for key in arguments if "boolean" in _type(arguments[key])]):
        # Some tools want a description for a job, though they don't for a command.
        calls["start"] = {"arguments": {switch: True} | {key: "Job {id}" for key in arguments if key == "description"}}
    for key, schema in arguments.items():
        if mode := _first(BACKGROUNDS, [str(each) for each in schema.get("enum", ())]):
            calls.setdefault("start", {"arguments": {key: mode}})
    for kind, words in (("poll", POLLS), ("stop", STOPS)):
        if call := _call_about_a_job(schemas, words):
            calls[kind] = call
    return calls


def _call_about_a_job(schemas: Mapping[str, Json], words: tuple[str, ...]) -> Json | None:
    """A tool with one of these words in its name, or else among the values of one of its arguments."""
    ids = {name: _first(JOB_IDS, _arguments(schema)) for name, schema in schemas.items()}
    names = [name for name in schemas if ids[name] and re.search(ABOUT_JOBS, name, re.IGNORECASE)]
    choices: list[tuple[str, Json]] = [(name, {})] if (name := _first(words, names)) else []
    for name in names:
        for key, schema in _arguments(schemas[name]).items():
            if action := _first(words, [str(each) for each in schema.get("enum", ())]):
                choices.append((name, {key: action}))
    if not choices:
        return None
    name, chosen = choices[0]
    waits = {
        key: False
        for key, each in _arguments(schemas[name]).items()
        if key in ("block", "wait") and "boolean" in _type(each)
    }
    return {"name": name, "arguments": _required(schemas[name], ()) | chosen | waits | {ids[name]: "{job}"}}


def _unit_of_milliseconds(name: str, schema: Json) -> str:
    """What shows that the argument is in milliseconds, if anything does."""
    if re.search(r"_ms$|Ms$|(?i:milli)", name):
        return "the argument's name says so"
    unit = re.search(r"(?i)millisec|\bms\b|second|minute", str(schema.get("description", "")))
    if unit:
        return "the argument's description says so" if unit[0].lower() in ("millisec", "ms") else ""
    return "its default is over 10000" if isinstance(schema.get("default"), int) and schema["default"] > 10000 else ""


def _required(schema: Json, without: tuple[str | None, ...]) -> Json:
    """A harmless value for each required argument."""
    return {
        key: _harmless(key, _arguments(schema).get(key, {}))
        for key in schema.get("required") or ()
        if key not in without
    }


def _harmless(name: str, schema: Json) -> object:
    if "default" in schema or "enum" in schema:
        return schema.get("default", schema.get("enum", [None])[0])
    for word, value in (("null", None), ("boolean", False), ("integer", 0), ("number", 0), ("array", [])):
        if word in _type(schema):
            return schema.get("minimum", value)
    # With its number, no call looks like a model that is stuck.
    return "." if re.search("dir|cwd|path", name) else "Run command number {id}"


def _arguments(schema: Json) -> dict[str, Json]:
    return {name: each for name, each in (schema.get("properties") or {}).items() if isinstance(each, dict)}


def _type(schema: Json) -> str:
    return json.dumps([each.get("type") for each in (schema, *schema.get("anyOf", ()))]).lower()


def _first(patterns: tuple[str, ...], names: Mapping[str, object] | list[str]) -> str | None:
    return next((name for pattern in patterns for name in names if re.search(pattern, name, re.IGNORECASE)), None)
