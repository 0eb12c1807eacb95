"""Reads token counts from a model's answer, streamed or whole, in the Anthropic, OpenAI and Gemini formats."""

import json
import re
from collections.abc import Iterator
from typing import Any

# Anthropic counts cached input beside `input_tokens`; the others count it within.
_INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "prompt_tokens", "promptTokenCount")
_OUTPUT = ("output_tokens", "completion_tokens", "candidatesTokenCount", "thoughtsTokenCount")
_CACHED = ("cache_read_input_tokens", "cached_tokens", "cachedContentTokenCount")


def read_usage(body: bytes) -> dict[str, int]:
    """Empty when the answer reports none. In a stream, a later count replaces an earlier one."""
    counts: dict[str, int] = {}
    for document in _documents(body):
        for holder in (document, document.get("message"), document.get("response")):
            usage = (holder.get("usage") or holder.get("usageMetadata")) if isinstance(holder, dict) else None
            if isinstance(usage, dict):
                for part in (usage, usage.get("prompt_tokens_details"), usage.get("input_tokens_details")):
                    if isinstance(part, dict):
                        counts |= {name: count for name, count in part.items() if type(count) is int and count > 0}
    if not counts.keys() & {*_INPUT, *_OUTPUT}:
        return {}
    if "prompt_tokens" in counts:
        # A gateway may repeat the same counts under Anthropic's names.
        counts = {name: counts.get(name, 0) for name in ("prompt_tokens", "completion_tokens", "cached_tokens")}
    names = {"input_tokens": _INPUT, "output_tokens": _OUTPUT, "cached_tokens": _CACHED}
    return {total: sum(counts.get(part, 0) for part in parts) for total, parts in names.items()}


def _documents(body: bytes) -> Iterator[dict[str, Any]]:
    whole = body.lstrip().startswith((b"{", b"["))
    for text in [body] if whole else re.findall(rb"(?m)^data:(.*usage.*)", body):
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            continue
        yield from (each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict))
