"""`--debug`, through a real pseudo-terminal."""

import contextlib
import fcntl
import os
import signal
import subprocess
import sys
import termios

import pytest

from helpers.bundles import FAILING
from helpers.lab import BROKEN, NO_ENGINE
from helpers.screen import Screen
from helpers.tasks import containers_of
from shellproof.shell.results.verify import verify_bundle

TWO_FAILURES = """
format: 1
name: leaks
level: core
contract: A timeout ends the tree.
steps:
  - {do: run, id: slow, command: "{{hold}} child-{{nonce}} >/dev/null 2>&1; true", timeout: 1, spawns: [child]}
  - {do: look, id: afterwards, gone: [child], within: 1}
  - {do: run, id: later, command: touch too-late; false}
checks:
  - {check: exit-code, id: later-succeeds, step: later, equals: 0}
  - {check: gone, id: child-gone, step: afterwards, workloads: [child]}
"""


@contextlib.contextmanager
def in_terminal(folder, *arguments):
    screen = Screen()
    process = subprocess.Popen(
        [sys.executable, "-m", "shellproof", *map(str, arguments), "--debug", "--out", "out"],
        cwd=folder,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        **dict.fromkeys(("stdin", "stdout", "stderr"), screen.inner),
    )
    try:
        yield process, screen
    finally:
        process.kill()
        process.wait()
        os.close(screen.inner)
        os.close(screen.outer)


def test_a_run_stops_at_the_first_failed_check_with_the_survivor_there(engine, tmp_path):
    (tmp_path / "leaks.yaml").write_text(TWO_FAILURES)
    with in_terminal(tmp_path, "run", "leaks.yaml", "--repeat", "2", "-a", f"{BROKEN}+kills-only-shell") as (
        run,
        screen,
    ):
        before = termios.tcgetattr(screen.inner)
        screen.expect("at the check child-gone")
        screen.expect("Only the shell")
        pid = screen.expect(r"Survivors:\s+(\d+) \S+ -IS \S+hold.py")[1]
        screen.expect(r"debug /sandbox/work# ")
        screen.type(f"ps -o stat=,user= -p {pid}; lsof -p {pid} | grep -c /dev/null; timeout 1 strace -p {pid}\r")
        screen.expect(r"S\s+lab\s+3\s")
        screen.expect(f"Process {pid} attached")
        screen.type(f"grep -E 'CapPrm|NoNewPrivs' /proc/{pid}/status\r")
        screen.expect(r"CapPrm:\s+0+\s+NoNewPrivs:\s+1")
        screen.type("stty size; ls too-late; sleep 100\r")
        screen.expect(r"30 100\s+ls: cannot access")
        screen.type("\x03")
        screen.expect("debug /sandbox/work# ")
        assert len(containers_of(engine, run.pid)) == 1
        screen.type("exit\r")
        screen.expect("The lab left nothing behind")
        assert run.wait(60) == 1 and not containers_of(engine, run.pid)
        assert termios.tcgetattr(screen.inner) == before
    [bundle] = tmp_path.glob("out/*.tar.gz")
    assert verify_bundle(bundle).result.reason.startswith("child-gone")


def test_a_probe_stops_after_its_last_command_and_sigterm_removes_the_container(engine, tmp_path):
    with in_terminal(
        tmp_path, "probe", "-a", BROKEN.as_posix() + "+group-kill", "true", "echo made-$((6*7)) >note"
    ) as (run, screen):
        screen.expect("after its last command")
        screen.expect("debug /sandbox/work# ")
        screen.type("cat note\r")
        screen.expect("made-42")
        run.send_signal(signal.SIGTERM)
        assert run.wait(60) == 130 and not containers_of(engine, run.pid)


@pytest.mark.heavy
def test_a_replay_opens_the_shell_and_a_pass_opens_none(engine, tmp_path):
    with in_terminal(tmp_path, "replay", FAILING, "-a", BROKEN) as (run, screen):
        screen.expect("at the check tree-gone")
        screen.expect("debug /sandbox/work# ")
        screen.type("\x04")
        screen.expect("The verdict repeats")
        assert run.wait(60) == 1
    with in_terminal(tmp_path, "run", "output-before-exit", "-a", f"{BROKEN}+group-kill") as (run, screen):
        screen.expect("PASS")
        assert run.wait(60) == 0 and "Stopped" not in screen.text


@pytest.mark.parametrize(
    "arguments", [("run", "-a", "reference"), ("probe", "-a", "reference", "true"), ("replay", FAILING)]
)
def test_with_no_terminal_it_refuses_before_it_runs_anything(cli, tmp_path, arguments):
    done = cli(*arguments, "--debug", env=NO_ENGINE)
    assert done.returncode == 2 and "needs a POSIX terminal" in done.stderr
    assert not list(tmp_path.iterdir())
