"""The scripted model over real HTTP. Each reader here follows its API's published event order, as a client would."""

import http.client
import json
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shellproof.guest.scripted import server as server_module
from shellproof.guest.scripted.server import WIRES, ModelServer
from shellproof.guest.scripted.turns import ToolCall, ToolResult, Turn, Usage

SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}
PATHS = {
    "anthropic": "/v1/messages?beta=true",
    "responses": "/v1/responses",
    "chat": "/v1/chat/completions",
    "gemini": "/v1beta/models/mock:streamGenerateContent?alt=sse",
}


def conversation(wire, text="new"):
    """Two finished tool calls, and a remark after the second."""
    exchanges = (("one", "old"), ("two", text))
    said = [{"role": "user", "content": "go"}]
    if wire == "anthropic":
        for call, result in exchanges:
            said.append({"role": "assistant", "content": [{"type": "tool_use", "id": call, "name": "sh", "input": {}}]})
            block = {"type": "tool_result", "tool_use_id": call, "content": [{"type": "text", "text": result}]}
            said.append({"role": "user", "content": [block]})
        said[-1]["content"].append({"type": "text", "text": "note"})
        return {"model": "mock", "stream": True, "messages": said, "tools": [{"name": "sh", "input_schema": SCHEMA}]}
    if wire == "responses":
        for call, result in exchanges:
            said.append({"type": "function_call", "call_id": call, "name": "sh", "arguments": "{}"})
            said.append({"type": "function_call_output", "call_id": call, "output": result})
        said.append({"type": "message", "role": "user", "content": [{"type": "input_text", "text": "note"}]})
        tools = [{"type": "function", "name": "sh", "parameters": SCHEMA}]
        return {"model": "mock", "stream": True, "input": said, "tools": tools}
    if wire == "chat":
        for call, result in exchanges:
            said.append({"role": "assistant", "content": None, "tool_calls": [{"id": call}]})
            said.append({"role": "tool", "tool_call_id": call, "content": result})
        said.append({"role": "user", "content": "note"})
        tools = [{"type": "function", "function": {"name": "sh", "parameters": SCHEMA}}]
        return {"model": "mock", "stream": True, "messages": said, "tools": tools}
    said = [{"role": "user", "parts": [{"text": "go"}]}]
    for call, result in exchanges:
        said.append({"role": "model", "parts": [{"functionCall": {"id": call, "name": "sh", "args": {}}}]})
        response = {"id": call, "name": "sh", "response": {"output": result}}
        said.append({"role": "user", "parts": [{"functionResponse": response}]})
    said[-1]["parts"].append({"text": "note"})
    return {"contents": said, "tools": [{"functionDeclarations": [{"name": "sh", "parametersJsonSchema": SCHEMA}]}]}


def read_anthropic(events):
    assert [events[0]["type"], events[-2]["type"], events[-1]["type"]] == [
        "message_start",
        "message_delta",
        "message_stop",
    ]
    deltas = {each["index"]: each["delta"] for each in events if each["type"] == "content_block_delta"}
    blocks = {each["index"]: each["content_block"] for each in events if each["type"] == "content_block_start"}
    calls = [
        ToolCall(block["name"], json.loads(deltas[index]["partial_json"]), block["id"])
        for index, block in blocks.items()
        if block["type"] == "tool_use"
    ]
    assert events[-2]["delta"]["stop_reason"] == ("tool_use" if calls else "end_turn")
    usage = Usage(events[0]["message"]["usage"]["input_tokens"], events[-2]["usage"]["output_tokens"])
    return Turn("".join(delta.get("text", "") for delta in deltas.values()), tuple(calls), usage)


def read_responses(events):
    assert [events[0]["type"], events[-1]["type"]] == ["response.created", "response.completed"]
    items = [each["item"] for each in events if each["type"] == "response.output_item.done"]
    assert items == events[-1]["response"]["output"]
    calls = [ToolCall(each["name"], json.loads(each["arguments"]), each["call_id"]) for each in items if "name" in each]
    text = "".join(each["delta"] for each in events if each["type"] == "response.output_text.delta")
    usage = events[-1]["response"]["usage"]
    return Turn(text, tuple(calls), Usage(usage["input_tokens"], usage["output_tokens"]))


def read_chat(events):
    assert events.pop() == "[DONE]"
    choices = [choice for each in events for choice in each["choices"]]
    made = [call for choice in choices for call in choice["delta"].get("tool_calls", ())]
    assert [call["index"] for call in made] == list(range(len(made)))
    assert choices[-1]["finish_reason"] == ("tool_calls" if made else "stop")
    calls = [ToolCall(each["function"]["name"], json.loads(each["function"]["arguments"]), each["id"]) for each in made]
    text = "".join(choice["delta"].get("content") or "" for choice in choices)
    usage = events[-1]["usage"]
    return Turn(text, tuple(calls), Usage(usage["prompt_tokens"], usage["completion_tokens"]))


