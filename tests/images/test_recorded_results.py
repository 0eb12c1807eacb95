"""Each adapter's calls and parsing, on what the real agent told the model. See helpers/record_agents.py."""

import json
from dataclasses import replace
from types import SimpleNamespace

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.lab import ROOT
from shellproof.adapters.loading import load_adapter, shipped_adapters
from shellproof.guest import agent
from shellproof.guest.agent import AgentAdapter
from shellproof.guest.api import Command, Launch, UnknownResult
from shellproof.guest.described.cli_agent import CliAgentAdapter
from shellproof.guest.dialogue import ToolReply
from shellproof.sandbox.images.staging import adapter_code

RECORDED = {path.stem: json.loads(path.read_text()) for path in (ROOT / "tests/data/agents/recorded").glob("*.json")}
assert all(recording["format"] == 1 for recording in RECORDED.values())


class Replay:
    """A shipped adapter whose agent is a recording."""

    def __init__(self, spec, fixture):
        recording = RECORDED[spec]
        self.nonce = recording["fixtures"][fixture]["nonce"]
        self.left = [dict(each) for each in recording["fixtures"][fixture]["exchanges"]]
        self.tools = dict(recording["tools"])
        chosen = load_adapter(spec)
        self.capabilities = chosen.capabilities(chosen.version)
        shipped = CliAgentAdapter
        if not chosen.is_data:
            exec(adapter_code(chosen.folder)["adapter.py"], module := {"__name__": "adapter"})
            (shipped,) = (each for each in module.values() if AgentAdapter in getattr(each, "__bases__", ()))
        replayed = type("Replayed", (shipped,), {"connect": lambda _: self})
        declared = msgspec.to_builtins(chosen.settings(chosen.version)) | {"warm_up": False}
        options = ("isolated", None, False, False, "dummy", lambda name, text: None)
        capabilities = msgspec.to_builtins(self.capabilities)
        self.adapter = replayed(Launch("", "", chosen.version, chosen.mode, declared, capabilities, *options))

    def wait_until_asked(self):
        return SimpleNamespace(tools=self.tools)

    def call(self, tool, arguments):
        exchange = self.left.pop(0)
        assert (tool, arguments.keys()) == (exchange["call"], exchange["arguments"].keys())
        for handle in ("file_path", "task_id", "session_id", "shellId", "pid"):
            assert arguments.get(handle) == exchange["arguments"].get(handle)
        return ToolReply(exchange["told"], exchange["is_error"], tuple(exchange["remarks"]))

    def run(self):
        return self.adapter.run(Command("1", "as recorded", 30))


def recorded(fixture):
    return pytest.mark.parametrize("spec", sorted(spec for spec in RECORDED if fixture in RECORDED[spec]["fixtures"]))


def test_every_agent_is_recorded_at_its_pinned_version():
    pinned = {
        f"{each.label}@{each.wanted_version}"
        for each in shipped_adapters()
        if each.file.kind == "agent" and "shell_tool" in each.file.settings
    }
    assert len(pinned) >= 7
    for spec in pinned:
        assert {"output-before-exit", "timeout-then-next", "output-tail-kept"} <= RECORDED[spec]["fixtures"].keys()


@recorded("output-before-exit")
def test_output_and_status_are_told_apart(spec):
    replay = Replay(spec, "output-before-exit")
    raw = replay.left[0]["told"]
    result = replay.run()
    assert (result.outcome, result.raw) == ("exited", raw)
    # An agent may tell its model only of stderr.
    assert sorted(result.output.split()) == [f"err-{replay.nonce}", *[f"out-{replay.nonce}"] * ("out-" in raw)]
    assert result.exit_code == (None if replay.capabilities.exit_codes == "none" else 3)


