"""What is proposed from tools' schemas: those of the shipped agents, and a few others."""

import json

import pytest

from helpers.lab import ROOT
from shellproof.shell.discover.proposal import propose_job_calls, propose_tool

RECORDED = ROOT / "tests/data/agents/recorded"


@pytest.mark.parametrize(
    ("agent", "tool", "timeout", "milliseconds", "poll", "stop"),
    [
        ("claude-code@2.1.358", "Bash", "timeout", True, None, "TaskStop"),
        ("cline@3.0.76", "run_commands", None, None, None, None),
        ("codex@0.177.3", "exec_command", "yield_time_ms", True, None, None),
        ("copilot@1.0.102", "bash", "initial_wait", None, "read_bash", "stop_bash"),
        ("opencode@1.19.5", "bash", "timeout", True, None, None),
        ("pi@0.86.1", "bash", "timeout", None, None, None),
        ("qwen@0.24.4", "run_shell_command", "timeout", True, None, "task_stop"),
    ],
)
def test_the_proposal_for_a_real_agent(agent, tool, timeout, milliseconds, poll, stop):
    schemas = json.loads((RECORDED / f"{agent}.json").read_text())["tools"]
    found = {key: seen.value for key, seen in propose_tool(schemas).items()}
    assert (found["shell_tool"], found.get("tool.timeout"), found.get("tool.milliseconds")) == (
        tool,
        timeout,
        milliseconds,
    )
    calls = propose_job_calls(schemas, tool)
    assert [calls.get(kind, {}).get("name") for kind in ("poll", "stop")] == [poll, stop]


def test_one_tool_may_do_all_about_jobs():
    process = {"properties": {"action": {"enum": ["list", "poll", "kill"]}, "session_id": {}}, "required": ["action"]}
    calls = propose_job_calls({"sh": {"properties": {"background": {"type": "boolean"}}}, "process": process}, "sh")
    assert [calls[kind]["arguments"] for kind in ("start", "poll", "stop")] == [
        {"background": True},
        {"action": "poll", "session_id": "{job}"},
        {"action": "kill", "session_id": "{job}"},
    ]


def test_an_editors_command_is_no_shell_command():
    editor = {"properties": {"command": {"enum": ["view", "create"]}, "path": {}}}
    assert propose_tool({"read": {"properties": {"path": {}}}, "editor": editor}) is None
