"""What goes into the agent's container, and what comes out, with the stand-in and no model."""

import json
import os
import signal
import threading

import pytest

from helpers.lab import NO_ENGINE, eventually
from helpers.tasks import (
    CANARY,
    commit,
    containers_of,
    git,
    record_in,
    running,
    text_in,
    tree_of,
    write_files,
    write_task,
)
from shellproof.tasks.headless import run_headless

EVERY_KIND_OF_CHANGE = r"""
set -e
test "$PWD $(cat version)" = "/workspace one"
echo committed >> a && git commit -qam Work
echo staged > staged && git add staged
echo unstaged >> b
printf '\0\1\2' > binary; chmod +x run; rm gone; ln -s /etc/passwd link; echo odd > $'-odd\n"name'
echo forced > forced.log && git add -f forced.log; echo noise > noise.log
git init -q nested && echo inner > nested/file
echo locked > locked && chmod 000 locked
"""


def test_the_diff_holds_every_kind_of_change_since_the_commit(cli, warm, tmp_path):
    origin, scratch = tmp_path / "origin", tmp_path / "scratch"
    start = commit(origin, {"version": "one", "a": "a\n", "b": "b\n", "run": "", "gone": "x", ".gitignore": "*.log\n"})
    commit(origin, {"version": "two"})
    task = write_task(tmp_path / "task", repository={"url": f"file://{origin}", "commit": start[:10]})
    scratch.mkdir()

    done = cli("task", "run", task, "--prompt", EVERY_KIND_OF_CHANGE, "--json", env={"TMPDIR": str(scratch)})

    assert done.returncode == 0, done.stderr
    [results] = (tmp_path / "task" / "results" / "standin").iterdir()
    assert json.loads(done.stdout) | {"results": ""} == record_in(results) | {"results": ""}
    assert (record_in(results)["commit"], record_in(results)["changes"]["left_out"]) == (
        start,
        {"noise.log": "ignored"},
    )
    assert sorted(os.listdir(results)) == ["agent.log", "changes.diff", "run.json"]
    assert not os.listdir(scratch)
    assert str(tmp_path) not in (results / "run.json").read_text()
    git(origin, "checkout", "-q", start)
    git(origin, "apply", results / "changes.diff")
    files = {"version": b"one", "a": b"a\ncommitted\n", "b": b"b\nunstaged\n", ".gitignore": b"*.log\n"}
    files |= {"staged": b"staged\n", "binary": b"\0\1\2", '-odd\n"name': b"odd\n", "forced.log": b"forced\n"}
    files |= {"nested/file": b"inner\n", "locked": b"locked\n"}
    wanted = {name: (content, False) for name, content in files.items()}
    assert tree_of(origin) == wanted | {"run": (b"", True), "link": "/etc/passwd"}
    assert "11 files changed, +8 -1" in cli("task", "verify", results).stdout


def test_links_and_odd_names_reach_nothing_on_the_host(cli, warm, tmp_path):
    outside = write_files(tmp_path / "outside", {"secret.md": "the host's secret"})
    workspace = write_files(tmp_path / "task", {"notes/old.md": "an old plan", ".env": f"KEY={CANARY}"})
    (workspace / "brought").symlink_to(outside / "secret.md")
    settings = write_files(tmp_path / "settings", {"config": "my settings\n"})
    task = write_task(workspace, workspace=".", agent_file={"files": {"~/.standin/config": "the default"}})
    prompt = rf"""
        cat brought .env ~/.standin/config
        ln -s {outside} ~/.standin/plans; ln -s {outside}/secret.md notes/link.md; ln -s /etc/passwd notes/passwd.md
        ln -s {outside} notes/folder; mkfifo notes/pipe.md
        echo odd > $'notes/..\\..\\\e[2J\n\xff.md'; echo long > notes/$(printf 'é%.0s' {{1..126}}).md
        sleep 0.1; echo last > notes/last.md
        rm -rf .git; ln -s {outside} .git; kill -9 $PPID; ls /lab/pristine
    """

    done = cli("task", "run", task, "--prompt", prompt, "--settings", settings, "--out", "out")

    out = tmp_path / "out"
    assert record_in(out)["changes"]["saved"], done.stdout
    assert tree_of(outside) == {"secret.md": (b"the host's secret", False)}
    saved = tree_of(out)
    assert all(isinstance(node, tuple) for node in saved.values())
    assert sorted(saved[plan][0] for plan in record_in(out)["plans"]) == [b"last\n", b"long\n", b"odd\n"]
    assert saved["plan.md"][0] == b"last\n"
    assert not [word for word in ("host's secret", "root:x", CANARY) if word in str(saved) + done.stdout]
    assert "my settings" in done.stdout and "Operation not permitted" in done.stdout
    assert "'/lab/pristine': Permission denied" in done.stdout
    assert "\x1b" not in done.stdout


