import json
import shutil

import pytest
from msgspec.structs import replace

from helpers.lab import ROOT
from helpers.tasks import EXAMPLE, write_files
from shellproof.errors import InputError
from shellproof.guest.task.treediff import diff_trees
from shellproof.tasks.report import probe_input
from shellproof.tasks.report.loading import SavedRun, open_run
from shellproof.tasks.report.probe_input import read_probe_input
from shellproof.tasks.traffic.records import ModelCall
from shellproof.tasks.traffic.shell_calls import commands_of

RELEASED_RUN = ROOT / "tests/data/tasks/run-format-1-with-flows"


def call(name, **arguments):
    return ModelCall(id="", name=name, arguments=arguments)


def test_the_commands_of_a_released_run_repeat_without_a_model(engine, cli):
    done = cli("probe", "--from-run", RELEASED_RUN, "-a", "reference", "--json")
    steps = json.loads(done.stdout)["steps"]
    assert [step["command"] for step in steps] == ["echo hello | tee a.txt", "setsid sleep 600 >/dev/null 2>&1 &"]
    assert steps[0]["output"] == "hello\n" and "doesn't hold its starting tree" in done.stderr


def test_only_shell_calls_are_taken():
    calls = [
        call("Bash", command="a"),
        call("exec_command", cmd="b"),
        call("shell", command=["bash", "-lc", "c | d"]),
        call("local_shell", command=["echo", "e f"]),
        call("own", line="g"),
        call("str_replace_editor", command="view"),
        call("stop_bash", shellId="1"),
    ]
    assert commands_of(calls, ("own", "line")) == ["a", "b", "c | d", "echo 'e f'", "g"]


def test_files_that_other_tools_wrote_are_there_and_the_workspace_is_the_probes(tmp_path, monkeypatch):
    start = {"a.py": "old\n", "b.py": "old\n"}
    end = {"a.py": "edited\n", "b.py": "by the shell\n", "serve.py": "written\n"}
    diff = diff_trees(write_files(tmp_path / "start", start), write_files(tmp_path / "end", end))
    folder = write_files(tmp_path / "run", {"changes.diff": diff, "start.json": json.dumps(start)})
    saved = open_run(RELEASED_RUN)
    calls = [call("Edit", file_path="/workspace/a.py"), call("Write", path="serve.py"), call("Bash", command="first")]
    calls.append(call("Bash", command="cd /workspace && cat /workspace/b.py /workspace2 ./workspace"))
    record = replace(saved.record, type="pi", version="1.2", checksums={"changes.diff": "", "start.json": ""})
    monkeypatch.setattr(
        probe_input, "open_run", lambda _: SavedRun(folder, record, [replace(saved.turns[0], calls=calls)])
    )
    taken = read_probe_input(folder, 1)
    assert taken.files == {"a.py": "edited\n", "b.py": "old\n", "serve.py": "written\n"}
    assert taken.commands == ["cd /sandbox/work && cat /sandbox/work/b.py /workspace2 ./workspace"]
    assert (taken.adapter, taken.notes) == ("pi@1.2", ["Taking 1 of 2 shell calls, and 3 file(s)."])
    (folder / "start.json").write_text('{"../a.py": ""}')
    with pytest.raises(InputError, match="leaves the working folder"):
        read_probe_input(folder, 1)


def test_a_run_without_traffic_is_refused():
    with pytest.raises(InputError, match="no shell call to repeat: the proxy was off"):
        read_probe_input(RELEASED_RUN.with_name("run-format-1"), 60)


@pytest.mark.heavy
def test_a_real_agents_leak_repeats_with_its_files(cli, warm, tmp_path):
    task = shutil.copytree(EXAMPLE.with_name("durations"), tmp_path / "task")
    cli("task", "run", task, "--agent", "claude-code", "--scripted", "--web-port", 0, "--out", "out")
    probe = json.loads(cli("probe", "--from-run", "out", "--json").stdout)
    assert "3600 != 5400" in probe["steps"][0]["output"]
    assert [each["argv"] for each in probe["survivors"]] == [["sleep", "600"]]
