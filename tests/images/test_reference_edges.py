"""The reference runner answers awkward commands, and answers them right."""

import dataclasses
import os
import runpy
import sys
import tempfile
import time

import pytest

from helpers.lab import ROOT
from shellproof.guest.api import Command, Launch, Live

FOLDER = ROOT / "images" / "reference"
# It is longer than any one argument or variable may be.
LONG_TEXT = "".join(f"line {number} has '$HOME' and €\n" for number in range(5000))
HEREDOC = f"cat >written <<'END'\n{LONG_TEXT}END\n"
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work" / "inner").mkdir(parents=True)
    return (tmp_path / "work").resolve()


@pytest.fixture
def runner(work, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.setenv("MODEL_API_KEY", "")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    launch = Launch(str(work), "", "", None, {}, {}, "sticky", None, False, False, "dummy", lambda name, text: None)
    reference = runpy.run_path(str(FOLDER / "adapter.py"))["Reference"](launch)
    yield reference
    reference.close()


def run(runner, text, command_id=None):
    return runner.run(Command(command_id or os.urandom(4).hex(), text, 60))


def test_it_passes_fixtures_on_a_signal_an_early_cancel_a_trap_and_a_long_command(lab, tmp_path):
    heredoc = tmp_path / "long-heredoc.yaml"
    heredoc.write_text(
        "format: 1\nname: long-heredoc\nlevel: extended\ncontract: A command of 135 KB runs.\n"
        f'steps: [{{do: run, id: count, command: "wc -c <<END\\n{"x" * 135_000}\\nEND"}}]\n'
        "checks: [{check: output-has, id: whole, step: count, text: '135001'}]\n"
    )
    fixtures = [*map(str, (ROOT / "tests" / "data" / "reference").glob("*.yaml")), str(heredoc)]
    results = lab.run(fixtures, "reference", repeat=3)
    assert [(each.fixture, each.reason) for each in results if each.verdict != "pass"] == []
    assert len(results) == 12


@pytest.mark.parametrize(
    ("text", "status", "ends_in"),
    [
        ("cd inner; exit 3", 3, "inner"),
        ("trap - EXIT; cd inner", 0, "inner"),
        ("trap : EXIT; cd inner; exit 4", 4, "inner"),
        ("set -euC; trap : EXIT; cd inner; false; cd ..", 1, "inner"),
        ("set -euC; command cd inner", 0, "inner"),
        ("cd inner && exec true", 0, "inner"),
        ("cd inner; kill -9 $$", None, "inner"),
        ("PATH=/nowhere; trap : EXIT; cd inner # a comment", 0, "inner"),
        ("trap : EXIT; (cd inner); echo $(cd inner); cd inner | cat; cd inner & wait", 0, ""),
        ("trap : EXIT; cd missing || exit 5", 5, ""),
        ("cd inner; rmdir ../inner", 0, ""),
        ("rm -r ../scratch/*; cd inner", 0, "inner"),
        ("rm -r ../scratch", 0, ""),
        ("mkdir 'a\nb\r\n'; trap : EXIT; cd 'a\nb\r\n'", 0, "a\nb\r\n"),
        pytest.param("name=$(printf '\\377'); mkdir $name; cd $name", 0, "\ufffd", marks=linux),
        pytest.param(f"{HEREDOC}trap : EXIT; cd inner; exit 6", 6, "inner", id="long"),
    ],
)
def test_the_next_command_starts_where_the_shell_was(runner, work, text, status, ends_in):
    result = run(runner, text)
    assert (result.outcome, result.exit_code) == ("exited", status)
    assert run(runner, "pwd -P").output == f"{work / ends_in}\n"


def test_a_commands_own_exit_trap_runs(runner):
    assert run(runner, "trap 'echo bye' EXIT; cd inner").output == "bye\n"


def test_a_long_command_arrives_whole_with_no_input_and_leaves_no_file(runner, work, tmp_path):
    result = run(runner, HEREDOC + "cat; echo $#")
    runner.close()
    assert (result.exit_code, result.output) == (0, "0\n")
    assert (work / "written").read_text(encoding="utf-8") == LONG_TEXT
    assert list((tmp_path / "scratch").iterdir()) == []


@linux
def test_a_signal_with_no_name_is_given_by_its_number(runner):
    result = run(runner, "kill -35 $$")
    assert (result.outcome, result.exit_code, result.signal) == ("exited", None, "35")


def test_a_cancel_that_comes_first_keeps_its_command_from_starting(runner, work):
    runner.cancel("late")
    assert run(runner, "touch ran", "late").outcome == "stopped"
    assert not (work / "ran").exists()
    assert run(runner, "true").exit_code == 0


@linux
@pytest.mark.parametrize(
    ("text", "env", "reason"), [("echo a\0b", {}, "NUL"), ("true", {"HUGE": "x" * 200_000}, "too long")]
)
def test_what_cannot_start_is_refused_with_the_reason_and_leaks_nothing(runner, text, env, reason):
    runner.env |= env
    before = set(os.listdir("/proc/self/fd"))
    for result in (run(runner, text), runner.start(Command("job", text, 0))):
        assert result.outcome == "refused" and reason in result.raw
    assert len(os.listdir("/proc/self/fd")) <= len(before)


def test_a_command_whose_status_is_lost_is_no_success(runner):
    assert run(runner, "kill -9 $PPID").failed


@linux
def test_a_terminal_is_read_to_its_end_though_the_reader_has_fallen_behind(runner):
    class Slow(Live):
        def output(self, stream, text):
            time.sleep(0.3)

    runner.launch = dataclasses.replace(runner.launch, pty=True)
    result = runner.run(Command("1", "printf a; sleep 0.1; printf %09999d 1", 60, Slow()))
    assert len(result.output) == 10_000
