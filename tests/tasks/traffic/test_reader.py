import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.lab import ROOT
from shellproof.errors import InputError
from shellproof.guest.scripted import turns as script
from shellproof.guest.scripted.server import WIRES
from shellproof.tasks.traffic import flows
from shellproof.tasks.traffic.flows import HttpExchange
from shellproof.tasks.traffic.reader import read_transcript, turns_of
from shellproof.tasks.traffic.records import Tokens, count_turns, total_tokens

RELEASED_FLOW = ROOT / "tests/data/tasks/run-format-1-with-flows/cc.flow"
USER = {"role": "user", "content": "Fix it."}
# For each path: the first request, the key of its conversation, and what the second request adds to that.
CONVERSATIONS = {
    "/v1/messages": (
        {"system": [{"type": "text", "text": "Be brief."}], "tools": [{"name": "sh"}], "messages": [USER]},
        "messages",
        [
            {"role": "assistant", "content": []},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "a.py"}]},
        ],
    ),
    "/v1/chat/completions": (
        {
            "tools": [{"type": "function", "function": {"name": "sh"}}],
            "messages": [{"role": "system", "content": "Be brief."}, USER],
        },
        "messages",
        [{"role": "assistant"}, {"role": "tool", "tool_call_id": "c1", "content": "a.py"}],
    ),
    "/v1/responses": (
        {"instructions": "Be brief.", "tools": [{"type": "function", "name": "sh"}], "input": [USER]},
        "input",
        [{"type": "function_call"}, {"type": "function_call_output", "call_id": "c1", "output": "a.py"}],
    ),
    "/v1beta/models/m:streamGenerateContent": (
        {
            "systemInstruction": {"parts": [{"text": "Be brief."}]},
            "tools": [{"functionDeclarations": [{"name": "sh"}]}],
            "contents": [{"role": "user", "parts": [{"text": "Fix it."}]}],
        },
        "contents",
        [
            {"role": "model", "parts": []},
            {"role": "user", "parts": [{"functionResponse": {"id": "c1", "response": {"output": "a.py"}}}]},
        ],
    ),
}


def exchange(path, body, answer, at=0, status=200):
    events = answer if isinstance(answer, str) else "".join(map(script.event, answer))
    request = json.dumps({"model": "m"} | body).encode()
    times = {"started": at, "ended": at + 0.5}
    return HttpExchange(
        method="POST", origin="", path=path, request=request, status=status, answer=events.encode(), error="", **times
    )


def requests_for(path):
    first, key, added = CONVERSATIONS[path]
    return first, first | {key: first[key] + added}


@pytest.mark.parametrize("streamed", [True, False])
@pytest.mark.parametrize("path", CONVERSATIONS)
def test_every_format_gives_the_same_transcript(path, streamed):
    wire = next(wire for end, wire in WIRES.items() if path.endswith(end))
    said = [
        script.Turn("I'll look.", (script.ToolCall("sh", {"command": "ls"}, "c1"),), script.Usage(10, 3)),
        script.Turn("Done.", (), script.Usage(20, 2)),
    ]
    exchanges = []
    for at, (body, turn) in enumerate(zip(requests_for(path), said, strict=True)):
        request = wire.parse(path, {"model": "m"} | body)
        answer = "".join(wire.stream(request, turn)) if streamed else json.dumps(wire.whole(request, turn))
        exchanges.append(exchange(path, body, answer, at))
    # A flow file is in the order of the answers' ends.
    first, second = turns_of(reversed(exchanges))
    assert (first.system, first.prompts, first.text, first.model) == ("Be brief.", ["Fix it."], "I'll look.", "m")
    assert [(call.name, call.arguments, call.result) for call in first.calls] == [("sh", {"command": "ls"}, "a.py")]
    assert (second.system, second.prompts, second.text, second.seconds) == ("", [], "Done.", 0.5)
    assert total_tokens([first, second]) == Tokens(input=30, output=5)


