"""Checks a tool call against the schema that the agent offers, so that a changed tool never turns into a verdict."""

import json
import re

from shellproof.guest.api import AboveMaximum, UnknownResult
from shellproof.guest.scripted.turns import Json

_JSON_TYPES = {
    str: {"string"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    list: {"array"},
    dict: {"object"},
    type(None): {"null"},
}


def check_call(tools: dict[str, Json], tool: str, arguments: Json, units: dict[str, str], place: str = "") -> None:
    """`units` gives, for `TOOL.ARGUMENT`, a pattern that its description must hold. `place` starts errors."""
    if tool not in tools:
        raise UnknownResult(", ".join(tools), f"{place}no tool `{tool}` among those offered")
    properties = tools[tool].get("properties", {})
    changes = [f"`{name}` is required" for name in tools[tool].get("required") or () if name not in arguments]
    for name, value in arguments.items():
        if name not in properties:
            changes.append(f"there is no `{name}`")
        elif problem := _misfit(properties[name], value):
            changes.append(f"`{name}` {problem}")
        elif (unit := units.get(f"{tool}.{name}")) and not re.search(unit, json.dumps(properties[name])):
            changes.append(f"the description of `{name}` doesn't name the unit {unit}")
    if changes:
        problem = f"{place}unknown schema of the tool `{tool}`: {'; '.join(changes)}"
        only_large = all(" can't be as much as " in each for each in changes)
        raise (AboveMaximum if only_large else UnknownResult)(json.dumps(tools[tool]), problem)


def _misfit(schema: Json, value: object) -> str | None:
    if alternatives := [_misfit(each, value) for each in schema.get("anyOf", ())]:
        return alternatives[0] if all(alternatives) else None
    declared = schema.get("type") or []
    # Gemini's own dialect spells types in capitals.
    types = {name.lower() for name in ([declared] if isinstance(declared, str) else declared)}
    if types and not types & _JSON_TYPES[type(value)]:
        return f"has the type {' or '.join(sorted(types))}"
    if "enum" in schema and value not in schema["enum"]:
        return f"can't be {json.dumps(value)}"
    if isinstance(value, int | float) and not schema.get("minimum", value) <= value <= schema.get("maximum", value):
        return f"can't be as {'little' if value < schema.get('minimum', value) else 'much'} as {value}"
    return None