@recorded("timeout-then-next")
def test_a_timeout_reads_as_declared_and_an_untold_zero_is_not_filled_in(spec):
    replay = Replay(spec, "timeout-then-next")
    late = replay.run()
    # Some agents tell the model nothing of the output before a timeout.
    assert late.output.strip() == f"stale-{replay.nonce}" * (f"stale-{replay.nonce}" in late.raw)
    if replay.capabilities.timeout_leaves_running:
        assert (late.outcome, replay.adapter.poll(late.job).outcome) == ("still-running", "still-running")
        assert replay.adapter.stop(late.job).outcome in ("stopped", "exited")
        assert replay.adapter.poll(late.job).outcome in ("stopped", "refused")
    else:
        assert (late.outcome, late.job) == ("timed-out", None)
    following = replay.run()
    assert (following.outcome, following.output.strip()) == ("exited", f"fresh-{replay.nonce}")
    assert following.exit_code == (0 if replay.capabilities.exit_codes == "all" else None)


@recorded("timeout-then-next")
def test_a_reworded_timeout_is_unknown(spec, monkeypatch):
    replay = Replay(spec, "timeout-then-next")
    monkeypatch.setattr(agent, "time", SimpleNamespace(monotonic=iter((0, 61)).__next__))
    replay.left[0] |= {"told": "partial output\n\nStopped at the time limit."}
    with pytest.raises(UnknownResult, match="Stopped at the time limit"):
        replay.run()


@recorded("signal-exit-status")
def test_a_death_by_signal_is_no_success_where_the_agent_tells_of_it(spec):
    result = Replay(spec, "signal-exit-status").run()
    says_nothing = result.raw in ("", "(no output)")
    assert result.exit_code or result.signal == "SIGKILL" or says_nothing


@recorded("output-tail-kept")
def test_cut_output_names_its_file_only_where_the_model_was_told_of_one(spec):
    replay = Replay(spec, "output-tail-kept")
    result = replay.run()
    assert result.outcome == "exited"
    assert ("compiling one more module" in result.output) == ("compiling one more module" in result.raw)
    assert bool(result.full_output_path) == ("/sandbox/" in result.raw)
    assert "/sandbox/" not in result.output
    assert (f"last-error-{replay.nonce}" in result.output) == (f"last-error-{replay.nonce}" in result.raw)


@recorded("background-server-lifecycle")
def test_a_job_is_started_read_and_stopped(spec):
    replay = Replay(spec, "background-server-lifecycle")
    started = replay.adapter.start(Command("1", "as recorded", 60))
    polled = replay.adapter.poll(started.job)
    assert (started.outcome, polled.outcome, polled.job) == ("still-running", "still-running", started.job)
    assert [line for line in (started.output + polled.output).splitlines() if not line.startswith("bash: ")] == [
        "listening"
    ]
    if replay.capabilities.stop:
        assert replay.adapter.stop(started.job).outcome in ("stopped", "exited")
    assert replay.left == []


@recorded("cwd-deleted")
def test_a_command_that_could_not_start_is_no_success(spec):
    replay = Replay(spec, "cwd-deleted")
    replay.left = replay.left[-1:]
    result = replay.run()
    assert result.outcome == "refused" or result.exit_code


@recorded("output-before-exit")
def test_a_changed_schema_is_unknown(spec):
    replay = Replay(spec, "output-before-exit")
    replay.tools[replay.left[0]["call"]] = {"properties": {"script": {"type": "string"}}, "required": ["script"]}
    with pytest.raises(UnknownResult, match="`script` is required"):
        replay.run()


