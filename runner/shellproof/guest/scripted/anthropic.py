"""Anthropic Messages."""

import json
import secrets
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
    results, remarks = _read(since_model_spoke(body["messages"], lambda message: message["role"] == "assistant"))
    tools = {tool["name"]: tool.get("input_schema") or {} for tool in body.get("tools") or ()}
    all_results, _ = _read([message for message in body["messages"] if message["role"] != "assistant"])
    return Request("anthropic", body["model"], bool(body.get("stream")), tools, results, remarks, body, all_results)


def _read(messages: list[Json]) -> ResultsAndRemarks:
    results, remarks = [], []
    for message in messages:
        content = message["content"]
        for block in content if isinstance(content, list) else [{"type": "text", "text": content}]:
            if block["type"] == "tool_result":
                text = text_of(block.get("content"))
                results.append(ToolResult(block["tool_use_id"], text, bool(block.get("is_error"))))
            else:
                remarks.append(text_of(block))
    return tuple(results), tuple(remarks)


def whole(request: Request, turn: Turn) -> Json:
    blocks: list[Json] = [{"type": "text", "text": turn.text}] if turn.text else []
    blocks += [{"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments} for call in turn.calls]
    return {
        "id": f"msg_{secrets.token_hex(8)}",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": blocks,
        "stop_reason": "tool_use" if turn.calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": turn.usage.input_tokens, "output_tokens": turn.usage.output_tokens},
    }


def stream(request: Request, turn: Turn) -> Iterator[str]:
    def named(kind: str, **data: object) -> str:
        return event({"type": kind, **data}, kind)

    message = whole(request, turn)
    opening = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 0}}
    yield named("message_start", message=message | opening)
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield named("content_block_start", index=index, content_block=empty)
        yield named("content_block_delta", index=index, delta=delta)
        yield named("content_block_stop", index=index)
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield named("message_delta", delta=ending, usage={"output_tokens": turn.usage.output_tokens})
    yield named("message_stop")
