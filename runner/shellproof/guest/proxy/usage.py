"""Reads token counts and errors from a model's answer, streamed or whole, in any of the four wire formats."""

import json
import re
from collections.abc import Iterator
from typing import Any

# The error of a flow that was still open at the end of its run.
UNFINISHED = "The run ended before the answer did."
# Anthropic counts cached input beside `input_tokens`; the others count it within.
_INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "prompt_tokens", "promptTokenCount")
_OUTPUT = ("output_tokens", "completion_tokens", "candidatesTokenCount", "thoughtsTokenCount")
_KINDS = {
    "input": _INPUT,
    "output": _OUTPUT,
    "cache_read": ("cache_read_input_tokens", "cached_tokens", "cachedContentTokenCount"),
    "cache_write": ("cache_creation_input_tokens", "cache_write_tokens"),
    "cache_write_hour": ("ephemeral_1h_input_tokens",),
    "reasoning": ("reasoning_tokens", "thoughtsTokenCount"),
}
_CHAT_NAMES = ("prompt_tokens", "completion_tokens", "cached_tokens", "cache_write_tokens", "reasoning_tokens")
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
    "response.created": ("response.completed", "response.incomplete"),
}


def read_usage(body: bytes) -> dict[str, int]:
    """The input, output and cached tokens, under their names in run.json. Empty when the answer reports none."""
    kinds = read_token_kinds(body)
    names = {"input_tokens": "input", "output_tokens": "output", "cached_tokens": "cache_read"}
    return {name: kinds[kind] for name, kind in names.items()} if kinds else {}


def read_token_kinds(body: bytes) -> dict[str, int]:
    """Every kind of token. Empty when the answer reports none. In a stream, a later count replaces an earlier one."""
    counts: dict[str, int] = {}
    for event in read_events(body, b"usage"):
        for holder in (event, event.get("message"), event.get("response")):
            usage = (holder.get("usage") or holder.get("usageMetadata")) if isinstance(holder, dict) else None
            if isinstance(usage, dict):
                for part in (usage, *map(usage.get, _DETAILS)):
                    if isinstance(part, dict):
                        counts |= {name: count for name, count in part.items() if type(count) is int and count > 0}
    if not counts.keys() & {*_INPUT, *_OUTPUT}:
        return {}
    if "prompt_tokens" in counts:
        # A gateway may repeat the same counts under Anthropic's names.
        counts = {name: counts.get(name, 0) for name in _CHAT_NAMES}
    return {kind: sum(counts.get(name, 0) for name in names) for kind, names in _KINDS.items()}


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
    kinds = [str(event.get("type")) for event in events]
    if kinds and kinds[0] in _ENDINGS and set(kinds).isdisjoint(_ENDINGS[kinds[0]]):
        return connection_error or "the stream ended before the answer did"
    return ""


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
    if not error and event.get("type") in ("error", "response.failed"):
        error = event
    if isinstance(error, dict):
        error = error.get("message") or error.get("type") or json.dumps(error)
    # The text is printed and stored, and JSON can spell half of a surrogate pair.
    return str(error or "").encode(errors="replace").decode()
