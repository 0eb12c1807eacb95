import shlex

import pytest

from helpers.tasks import record_in, write_files
from shellproof.tasks.traffic.records import ModelCall, ModelTurn
from shellproof.tasks.traffic.shell_calls import stalled_calls


def turn(started, *results, name="bash"):
    calls = [
        ModelCall(id="", name=name, arguments={"command": "serve"}, result=text, seconds=seconds)
        for text, seconds in results
    ]
    return ModelTurn(started=started, seconds=1, origin="", wire="", calls=calls)


RUNNING = ("Process running with session ID 7", 10)


@pytest.mark.parametrize(
    ("turns", "stopped_at", "wanted"),
    [
        ([turn(0, ("ok", 1)), turn(2, ("Command timed out after 2m 0s", 120))], None, [("timed-out", 120, 2)]),
        ([turn(0, ("shell tool terminated command after exceeding timeout 9000 ms", 9))], None, [("timed-out", 9, 1)]),
        (
            [turn(0, *[("Command did not complete within its 60s timeout", 120)] * 2)],
            None,
            [("timed-out", 60, 1), ("timed-out", 60, 2)],
        ),
        ([turn(0, ("old.log: Command timed out after 5s", 0.1), ("curl: Connection timed out", 30))], None, []),
        ([turn(0, (None, 0))], 601, [("hung", 600, 1)]),
        ([turn(0, (None, 0))], None, []),
        ([turn(0, ("ok", 1)), turn(598, (None, 0))], 600, []),
        ([turn(0, RUNNING), turn(11, RUNNING, name="poll"), turn(22, (None, 0), name="poll")], 61, [("hung", 60, 1)]),
        ([turn(0, RUNNING), turn(11, ("exited", 1), name="poll")], 61, []),
    ],
)
def test_which_calls_count(turns, stopped_at, wanted):
    assert [(each.kind, each.seconds, each.number) for each in stalled_calls(turns, (), stopped_at)] == wanted


@pytest.mark.heavy
def test_a_real_agents_hung_calls_are_shown_with_a_probe_that_runs(cli, warm, tmp_path):
    script = 'format: 1\nturns: [{tool: bash, input: {command: sleep 500, timeout: 2}}, {run: "sleep 600 | cat"}]'
    write_files(
        tmp_path, {"config.yaml": "test_id: t\nagent: {type: pi, version: pinned}\nprompt: Go.", "script.yaml": script}
    )
    done = cli("task", "run", ".", "--scripted", "--time-limit", 45, "--web-port", 0, "--out", "out", timeout=3000)
    calls = record_in(tmp_path / "out")["stalled_calls"]
    assert [(each["kind"], each["command"]) for each in calls] == [
        ("timed-out", "sleep 500"),
        ("hung", "sleep 600 | cat"),
    ]
    assert "Time lost" in done.stdout and "Probe it     shellproof probe --from-run out\n" in done.stdout
    line = next(each for each in done.stdout.splitlines() if "shellproof probe -a" in each)
    assert cli(*shlex.split(line)[1:], timeout=3000).returncode == 0
