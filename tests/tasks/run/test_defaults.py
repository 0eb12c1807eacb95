"""With default settings a task run leaks nothing, reaches nothing on the host, and blames no agent for its provider."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from helpers.lab import ROOT
from helpers.tasks import KEYED, SHELLPROOF, mitmdump, record_in, text_in, tree_of, write_files, write_task
from shellproof.files.records import pretty_json
from shellproof.tasks.container import open_network
from shellproof.tasks.record import Verification, read_record

INPUTS = ROOT / "tests" / "data" / "task-defaults"
RELEASED = ROOT / "tests" / "data" / "tasks"


def under(wrapper, folder, *arguments, env=None):
    argv = [*map(str, wrapper), *SHELLPROOF, "task", "run", *map(str, arguments), "--web-port", "0"]
    env = os.environ | (env or {})
    return subprocess.run(argv, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def test_ignored_files_and_host_values_are_in_no_saved_file_and_the_run_replays(cli, warm, tmp_path):
    subprocess.run(["sh", INPUTS / "workspace-secrets" / "make.sh", tmp_path / "task"], check=True)
    command, env = ("task", "run", "task", "--web-port", 0), {"HOST_TOKEN": "canary-host-998877"}

    done = cli(*command, "--scripted", "--out", "out", env=env)

    out = tmp_path / "out"
    assert (done.returncode, record_in(out)["solved"]) == (0, True), done.stdout + done.stderr
    assert "canary-" not in str(tree_of(out)) + done.stdout
    assert "+TOKEN=[secret:HOST_TOKEN]" in text_in(out / "changes.diff") and "put these back: HOST_TOKEN" in done.stdout
    assert list(json.loads(text_in(out / "start.json"))) == [".gitignore"]
    assert "TOKEN=[secret:HOST_TOKEN]" in mitmdump(warm, out / "cc.flow")
    again = cli(*command, "--replay", out / "cc.flow", "--out", "again", env=env)
    assert again.returncode == 0, again.stdout


def test_the_agent_reaches_the_hosts_loopback_only_when_the_user_says_so(engine, tmp_path):
    task = shutil.copytree(INPUTS / "host-loopback", tmp_path / "task")
    done = under(["sh", task / "serve.sh"], tmp_path, task, "--out", "default")
    assert record_in(tmp_path / "default")["solved"] is False, done.stdout + done.stderr
    assert "Connection refused" in text_in(tmp_path / "default" / "agent.log")
    assert ("has no bridge" in done.stdout) == (open_network(engine) == "none")
    if engine.capacity().is_this_machine and not engine.security_options() & {"rootless", "userns"}:
        under(["sh", task / "serve.sh"], tmp_path, task, "--network", "host", "--out", "named")
        assert "+canary-123" in text_in(tmp_path / "named" / "changes.diff")


def test_a_solution_does_not_reach_the_hosts_loopback_and_a_task_file_cannot_ask_for_it(cli, engine, api, tmp_path):
    solution = {"command": f"exec 3<>/dev/tcp/127.0.0.1/{api.server_address[1]} && touch done"}
    task = write_task(tmp_path, network="open", verify={"command": "test -f done"}, solution=solution)
    done = cli("task", "check", task)
    assert done.returncode == 1 and "Connection refused" in done.stdout
    assert cli("task", "check", write_task(tmp_path, network="host")).returncode == 2


@pytest.mark.parametrize("status", [429, pytest.param(529, marks=pytest.mark.heavy)])
def test_a_provider_that_fails_from_the_middle_on_gives_no_verdict(cli, warm, tmp_path, status):
    mock = [sys.executable, INPUTS / "provider-error" / "provider.py", status, "task"]
    done = under(mock, tmp_path, "task", "--out", "out", env={"ANTHROPIC_API_KEY": "a-dummy-key-for-the-mock"})

    record = read_record(tmp_path / "out")
    assert (done.returncode, record.solved) == (3, None), done.stdout + done.stderr
    assert f"status {status}: Try later." in record.verification.reason
    # An earlier release called the same run unsolved.
    record.solved, record.verification, record.traffic.provider_error = False, Verification(reason="No."), ""
    (shutil.copytree(tmp_path / "out", tmp_path / "old") / "run.json").write_bytes(pretty_json(record))
    for folder in ("out", "old"):
        compared = cli("task", "compare", folder, "--json")
        [group] = json.loads(compared.stdout)["groups"]
        assert (compared.returncode, group["judged"], group["rate"]) == (3, 0, None)


def test_an_error_that_the_agent_retried_past_changes_nothing(cli, warm, api, tmp_path):
    task = write_task(tmp_path, api.url, verify={"command": "test -f done"})
    done = cli("task", "run", task, "--prompt", "ask /refuse; ask /drop; ask /whole", "--out", "out", env=KEYED)
    assert (done.returncode, record_in(tmp_path / "out")["solved"]) == (1, False)


@pytest.mark.parametrize(
    "command",
    [
        ("task", "transcript", "run", "-o", "run/cc.flow"),
        ("task", "transcript", "run", "-o", "other/changes.diff"),
        ("task", "transcript", "run", "-o", "graded/patch.diff"),
        ("task", "compare", "run", "-o", "link.json"),
        ("task", "compare", "run", "-o", "other/start.json"),
        ("tests", "compare", "--runs-dir", ".", "-o", "link.json"),
        ("tests", "compare", "--runs-dir", ".", "-o", "graded/workspace/TASK.md"),
        ("tests", "run", "--case=slugs", "--agent-version=mine", "--patches=.", "-o", "mine/.github/a.md"),
    ],
)
def test_no_output_replaces_an_input_or_evidence(cli, tmp_path, command):
    for name in ("run", "other"):
        shutil.copytree(RELEASED / "run-format-1-with-flows", tmp_path / name)
    shutil.copytree(ROOT / "tests/data/grading/runs-v1/first", tmp_path / "graded")
    write_files(tmp_path, {"graded/workspace/TASK.md": "a", "mine/.github/a.md": "a", "mine/slugs.diff": ""})
    (tmp_path / "link.json").symlink_to("run/run.json")
    before = tree_of(tmp_path)
    done = cli(*command)
    assert (done.returncode, tree_of(tmp_path)) == (2, before) and command[-1] in done.stderr, done.stderr


def test_a_comparison_of_no_graded_run_is_not_a_success(cli):
    assert cli("tests", "prepare", "--case", "slugs", "--agent-version", "current", "--run-id", "one").returncode == 0
    done = cli("tests", "compare")
    assert done.returncode == 3 and "Nothing was judged" in done.stderr
