"""Each adapter's parsing, on answers recorded from the real harness (tests/data/frameworks)."""

import json
import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.frameworks import answers_of
from helpers.lab import ROOT
from shellproof.guest.api import UnknownResult
from shellproof.guest.raw import as_raw

NAMES = ("mini-swe-agent", "deepagents", "swe-rex", "langchain", "openhands")
MINI, DEEP, REX, CHAIN, HANDS = map(answers_of, NAMES)
# The run's nonce is written as N.
BOTH = "out-N\nerr-N\n"


def recorded(adapter, case):
    text = (ROOT / "tests" / "data" / "frameworks" / f"{adapter}.json").read_text(encoding="utf-8")
    return json.loads(re.sub(r"-[0-9a-f]{8}\b", "-N", text))["answers"][case]


def in_session(answer):
    return REX.of_session(answer, "job")


def observed(answer):
    return HANDS.of_observation(answer, "job")


CASES = [
    ("mini-swe-agent", "exit-3", MINI.of_execute, "exited", {"exit_code": 3, "output": BOTH}),
    ("mini-swe-agent", "timeout", MINI.of_execute, "timed-out", {"exit_code": None, "output": BOTH}),
    ("mini-swe-agent", "signal", MINI.of_execute, "exited", {"exit_code": -9}),
    ("mini-swe-agent", "no-cwd", MINI.of_execute, "refused", {"exit_code": None}),
    ("deepagents", "exit-3", DEEP.of_execute, "exited", {"exit_code": 3, "output": "out-N\n\n[stderr] err-N"}),
    ("deepagents", "silent", DEEP.of_execute, "exited", {"exit_code": 0, "output": ""}),
    ("deepagents", "timeout", DEEP.of_execute, "timed-out", {"exit_code": 124, "output": ""}),
    ("deepagents", "signal", DEEP.of_execute, "exited", {"exit_code": -9, "output": ""}),
    ("deepagents", "bad-bytes", DEEP.of_execute, "exited", {"failed": True, "exit_code": 1}),
    ("deepagents", "no-cwd", DEEP.of_execute, "refused", {}),
    ("swe-rex", "exit-3", REX.of_execute, "exited", {"exit_code": 3, "output": BOTH}),
    ("swe-rex", "timeout", REX.of_execute, "timed-out", {"exit_code": None, "output": ""}),
    ("swe-rex", "signal", REX.of_execute, "exited", {"exit_code": -9}),
    ("swe-rex", "no-cwd", REX.of_execute, "refused", {}),
    ("swe-rex", "session-exit-3", in_session, "exited", {"exit_code": 3, "output": BOTH}),
    ("swe-rex", "session-timeout", in_session, "still-running", {"job": "job", "output": ""}),
    ("swe-rex", "session-interrupt", REX.of_interrupt, "stopped", {"exit_code": None}),
    ("langchain", "exit-3", CHAIN.of_tool_message, "exited", {"exit_code": 3, "failed": True}),
    ("langchain", "silent", CHAIN.of_tool_message, "exited", {"exit_code": 0, "output": "", "failed": False}),
    ("langchain", "shell-died", CHAIN.of_tool_message, "exited", {"exit_code": 1, "output": ""}),
    ("langchain", "timeout", CHAIN.of_tool_message, "timed-out", {"exit_code": None}),
    ("openhands", "exit-3", observed, "exited", {"exit_code": 3, "job": None}),
    ("openhands", "timeout", observed, "still-running", {"exit_code": None, "job": "job"}),
    ("openhands", "look", observed, "still-running", {"output": "", "job": "job"}),
    ("openhands", "ctrl-c", observed, "stopped", {"exit_code": 130}),
    ("openhands", "nothing-runs", observed, "refused", {"output": ""}),
    ("openhands", "tmux-exit-3", observed, "exited", {"exit_code": 3, "output": BOTH.strip()}),
    ("openhands", "tmux-reset", observed, "exited", {"exit_code": None, "failed": True}),
]


