"""OpenAI Chat Completions."""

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
    results, remarks = _read(since_model_spoke(body["messages"], lambda message: message["role"] == "assistant"))
    offered = (tool[tool["type"]] for tool in body.get("tools") or ())
    tools = {tool["name"]: tool.get("parameters") or {} for tool in offered}
    all_results, _ = _read([message for message in body["messages"] if message["role"] == "tool"])
    return Request("chat", body["model"], bool(body.get("stream")), tools, results, remarks, body, all_results)


def _read(messages: list[Json]) -> ResultsAndRemarks:
    results, remarks = [], []
    for message in messages:
        if message["role"] == "tool":
            results.append(ToolResult(message["tool_call_id"], text_of(message.get("content"))))
        else:
            remarks.append(text_of(message.get("content")))
    return tuple(results), tuple(remarks)


def whole(request: Request, turn: Turn) -> Json:
    message: Json = {"role": "assistant", "content": turn.text or None}
    if turn.calls:
        message["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
            }
            for call in turn.calls
        ]
    return {
        "id": f"chatcmpl-{secrets.token_hex(8)}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": request.model,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if turn.calls else "stop"}],
        "usage": {
            "prompt_tokens": turn.usage.input_tokens,
            "completion_tokens": turn.usage.output_tokens,
            "total_tokens": turn.usage.total,
        },
    }


def stream(request: Request, turn: Turn) -> Iterator[str]:
    completion = whole(request, turn)
    choice = completion["choices"][0]
    chunk = completion | {"object": "chat.completion.chunk", "usage": None}
    for index, call in enumerate(choice["message"].get("tool_calls", ())):
        call["index"] = index
    yield event(chunk | {"choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]})
    yield event(chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]})
    yield event(chunk | {"choices": [], "usage": completion["usage"]})
    yield "data: [DONE]\n\n"
