"""VS Code's terminal tools: their answers as 1.114 words them, and the real editor."""

import pytest

from helpers.frameworks import answers_of, leftovers
from helpers.lab import verdicts
from shellproof.guest.api import UnknownResult

ANSWERS = answers_of("vscode")
SIMPLIFIED = (
    "Note: The tool simplified the command to `echo x`, and this is the output of running that command instead:\n"
)
TIMED_OUT = (
    "Note: This terminal execution was moved to the background using the ID f5-38\nNote: Command timed out after "
    "3000ms and was moved to the background. The command may still be running in terminal ID f5-38.\n\n"
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hello\n\nCommand exited with code 3", ("exited", "hello", 3, None)),
        ("/tmp", ("exited", "/tmp", None, None)),
        ("\n\nCommand produced no output", ("exited", "", None, None)),
        ("\n\nCommand produced no output\nCommand exited with code 1", ("exited", "", 1, None)),
        (SIMPLIFIED + "x", ("exited", "x", None, None)),
        (TIMED_OUT + "so far", ("still-running", "so far", None, "f5-38")),
        ("\nThe command opened the alternate buffer.", ("still-running", "", None, None)),
    ],
)
def test_a_run_is_read(text, expected):
    result = ANSWERS.of_run(text)
    assert (result.outcome, result.output, result.exit_code, result.job) == expected


def test_a_job_is_read():
    assert (
        ANSWERS.of_start(
            "Command is running in terminal with ID=f5\n The command is still running, with output:\nup"
        ).job
        == "f5"
    )
    assert ANSWERS.of_await("Terminal f5 timed out after 50ms. Output collected so far:\nup", "f5").job == "f5"
    assert ANSWERS.of_await("Terminal f5 completed (exit code: 2):\nup", "f5").exit_code == 2
    assert (
        ANSWERS.of_kill("Successfully killed background terminal f5. Final output before termination:\nup").output
        == "up"
    )
    assert ANSWERS.of_kill("Error: No active terminal execution found with ID f5.").outcome == "refused"


def test_an_unknown_wording_gives_no_result():
    with pytest.raises(UnknownResult):
        ANSWERS.of_run("Note: Command timed out in a new way")
    with pytest.raises(UnknownResult):
        ANSWERS.of_thrown("Tool run_in_terminal was not contributed")


@pytest.mark.heavy
def test_the_real_editor_keeps_a_server_and_cancels(lab, engine):
    fixtures = ["background-server-lifecycle", "cancel-running"]
    results = lab.run(fixtures, "vscode", jobs=1)
    assert verdicts(results) == dict.fromkeys(fixtures, "pass")
    assert leftovers(engine, results[0].bundle) == []
