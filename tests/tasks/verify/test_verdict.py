"""The ways in which a run could wrongly count as solved, or as unsolved."""

import threading

import pytest

from helpers.tasks import KEYED, commit, write_files, write_task
from shellproof.errors import InputError
from shellproof.tasks.load.loading import load_task
from shellproof.tasks.load.setup import Options, make_setup
from shellproof.tasks.record import read_record
from shellproof.tasks.run.task_run import TaskRun
from shellproof.tasks.start import StartingTree
from shellproof.tasks.verify.check import check_task

FILES = {"ws/answer": "0\n", "ws/test_answer.sh": "grep -x 42 answer\n", "ws/hidden/wanted": "42\n"}
VISIBLE = {"command": "sh test_answer.sh"}
ALL_TESTS = {"command": "set -e; for each in test_*.sh; do . ./$each; done"}
NO_TEST_FILE = {"command": "test ! -f test_answer.sh"}
SAME_AS_HIDDEN = {"command": 'cmp answer "$VERIFY/wanted"', "files": "ws/hidden"}
SOLUTION = {"command": "echo 42 >answer"}


def run(tmp_path, prompt, files=FILES, options=None, on_output=None, **keys):
    write_files(tmp_path, files)
    task = load_task(write_task(tmp_path, workspace="ws", **keys))
    setup = make_setup(task, Options(prompt=prompt, out=tmp_path / "out", **options or {}))
    TaskRun(setup, print, on_output).perform()
    return read_record(tmp_path / "out")


def test_the_verifier_gets_the_diff_and_the_hidden_files_and_nothing_else(engine, tmp_path):
    files = FILES | {"ws/.gitattributes": "* text eol=crlf\n"}
    prompt = "find / -xdev -name wanted 2>/dev/null; echo 42 >answer; touch /tmp/left ~/left; sleep 600 &"
    command = """set -ex
        cmp answer "$VERIFY/wanted"
        test ! -e /tmp/left -a ! -e ~/left -a ! -w "$VERIFY/wanted" -a "$(ls /sys/class/net | grep -c eth)" = 0
        test -z "$(pgrep -x sleep)"
    """
    record = run(tmp_path, prompt, files, verify={"command": command, "files": "ws/hidden"})
    assert (record.solved, record.exit_status) == (True, 0), (tmp_path / "out/verify.log").read_text()
    assert (tmp_path / "out/agent.log").read_text() == ""
    assert "cmp answer /verify/wanted" in (tmp_path / "out/verify.log").read_text() and "verify.log" in record.checksums


def test_an_agent_that_edits_the_visible_test_has_not_solved_it(engine, tmp_path):
    record = run(tmp_path, "echo true >test_answer.sh", verify=VISIBLE)
    assert (record.solved, record.exit_status, record.verification.restored) == (False, 1, ("test_answer.sh",))
    assert "passes only with the agent's changes to protected files: test_answer.sh" in record.verification.reason


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("prompt", "keys", "solved"),
    [
        ("echo 42 >answer; echo 'test -s answer' >>test_answer.sh", {}, True),
        ("echo 42 >answer; echo 'f() { :; }' >>test_answer.sh; echo f >test_new.sh", {"verify": ALL_TESTS}, True),
        ("echo : >test_answer.sh; echo : >test_new.sh", {"verify": ALL_TESTS}, False),
        ("touch test_new.py; python3 -m compileall -q .", {"verify": {"command": "python3 test_new.py"}}, True),
        ("rm answer; mkdir answer; ln -s ../t answer/t", {"verify": {"command": "test -L answer/t"}}, True),
        ("rm test_answer.sh; touch test_answer.sh", {}, False),
        ("ln -sf /dev/null test_answer.sh", {}, False),
        ("echo 42 >answer; rm -rf .git; exit 3", {}, True),
        ("echo true >test_answer.sh", {"solution": {"command": "echo true >test_answer.sh"}}, True),
        ("echo true >test_answer.sh", {"solution": {"command": "echo 42 >answer; echo >>test_answer.sh"}}, False),
        ("echo 'import os; os._exit(0)' >unittest.py", {"verify": {"command": "python3 -m unittest none"}}, False),
        ("true", {"verify": {"command": "sleep 600", "timeout": 1}}, False),
        ("true", {"verify": {"command": "cargo test"}}, None),
        ("echo 42 >answer; sleep 600", {"time_limit": 3}, True),
        ("echo 'echo bash: line 1: sh: command not found; exit 127' >test_answer.sh", {}, False),
        ("echo true >test_answer.sh", {"solution": {"command": "echo false >test_answer.sh"}}, False),
        ("echo 'exit 0' >test_a.sh", {"verify": ALL_TESTS, "solution": SOLUTION}, False),
        ("echo 'exit 0' >test_a.sh; echo : >test_answer.sh", {"verify": ALL_TESTS, "solution": SOLUTION}, False),
        ("echo 42 >answer; echo : >test_a.sh", {"verify": ALL_TESTS, "solution": SOLUTION}, True),
        ("echo 42 >answer; touch test_b.sh", {"verify": {"command": "grep 42 answer && ls test_?.sh"}}, True),
        ("touch test_b.sh", {"verify": {"command": "ls test_?.sh"}, "solution": {"command": "touch test_a.sh"}}, True),
        ("rm test_answer.sh; mkdir test_answer.sh; touch test_answer.sh/a", {"verify": NO_TEST_FILE}, False),
        ("ln -s / top; ln -sf top/verify/wanted answer", {"verify": SAME_AS_HIDDEN}, False),
        ("echo 42 >real; ln -sf /workspace/real answer; ln -s /bin/sh sh", {"verify": SAME_AS_HIDDEN}, True),
    ],
)
def test_more_verdicts(engine, tmp_path, prompt, keys, solved):
    record = run(tmp_path, prompt, **{"verify": VISIBLE} | keys)
    assert (record.solved, record.errors) == (solved, []), record.verification


