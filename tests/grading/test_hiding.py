"""Canary credentials go into a grading run in every way. No file holds one, and the grade is the real patch's."""

import json
import shutil
import zlib

import pytest
import yaml

from helpers.canaries import canaries, find_canaries
from helpers.tasks import KEYED, STAND_IN, WITH_API, closed_port, text_in, write_files
from shellproof.grading.cases.case import CASES

SEEDS = {way: number for number, way in enumerate(("ignored", "tracked", "prompt", "env", "version", "agent"), 200)}
PASSWORD = "tr0ub4dor-and-3"
VALUES = [PASSWORD, *(value for seed in SEEDS.values() for value in canaries(seed).values())]


def words(way):
    return " ".join(canaries(SEEDS[way]).values())


# It passes only if the old test's keys, the file's and its own are all the real ones.
NEW_TEST = f"""

def test_hyphens():
    own, env = {words("agent")!r}, open(".env").read()
    print(own, env, KEYS)
    assert [len(own), len(KEYS), len(env.split()[-1])] == {[len(words("agent")), len(words("tracked")), 24]}
    assert slugify("a & b") == "a-b"
"""


@pytest.fixture
def case(tmp_path):
    folder = shutil.copytree(CASES / "slugs", tmp_path / "case")
    ignored = "".join(f"{name}={value}\n" for name, value in canaries(SEEDS["ignored"]).items())
    old_tests = (folder / "repo/tests/test_slugs.py").read_text() + f"\n\nKEYS = {words('tracked')!r}\n"
    manifest = yaml.safe_load((folder / "case.yaml").read_text())
    manifest |= {"prompt": words("prompt"), "env": canaries(SEEDS["env"]), "context": [".env"]}
    manifest["commands"] |= {"coverage": "none", "suite": 'env; python -m pytest -s --junitxml="$REPORTS/a.xml"'}
    files = {"repo/.gitignore": ".env\n", "repo/.env": f"EDITOR=vim\n{ignored}PASSWORD={PASSWORD}\n"}
    write_files(folder, files | {"repo/tests/test_slugs.py": old_tests, "case.yaml": yaml.safe_dump(manifest)})
    write_files(tmp_path, {"version/.github/instructions.md": words("version")})
    return ("--case", "case", "--agent-version", "version", "--runs-dir", "saved")


def assert_no_canary(tmp_path, grading_cache):
    saved = tmp_path / "saved"
    objects = [path.read_bytes() for path in saved.glob("*/workspace/.git/objects/??/*")]
    write_files(saved, {"objects": b"".join(map(zlib.decompress, objects))})
    assert find_canaries(saved, VALUES) + find_canaries(grading_cache, VALUES) == []


def test_a_run_by_hand(cli, engine, case, tmp_path, grading_cache):
    one = ("--run-id", "one", "--runs-dir", "saved")
    assert cli("tests", "prepare", *case, *one).returncode == 0
    workspace = tmp_path / "saved/one/workspace"
    assert "EDITOR=vim" in text_in(workspace / ".env")
    assert_no_canary(tmp_path, grading_cache)
    with (workspace / "tests/test_slugs.py").open("a") as tests:
        tests.write(NEW_TEST)

    assert "1 file, +7 -0" in cli("tests", "capture", *one).stdout
    graded = cli("tests", "evaluate", *one)
    cli("tests", "compare", "--runs-dir", "saved", *(f"--output=saved/all.{kind}" for kind in ("html", "json", "md")))

    assert graded.returncode == 0, graded.stdout + graded.stderr
    # The user's agent wrote this one.
    (workspace / "tests/test_slugs.py").unlink()
    assert_no_canary(tmp_path, grading_cache)
    again = cli("tests", "evaluate", *one, "--again")
    assert again.returncode == 2 and "lacks the values of" in again.stderr


def test_a_run_with_an_agent(cli, engine, case, tmp_path, grading_cache):
    work = f"cat .env TASK.md .github/* tests/*.py; cat >> tests/test_slugs.py <<'END'\n{NEW_TEST}END"
    write_files(tmp_path, {"agent/task.yaml": yaml.safe_dump(STAND_IN | {"headless": ["bash", "-c", work]})})

    prepared = cli("tests", "prepare", *case, "--run-id", "one", "--agent", "./agent", timeout=1800)
    graded = cli("tests", "evaluate", "--run-id", "one", "--runs-dir", "saved")

    assert (prepared.returncode, graded.returncode) == (0, 0), prepared.stderr + graded.stdout
    assert "EDITOR=vim" in text_in(tmp_path / "saved/one/agent/agent.log")
    assert_no_canary(tmp_path, grading_cache)


def test_an_agent_that_its_provider_cut_off_is_in_no_rate_and_its_files_are_kept(cli, engine, tmp_path):
    api = {"api": {"target": f"http://127.0.0.1:{closed_port()}", "key": "STANDIN_KEY"}}
    agent = STAND_IN | WITH_API | api | {"headless": ["bash", "-c", "echo half > tests/half.py; ask /lost"]}
    write_files(tmp_path, {"agent/task.yaml": yaml.safe_dump(agent)})
    command = ("tests", "run", "--case", "slugs", "--agent-version", "current", "--agent", "./agent", "-o", "out.json")
    assert [cli(*command, env=KEYED, timeout=1800).returncode for _ in range(2)] == [3, 3]
    [group] = json.loads(text_in(tmp_path / "out.json"))["groups"]
    assert (group["rate"], group["apart"]) == (None, 1)
    assert len(list(tmp_path.glob("runs/*/*agent*/changes.diff"))) == 2
    assert cli("tests", "capture", "--run-id", "slugs.current.1").returncode == 2
