"""Reads a tool's answer by the forms that adapter.yaml lists."""

import json
import re
from collections.abc import Sequence
from typing import Any

from shellproof.guest.api import Result, signal_name
from shellproof.guest.scripted.turns import Json


def read_answer(forms: Sequence[Json], tool: Json, text: str, is_error: bool = False) -> Result | None:
    """The answer as the first form that fits reads it. None where no form fits, or that form is `unknown`."""
    fitting = ((form, _groups(form, text)) for form in forms if form.get("is_error", is_error) == is_error)
    form, found = next(((form, found) for form, found in fitting if found is not None), (None, {}))
    if form is None or form["outcome"] == "unknown":
        return None
    if form["outcome"] == "refused":
        return Result("refused", text, failed=True, spawned=False)
    output = ""
    for part in (found.get("output"), found.get("stderr")):
        if part and part != tool.get("no_output"):
            output += "\n" * (output[-1:] not in ("", "\n")) + part
    for heading in tool.get("headings", ()):
        output = re.sub(heading, "", output, count=1)
    code, signal = found.get("code"), found.get("signal")
    saved = re.search(tool["file"], text) if "file" in tool else None
    return Result(
        form["outcome"],
        text,
        output,
        int(code) if code else None,
        signal_name(int(signal)) if signal and signal.isdigit() else signal or None,
        form.get("failed", False),
        found.get("job"),
        found.get("file") or (saved[1] if saved else None),
    )


def _groups(form: Json, text: str) -> dict[str, str] | None:
    """What the form's named groups hold, or None where it doesn't fit."""
    if not (whole := re.fullmatch(form.get("pattern", ".*"), text, re.DOTALL)):
        return None
    groups = whole.groupdict()
    if "fields" in form:
        if (data := json_in(text)) is None:
            return None
        for path, pattern in form["fields"].items():
            if not (field := re.fullmatch(pattern, field_text(data, path), re.DOTALL)):
                return None
            groups |= {name: value for name, value in field.groupdict().items() if value is not None}
    return groups


def json_in(text: str) -> Any:
    """The JSON that starts at the first line with a bracket, or None. Agents put warnings before it and after it."""
    start = re.search(r"(?m)^[\[{]", text)
    try:
        return json.JSONDecoder().raw_decode(text, start.start())[0] if start else None
    except ValueError:
        return None


def field_text(data: Any, path: str) -> str:
    """The value at a path such as `0.result`. One that isn't text is given as JSON, and null or none as empty."""
    for key in path.split("."):
        members = dict(zip(map(str, range(len(data))), data, strict=True)) if isinstance(data, list) else data
        data = members.get(key) if isinstance(members, dict) else None
    return "" if data is None else data if isinstance(data, str) else json.dumps(data)
