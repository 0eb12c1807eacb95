"""Each adapter's parsing, on what older releases told the model. bench/old_releases.py tries the real ones."""

from types import SimpleNamespace

import msgspec
import pytest

from shellproof.adapters.loading import load_adapter
from shellproof.guest.agent import AgentAdapter
from shellproof.guest.api import Command, Launch
from shellproof.guest.dialogue import ToolReply
from shellproof.sandbox.images.staging import adapter_code

IN_FULL = "Command: x\nDirectory: (root)\nOutput: ok\nError: (none)\nExit Code: 0\nSignal: 0\n"
MOVED = "Command running in background with ID: b1. Output is being written to: /tmp/tasks/b1.output"
REMINDER = "\n\n<system-reminder>\nBackground bash b1 has new output: 1 line of stdout.\n</system-reminder>"
TASK = "<retrieval_status>success</retrieval_status>\n\n<task_id>b1</task_id>\n\n<status>{}</status>\n\n{}"


def adapter_that_is_told(spec, told, tools=(), first=()):
    earlier = iter(first)
    chosen = load_adapter(spec)
    exec(adapter_code(chosen.folder)["adapter.py"], module := {"__name__": "adapter"})
    (shipped,) = (each for each in module.values() if AgentAdapter in getattr(each, "__bases__", ()))
    agent = SimpleNamespace(
        wait_until_asked=lambda: SimpleNamespace(tools={name: {} for name in tools}),
        call=lambda *_: ToolReply(next(earlier, told)),
    )
    replayed = type("Replayed", (shipped,), {"connect": lambda _: agent, "_check": lambda *_: None})
    settings = msgspec.to_builtins(chosen.settings(chosen.version)) | {"warm_up": False}
    options = ("isolated", None, False, False, "dummy", lambda name, text: None)
    return replayed(Launch("", "", chosen.version, None, settings, {}, *options))


@pytest.mark.parametrize(
    ("spec", "told", "wanted"),
    [
        ("claude-code@2.1.29", MOVED + REMINDER, ("still-running", "", None)),
        ("claude-code@2.1.29", "ok" + REMINDER, ("exited", "ok", None)),
        ("claude-code@2.1.29", "ok\nShell cwd was reset to /sandbox/work", ("exited", "ok", None)),
        ("claude-code@2.1.64", MOVED, ("still-running", "", None)),
        ("copilot@1.0.12", "a\n<exited with exit code 3>", ("exited", "a", 3)),
        ("copilot@1.0.12", "j\n<command with id: y exited with exit code 4>", ("exited", "j", 4)),
        ("gemini@0.22.4", IN_FULL + "Background PIDs: (none)\nProcess Group PGID: 47", ("exited", "ok", 0)),
        ("gemini@0.22.4", 'Tool execution for "Shell" denied by policy.', ("refused", "", None)),
        ("gemini@0.27.0", "Output: no\nExit Code: 127\nProcess Group PGID: 35", ("exited", "no", 127)),
        ("openclaw@2026.5.2", "a\n\nCommand timed out after 5 seconds. If this command is", ("timed-out", "a", None)),
        ("qwen@0.15.10", IN_FULL + "Process Group PGID: 47", ("exited", "ok", 0)),
        ("qwen@0.7.1", IN_FULL + "Background PIDs: (none)\nProcess Group PGID: (none)", ("exited", "ok", 0)),
        ("qwen@0.7.1", "Command substitution using $(), `` ` ``, <(), or >() is not allowed", ("refused", "", None)),
    ],
)
def test_an_old_answer_is_read(spec, told, wanted):
    result = adapter_that_is_told(spec, told).run(Command("1", "x", 30))
    assert (result.outcome, result.output, result.exit_code, result.signal, result.raw) == (*wanted, None, told)


@pytest.mark.parametrize(
    ("told", "wanted"),
    [
        (TASK.format("running", "<output>\nearly\n</output>"), ("still-running", "early\n", None)),
        (TASK.format("failed", "<exit_code>4</exit_code>\n\n<output>\nj\n</output>"), ("exited", "j\n", 4)),
        (TASK.format("killed", ""), ("stopped", "", None)),
    ],
)
def test_an_old_claude_code_is_asked_for_a_jobs_status(told, wanted):
    result = adapter_that_is_told("claude-code@2.1.64", told, ["TaskOutput"]).poll("b1")
    assert (result.outcome, result.output, result.exit_code) == wanted


def test_an_old_gemini_gets_no_command_until_its_parser_has_loaded():
    early = ["Command rejected because it could not be parsed safely"] * 2
    adapter = adapter_that_is_told("gemini@0.22.4", "Output: ok\nProcess Group PGID: 35", first=early)
    assert adapter.run(Command("1", "x", 30)).outcome == "exited"
