"""Puts a model's answer together from its events. A body that wasn't streamed is one event."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from shellproof.guest.proxy.usage import snake_case
from shellproof.tasks.traffic.records import ModelCall, ModelTurn

Json = dict[str, Any]


def _anthropic(events: Sequence[Json], turn: ModelTurn) -> None:
    blocks: dict[int, Json] = {}
    for event in events:
        message = event.get("message", event) if event.get("type") in ("message_start", "message") else {}
        turn.model = message.get("model") or turn.model
        blocks |= dict(enumerate(message.get("content") or ()))
        if event.get("type") == "content_block_start":
            blocks[event["index"]] = dict(event["content_block"])
        elif event.get("type") == "content_block_delta":
            block = blocks.setdefault(event["index"], {})
            for key in ("text", "thinking", "partial_json"):
                block[key] = (block.get(key) or "") + (event["delta"].get(key) or "")
    turn.text = "\n".join(block["text"] for block in blocks.values() if block.get("text"))
    turn.reasoning = "\n".join(block["thinking"] for block in blocks.values() if block.get("thinking"))
    turn.calls = [
        _call(block.get("id"), block.get("name"), block.get("partial_json") or block.get("input"))
        for block in blocks.values()
        if block.get("type", "").endswith("tool_use")
    ]


def _chat(events: Sequence[Json], turn: ModelTurn) -> None:
    calls: dict[object, Json] = defaultdict(lambda: {"id": "", "name": "", "arguments": ""})
    latest: dict[object, object] = {}
    for event in events:
        turn.model = event.get("model") or turn.model
        for choice in (event.get("choices") or [])[:1]:
            part = choice.get("delta") or choice.get("message") or {}
            content = part.get("content") or part.get("refusal") or ""
            # Mistral sends a list of chunks, with the reasoning among them.
            chunks = content if isinstance(content, list) else [content]
            turn.text += _text_of(chunks)
            thoughts = [each.get("thinking") for each in chunks if isinstance(each, dict)]
            turn.reasoning += _text_of([part.get("reasoning_content") or part.get("reasoning"), thoughts])
            for position, piece in enumerate(part.get("tool_calls") or ()):
                # Some servers send each call whole, and leave the index out or always give 0.
                index = piece.get("index") or (0 if "index" in piece else position)
                call = calls[latest.setdefault(index, piece.get("id") or index)]
                if (
                    piece.get("id")
                    and call["id"]
                    and piece["id"] != call["id"]
                    and (piece.get("function") or {}).get("name")
                ):
                    latest[index] = piece["id"]
                    call = calls[piece["id"]]
                function = piece.get("function") or piece.get("custom") or {}
                call["id"] = piece.get("id") or call["id"]
                call["name"] = function.get("name") or call["name"]
                given = function.get("arguments") or function.get("input") or ""
                call["arguments"] += given if isinstance(given, str) else json.dumps(given)
    turn.calls = [_call(call["id"], call["name"], call["arguments"]) for call in calls.values()]


def _text_of(value: Any) -> str:
    if isinstance(value, list):
        return "".join(map(_text_of, value))
    return _text_of(value.get("text")) if isinstance(value, dict) else value if isinstance(value, str) else ""


def _responses(events: Sequence[Json], turn: ModelTurn) -> None:
    items: list[Json] = []
    unfinished_text = ""
    for event in events:
        response = event.get("response", event)
        turn.model = response.get("model") or turn.model
        # The last event repeats every item, but some servers leave that list empty.
        items = list(response.get("output") or items)
        if event.get("type") == "response.output_item.done":
            items.append(event["item"])
        elif event.get("type") == "response.output_text.delta":
            unfinished_text += event["delta"]

    def texts(kind: str) -> str:
        chosen = [item for item in items if item.get("type") == kind]
        parts = [part for item in chosen for key in ("summary", "content") for part in item.get(key) or ()]
        return "\n".join(part.get("text") or part.get("refusal") or "" for part in parts)

    turn.text, turn.reasoning = texts("message") or unfinished_text, texts("reasoning")
    turn.calls = [
        _call(
            item.get("call_id") or item.get("id"),
            # A built-in tool has only a type.
            item.get("name") or item["type"].removesuffix("_call"),
            item.get("arguments") or item.get("input") or item.get("action") or item.get("operation"),
        )
        for item in items
        if item.get("type", "").endswith("_call")
    ]


def _gemini(events: Sequence[Json], turn: ModelTurn) -> None:
    for event in events:
        turn.model = snake_case(event).get("model_version") or turn.model
        for candidate in (event.get("candidates") or [])[:1]:
            for part in (candidate.get("content") or {}).get("parts") or ():
                if call := snake_case(part).get("function_call"):
                    turn.calls.append(_call(call.get("id"), call.get("name"), call.get("args")))
                elif part.get("thought"):
                    turn.reasoning += part.get("text") or ""
                else:
                    turn.text += part.get("text") or ""


def _call(call_id: object, name: object, arguments: Any) -> ModelCall:
    """Arguments that aren't a JSON object, such as a patch or broken JSON, are kept as the argument `input`."""
    try:
        parsed = json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        parsed = {"input": arguments} if arguments else {}
    return ModelCall(id=str(call_id or ""), name=str(name or ""), arguments=parsed)


# By the wire format's name. Each reader fills in the turn's model, text, reasoning and calls.
READERS: dict[str, Callable[[Sequence[Json], ModelTurn], None]] = {
    "anthropic": _anthropic,
    "chat": _chat,
    "responses": _responses,
    "gemini": _gemini,
}
