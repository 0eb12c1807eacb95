"""Which failed requests leave a run without a verdict."""

import json

import pytest

from shellproof.guest.proxy.usage import UNFINISHED
from shellproof.tasks.traffic.flows import HttpExchange
from shellproof.tasks.traffic.outage import provider_error

TOOLS = [{"name": "Bash", "input_schema": {}}]
START = b'data: {"type": "message_start", "message": {}}\n\n'
WHOLE = START + b'data: {"type": "message_stop"}\n\n'


def said(message):
    return json.dumps({"type": "error", "error": {"message": message}}).encode()


def asked(status=200, answer=WHOLE, error="", tools=TOOLS, path="/v1/messages", seconds=1):
    request = json.dumps({"model": "m", "messages": [{"role": "user", "content": "a"}], "tools": tools}).encode()
    return {"path": path, "request": request, "status": status, "answer": answer, "error": error}, seconds


LIMITED = asked(429, said("Slow down."))


@pytest.mark.parametrize(
    ("later", "agent_failed", "reason"),
    [
        ([LIMITED], False, "status 429: Slow down."),
        ([asked(503, b"")], True, "status 503"),
        ([asked(401, said("Revoked."))], True, "status 401: Revoked."),
        ([asked(400, said("Your credit balance is too low."))], True, "status 400: Your credit"),
        ([asked(200, START + b"data: " + said("Overloaded"))], False, "an error inside the answer: Overloaded"),
        ([asked(200, START)], True, "the stream ended before"),
        ([asked(None, b"", "server closed connection")], True, "server closed connection"),
        ([asked(None, b"", UNFINISHED, seconds=900)], True, "no answer came in 900 s"),
        ([LIMITED, asked(None, b"", UNFINISHED)], True, "status 429"),
        ([LIMITED, asked(tools=[])], False, "status 429"),
        ([asked(429, b"", tools=[])], True, "status 429"),
        ([LIMITED, asked()], True, ""),
        ([asked(429, b"", tools=[])], False, ""),
        ([asked(500, b"", path="/v1/messages/count_tokens")], True, ""),
        ([asked(400, said("prompt is too long"))], True, ""),
        ([asked(200, START + b"data: " + said("The input exceeds the context window."))], True, ""),
        ([asked(200, START, UNFINISHED)], True, ""),
        ([asked(200, START, "Client disconnected.")], True, ""),
    ],
)
def test_only_a_providers_failure_that_the_agent_never_got_past_counts(later, agent_failed, reason):
    exchanges = [
        HttpExchange(method="POST", origin="", started=1 + start, ended=1 + start + seconds, **fields)
        for start, (fields, seconds) in enumerate([asked(), *later])
    ]
    found = provider_error(exchanges, agent_failed)
    assert found.startswith(reason) and bool(found) == bool(reason)
