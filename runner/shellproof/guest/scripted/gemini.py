"""Gemini's generateContent and streamGenerateContent."""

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
    results, remarks = _read(since_model_spoke(body["contents"], lambda content: content.get("role") == "model"))
    all_results, _ = _read([content for content in body["contents"] if content.get("role") != "model"])
    tools = {
        function["name"]: function.get("parametersJsonSchema") or function.get("parameters") or {}
        for tool in body.get("tools") or ()
        for function in tool.get("functionDeclarations") or ()
    }
    model, _, method = path.rpartition("/")[2].partition(":")
    return Request("gemini", model, method == "streamGenerateContent", tools, results, remarks, body, all_results)


def _read(contents: list[Json]) -> ResultsAndRemarks:
    results, remarks = [], []
    for content in contents:
        for part in content["parts"]:
            if "functionResponse" in part:
                results.append(_result(part["functionResponse"]))
            else:
                remarks.append(text_of(part))
    return tuple(results), tuple(remarks)


def _result(function: Json) -> ToolResult:
    """By convention a response holds `output` or `error`. Any other is passed on whole."""
    response = function["response"]
    said = next(iter(response.values())) if set(response) in ({"output"}, {"error"}) else response
    return ToolResult(function.get("id", ""), text_of(said), "error" in response)


def whole(request: Request, turn: Turn) -> Json:
    parts: list[Json] = [{"text": turn.text}] if turn.text else []
    parts += [{"functionCall": {"id": call.id, "name": call.name, "args": call.arguments}} for call in turn.calls]
    return {
        "responseId": secrets.token_hex(8),
        "modelVersion": request.model,
        "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": turn.usage.input_tokens,
            "candidatesTokenCount": turn.usage.output_tokens,
            "totalTokenCount": turn.usage.total,
        },
    }


def stream(request: Request, turn: Turn) -> Iterator[str]:
    yield event(whole(request, turn))
