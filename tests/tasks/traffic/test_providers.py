"""Answers in the shapes that real providers send."""

import json

import pytest

from shellproof.tasks.record import ModelPrice
from shellproof.tasks.traffic.flows import HttpExchange
from shellproof.tasks.traffic.prices import turn_cost
from shellproof.tasks.traffic.reader import turns_of

CHAT, MESSAGES, RESPONSES = "/v1/chat/completions", "/v1/messages", "/v1/responses"
GEMINI = "/v1beta/models/gemini-2.5-flash:streamGenerateContent"
HELLO = {"role": "user", "content": "Hello"}
REQUEST = {
    "model": "m",
    "messages": [HELLO],
    "input": [HELLO],
    "contents": [{"role": "user", "parts": [{"text": "Hello"}]}],
}
TEXT = {"content": {"parts": [{"text": "Hi"}]}}
USAGE = {"prompt_tokens": 1000, "completion_tokens": 100}


def stream(*events):
    return b"".join(
        b"data: %s\n\n" % (each if isinstance(each, bytes) else json.dumps(each).encode()) for each in events
    )


def turn(path, answer, origin="https://api.openai.com", error="", request=REQUEST):
    answer = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
    fields = {"method": "POST", "status": 200, "started": 1.798e9, "ended": 1.798e9, "error": error}
    exchange = HttpExchange(origin=origin, path=path, request=json.dumps(request).encode(), answer=answer, **fields)
    return turns_of([exchange], live=True)[0]


@pytest.mark.parametrize(
    ("path", "answer", "wanted"),
    [
        (
            GEMINI,
            {
                "usageMetadata": {
                    "promptTokenCount": 10,
                    "toolUsePromptTokenCount": 90,
                    "candidatesTokenCount": 5,
                    "totalTokenCount": 105,
                }
            },
            (100, 5, 0),
        ),
        (
            GEMINI,
            {"usage_metadata": {"prompt_token_count": 10, "candidates_token_count": 5, "thoughts_token_count": 7}},
            (10, 12, 7),
        ),
        (
            GEMINI,
            {
                "usageMetadata": {
                    "promptTokenCount": 10,
                    "candidatesTokenCount": 12,
                    "thoughtsTokenCount": 7,
                    "totalTokenCount": 22,
                }
            },
            (10, 12, 7),
        ),
        (CHAT, {"usage": USAGE | {"total_tokens": 1400}}, (1000, 400, 300)),
        (
            CHAT,
            {"usage": USAGE | {"total_tokens": 1400, "completion_tokens_details": {"reasoning_tokens": 300}}},
            (1000, 400, 300),
        ),
        (
            CHAT,
            {"usage": USAGE | {"total_tokens": 1100, "completion_tokens_details": {"reasoning_tokens": 60}}},
            (1000, 100, 60),
        ),
        (
            CHAT,
            {"usage": USAGE | {"total_tokens": 1600, "prompt_tokens_details": {"cached_tokens": 500}}},
            (1500, 100, 0),
        ),
        (RESPONSES + "/compact", {"output": [], "usage": {"input_tokens": 900, "output_tokens": 50}}, (900, 50, 0)),
    ],
)
def test_every_token_is_counted_once(path, answer, wanted):
    tokens = turn(path, answer).tokens
    assert (tokens.input, tokens.output, tokens.reasoning) == wanted


def test_iterations_are_summed_and_each_is_priced_by_its_model():
    own = {"input_tokens": 10, "output_tokens": 1}
    more = [{"type": "compaction", "input_tokens": 100, "output_tokens": 2}, {"model": "advisor", "input_tokens": 1000}]
    start = {"type": "message_start", "message": {"model": "m", "usage": own}}
    read = turn(MESSAGES, stream(start, {"type": "message_delta", "usage": own | {"iterations": [*more, own]}}))
    prices = {"m": ModelPrice(input=1e6, output=0), "advisor": ModelPrice(input=2e6, output=0)}
    assert (read.tokens.input, read.tokens.output, turn_cost(read, prices)) == (1110, 3, 2110)
    assert turn_cost(read, {"m": prices["m"]}) is None


def test_the_service_tier_changes_the_price_and_one_that_is_not_listed_has_none():
    def cost(tier):
        return turn_cost(turn(CHAT, {"model": "gpt-5.4", "service_tier": tier, "usage": USAGE}), {})

    assert cost("flex") * 2 == pytest.approx(cost("default")) and cost("priority") / 2 == pytest.approx(cost(None))
    assert cost("scale") is None


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "::1", "192.168.1.5", "gpu.lan"])
def test_a_local_model_has_no_list_price(host):
    answer = {"model": "gpt-oss-20b", "usage": USAGE}
    assert turn_cost(turn(CHAT, answer), {}) > 0 and turn_cost(turn(CHAT, answer, f"http://{host}"), {}) is None
    assert turn_cost(turn(CHAT, answer, f"http://{host}"), {"*": ModelPrice(input=0, output=0)}) == 0


@pytest.mark.parametrize("error", ["", "Connection reset"])
@pytest.mark.parametrize(
    ("path", "answer"),
    [
        (GEMINI, stream({"candidates": [TEXT], "usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 9}})),
        (GEMINI, json.dumps([{"candidates": [TEXT]}] * 2).encode()[:-9]),
        (CHAT, stream({"choices": [{"delta": {"content": "Hi"}, "finish_reason": None}]})),
        (CHAT, stream({"choices": [{"delta": {}, "finish_reason": "error", "error": {"message": "Down"}}]})),
    ],
)
def test_a_stream_that_was_cut_off_is_no_answer(path, answer, error):
    assert turn(path, answer, error=error).error


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        (GEMINI, stream({"candidates": [TEXT]}, {"candidates": [{"finishReason": "STOP"}]})),
        (GEMINI, stream({"candidates": [TEXT | {"finish_reason": "STOP"}]})),
        (
            CHAT,
            b": OPENROUTER PROCESSING\n\n"
            + stream({"choices": [{"delta": {"content": "Hi"}}], "error": None}, b"[DONE]"),
        ),
        (
            CHAT,
            {
                "choices": [
                    {
                        "message": {
                            "content": [
                                {"type": "thinking", "thinking": [{"text": "Hm"}]},
                                {"type": "text", "text": "Hi"},
                            ]
                        }
                    }
                ]
            },
        ),
        (
            RESPONSES,
            stream(
                {"type": "response.created"},
                {"type": "response.output_text.delta", "delta": "Hi"},
                {"type": "response.done"},
            ),
        ),
        (
            MESSAGES,
            stream(
                {"type": "message_start", "message": {}},
                {"type": "content_block_delta", "index": 0, "delta": {"text": "Hi", "thinking": None}},
                {"type": "message_stop"},
            ),
        ),
    ],
)
def test_a_valid_answer_is_no_error(path, answer):
    assert (turn(path, answer).error, turn(path, answer).text) == ("", "Hi")


def test_whole_calls_that_share_an_index_stay_apart():
    calls = [{"index": 0, "id": name, "function": {"name": "sh", "arguments": "{}"}} for name in "ab"]
    assert [call.id for call in turn(CHAT, {"choices": [{"message": {"tool_calls": calls}}]}).calls] == ["a", "b"]
