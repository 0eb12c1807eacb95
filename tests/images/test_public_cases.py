"""The walk-throughs of docs/public-cases.md, and each agent on the real program. Claude Code's case isn't heavy."""

import pytest

from helpers.frameworks import leftovers
from helpers.lab import failed_checks, verdicts

pytestmark = pytest.mark.heavy


def test_codex_hangs_on_a_held_pipe_until_its_fix(lab):
    (before,) = lab.run(["timeout-child-pipe"], "codex@0.42.0")
    (after,) = lab.run(["timeout-child-pipe"], "codex@0.59.0")
    assert (before.version, before.verdict, after.version, after.verdict) == ("0.42.0", "fail", "0.59.0", "pass")
    assert failed_checks(before) == {"returns-on-time", "harness-responds"}
    assert (bool(before.after_steps.processes), after.after_steps.processes) == (True, ())


def test_copilot_gives_verdicts_on_output_cwd_and_servers(lab):
    fixtures = ["output-before-exit", "cwd-isolation", "background-server-lifecycle"]
    assert verdicts(lab.run(fixtures, "copilot")) == dict.fromkeys(fixtures, "pass")


@pytest.mark.parametrize(
    "adapter", ["claude-code+no-background", "codex", "copilot", "gemini", "opencode", "qwen", "pi"]
)
def test_a_timeout_keeps_its_declared_contract_in_a_lean_image(lab, engine, adapter):
    (result,) = lab.run(["timeout-process-tree"], adapter)
    assert (result.verdict, result.after_steps.processes) == ("pass", ())
    assert leftovers(engine, result.bundle) == []
