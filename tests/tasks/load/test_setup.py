"""Which model and which API an agent gets."""

import pytest

from helpers.lab import ROOT
from helpers.tasks import EXAMPLE, record_in, write_files, write_task
from shellproof.errors import InputError
from shellproof.tasks.load.loading import load_task
from shellproof.tasks.load.setup import Options, make_setup
from shellproof.tasks.traffic.reader import read_transcript

CHAT_RECORDING = ROOT / "tests/data/tasks/run-format-1-with-flows/cc.flow"


@pytest.fixture
def setup(monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "DASHSCOPE_API_KEY"):
        monkeypatch.setenv(name, "dummy")
    return lambda agent, **options: make_setup(load_task(EXAMPLE), Options(agent=agent, prompt="Go.", **options))


@pytest.mark.parametrize("agent", ["qwen", "pi", "opencode"])
def test_the_model_is_left_to_an_agent_that_has_a_default(setup, agent):
    made = setup(agent)
    values = made.values(None)
    assert (
        made.model == "" and "--model" not in " ".join(made.command(values)) and "OPENAI_MODEL" not in made.env(values)
    )


def test_a_script_or_an_old_recording_keeps_chat_completions(setup):
    scripted = setup("pi", model="m", model_script=EXAMPLE / "script.yaml")
    for made, model in ((scripted, "m"), (setup("pi", replay=CHAT_RECORDING), "stand-in-1")):
        assert made.command(made.values(None))[:5] == ["pi", "--provider", "lab", "--model", model]


@pytest.mark.parametrize("agent", ["copilot", "opencode", "pi"])
def test_a_named_model_keeps_the_agents_own_format(setup, agent):
    assert setup(agent, model="m").agent.file == setup(agent).agent.file == setup(agent, provider="openai").agent.file


@pytest.mark.parametrize(("target", "told"), [("http://127.0.0.1:1/v1", True), ("http://localhost:2", False)])
def test_an_agent_is_told_when_its_own_api_is_behind_the_proxy(tmp_path, monkeypatch, target, told):
    monkeypatch.setenv("STANDIN_KEY", "dummy")
    own_api = {"own_api": {"env": {"OWN": "1"}, "arguments": ["--own"]}}
    made = make_setup(load_task(write_task(tmp_path, target, own_api)), Options(prompt="Go."))
    assert ("OWN" in made.env(made.values(None)), "--own" in made.command(made.values(None))) == (told, told)


def test_edited_settings_are_another_set_up(setup, tmp_path):
    def fingerprint(folder, text):
        return setup("pi", settings=write_files(tmp_path / folder, {"AGENTS.md": text})).fingerprint

    assert fingerprint("a", "Be brief.") == fingerprint("b", "Be brief.") != fingerprint("a", "Be thorough.")


def test_the_provider_brings_its_own_api(setup):
    assert setup("opencode", provider="anthropic").origin == "https://api.anthropic.com"
    with pytest.raises(InputError, match="Did you mean 'anthropic'"):
        setup("pi", provider="antropic")


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("agent", "provider", "wire", "model"),
    [
        *((agent, "openai", "responses", "") for agent in ("pi", "opencode", "copilot")),
        *((agent, "anthropic", "anthropic", "") for agent in ("pi", "opencode", "copilot")),
        *((agent, "google", "gemini", "my-model") for agent in ("pi", "opencode")),
    ],
)
def test_an_agent_solves_the_example_through_each_provider(cli, warm, tmp_path, agent, provider, wire, model):
    choices = ("--agent", agent, "--provider", provider, "--model", model)
    done = cli("task", "run", EXAMPLE, *choices, "--scripted", "--web-port", 0, "--out", "out", timeout=3000)
    assert done.returncode == 0, done.stdout + done.stderr
    record = record_in(tmp_path / "out")
    assert record["solved"] and record["model"] and record["model"] == (model or record["model"])
    assert {turn.wire for turn in read_transcript(tmp_path / "out/cc.flow")} == {wire}


# Like vix, this client fails at once if its daemon isn't listening yet. It runs the model's calls of `bash`.
VIX = """#!/usr/bin/env python3
import json, os, socket, subprocess, sys, urllib.request
socket.socket(socket.AF_UNIX).connect("/tmp/vixd.sock")
assert sys.argv[1] == "-p" and sys.argv[3:] == ["--output-format", "stream-json"]
body = {"model": "m", "tools": [{"name": "bash"}], "messages": [{"role": "user", "content": sys.argv[2]}]}
while True:
    url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
    last = json.load(urllib.request.urlopen(url, json.dumps(body).encode()))["content"][-1]
    if last["type"] == "text":
        break
    subprocess.run(["bash", "-c", last["input"]["command"]])
print(json.dumps({"type": "event.stream_chunk", "data": {"text": last["text"]}}))
"""
VIXD = """#!/usr/bin/env python3
import socket, time
time.sleep(1)
listener = socket.create_server("/tmp/vixd.sock", family=socket.AF_UNIX)
time.sleep(9999)
"""


@pytest.mark.heavy
def test_a_stand_in_for_vix_runs_headless(cli, warm, tmp_path):
    source = write_files(tmp_path / "bin", {"vix": VIX, "vixd": VIXD})
    done = cli(
        "task", "run", EXAMPLE, "-a", "vix", "--agent-source", source, "--scripted", "--web-port", 0, "--out", "o"
    )
    assert (done.returncode, record_in(tmp_path / "o")["solved"]) == (0, True), done.stdout + done.stderr
    assert "\nThe tests pass, and CHANGES.md says what changed.\n" in done.stdout
