"""Reads token counts and errors from a model's answer, streamed or whole, in any of the four wire formats."""

import json
import re
from collections.abc import Iterator
from typing import Any

# The error of a flow that was still open at the end of its run.
UNFINISHED = "The run ended before the answer did."
# Anthropic counts cached input beside `input_tokens`; the others count it within. All names are in snake case here.
_INPUT = (
    *("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "prompt_tokens"),
    *("prompt_token_count", "tool_use_prompt_token_count"),
)
_OUTPUT = ("output_tokens", "completion_tokens", "candidates_token_count", "thoughts_token_count")
_KINDS = {
    "input": _INPUT,
    "output": _OUTPUT,
    "cache_read": ("cache_read_input_tokens", "cached_tokens", "cached_content_token_count"),
    "cache_write": ("cache_creation_input_tokens", "cache_write_tokens"),
    "cache_write_hour": ("ephemeral_1h_input_tokens",),
    "reasoning": ("reasoning_tokens", "thinking_tokens", "thoughts_token_count"),
}
_CHAT_NAMES = (
    "prompt_tokens",
    "completion_tokens",
    "total_tokens",
    "cached_tokens",
    "cache_write_tokens",
    "reasoning_tokens",
)
_DETAILS = (
    "prompt_tokens_details",
    "input_tokens_details",
    "completion_tokens_details",
    "output_tokens_details",
    "cache_creation",
)
# A stream that begins with one of these events is whole only with one of those that follow it here.
_ENDINGS = {
    "message_start": ("message_delta", "message_stop"),
    "response.created": ("response.completed", "response.incomplete", "response.done"),
}
_CUT_OFF = "the stream ended before the answer did"


def read_usage(body: bytes) -> dict[str, int]:
    """The input, output and cached tokens, under their names in run.json. Empty when the answer reports none."""
    kinds = read_token_kinds(body)
    names = {"input_tokens": "input", "output_tokens": "output", "cached_tokens": "cache_read"}
    return {name: kinds[kind] for name, kind in names.items()} if kinds else {}


def read_token_kinds(body: bytes) -> dict[str, int]:
    """Every kind of token. Empty when the answer reports none."""
    parts = [kinds for _, kinds in read_token_parts(body)]
    return {kind: sum(each[kind] for each in parts) for kind in _KINDS} if parts else {}


def read_token_parts(body: bytes) -> list[tuple[str, dict[str, int]]]:
    """The tokens of each time that a model ran for this answer, with the model's name where the usage gives one.

    Anthropic lists compaction and an advisor's work only under `iterations`. Its own counts leave them out.
    """
    usages = list(_usages(body))
    iterations = next((each["iterations"] for each in reversed(usages) if each.get("iterations")), None)
    listed = [each for each in iterations if isinstance(each, dict)] if isinstance(iterations, list) else []
    parts = [(str(each.get("model") or ""), kinds) for each in listed if (kinds := _kinds([each]))]
    return parts or [("", kinds) for kinds in [_kinds(usages)] if kinds]


def read_service(body: bytes) -> dict[str, str]:
    """The `service_tier` and `speed` that an answer names, where they aren't the ordinary ones."""
    events = list(read_events(body))
    found: dict[str, str] = {}
    for holder in (*events, *(each.get("response") for each in events), *_usages(body)):
        if isinstance(holder, dict):
            given = {
                "service_tier": holder.get("service_tier") or holder.get("traffic_type"),
                "speed": holder.get("speed"),
            }
            found |= {
                name: each.lower().removeprefix("on_demand_") for name, each in given.items() if isinstance(each, str)
            }
    return {
        name: each
        for name, each in found.items()
        if each not in ("", "auto", "default", "standard", "on_demand", "unspecified")
    }


def snake_case(value: dict[str, Any]) -> dict[str, Any]:
    """Gemini's keys are in camel case, and Vertex also sends them in snake case. This changes only the top level."""
    return {re.sub(r"(?<=[a-z])[A-Z]", r"_\g<0>", name).lower(): each for name, each in value.items()}


def _usages(body: bytes) -> Iterator[dict[str, Any]]:
    for event in read_events(body, b"usage"):
        for holder in (snake_case(event), event.get("message"), event.get("response")):
            usage = (holder.get("usage") or holder.get("usage_metadata")) if isinstance(holder, dict) else None
            if isinstance(usage, dict):
                yield snake_case(usage)


def _kinds(usages: list[dict[str, Any]]) -> dict[str, int]:
    """In a stream, a later count replaces an earlier one."""
    counts: dict[str, int] = {}
    for usage in usages:
        for part in (usage, *map(usage.get, _DETAILS)):
            if isinstance(part, dict):
                counts |= {name: count for name, count in part.items() if type(count) is int and count > 0}
    if not counts.keys() & {*_INPUT, *_OUTPUT}:
        return {}
    if "prompt_tokens" in counts:
        # A gateway may repeat the same counts under Anthropic's names.
        counts = {name: counts.get(name, 0) for name in _CHAT_NAMES}
    kinds = {kind: sum(counts.get(name, 0) for name in names) for kind, names in _KINDS.items()}
    total = counts.get("total_tokens") or counts.get("total_token_count")
    rest = total - kinds["input"] - kinds["output"] if total else 0
    if rest == kinds["cache_read"] + kinds["cache_write"] != kinds["reasoning"]:
        kinds["input"] += rest
    elif rest > 0 or rest == -kinds["reasoning"]:
        # Some servers count thinking only in the total, and some count it within the answer's tokens too.
        kinds["output"] += rest
        kinds["reasoning"] = max(kinds["reasoning"], rest)
    return kinds


def answer_failure(status: int | None, connection_error: str, body: bytes) -> str:
    """Says why a request counts as failed.

    Args:
        status: The HTTP status, or None when no answer came.
        connection_error: What went wrong with the connection, if anything.
        body: As much of the answer as came.

    Returns:
        The cause, or an empty text for a request that was answered.
    """
    events = list(read_events(body))
    # A server sends status 200 before the model starts, so it can report a later error only as an event.
    said = next(filter(None, map(_error_message, events)), "")[:300]
    if status is None or status >= 400:
        return connection_error or f"status {status}" + (f": {said}" if said else "")
    if said:
        return f"an error inside the answer: {said}"
    # Agents hang up once they have the last event, which carries the output's token count.
    if connection_error and read_token_kinds(body).get("output", 0) <= 1:
        return connection_error
    return "" if _is_whole(events, body) else connection_error or _CUT_OFF


def _is_whole(events: list[dict[str, Any]], body: bytes) -> bool:
    if body.lstrip().startswith((b"{", b"[")):
        # Gemini can stream one JSON array. JSON that was cut off gives no event.
        return bool(events) or not re.search(rb'"(candidates|choices|content|output)"', body)
    kinds = [str(event.get("type")) for event in events]
    if kinds and kinds[0] in _ENDINGS:
        return not set(kinds).isdisjoint(_ENDINGS[kinds[0]])
    # Gemini's and Chat Completions' streams have no last event of their own, but a reason for finishing.
    choices = [snake_case(each) for event in events for each in _choices(event)]
    return (
        not choices
        or any(each.get("finish_reason") for each in choices)
        or bool(re.search(rb"(?m)^data: ?\[DONE\]", body))
    )


def _choices(event: dict[str, Any]) -> list[dict[str, Any]]:
    given = event.get("choices") or event.get("candidates")
    return [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []


def read_events(body: bytes, containing: bytes = b"") -> Iterator[dict[str, Any]]:
    """The JSON objects of an answer. With `containing`, lines without those bytes aren't parsed, to save time."""
    whole = body.lstrip().startswith((b"{", b"["))
    # Some servers put an error in a field named `error`, and Gemini appends one as plain JSON.
    parts = [(b"", body)] if whole else re.findall(rb"(?m)^(data:|error:|(?=\{))((?<=:).*|(?s:.*))", body)
    for field, text in parts:
        try:
            value = json.loads(text) if containing in text else None
        except (ValueError, RecursionError):
            continue
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, dict):
                yield {"error": each} if field == b"error:" else each


def _error_message(event: dict[str, Any]) -> str:
    response = event.get("response")
    error = event.get("error") or (response.get("error") if isinstance(response, dict) else None)
    # OpenRouter can put the error of the model's own provider into a choice.
    error = error or next(filter(None, (each.get("error") for each in _choices(event))), None)
    if not error and event.get("type") in ("error", "response.failed"):
        error = event
    if isinstance(error, dict):
        error = error.get("message") or error.get("type") or json.dumps(error)
    # The text is printed and stored, and JSON can spell half of a surrogate pair.
    return str(error or "").encode(errors="replace").decode()