def test_anthropics_pieces_thinking_and_cache_counts():
    usage = {"input_tokens": 4, "cache_read_input_tokens": 90, "cache_creation_input_tokens": 6, "output_tokens": 1}
    events = [
        {"type": "message_start", "message": {"model": "m-1", "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"thinking": "Hm."}},
        {"type": "content_block_start", "index": 1, "content_block": {"type": "tool_use", "id": "c", "name": "sh"}},
        {"type": "content_block_delta", "index": 1, "delta": {"partial_json": '{"comm'}},
        {"type": "content_block_delta", "index": 1, "delta": {"partial_json": 'and": "ls"}'}},
        {"type": "message_delta", "usage": {"output_tokens": 9}},
    ]
    [turn] = turns_of([exchange("/v1/messages", requests_for("/v1/messages")[0], events)])
    assert (turn.model, turn.asked_model, turn.reasoning, turn.error) == ("m-1", "m", "Hm.", "")
    assert (turn.calls[0].arguments, turn.calls[0].result) == ({"command": "ls"}, None)
    assert turn.tokens == Tokens(input=100, cache_read=90, cache_write=6, output=9)


def test_interleaved_chat_calls_and_arguments_that_are_not_json():
    pieces = [
        {"index": 0, "id": "a", "function": {"name": "sh", "arguments": '{"command":'}},
        {"index": 1, "id": "b", "function": {"name": "sh", "arguments": "{oops"}},
        {"index": 0, "function": {"arguments": '"ls"}'}},
    ]
    events = [{"choices": [{"delta": {"tool_calls": [piece]}}]} for piece in pieces]
    path = "/v1/chat/completions"
    [turn] = turns_of([exchange(path, requests_for(path)[0], events)])
    assert [(call.id, call.arguments) for call in turn.calls] == [("a", {"command": "ls"}), ("b", {"input": "{oops"})]
    assert turn.tokens is None and total_tokens([turn]) is None


def test_gemini_calls_without_ids_get_their_results_in_order():
    path = "/v1beta/models/m:streamGenerateContent"
    first, second = requests_for(path)
    calls = [{"candidates": [{"content": {"parts": [{"functionCall": {"name": "sh", "args": {}}}] * 2}}]}]
    # The second request is sent twice, and its one result must not reach the second call.
    turns = turns_of([exchange(path, first, calls), exchange(path, second, "", 1, 503), exchange(path, second, [], 2)])
    assert [call.result for call in turns[0].calls] == ["a.py", None]


def test_retries_and_side_requests_are_shown_but_are_no_turns():
    path = "/v1/messages"
    body, answer = requests_for(path)[0], '{"type": "message", "content": [{"type": "text", "text": "cut \\ud83d"}]}'
    turns = turns_of(
        [
            exchange(path, body, [{"type": "error", "error": {"message": "Overloaded"}}]),
            exchange(path, {"messages": [{"role": "user", "content": "A title?"}]}, answer, 1),
            exchange(path + "/count_tokens", body, "{}", 2),
            exchange(path, body, answer, 3),
        ]
    )
    assert [(turn.side, turn.prompts) for turn in turns] == [(False, ["Fix it."]), (True, ["A title?"]), (False, [])]
    assert "Overloaded" in turns[0].error and count_turns(turns) == 1
    assert turns[2].text == "cut \ufffd"


WORDS = st.sampled_from(
    [
        "type",
        "message",
        "content",
        "text",
        "delta",
        "choices",
        "tool_calls",
        "function",
        "output",
        "item",
        "response",
        "candidates",
        "parts",
        "index",
        "usage",
        "functionCall",
        "error",
        "model",
        "message_start",
        "content_block_start",
        "content_block",
        "function_call",
    ]
)
JSON = st.recursive(
    st.none() | st.integers(0, 2) | WORDS, lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner), max_leaves=6
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(list(CONVERSATIONS)), st.lists(st.dictionaries(WORDS, JSON, max_size=3), max_size=2))
def test_an_answer_of_any_shape_gives_a_turn_of_text(path, events):
    [turn] = turns_of([exchange(path, requests_for(path)[0], events)])
    assert {type(each) for each in (turn.text, turn.reasoning, turn.model, turn.error)} == {str}


def test_a_flow_file_of_the_first_release():
    turns = read_transcript(RELEASED_FLOW)
    assert [turn.text for turn in turns] == ["First a file.", "", "Done."]
    assert turns[0].calls[0].result == "hello\n" and total_tokens(turns) == Tokens(input=379, output=54)


@pytest.mark.parametrize("data", [b"hello", b"9999999999:x", b"3:abc,", b"4:-1:,}", RELEASED_FLOW.read_bytes()[:-5]])
def test_a_damaged_flow_file_is_refused(tmp_path, data):
    (tmp_path / "f").write_bytes(data)
    with pytest.raises(InputError, match="isn't a mitmproxy flow file"):
        read_transcript(tmp_path / "f")


def test_a_compressed_body_is_unpacked():
    assert flows.body_of({"content": gzip.compress(b"{}"), "headers": [[b"Content-Encoding", b"gzip"]]}) == b"{}"
