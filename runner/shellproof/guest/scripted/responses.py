"""OpenAI Responses."""

import json
import secrets
import time
from collections.abc import Iterator

from shellproof.guest.scripted.turns import (
    Json,
    Request,
    ResultsAndRemarks,
    ToolResult,
    Turn,
    event,
    since_model_spoke,
    text_of,
)


def parse(path: str, body: Json) -> Request:
    items = body["input"] if isinstance(body["input"], list) else [{"role": "user", "content": body["input"]}]
    results, remarks = _read(since_model_spoke(items, _is_models))
    all_results, _ = _read([item for item in items if not _is_models(item)])
    # A built-in tool has only a type.
    tools = {tool.get("name") or tool["type"]: tool.get("parameters") or {} for tool in body.get("tools") or ()}
    return Request("responses", body["model"], bool(body.get("stream")), tools, results, remarks, body, all_results)


def _read(items: list[Json]) -> ResultsAndRemarks:
    results, remarks = [], []
    for item in items:
        if item.get("type", "").endswith("_call_output"):
            results.append(ToolResult(item["call_id"], text_of(item["output"])))
        elif "content" in item:
            remarks.append(text_of(item["content"]))
    return tuple(results), tuple(remarks)


def _is_models(item: Json) -> bool:
    return item.get("role") == "assistant" or str(item.get("type")).endswith("_call")


def whole(request: Request, turn: Turn) -> Json:
    items: list[Json] = []
    if turn.text:
        content = [{"type": "output_text", "text": turn.text, "annotations": []}]
        items.append({"type": "message", "id": f"msg_{secrets.token_hex(8)}", "role": "assistant", "content": content})
    for call in turn.calls:
        named = {"type": "function_call", "id": f"fc_{call.id}", "call_id": call.id, "name": call.name}
        items.append(named | {"arguments": json.dumps(call.arguments)})
    return {
        "id": f"resp_{secrets.token_hex(8)}",
        "object": "response",
        "created_at": int(time.time()),
        "model": request.model,
        "status": "completed",
        "output": [item | {"status": "completed"} for item in items],
        "usage": {
            "input_tokens": turn.usage.input_tokens,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": turn.usage.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": turn.usage.total,
        },
    }


def stream(request: Request, turn: Turn) -> Iterator[str]:
    for number, (kind, data) in enumerate(_events(whole(request, turn))):
        yield event({"type": f"response.{kind}", "sequence_number": number, **data}, f"response.{kind}")


def _events(response: Json) -> Iterator[tuple[str, Json]]:
    yield "created", {"response": response | {"status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(response["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        empty: Json = {"content": []} if item["type"] == "message" else {"arguments": ""}
        yield "output_item.added", {"output_index": index, "item": item | empty | {"status": "in_progress"}}
        if item["type"] == "message":
            part, place = item["content"][0], place | {"content_index": 0}
            yield "content_part.added", place | {"part": part | {"text": ""}}
            yield "output_text.delta", place | {"delta": part["text"]}
            yield "output_text.done", place | {"text": part["text"]}
            yield "content_part.done", place | {"part": part}
        else:
            yield "function_call_arguments.delta", place | {"delta": item["arguments"]}
            yield "function_call_arguments.done", place | {"arguments": item["arguments"]}
        yield "output_item.done", {"output_index": index, "item": item}
    yield "completed", {"response": response}
