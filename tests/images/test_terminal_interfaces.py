"""The shipped agents' real terminal interfaces, and Codex's own sandbox."""

import pytest

from helpers.lab import failed_checks

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize("agent", ["claude-code", "copilot", "gemini", "opencode", "pi", "qwen"])
def test_escape_ends_a_command_and_the_session_goes_on(lab, agent):
    [result] = lab.run("cancel-running", f"{agent}+tui")
    assert result.verdict == "pass", result.reason


def test_codex_leaves_a_cancelled_server_running(lab):
    results = lab.run("escape-during-command", ["codex+tui@0.50.0", "codex+tui"])
    assert [failed_checks(result) for result in results] == [{"port-closed", "server-gone"}] * 2


def test_codex_s_sandbox_refuses_a_send_that_works_without_it(cli, engine):
    send = "python3 -c 'import socket; a, b = socket.socketpair(); a.send(b\"x\")'"
    assert "PermissionError" in cli("probe", "-a", "codex@0.59.0+sandbox+tui", send).stdout
    assert "exit code 0" in cli("probe", "-a", "codex@0.59.0", send).stdout


def test_a_sandbox_that_cannot_start_is_an_error_that_says_so(lab):
    [result] = lab.run("output-before-exit", "codex+sandbox")
    assert result.verdict == "error"
    assert "can't start its own sandbox" in result.reason
    assert "Traceback" not in result.reason