def read_gemini(events):
    parts = [part for each in events for part in each["candidates"][0]["content"]["parts"]]
    made = [part["functionCall"] for part in parts if "functionCall" in part]
    calls = [ToolCall(each["name"], each["args"], each["id"]) for each in made]
    counts = events[-1]["usageMetadata"]
    usage = Usage(counts["promptTokenCount"], counts["candidatesTokenCount"])
    return Turn("".join(part.get("text", "") for part in parts), tuple(calls), usage)


READERS = {"anthropic": read_anthropic, "responses": read_responses, "chat": read_chat, "gemini": read_gemini}


def events_of(text):
    assert text.endswith("\n\n")
    data = [line.removeprefix("data: ") for line in text.splitlines() if line.startswith("data: ")]
    return [each if each == "[DONE]" else json.loads(each) for each in data]


class Client:
    def __init__(self):
        self.requests, self.turn = [], Turn("hello")
        self.server = ModelServer(self.script)
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, request):
        self.requests.append(request)
        if isinstance(self.turn, Exception):
            raise self.turn
        return self.turn

    def post(self, path, body, method="POST"):
        connection = http.client.HTTPConnection(*self.server.server_address)
        try:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()


@pytest.fixture
def client():
    client = Client()
    yield client
    client.server.shutdown()
    client.server.server_close()


@pytest.mark.parametrize("wire", PATHS)
def test_the_script_sees_the_tools_and_only_what_is_new(client, wire):
    assert client.post(PATHS[wire], conversation(wire))[0] == 200
    (request,) = client.requests
    assert (request.wire, request.model, request.tools) == (wire, "mock", {"sh": SCHEMA})
    assert (request.results, request.remarks) == ((ToolResult("two", "new"),), ("note",))


@pytest.mark.parametrize("wire", PATHS)
@pytest.mark.parametrize("calls", [0, 1, 2])
def test_a_turn_arrives_as_it_was_scripted(client, wire, calls):
    made = tuple(ToolCall("sh", {"command": f"echo {number}"}) for number in range(calls))
    client.turn = Turn("" if calls == 1 else "words", made, Usage(120, 7))
    assert READERS[wire](events_of(client.post(PATHS[wire], conversation(wire))[1])) == client.turn


@pytest.mark.parametrize("wire", PATHS)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(text=st.text() | st.sampled_from(["\n\ndata: [DONE]\n\n", "\u2028\x85\r", "\ud83d"]))
def test_any_text_crosses_the_wire_unchanged(wire, text):
    path = PATHS[wire].partition("?")[0]
    codec = next(codec for end, codec in WIRES.items() if path.endswith(end))
    request = codec.parse(path, conversation(wire, text))
    assert request.results[0].text == text
    turn = Turn(text, (ToolCall("sh", {"command": text}),))
    assert READERS[wire](events_of("".join(codec.stream(request, turn)))) == turn


@pytest.mark.parametrize("wire", PATHS)
def test_a_request_that_is_not_streamed_gets_one_document(client, wire):
    path = PATHS[wire].replace("streamGenerate", "generate")
    status, text = client.post(path, conversation(wire) | {"stream": False})
    assert status == 200
    assert '"hello"' in json.dumps(json.loads(text))


def test_errors_that_the_format_marks_are_kept(client):
    anthropic, gemini = conversation("anthropic"), conversation("gemini")
    anthropic["messages"][-1]["content"][0]["is_error"] = True
    gemini["contents"][-1]["parts"][0]["functionResponse"]["response"] = {"error": "new"}
    client.post(PATHS["anthropic"], anthropic)
    client.post(PATHS["gemini"], gemini)
    assert [request.results for request in client.requests] == [(ToolResult("two", "new", is_error=True),)] * 2


def test_a_chunked_body_is_read(client):
    body = json.dumps(conversation("chat")).encode()
    assert client.post(PATHS["chat"], iter([body[:50], body[50:]]))[0] == 200
    assert client.requests[0].results[0].text == "new"


@pytest.mark.parametrize("wire", PATHS)
@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"{}", b"\xff", b'{"messages": [1], "input": [1], "contents": [1]}']
)
def test_a_malformed_request_is_refused_and_reported(client, wire, body):
    problems = []
    client.server.unreadable = problems.append
    status, text = client.post(PATHS[wire], body)
    assert (status, client.requests) == (400, [])
    assert [json.loads(text)["error"]["message"]] == problems


def test_an_oversized_request_is_refused(client, monkeypatch):
    monkeypatch.setattr(server_module, "MAX_BODY_BYTES", 10)
    status, text = client.post(PATHS["chat"], json.dumps(conversation("chat")).encode())
    assert status == 400
    assert "limit" in text


def test_a_failing_script_gives_a_status_that_agents_do_not_retry(client):
    client.turn = RuntimeError("out of lines")
    status, text = client.post(PATHS["chat"], conversation("chat"))
    assert status == 400
    assert "out of lines" in text


def test_other_paths_never_reach_the_script(client):
    assert client.post("/v1/models", None, "GET")[0] == 404
    assert client.post("/v1/embeddings", {})[0] == 404
    assert client.post("/v1/messages/count_tokens", {}) == (200, '{"input_tokens": 1}')
    assert client.requests == []
