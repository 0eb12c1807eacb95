import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shellproof.guest.proxy.masking import Masker
from shellproof.guest.proxy.replay_diff import RecordedRequests, summarize_request
from shellproof.guest.proxy.usage import answer_failure, read_usage
from shellproof.guest.scripted.playback import Playback
from shellproof.guest.scripted.server import WIRES
from shellproof.guest.scripted.turns import Request, Turn, Usage

seeded = settings(derandomize=True, deadline=None, database=None)
SECRET = b"sk-sk-secret-key"


@seeded
@given(st.lists(st.sampled_from([SECRET, SECRET[:3], SECRET[:7], SECRET[7:], b"x", b"\n"])), st.integers(1, 20))
def test_a_secret_is_masked_however_the_stream_is_cut(parts, size):
    data, masker = b"".join(parts), Masker(SECRET)
    passed = b"".join(masker.feed(data[at : at + size]) for at in range(0, len(data), size)) + masker.feed(b"")
    assert passed == data.replace(SECRET, b"*" * len(SECRET))


def test_a_whole_event_is_not_held_back():
    assert Masker(SECRET).feed(b"data: sk\n\n") == b"data: sk\n\n"


@pytest.mark.parametrize("path", WIRES)
def test_tokens_are_read_from_every_wire(path):
    request, turn = Request("", "m", True, {}, (), (), {}), Turn("the usage", usage=Usage(70, 5))
    for body in ("".join(WIRES[path].stream(request, turn)), json.dumps(WIRES[path].whole(request, turn))):
        assert read_usage(body.encode()) == {"input_tokens": 70, "output_tokens": 5, "cached_tokens": 0}


@pytest.mark.parametrize(
    "usage",
    [
        {"input_tokens": 10, "cache_read_input_tokens": 80, "cache_creation_input_tokens": 10, "output_tokens": 5},
        {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 80}, "completion_tokens": 5},
        {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 80}, "output_tokens": 5},
        {"promptTokenCount": 100, "cachedContentTokenCount": 80, "candidatesTokenCount": 2, "thoughtsTokenCount": 3},
    ],
)
def test_input_tokens_include_the_cached_ones(usage):
    body = json.dumps({"usage": usage}).encode()
    assert read_usage(body) == {"input_tokens": 100, "output_tokens": 5, "cached_tokens": 80}


@pytest.mark.parametrize(
    "body", [b"", b"<html>", b"[1]", b'{"usage": {"input_tokens": "7"}}', b"data: {usage", b"[" * 9999]
)
def test_an_answer_without_counts_has_no_usage(body):
    assert read_usage(body) == {}


def asked(result, tools=("Bash",)):
    message = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": result}]}
    body = {"model": "m", "messages": [message], "tools": [{"name": name} for name in tools]}
    return summarize_request("POST", "/v1/messages?beta=true", json.dumps(body).encode())


def test_a_replay_overlooks_times_and_the_order_of_side_requests():
    recording = RecordedRequests([asked("title", tools=()), asked("ran in 0.12s"), asked("a\n3 passed")])
    assert recording.answer(asked("ran in 4.50s")) == (1, None)
    assert recording.answer(asked("title", tools=())) == (0, None)
    departure = "the tool result differs at line 2: recorded '3 passed', now '2 passed'"
    assert recording.answer(asked("a\n2 passed")) == (2, departure)
    assert recording.answer(asked("more")) == (None, "the recording has no further POST /v1/messages")


def test_only_the_main_conversation_uses_up_turns():
    played = []
    playback = Playback([{"say": "", "tool": "Bash", "input": {"command": "ls"}}], "Bash", played.append)
    side, main = (Request("", "m", True, tools, (), (), {}) for tools in ({}, {"Bash": {}}))
    assert [len(playback(request).calls) for request in (side, main, main)] == [0, 1, 0]
    assert played == [1]


@pytest.mark.parametrize(
    "body",
    [
        b'event: error\ndata: {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}\n\n',
        b'data: {"choices": [{"delta": {"content": "a"}}]}\r\n\r\ndata: {"error": {"message": "Busy"}}\r\n\r\n',
        b'data: {"type": "response.failed", "response": {"error": {"message": "Busy"}}}\n',
        b'data: {"type": "error", "code": "server_error", "message": "Busy"}\n\n',
        b'data: {"candidates": []}\n\n{\n  "error": {"code": 503, "message": "Busy"}\n}\n',
        b'error: {"code": 500, "message": "Busy"}\n\n',
        b'{"error": "Busy"}',
    ],
)
def test_an_error_inside_a_200_answer_is_a_failure(body):
    assert answer_failure(200, "", body) == "an error inside the answer: Busy"


def test_what_else_counts_as_a_failure():
    start, end = (
        b'data: {"type": "message_start"}\n\n',
        b'data: {"type": "message_delta", "usage": {"output_tokens": 7}}\n',
    )
    assert answer_failure(200, "", start) == "the stream ended before the answer did"
    assert answer_failure(429, "", b'{"error": {"message": "Slow down"}}') == "status 429: Slow down"
    assert answer_failure(None, "refused", b"") == "refused"
    assert answer_failure(200, "Client disconnected.", start + end) == ""
    assert answer_failure(200, "", b'{"error": null, "output": [{"error": "of a tool, in the model\'s text"}]}') == ""
