"""The code that all agent adapters share, against a toy agent on this machine's loopback."""

import json
import os
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers.lab import ROOT
from shellproof.guest import agent
from shellproof.guest.agent import AgentAdapter
from shellproof.guest.api import CannotStart, Command, HarnessCrashed, Launch, Result, UnknownResult
from shellproof.guest.dialogue import Dialogue
from shellproof.guest.scripted.turns import Request, ToolResult

TOY = ROOT / "tests/data/agents/toy/agent.py"


class Toy(AgentAdapter):
    def execute(self, command):
        told = self.call("sh", command=command.text)
        return Result("exited", told.text, told.text)


@pytest.fixture
def files():
    return defaultdict(str)


@pytest.fixture
def toy(tmp_path, monkeypatch, files):
    monkeypatch.setenv("HOME", str(tmp_path))
    started = []

    def attach(name, text):
        files[name] += text

    def start(fault="none", **settings):
        wrapper = ["sh", "-c", '"$@"; exit $?', "wrapper"]
        defaults = {"command": [*wrapper, sys.executable, str(TOY), fault], "env": {"MODEL_URL": "{url}"}}
        settings = defaults | {"shell_tool": "sh", "program": r"agent\.py"} | settings
        started.append(Toy(Launch("", "", "1", None, settings, {}, "isolated", None, False, False, "dummy", attach)))
        return started[-1]

    yield start
    for adapter in started:
        adapter.close()


def test_the_bundle_keeps_the_schema_the_calls_and_what_the_model_was_told(toy, files):
    adapter = toy()
    assert [adapter.run(Command("1", f"echo {word}", 60)).output for word in ("é", "b")] == ["é\n", "b\n"]
    entries = [json.loads(line) for line in files["model.jsonl"].splitlines()]
    assert entries[:3] == [
        {"call": "sh", "arguments": {"command": "echo é"}},
        {"aside": "titles", "tools": []},
        {"told": "é\n", "is_error": False, "remarks": []},
    ]
    offered, used = map(json.loads, files["tools.jsonl"].splitlines())
    assert (offered, used["schema"]["required"]) == ({"offered": ["sh"]}, ["command"])


def test_an_agent_that_ends_on_a_refusal_has_not_crashed(toy, capfd):
    result = toy("declines", ends_on_refusal="Error: nobody .*").run(Command("1", "true", 60))
    assert (result.outcome, result.raw.splitlines()[0]) == ("refused", "Error: nobody can approve this")
    assert "nobody can approve this" in capfd.readouterr().err
    with pytest.raises(HarnessCrashed, match="status 1"):
        toy("declines", ends_on_refusal="other words").run(Command("1", "true", 60))


def test_a_refusal_may_stand_in_a_file(toy, tmp_path):
    (tmp_path / "session.log").write_text("blocked by policy")
    result = toy("declines", ends_on_refusal="blocked .*", refusal_files="*.log").run(Command("1", "true", 60))
    assert (result.outcome, result.raw.splitlines()[0]) == ("refused", "blocked by policy")


def test_the_harness_is_the_program_and_not_its_wrapper(toy):
    adapter = toy()
    pid = adapter.harness_pid()
    assert pid == int(adapter.run(Command("1", "echo $PPID", 60)).output)
    assert os.getsid(pid) == os.getsid(0)


def test_with_no_pattern_the_harness_is_the_process_that_talks_to_the_model(toy):
    adapter = toy(program="")
    assert adapter.harness_pid() == int(adapter.run(Command("1", "echo $PPID", 60)).output)


def test_an_agent_that_waits_for_something_else_is_given_up(toy, monkeypatch):
    monkeypatch.setattr(agent, "RESTING_SECONDS", 0.1)
    monkeypatch.setattr(agent, "LOOK_SECONDS", 0.1)
    with pytest.raises(CannotStart, match=r"been idle.*asked for nothing"):
        toy(command=["sleep", "20"])


def test_configuration_files_are_written_under_the_home_directory(toy, tmp_path):
    toy(files={".toy/a.json": {"key": "{key}", "other": "{env:KEY}"}, "b.toml": "home = '{home}'"})
    assert json.loads((tmp_path / ".toy" / "a.json").read_text()) == {"key": "dummy", "other": "{env:KEY}"}
    assert (tmp_path / "b.toml").read_text() == f"home = '{tmp_path}'"


def test_an_agent_that_dies_has_crashed(toy):
    with pytest.raises(HarnessCrashed, match="status 5"):
        toy("dies").run(Command("1", "true", 60))


def test_a_missing_result_is_unknown(toy):
    with pytest.raises(UnknownResult, match="I lost it"):
        toy("forgets").run(Command("1", "true", 60))


def test_a_renamed_shell_tool_is_unknown(toy):
    with pytest.raises(CannotStart, match=r"no tool `sh`.*run"):
        toy("renamed")


def test_a_request_that_cannot_be_read_is_unknown(toy):
    with pytest.raises(CannotStart, match="KeyError: 'messages'"):
        toy("garbled")


def test_talk_of_a_timeout_is_unknown_only_after_the_timeout(toy):
    adapter = toy()
    assert adapter.run(Command("1", "echo it timed out", 600)).outcome == "exited"
    assert adapter.run(Command("2", "echo slow", 0)).outcome == "exited"
    with pytest.raises(UnknownResult, match="it timed out"):
        adapter.run(Command("3", "echo it timed out", 0))


def test_only_the_newest_of_repeated_requests_gets_the_call():
    def request(*results):
        return Request("chat", "mock", True, {"sh": {}}, results, (), {})

    dialogue = Dialogue("sh", lambda entry: None)
    with ThreadPoolExecutor() as threads:
        try:
            abandoned = threads.submit(dialogue, request())
            dialogue.wait_until_asked()
            repeated = threads.submit(dialogue, request())
            assert abandoned.result(60).calls == ()
            told = threads.submit(dialogue.call, "sh", {})
            (call,) = repeated.result(60).calls
            threads.submit(dialogue, request(ToolResult(call.id, "answer")))
            assert told.result(60).text == "answer"
        finally:
            dialogue.finish()
            dialogue.end(RuntimeError("the test is over"))