@pytest.mark.parametrize(
    ("adapter", "case", "parse", "outcome", "fields"), CASES, ids=[f"{a}-{c}" for a, c, *_ in CASES]
)
def test_a_recorded_answer_is_read_and_kept(adapter, case, parse, outcome, fields):
    answer = recorded(adapter, case)
    result = parse(answer)
    assert (result.outcome, {name: getattr(result, name) for name in fields}) == (outcome, fields)
    assert json.loads(result.raw) == answer


def says(text):
    return {"content": [{"type": "text", "text": text}]}


@pytest.mark.parametrize(
    ("parse", "answer"),
    [
        (MINI.of_execute, {"stdout": "NEW", "returncode": 0}),
        (MINI.of_execute, {"output": "NEW", "returncode": -1, "exception_info": "Stopped."}),
        (DEEP.of_execute, {"output": "NEW: out of time", "exit_code": 124}),
        (REX.of_execute, {"output": "NEW", "exit_code": 0}),
        (in_session, {"text": "NEW"}),
        (CHAIN.of_tool_message, {"content": "", "status": "success", "artifact": {"NEW": 0}}),
        (observed, says("") | {"is_error": False, "exit_code": -1, "metadata": {"suffix": "[NEW: killed.]"}}),
    ],
)
def test_an_unknown_answer_is_quoted_and_not_judged(parse, answer):
    with pytest.raises(UnknownResult, match="NEW"):
        parse(answer)


@pytest.mark.parametrize(
    ("adapter", "case", "parse", "field"),
    [
        ("deepagents", "timeout", DEEP.of_execute, "output"),
        ("swe-rex", "timeout", REX.of_execute, "message"),
        ("swe-rex", "timeout", REX.of_execute, "stdout"),
        ("swe-rex", "session-timeout", in_session, "message"),
        ("langchain", "timeout", CHAIN.of_tool_message, "content"),
    ],
)
@pytest.mark.parametrize("form", ["{}\n\nso far", "so far\n\n{}"])
def test_output_that_comes_with_a_timeout_is_passed_on(adapter, case, parse, field, form):
    answer = recorded(adapter, case)
    result = parse(answer | {field: form.format(answer.get(field, ""))})
    assert (result.outcome, "so far" in result.output) == (parse(answer).outcome, True)


def test_an_error_in_place_of_the_output_is_passed_on():
    assert "can't decode byte" in DEEP.of_execute(recorded("deepagents", "bad-bytes")).output
    assert "terminal session was reset" in observed(recorded("openhands", "tmux-reset")).output
    assert "output exceeded" in answers_of("pydantic").of_failure("The output exceeded 10 MiB.").output


def test_what_a_busy_openhands_terminal_has_printed_comes_with_its_refusal():
    result = observed(says("so far") | {"is_error": True, "exit_code": -1})
    assert (result.outcome, result.output) == ("refused", "so far")


def test_a_stop_that_openai_agents_declines_is_no_exit():
    head = "Chunk ID: a1\nWall time: 0.0 seconds\nProcess exited with code 1\nOutput:\n"
    result = answers_of("openai-agents").of_tool(head + "stdin is not available for this process. Start the command")
    assert (result.outcome, result.exit_code) == ("refused", None)


def test_mini_swe_agent_1_raises_its_timeout():
    result = MINI.of_raised_timeout(subprocess.TimeoutExpired("sleep 9", 1, output=b"so far \xff"))
    assert (result.outcome, result.output) == ("timed-out", "so far \ufffd")


LOOKALIKES = st.lists(
    st.text(max_size=5)
    | st.sampled_from(
        [
            "Error: Command timed out after 1 seconds",
            "Error executing command (OSError): ",
            "\n\nExit code: 124",
            "\n⏳ Process is running.",
            "\n✅ Process 7 has finished execution",
        ]
    )
).map("".join)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(LOOKALIKES)
def test_output_that_looks_like_a_message_stays_output(output):
    deep = DEEP.of_execute({"output": f"{output}\n\nExit code: 124", "exit_code": 124})
    assert (deep.outcome, deep.output) == ("exited", output)


def test_a_flood_is_not_copied_into_the_raw_answer():
    raw = json.loads(as_raw({"output": f"first{'x' * 5_000_000}last", "status": 7}))
    assert len(raw["output"]) < 40_000 and raw["status"] == 7
    assert raw["output"].startswith("first") and raw["output"].endswith("last")
