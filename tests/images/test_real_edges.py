"""Real harnesses under a policy that forbids a command, and under a cancel that overtakes its run."""

import json

import pytest

from helpers.lab import ROOT

pytestmark = pytest.mark.heavy

ASKS = {"agent": {"build": {"permission": {"bash": {"touch *": "ask"}}}}}
DENIES = {"permissions": {"deny": ["Bash(touch x)"]}}


@pytest.mark.parametrize(
    ("adapter", "file", "settings", "words"),
    [
        ("opencode", ".config/opencode/opencode.json", ASKS, "The user rejected permission"),
        ("claude-code", ".claude/settings.json", DENIES, "has been denied"),
        ("qwen", ".qwen/settings.json", DENIES, "denied by permission rules"),
    ],
)
def test_a_forbidden_command_is_refused_in_the_agents_words(cli, engine, tmp_path, adapter, file, settings, words):
    (tmp_path / "settings.json").write_text(json.dumps(settings))
    done = cli("probe", "-a", adapter, "--home", f"{file}=settings.json", "touch x")
    assert "harness said: refused" in done.stdout and words in done.stdout


def test_mini_swe_agents_submission_is_no_crash(lab):
    [step] = lab.probe(["echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT; echo patch"], "mini-swe-agent").steps
    assert (step.outcome, step.output) == ("exited", "patch\n")


@pytest.mark.parametrize("adapter", ["pydantic", "openai-agents", "codex-app-server"])
def test_an_early_cancel_breaks_no_adapter(lab, adapter):
    results = lab.run(ROOT / "tests" / "data" / "reference" / "cancel-at-once.yaml", adapter, repeat=3)
    assert [each.reason for each in results if each.verdict == "error"] == []
