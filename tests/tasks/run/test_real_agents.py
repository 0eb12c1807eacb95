"""Real agents on the example task, with a scripted model and no network."""

import shutil

import pytest
import yaml

from helpers.tasks import EXAMPLE, commit, git, mitmdump, record_in, tree_of
from shellproof.tasks.headless import run_headless
from shellproof.tasks.load.agent_type import shipped_agent_folders

OTHERS = sorted(shipped_agent_folders().keys() - {"claude-code", "vix"})
SCRIPTED = ("--model-script", EXAMPLE / "script.yaml")


def run_example(cli, agent, out, *options, task=EXAMPLE / "config.yaml"):
    prompt = ("--prompt-file", EXAMPLE / "prompt.md")
    return cli("task", "run", task, "--agent", agent, *prompt, "--web-port", 0, "--out", out, *options, timeout=3000)


def assert_solved(out, tmp_path):
    start = shutil.copytree(EXAMPLE / "workspace", tmp_path / "start")
    commit(start, {})
    fixed = yaml.safe_load((EXAMPLE / "script.yaml").read_text())["turns"][1]["write"]["content"]
    changed = {"slug.py": (fixed.encode(), False), "CHANGES.md": (b"- Slugs leave punctuation out.\n", False)}
    wanted = tree_of(start) | changed
    git(start, "apply", out / "changes.diff")
    assert tree_of(start) == wanted
    traffic = record_in(out)["traffic"]
    assert traffic["requests"] >= 4 and traffic["failed"] == 0 and traffic["input_tokens"] > 1000


def test_claude_code_solves_the_example_and_the_run_replays(cli, warm, tmp_path):
    first = run_example(cli, "claude-code", "first", *SCRIPTED)
    assert first.returncode == 0, first.stdout + first.stderr
    assert "The tests pass" in first.stdout
    assert_solved(tmp_path / "first", tmp_path)
    assert mitmdump(warm, tmp_path / "first" / "cc.flow").count("<< 200 OK") >= 4

    changed = shutil.copytree(EXAMPLE, tmp_path / "changed", ignore=shutil.ignore_patterns("results"))
    with (changed / "workspace" / "test_slug.py").open("a") as tests:
        tests.write("\n    def test_more(self):\n        pass\n")
    again = run_example(cli, "claude-code", "again", "--replay", tmp_path / "first" / "cc.flow", task=changed)
    assert again.returncode == 1
    assert "recorded 'Ran 2 tests in …', now 'Ran 3 tests in …'" in again.stdout
    assert (tmp_path / "again" / "changes.diff").read_bytes() == (tmp_path / "first" / "changes.diff").read_bytes()


@pytest.mark.heavy
@pytest.mark.parametrize("agent", OTHERS)
def test_another_agent_solves_it_from_the_same_file(cli, warm, tmp_path, agent):
    done = run_example(cli, agent, "out", *SCRIPTED)
    assert done.returncode == 0, done.stdout + done.stderr
    assert_solved(tmp_path / "out", tmp_path)


@pytest.mark.heavy
def test_a_faithful_replay_has_no_departure(warm, tmp_path):
    same = {"agent": "claude-code", "workspace": EXAMPLE / "workspace", "prompt": "Fix it."}
    run_headless(**same, out=tmp_path / "first", model_script=EXAMPLE / "script.yaml")
    again = run_headless(**same, out=tmp_path / "again", replay=tmp_path / "first" / "cc.flow")
    assert (again.departures, again.exit_status) == ([], 0)
    assert_solved(tmp_path / "again", tmp_path)