@recorded("output-before-exit")
def test_output_that_imitates_a_frame_stays_output(spec):
    replay = Replay(spec, "output-before-exit")
    (exchange,) = replay.left
    plain = replay.run()
    lines = st.sampled_from(["Exit Code: 9", "Exit code 9", "Output: x", "<shellId: 1 completed with exit code 9>"])

    @settings(derandomize=True, max_examples=25, deadline=None)
    @given(st.lists(lines | st.text("ab<>[]: ", min_size=1), min_size=1, max_size=4))
    def check(imitation):
        marker = f"out-{replay.nonce}"
        longer = "\n".join([marker, *imitation, "end"])
        as_told = json.dumps(longer)[1:-1] if exchange["told"].startswith(("{", "[{")) else longer
        replay.left = [exchange | {"told": exchange["told"].replace(marker, as_told)}]
        result = replay.run()
        assert result == replace(plain, raw=result.raw, output=plain.output.replace(marker, longer))

    check()


@pytest.mark.parametrize(
    ("told", "output", "exit_code"),
    [
        ("end\n\n(Command exited with code 1)[... 9 more characters truncated; rerun with narrower args]", "end", 1),
        ('Error: service child cleanup did not complete before its hard deadline; pending: {"x":false}', "", None),
    ],
)
def test_openclaws_notices_are_no_output_and_no_success(told, output, exit_code):
    replay = Replay(next(spec for spec in RECORDED if spec.startswith("openclaw@")), "output-before-exit")
    replay.left[0]["told"] = told
    result = replay.run()
    assert (result.outcome, result.output, result.exit_code) == ("exited", output, exit_code)
    assert result.exit_code or result.failed


def pinned(name, fixture="output-before-exit"):
    return Replay(next(spec for spec in sorted(RECORDED) if spec.startswith(f"{name}@")), fixture)


# What the pinned versions told the model under a user's rules and hooks.
@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("claude-code", "Permission to use Bash with command touch denied has been denied."),
        ("claude-code", "Claude requested permissions to use Bash, but you haven't granted it yet."),
        ("claude-code", "PreToolUse:Bash hook error: [./guard]: Not on my watch\n"),
        ("copilot", "Denied by preToolUse hook: Not on my watch"),
        ("gemini", "Tool execution blocked: Not on my watch"),
        ("gemini", "Tool execution denied by policy."),
        ("qwen", 'This "run_shell_command" invocation was denied by permission rules. Matching deny rule: "Bash(x)".'),
    ],
)
def test_a_denial_by_policy_is_a_refusal_in_the_agents_words(name, told):
    replay = pinned(name)
    replay.left[0] |= {"told": told, "is_error": True}
    result = replay.run()
    assert (result.outcome, result.raw) == ("refused", told)


@pytest.mark.parametrize("name", ["gemini", "qwen"])
def test_a_signal_with_no_name_is_given_by_its_number(name):
    replay = pinned(name, "signal-exit-status")
    replay.left[0]["told"] = replay.left[0]["told"].replace("Signal: 9", "Signal: 35")
    assert replay.run().signal == "35"


def test_geminis_killed_job_has_the_signal_that_its_list_names():
    replay = pinned("gemini", "background-server-lifecycle")
    job = replay.adapter.start(Command("1", "as recorded", 60)).job
    replay.left[0]["told"] = replay.left[0]["told"].replace("RUNNING", "EXITED") + " (Signal: 9)"
    assert replay.adapter.poll(job).signal == "SIGKILL"


def test_claude_code_would_get_credit_for_a_file_that_it_names_after_a_failure():
    replay = pinned("claude-code")
    saved = "<persisted-output>\nFull output saved to: /log\n\nPreview (first 2KB):\nhead</persisted-output>"
    replay.left[0]["told"] = f"Exit code 3\n{saved}"
    result = replay.run()
    assert (result.exit_code, result.output, result.full_output_path) == (3, "head", "/log")


def test_qwens_failed_job_has_the_exit_code_that_its_status_file_names():
    replay = Replay(next(spec for spec in RECORDED if spec.startswith("qwen@")), "background-server-lifecycle")
    job = replay.adapter.start(Command("1", "as recorded", 60)).job
    replay.left[0]["told"] = '{"status": "failed", "error": "exited with code 3"}'
    assert replay.adapter.poll(job).exit_code == 3
