import json
import shutil

import pytest

from helpers.harbor import changed, rewarding
from helpers.lab import ROOT
from helpers.tasks import record_in, write_files, write_task
from shellproof.errors import InputError
from shellproof.tasks.load.loading import load_task
from shellproof.tasks.load.setup import Options, make_setup
from shellproof.tasks.record import read_record
from shellproof.tasks.report.loading import open_run
from shellproof.tasks.report.rejudging import rejudge, task_of
from shellproof.tasks.run.task_run import TaskRun


def test_a_mended_verifier_gives_a_new_verdict_and_the_old_one_is_kept(cli, engine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path / "task", {"ws/answer": "0\n", "ws/test.sh": "echo first; grep -x 43 answer"})
    task = load_task(write_task(tmp_path / "task", workspace="ws", verify={"command": "sh test.sh"}))
    TaskRun(make_setup(task, Options(prompt="echo 42 >answer", out=tmp_path / "out")), print).perform()
    write_files(tmp_path / "task", {"ws/test.sh": "grep -x 42 answer"})
    done = cli("task", "rejudge", "out", "--json")
    assert done.returncode == 0, done.stderr
    assert [(each["before"], each["solved"]) for each in json.loads(done.stdout)["runs"]] == [(False, True)]
    record = read_record(tmp_path / "out")
    assert (record.solved, record.earlier_verdicts[0].solved, record.task_file) == (True, False, "task/config.yaml")
    assert [(tmp_path / "out" / name).read_text() for name in ("verify.1.log", "verify.log")] == ["first\n", "42\n"]

    write_files(tmp_path / "task", {"ws/answer": "1\n"})
    result = rejudge(run := open_run(tmp_path / "out"), task_of(run, []), print)
    assert (result.rejudged, result.solved) == (False, True) and "starting tree has changed" in result.reason
    assert read_record(tmp_path / "out") == record


@pytest.mark.heavy
def test_a_released_run_gets_a_verdict_by_todays_rules(cli, engine, tmp_path):
    shutil.copytree(ROOT / "tests/data/tasks/run-format-1-with-flows", tmp_path / "run")
    name = record_in(tmp_path / "run")["test_id"]
    done = cli(
        "task",
        "rejudge",
        "run",
        "--config",
        write_task(tmp_path / "t", test_id=name, verify={"command": "grep hello a.txt"}),
    )
    assert done.returncode == 0 and "SOLVED run (was no verdict)" in done.stdout, done.stdout + done.stderr
    assert (read_record(tmp_path / "run").rules, read_record(tmp_path / "run").earlier_verdicts[0].rules) == (2, 1)


@pytest.mark.heavy
def test_a_harbor_run_is_replayed_and_a_replay_that_departs_changes_nothing(cli, warm, tmp_path):
    script = "format: 1\nturns: [{run: echo hello >/etc/greeting}, {say: Done.}]"
    task = changed(tmp_path, {"tests/test.sh": rewarding("grep helo /etc/greeting"), "script.yaml": script})
    assert cli("task", "run", task, "--scripted", "--out", "out", timeout=3000).returncode == 1
    write_files(task, {"tests/test.sh": rewarding("grep hello /etc/greeting")})
    assert cli("task", "rejudge", "out", timeout=3000).returncode == 0 and record_in(tmp_path / "out")["solved"]
    write_files(task, {"instruction.md": "Another task."})
    done = cli("task", "rejudge", "out", timeout=3000)
    assert done.returncode == 3 and "The replay isn't the same run" in done.stdout


def test_a_run_whose_task_is_not_found_asks_for_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = open_run(shutil.copytree(ROOT / "tests/data/tasks/run-format-1", tmp_path / "run"))
    write_files(tmp_path, {"config.yaml": "something: else"})
    with pytest.raises(InputError, match=r"no task file was found .* --config"):
        task_of(run, [])