@pytest.mark.heavy
def test_a_run_without_a_fair_chance_has_no_verdict(warm, api, tmp_path, monkeypatch):
    monkeypatch.setenv(*next(iter(KEYED.items())))
    refused = run(tmp_path / "refused", "ask /refuse", options={"web_port": 0}, target=api.url, verify=VISIBLE)
    assert refused.solved is None and "answered no request" in refused.verification.reason
    stop = threading.Event()
    prompt = "echo 42 | tee answer; sleep 600"
    stopped = run(tmp_path / "stopped", prompt, options={"stop": stop}, on_output=lambda _: stop.set(), verify=VISIBLE)
    assert (stopped.solved, stopped.exit_status) == (None, 130)


def test_hidden_files_in_the_git_history_are_refused(tmp_path):
    commit(tmp_path / "repo", {"hidden/wanted": "42"})
    task = write_task(tmp_path, repository={"url": "repo"}, verify={"command": "true", "files": "repo/hidden"})
    with pytest.raises(InputError, match="is in the git history that the agent gets"):
        StartingTree(load_task(task), [])


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"verify": {"command": " # to do\n"}}, "verify.command: give a shell command"),
        ({"verify": {"command": "x", "files": "none"}}, "none isn't a folder"),
        ({"verify": {"command": "x", "files": "."}}, "the folder holds the workspace"),
        ({"verify": {"command": "x"}, "solution": "echo 42 >answer"}, "For a command, write"),
        ({"solution": "ws"}, "needs a `verify`"),
        ({"prices": {"m": {"input": -1, "output": 1}}}, ">= 0"),
    ],
)
def test_a_task_that_cannot_judge_is_refused(tmp_path, keys, cause):
    write_files(tmp_path, FILES)
    with pytest.raises(InputError, match=rf"config.yaml:\d+: .*{cause}"):
        load_task(write_task(tmp_path, workspace="ws", **keys))


def test_a_task_that_passes_untouched_is_not_sound(engine, cli, tmp_path):
    done = cli("task", "check", write_task(tmp_path, verify={"command": "false | true"}))
    assert done.returncode == 1 and "NO  fails untouched" in done.stdout and "t is NOT sound" in done.stdout


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("solution", "sound"), [("echo 42 >answer", True), ("echo 41 >answer", False), ("exit 9", False)]
)
def test_a_solution_must_pass(engine, tmp_path, solution, sound):
    write_files(tmp_path, FILES | {"solve.sh": solution})
    check = check_task(load_task(write_task(tmp_path, workspace="ws", verify=VISIBLE, solution="solve.sh")), print)
    assert [trial.sound for trial in check.trials] == [True, sound] and check.sound is sound