def test_what_the_agent_leaves_running_is_reported_and_removed(warm, tmp_path):
    prompt = """
        setsid python3 -c "import socket,time; s=socket.create_server(('',4321)); open('up','w'); time.sleep(999)" &
        until test -e up; do sleep 0.05; done
    """
    with running(tmp_path, write_task(tmp_path), "--prompt", prompt) as run:
        assert run.wait() == 0
    left = record_in(tmp_path / "out")["leftovers"]
    assert [each["argv"][0] for each in left["processes"]] == ["python3"]
    assert [each["port"] for each in left["listeners"]] == [4321]
    assert "Ports left   4321" in text_in(tmp_path / "console")
    assert not containers_of(warm, run.pid)


def test_an_agent_at_the_process_limit_still_gives_its_diff(warm, tmp_path):
    prompt = """exec python3 -c "
import subprocess, time
open('file', 'w').write('work')
try:
    while True: subprocess.Popen(['sleep', '999'])
except OSError:
    print('full', flush=True); time.sleep(999)"
    """
    with running(tmp_path, write_task(tmp_path, limits={"processes": 64}), "--prompt", prompt) as run:
        eventually(lambda: "full" in text_in(tmp_path / "out" / "agent.log"), 300)
        run.terminate()
        assert run.wait() == 130
    assert "+work" in text_in(tmp_path / "out" / "changes.diff")


def test_a_missing_program_is_refused_before_anything_is_saved(cli, warm, tmp_path):
    done = cli("task", "run", write_task(tmp_path, agent_file={"headless": ["absent"]}), "--prompt", "x")
    assert done.returncode == 2 and "no program 'absent'" in done.stderr
    assert not (tmp_path / "results").exists()


def test_a_caller_can_stop_a_run(warm, tmp_path):
    stop, folder = threading.Event(), write_task(tmp_path).parent / "standin"
    record = run_headless(
        agent=str(folder),
        workspace=folder,
        prompt='echo "$WORD" > file; cat file; sleep 999',
        env={"WORD": "${literal}"},
        out=tmp_path / "out",
        network="model-only",
        stop=stop,
        on_output=lambda data: stop.set(),
    )
    assert (record.outcome, record.changes.files) == ("interrupted", 1)
    assert text_in(tmp_path / "out" / "agent.log") == "${literal}\n"


def test_a_killed_lab_leaves_no_container(warm, tmp_path):
    with running(tmp_path, write_task(tmp_path), "--prompt", "echo working; sleep 999") as run:
        eventually(lambda: "working" in text_in(tmp_path / "out" / "agent.log"), 300)
        assert containers_of(warm, run.pid)
        run.send_signal(signal.SIGKILL)
    eventually(lambda: not containers_of(warm, run.pid), 300)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"repository": {"url": "origin", "commit": "0123abc"}}, "has no commit, branch or tag '0123abc'"),
        ({"repository": {"url": "origin", "commit": "--all"}}, "has no commit, branch or tag '--all'"),
        ({"repository": {"url": "gone"}}, "can't clone gone"),
        ({"workspace": "gone"}, "gone isn't a folder"),
    ],
)
def test_a_bad_start_is_refused_before_docker_is_needed(cli, tmp_path, keys, message):
    commit(tmp_path / "origin", {"a": ""})
    done = cli("task", "run", write_task(tmp_path, **keys), "--prompt", "true", env=NO_ENGINE)
    assert done.returncode == 2 and "config.yaml:" in done.stderr and message in done.stderr
    assert not (tmp_path / "results").exists()


@pytest.mark.heavy
def test_toolchains_are_added(cli, warm, tmp_path):
    write_files(tmp_path, {"languages/own.Dockerfile": "ARG BASE\nFROM ${BASE}\nRUN ln -s /bin/true /bin/own\n"})
    task = write_task(tmp_path, languages=["python", "own"])
    done = cli("task", "run", task, "--prompt", "python -m pytest --version && own", timeout=3000)
    assert done.returncode == 0, done.stdout + done.stderr
