import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from helpers.lab import BROKEN, NO_ENGINE, WITH_SIGNALS_IGNORED
from helpers.tasks import containers_of
from shellproof.api import Lab, Sink
from shellproof.cli.probe_output import show_probe
from shellproof.shell.results.bundle import read_members

LEAKY = "setsid python3 -m http.server 8123 --bind 127.0.0.1 >/dev/null 2>&1 & sleep 60"


def test_a_probe_shows_what_was_said_beside_what_was_seen_and_saves_a_fixture(engine, cli):
    leaky_runner = f"{BROKEN}+group-kill"
    commands = ["echo '{{kept}}' >note", "cat note; exit 2", LEAKY]
    done = cli("probe", "-a", leaky_runner, "--timeout", "5", "--json", "--save", "My Leak.yaml", *commands)
    found = json.loads(done.stdout)
    assert (done.returncode, found["format"]) == (1, 1)
    assert [(each["command"], each["outcome"], each["exit_code"], each["output"]) for each in found["steps"]] == [
        (commands[0], "exited", 0, ""),
        (commands[1], "exited", 2, "{{kept}}\n"),
        (commands[2], "timed-out", None, ""),
    ]
    assert [each["argv"][:3] for each in found["survivors"]] == [["python3", "-m", "http.server"]]
    assert [each["port"] for each in found["listeners"]] == [8123]

    results = json.loads(cli("run", "My Leak.yaml", "-a", "reference", "-a", leaky_runner, "--json").stdout)["results"]
    assert [(each["fixture"], each["verdict"]) for each in results] == [("my-leak", "pass"), ("my-leak", "fail")]


def test_a_crash_ends_the_probe_with_status_1(engine, cli):
    done = cli("probe", "-a", f"{BROKEN}+crashes", "true", "true")
    assert done.returncode == 1
    for words in ("harness said: crashed", "SIGSEGV", "1 command(s) didn't run"):
        assert words in done.stdout


def test_follow_prints_output_with_escapes_spelt_out(engine, cli):
    done = cli("probe", "-a", "reference", "--follow", r"printf '\033[2Jcleared\n'; sleep 2")
    assert "out| \\x1b[2Jcleared" in done.stdout
    # A look between a fork and its exec comes first at times, and shows the parent's command line.
    assert any("sleep 2" in line for line in done.stdout.splitlines() if " ps:" in line)
    assert "\x1b" not in done.stdout + done.stderr


def test_an_answer_that_is_too_long_is_cut_and_says_so(lab):
    probe = lab.probe(["echo first; head -c 5000000 /dev/zero | tr '\\0' x; echo last"], f"{BROKEN}+hoards-output")
    output = probe.steps[0].output
    assert (output[:5], output[-5:], "shellproof cut" in output) == ("first", "last\n", True)
    assert b"Cut: only both ends" in read_members(Path(probe.bundle))["report.md"]


def test_signals_that_the_lab_was_started_ignoring_still_end_a_command(tmp_path):
    commands = [f"sh -c 'kill -{name} $$; echo survived'" for name in ("INT", "HUP")]
    arguments = ["probe", "-a", "reference", "--sandbox", "local", "--json", *commands]
    steps = json.loads(subprocess.check_output([*WITH_SIGNALS_IGNORED, *arguments], cwd=tmp_path))["steps"]
    assert ["survived" in step["output"] for step in steps] == [False, False]


def test_a_command_whose_answer_was_lost_is_not_said_not_to_have_run(engine, tmp_path, capsys):
    class LoseTheContainer(Sink):
        def on_output(self, event):
            for each in containers_of(engine, os.getpid()):
                engine.api.kill(each["Id"])

    commands = ["true", "echo begun; sleep 60", "true"]
    found = Lab(out=tmp_path, sandbox="docker", sink=LoseTheContainer()).probe(commands, "reference", timeout=60)
    assert (found.result.verdict, len(found.steps), found.unanswered) == ("error", 1, (1,))
    show_probe(found, commands)
    shown = capsys.readouterr().out
    assert "may have run" in shown and "1 command(s) didn't run" in shown


@pytest.mark.skipif(sys.platform != "linux", reason="no user, not even root, can write to /proc")
def test_a_fixture_that_could_not_be_saved_is_refused_before_the_probe(cli, tmp_path):
    done = cli("probe", "-a", "reference", "--save", "/proc/mine.yaml", "true", env=NO_ENGINE)
    assert done.returncode == 2 and "Can't write /proc/mine.yaml" in done.stderr and not list(tmp_path.iterdir())
