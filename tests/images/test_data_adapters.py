"""Adapters that have no adapter.py: the stand-ins of `new-adapter`, and the shipped ones."""

import json
from types import SimpleNamespace

import pytest

from helpers.lab import ROOT
from shellproof.adapters.loading import load_adapter, shipped_adapters
from shellproof.api import baseline_surprises
from shellproof.cli.commands.catalog.new_adapter import new_adapter
from shellproof.guest.api import Command, UnknownResult
from shellproof.guest.described.mcp_server import McpServerAdapter

COMMANDER = json.loads((ROOT / "tests/data/frameworks/desktop-commander.json").read_text(encoding="utf-8"))["answers"]


def stand_in(folder, kind, right="", wrong=""):
    new_adapter(folder, kind)
    path = folder / "adapter.yaml"
    assert right in path.read_text()
    path.write_text(path.read_text().replace(right, wrong, 1))
    return folder


def line_of(folder, text):
    return (folder / "adapter.yaml").read_text().partition(text)[0].count("\n") + 1


@pytest.mark.parametrize(("kind", "fixture"), [("acp", "cancel-running"), ("mcp", "output-before-exit")])
def test_a_new_adapter_of_each_kind_runs_as_it_is(lab, tmp_path, kind, fixture):
    (result,) = lab.run(fixture, stand_in(tmp_path / "mine", kind))
    assert result.verdict == "pass", result.reason


@pytest.mark.parametrize(
    ("kind", "right", "wrong", "key", "told"),
    [
        ("cli", "{url}/v1", "{url}/v1/models?", "  command:", ["POST /v1/models", "HTTP Error 404"]),
        ("acp", "shell_tool: shell", "shell_tool: bash", "  shell_tool:", ["no tool `bash`", "offers: shell"]),
        ("mcp", "exit code", "exit cod", "    answers:", ["no form", "[exit code 3]"]),
    ],
)
def test_a_mistake_that_shows_in_a_run_is_an_error_with_its_line(lab, tmp_path, kind, right, wrong, key, told):
    folder = stand_in(tmp_path / "mine", kind, right, wrong)
    (result,) = lab.run("output-before-exit", folder)
    assert result.verdict == "error"
    assert all(text in result.reason for text in (f"adapter.yaml:{line_of(folder, key)}: ", *told)), result.reason


def server(settings, *answers):
    """An MCP adapter whose server gives these answers."""
    adapter, left = object.__new__(McpServerAdapter), list(answers)
    adapter.launch = SimpleNamespace(settings=settings, capabilities={})
    arguments = {"command": {}, "timeout_ms": {}, "pid": {"type": "number"}, "offset": {}}
    tools = ("start_process", "read_process_output", "force_terminate")
    adapter._tools = {name: {"properties": arguments} for name in tools}
    adapter._peer = SimpleNamespace(call=lambda method, params: left.pop(0))
    return adapter


def commander(*answers):
    return server(load_adapter("desktop-commander").settings("0.3.5"), *answers)


def says(text, **more):
    return {"content": [{"type": "text", "text": text}, {"type": "text", "text": "A tip."}], **more}


def run(adapter, command="as recorded"):
    return adapter.run(Command("1", command, 30))


def test_a_status_that_takes_a_second_call_joins_the_output_of_the_first():
    result = run(commander(*COMMANDER["exit-3"]))
    assert (result.outcome, result.exit_code, result.output, result.job) == (
        "exited",
        3,
        "out-f35ee3ab\nerr-f35ee3ab\n",
        None,
    )


@pytest.mark.parametrize(
    ("case", "ask", "fields"),
    [
        ("timeout", "run", {"outcome": "still-running", "output": "p <q\n", "job": "47"}),
        ("read-running", "poll", {"outcome": "still-running", "output": "p <q", "job": "47"}),
        ("read-nothing", "poll", {"outcome": "still-running", "output": ""}),
        ("read-killed", "poll", {"outcome": "exited", "signal": "SIGTERM", "exit_code": None, "output": ""}),
        ("terminated", "stop", {"outcome": "stopped"}),
        ("not-terminated", "stop", {"outcome": "refused", "failed": True}),
    ],
)
def test_a_recorded_answer_of_an_mcp_server_is_read_and_kept(case, ask, fields):
    adapter = commander(COMMANDER[case])
    result = run(adapter) if ask == "run" else getattr(adapter, ask)("47")
    assert ({name: getattr(result, name) for name in fields}, json.loads(result.raw)) == (fields, COMMANDER[case])


@pytest.mark.parametrize("answer", [says("NEW"), says("Error: Invalid arguments for it: NEW", isError=True)])
@pytest.mark.parametrize("ask", [run, lambda adapter: adapter.poll("7"), lambda adapter: adapter.stop("7")])
def test_an_unknown_answer_is_quoted_and_not_judged(ask, answer):
    with pytest.raises(UnknownResult, match=r"adapter\.yaml:\d+: .*NEW"):
        ask(commander(answer))


def test_output_that_looks_like_a_notice_stays_output():
    output = "a\n⏳ Process is running.\n✅ Process 7 has finished execution\nb"
    started = f"Process started with PID 7 (shell: sh)\nInitial output:\n{output}\n✅ Process 7 has finished execution"
    result = run(commander(says(started), COMMANDER["exit-3"][1]))
    assert (result.outcome, result.output) == ("exited", output)


def test_an_exit_code_that_no_pattern_takes_is_no_lost_status():
    tool = {"command": "command", "answers": [{"outcome": "exited", "pattern": "(?P<output>.*)"}]}
    adapter = server({"shell_tool": "start_process", "tool": tool}, *[says("Exit code: 3")] * 2)
    assert run(adapter, "make").outcome == "exited"
    with pytest.raises(UnknownResult, match="takes the exit code"):
        run(adapter, "make; (exit 3)")


@pytest.mark.heavy
@pytest.mark.parametrize(
    "name", [each.label for each in shipped_adapters() if each.is_data and (each.folder / "baseline.yaml").exists()]
)
def test_the_core_verdicts_are_those_of_the_baseline(lab, name):
    assert baseline_surprises(lab.run(adapters=name), ROOT / "images" / name / "baseline.yaml") == []
