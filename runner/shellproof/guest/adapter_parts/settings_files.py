"""Gives a harness the files and variables that its adapter needs, and keeps what the user's profile has set."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from shellproof.guest.api import Launch

# Several agents allow comments and trailing commas in their JSON. A string is matched first, so that it stays whole.
_JSON_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_JSON_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[}\]])')


def prepare_program(
    launch: Launch, url: str = "", files: Mapping[str, Any] = {}, env: Mapping[str, str] = {}
) -> tuple[list[str], dict[str, str]]:
    """Writes the files that adapter.yaml's `settings` name, and returns the command line and the environment.

    `url` is the model's address. `files` and `env` are added to those of the settings.
    """
    settings = launch.settings
    values = {"url": url, "key": launch.model_key, "harness": launch.harness_dir, "home": str(Path.home())}
    values |= {"workdir": launch.workdir, "hook": launch.hook or "", "mcp_server": launch.mcp_server or ""}
    values["adapter"] = os.path.dirname(getattr(sys.modules.get("adapter"), "__file__", ""))

    def fill(value: object) -> str:
        text = value if isinstance(value, str) else json.dumps(value)
        return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), text)

    groups = [settings.get("files", {}), settings.get("more_files", {}), files]
    groups += [settings.get(f"{option}_files", {}) for option in ("hook", "mcp_server") if values[option]]
    write_settings(launch, [(name, fill(content)) for group in groups for name, content in group.items()])
    variables = {name: fill(value) for name, value in (settings.get("env", {}) | settings.get("more_env", {})).items()}
    return [*map(fill, settings["command"])], harness_environment(launch, {**variables, **env})


def write_settings(launch: Launch, files: Iterable[tuple[str, str]]) -> None:
    """Writes the files that an adapter needs under the home folder.

    Texts for one path are merged with each other, and with the profile's file of that path. The later text wins where
    two set the same key, and lists are joined. The report names each value of the profile's that is replaced.

    Args:
        launch: Says which files are the profile's, and takes the notes.
        files: Paths under the home folder, each with a text.

    Raises:
        ValueError: The profile's file can't be parsed, or isn't JSON or TOML.
    """
    theirs = {Path(name) for name in launch.profile_files}
    # Any other file that exists is left over from an earlier launch.
    kept = set(theirs)
    for name, text in files:
        path = Path.home() / name
        path.parent.mkdir(parents=True, exist_ok=True)
        replaced: list[str] = []
        if Path(name) in kept and (earlier := path.read_text(encoding="utf-8")).strip():
            text = _merged_text(name, earlier, text, replaced)
        path.write_text(text, encoding="utf-8")
        kept.add(Path(name))
        for key in replaced if Path(name) in theirs else ():
            launch.note(f"The adapter needs its own value of {key} in ~/{name}, so the profile's isn't used.")


def harness_environment(launch: Launch, needed: dict[str, str]) -> dict[str, str]:
    """This process's environment with what the adapter needs. The report names what replaces a profile's value."""
    for name in launch.profile_env:
        if name in needed and needed[name] != os.environ.get(name):
            launch.note(f"The adapter needs its own value of ${name}, so the profile's isn't used.")
    return os.environ | needed


def _merged_text(name: str, earlier: str, needed: str, replaced: list[str]) -> str:
    if Path(name).suffix not in _FORMATS:
        raise ValueError(f"the adapter writes ~/{name} itself, and can merge only JSON and TOML files")
    parse, render = _FORMATS[Path(name).suffix]
    try:
        users = parse(earlier)
    except ValueError as error:
        raise ValueError(f"the profile's ~/{name} can't be merged with the adapter's settings: {error}") from None
    return render(_merged(users, parse(needed), "", replaced))


def _merged(users: Any, needed: Any, key: str, replaced: list[str]) -> Any:
    if isinstance(users, dict) and isinstance(needed, dict):
        shared = (name for name in needed if name in users)
        return users | needed | {name: _merged(users[name], needed[name], f"{key}.{name}", replaced) for name in shared}
    if isinstance(users, list) and isinstance(needed, list):
        return users + [item for item in needed if item not in users]
    if users != needed:
        replaced.append(key.removeprefix("."))
    return needed


def _parse_json(text: str) -> dict[str, Any]:
    # A comment leaves its line breaks behind, so that an error still names the right line.
    text = _JSON_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    if not isinstance(parsed := json.loads(_JSON_TRAILING_COMMA.sub(r"\1", text)), dict):
        raise ValueError("it must hold a JSON object")
    return parsed


def _parse_toml(text: str) -> dict[str, Any]:
    # Imported late: few runs merge a TOML file, and every run pays for start-up.
    import tomllib

    return tomllib.loads(text)


def _render_toml(settings: dict[str, Any]) -> str:
    """The standard library has no TOML writer, and the sandbox has no other library. Inline tables keep it short."""
    return "".join(f"{_toml_value(key)} = {_toml_value(value)}\n" for key, value in settings.items())


def _toml_value(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml_value(key)} = {_toml_value(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml_value, value)) + "]"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    return str(value)


_FORMATS: dict[str, tuple[Callable[[str], dict[str, Any]], Callable[[dict[str, Any]], str]]] = {
    ".json": (_parse_json, json.dumps),
    ".jsonc": (_parse_json, json.dumps),
    ".toml": (_parse_toml, _render_toml),
}
