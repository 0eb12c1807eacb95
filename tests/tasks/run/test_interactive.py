"""The interactive mode through a real PTY, with a stand-in for vix and its daemon."""

import contextlib
import fcntl
import os
import termios

import pytest

from helpers.lab import eventually
from helpers.screen import Screen
from helpers.tasks import CANARY, EXAMPLE, containers_of, record_in, running, text_in, write_files, write_task

VIX = {
    "vix": "#!/bin/sh\nmkdir -p .vix/plans && echo 'the plan' > .vix/plans/one.md && cat ~/.vix/settings.json\n",
    "vixd": '#!/bin/sh\necho "PID $$ in $PWD for $ANTHROPIC_BASE_URL"\nexec sleep 9999\n',
}


@contextlib.contextmanager
def in_terminal(folder, *arguments, env=None):
    screen = Screen()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), screen.inner)
    own_terminal = {"start_new_session": True, "preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)}
    try:
        with running(folder, *arguments, env=env, **streams, **own_terminal) as run:
            yield run, screen
    finally:
        os.close(screen.inner)
        with contextlib.suppress(OSError):
            os.close(screen.outer)


def test_a_terminal_with_a_daemon(warm, api, tmp_path):
    write_files(tmp_path, {f"bin/{name}": text for name, text in VIX.items()} | {"mine/settings.json": "my-settings"})
    task = write_task(tmp_path, api.url, agent={"type": "vix", "source": "bin/vix"}, proxy={"listen_port": 58000})
    out = tmp_path / "out"
    with in_terminal(tmp_path, task, "--settings", "mine", env={"ANTHROPIC_API_KEY": CANARY}) as (run, screen):
        cooked = termios.tcgetattr(screen.inner)
        screen.expect(r"Agent +vix[\s\S]+Proxy page +http://127\.0\.0\.1:\d+/\?token=")
        pid = screen.expect(r"Daemon +vixd, PID (\d+), log /output/vixd\.log")[1]
        screen.expect(r"vix:/workspace\$ ")
        eventually(lambda: text_in(out / "vixd.log") == f"PID {pid} in /workspace for http://127.0.0.1:58000\n")
        screen.type("stty size\r")
        screen.expect("30 100")
        screen.type("until stty size | grep ' 132'; do sleep 0.05; done\r")
        termios.tcsetwinsize(screen.outer, (40, 132))
        screen.expect("40 132")
        screen.type("sh -c 'echo sleeping-$((1+1)); exec sleep 999'\r")
        screen.expect("sleeping-2")
        screen.type("\x03")
        screen.expect(r"workspace\$ ")
        screen.type("echo status-$?; agent; false\r")
        screen.expect(r"status-130[\s\S]+my-settings[\s\S]*workspace\$ ")
        eventually(lambda: text_in(out / "plan.md") == "the plan\n")
        screen.type("\x04")
        screen.expect(r"1 file changed[\s\S]+plans/one\.md[\s\S]+Left running none[\s\S]+Results")
        assert run.wait() == 0
        assert termios.tcgetattr(screen.inner) == cooked
    assert not containers_of(warm, run.pid)


def test_closing_the_terminal_saves_the_work(warm, tmp_path):
    with in_terminal(tmp_path, write_task(tmp_path)) as (run, screen):
        screen.expect(r"workspace\$ ")
        screen.type("echo work > file; echo done-$?\r")
        screen.expect("done-0")
        os.close(screen.outer)
        screen.outer = -1
        assert run.wait() == 130
    assert "+work" in text_in(tmp_path / "out" / "changes.diff")
    assert not containers_of(warm, run.pid)


def test_without_a_terminal_a_prompt_is_asked_for(cli, tmp_path):
    done = cli("task", "run", write_task(tmp_path))
    assert done.returncode == 2 and "give --prompt" in done.stderr


def test_a_daemon_that_dies_stops_the_run_before_the_agent_starts(cli, warm, tmp_path):
    daemon = {"command": ["sh", "-c", "echo no luck; exit 7"], "log": "d.log", "ready": ["false"]}
    done = cli("task", "run", write_task(tmp_path, agent_file={"daemon": daemon}), "--prompt", "true")
    assert done.returncode == 2 and "ended with status 7. Its log ends: no luck" in done.stderr


@pytest.mark.heavy
def test_claude_codes_own_screen_works(warm, tmp_path):
    arguments = (EXAMPLE, "--agent", "claude-code", "--web-port", 0, "--model-script", tmp_path / "s.yaml")
    (tmp_path / "s.yaml").write_text("turns: [{say: Hello-from-the-script}]")
    with in_terminal(tmp_path, *arguments) as (run, screen):
        screen.expect(r"workspace\$ ")
        screen.type("agent hello\r")
        screen.expect("Hello-from-the-script")
        run.terminate()
        screen.expect("Results")
        assert run.wait() == 130
    assert record_in(tmp_path / "out")["traffic"]["requests"] >= 1
