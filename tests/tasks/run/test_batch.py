import json
import signal

import pytest

from helpers.browser import browser, page  # noqa: F401
from helpers.lab import ROOT, eventually
from helpers.tasks import containers_of, record_in, running, text_in, write_files, write_task
from shellproof.errors import InputError
from shellproof.tasks.load.loading import load_task
from shellproof.tasks.load.setup import Options
from shellproof.tasks.run.batch import Batch


def two_agents(folder, prompt="touch done"):
    """The agent `idle` ignores its prompt."""
    write_files(folder, {"prompt.md": prompt, "idle/task.yaml": "{format: 1, headless: ['true']}"})
    agents = {"busy": {"type": "./standin"}, "idle": {"type": "./idle"}}
    return write_task(folder, agent=None, agents=agents, verify={"command": "test -e done"})


def test_a_batch_compares_its_agents_and_resumes_only_what_is_missing(engine, cli, tmp_path):
    task = two_agents(tmp_path / "task")
    command = ("task", "run", task, "--agent", "busy", "--agent", "idle", "--jobs", 2, "--out", "out")
    # A run that was killed has files, but no record.
    write_files(tmp_path / "out/t/busy/1", {"agent.log": "cut short"})
    first = cli(*command, "--json")
    runs = json.loads(first.stdout)["runs"]
    assert (first.returncode, [(run["agent"], run["solved"]) for run in runs]) == (1, [("busy", True), ("idle", False)])
    assert "NOT SOLVED t by idle, run 1" in first.stderr and (tmp_path / "out/comparison.html").is_file()
    assert [path.read_text() for path in tmp_path.glob("out/.unfinished/t/busy/1/*/agent.log")] == ["cut short"]

    def kept(repeat=2, **options):
        batch = Batch([load_task(task)], ["busy", "idle"], repeat, Options(**options), tmp_path / "out")
        with batch.opened():
            return [attempt.record and attempt.record.id for attempt in batch.attempts]

    assert kept() == [runs[0]["id"], runs[1]["id"], None, None]
    with pytest.raises(InputError, match="the task has changed"):
        kept(prompt="another")
    with pytest.raises(InputError, match="the agent's set-up has changed"):
        kept(model="another")


def test_what_a_batch_refuses(tmp_path):
    task, out = load_task(two_agents(tmp_path / "task")), tmp_path / "out"
    with pytest.raises(InputError, match="its own test_id"):
        Batch([task, load_task(two_agents(tmp_path / "twin"))], ["busy"], 1, Options(), out)
    with pytest.raises(InputError, match="needs a script"):
        Batch([task], ["busy"], 1, Options(), out, scripted=True)
    one, other = (Batch([task], ["busy"], 1, Options(), out) for _ in range(2))
    with one.opened(), pytest.raises(InputError, match="Another shellproof"), other.opened():
        pass
    (tmp_path / "task/prompt.md").unlink()
    with pytest.raises(InputError, match="has no prompt"):
        Batch([task], ["busy"], 1, Options(), out)


@pytest.mark.heavy
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_stopped_batch_saves_its_runs_and_leaves_no_container(engine, tmp_path, number):
    task = two_agents(tmp_path, "touch done; echo working; sleep 600")
    with running(tmp_path, task, "--agent", "busy", "--repeat", 3, "--jobs", 2) as process:
        eventually(lambda: all("working" in text_in(tmp_path / f"out/t/busy/{n}/agent.log") for n in (1, 2)), 300)
        process.send_signal(number)
        assert process.wait(120) == 130
    assert containers_of(engine, process.pid) == [] and not (tmp_path / "out/t/busy/3").exists()
    record = record_in(tmp_path / "out/t/busy/2")
    assert (record["outcome"], record["solved"], record["changes"]["files"]) == ("interrupted", None, 1)


@pytest.mark.heavy
def test_three_shipped_agents_twice_on_two_tasks(cli, warm, tmp_path, page):  # noqa: F811
    tasks = [ROOT / "fixtures/tasks" / name for name in ("slugify", "durations")]
    agents = [f"--agent={name}" for name in ("claude-code", "codex", "pi")]
    done = cli("task", "run", *tasks, *agents, "--repeat=2", "--jobs=2", "--scripted", "--out=out", timeout=3000)
    assert done.returncode == 1, done.stdout + done.stderr
    page.goto((tmp_path / "out/comparison.html").as_uri())
    assert page.locator("#rates tbody strong").all_inner_texts() == ["50%"] * 3
    assert page.locator("#tasks .dim").all_inner_texts() == ["0 of 2"] * 3 + ["2 of 2"] * 3
    page.locator("#tasks a.unsolved").first.click()
    assert page.get_by_text("The function gives 3600").first.is_visible()
