"""The commands, as a user runs them."""

import csv
import json
import shutil
import subprocess
import sys
import tarfile

import pytest

from helpers.lab import NO_ENGINE, ROOT
from shellproof.errors import InputError
from shellproof.grading.cases.case import CASES, load_case
from shellproof.grading.trees import read_files
from shellproof.guest.task.treediff import diff_trees

PATCHES = ROOT / "tests" / "data" / "grading" / "patches"
TEST = 'from slugs import slugify\n\n\ndef test_hyphens():\n    assert slugify("a & b") == "a-b"\n'


def git(folder, *arguments):
    identity = ["-c", "user.name=agent", "-c", "user.email=agent@localhost"]
    return subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def copy_of(name, tmp_path, more=""):
    manifest = shutil.copytree(CASES / name, tmp_path / name) / "case.yaml"
    manifest.write_text(manifest.read_text().replace("commands:\n  mutation: none\n", "") + more)
    return manifest


def test_from_prepare_to_compare_with_no_key(cli, engine, tmp_path):
    prepare = ("tests", "prepare", "--case", "slugs", "--agent-version", "graph", "--run-id", "one", "--demonstration")
    assert cli(*prepare).returncode == 0
    workspace = tmp_path / "runs/one/workspace"
    assert (workspace / ".github/skills/code-graph/SKILL.md").is_file()
    assert "Used by: is_slug." in (workspace / "TASK.md").read_text()
    assert "]+" not in git(workspace, "log", "--all", "--patch") and "]+" not in (workspace / "slugs.py").read_text()
    (workspace / "tests/test_new.py").write_text(TEST)
    (workspace / "TASK.md").write_text("Done.")
    git(workspace, "add", "--all")
    git(workspace, "commit", "--message=An agent may commit")
    (workspace / ".coverage").write_text("left by a test run")

    assert "1 file, +5 -0" in cli("tests", "capture", "--run-id", "one", "--seconds", "30").stdout
    graded = cli("tests", "evaluate", "--run-id", "one")
    compared = cli("tests", "compare", *(f"--output=out.{kind}" for kind in ("csv", "json", "md", "html")))

    assert (graded.returncode, compared.returncode) == (0, 0), graded.stdout + graded.stderr + compared.stderr
    assert "valid and effective (bug)" in graded.stdout and "Demonstration" in compared.stdout
    [row] = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (row["group"], row["counts"], row["gate_bug"], row["seconds"]) == ("graph", "1", "pass", "30.0")
    (workspace / "tests/test_new.py").write_text("")
    for refused in (cli(*prepare), cli("tests", "capture", "--run-id", "one")):
        assert refused.returncode == 2 and "never overwritten" in refused.stderr


def test_capture_keeps_an_ignored_file_only_if_the_agent_added_it_to_git(cli, tmp_path):
    manifest = copy_of("slugs", tmp_path)
    (manifest.parent / "repo/.gitignore").write_text("*.log\n")
    assert cli("tests", "prepare", "--case", manifest, "--agent-version", "current", "--run-id", "a").returncode == 0
    workspace = tmp_path / "runs/a/workspace"
    for name in ("data.log", "stray.log"):
        (workspace / "tests" / name).write_text("text\n")
    git(workspace, "add", "--force", "tests/data.log")
    git(workspace, "config", "core.fsmonitor", f"touch {tmp_path}/ran")
    assert cli("tests", "capture", "--run-id", "a").returncode == 0
    patch = (tmp_path / "runs/a/patch.diff").read_text()
    assert "tests/data.log" in patch and "stray.log" not in patch and not (tmp_path / "ran").exists()


def test_a_batch_resumes_and_a_lab_failure_is_not_charged(cli, engine, tmp_path):
    for version, patch in (("current", "empty"), ("graph", "source-edit")):
        (tmp_path / "patches" / version).mkdir(parents=True)
        shutil.copy(PATCHES / f"{patch}.diff", tmp_path / "patches" / version / "pricing.diff")
    command = ("tests", "run", "--case", "pricing", "--patches", "patches", "-o", "out.json", "--agent-version=current")

    down = cli(*command, env=NO_ENGINE)
    [group] = json.loads((tmp_path / "out.json").read_text())["groups"]
    assert (down.returncode, group["rate"], group["apart"]) == (3, None, 1)
    assert "failed (patch)" in cli(*command).stdout
    resumed = cli(*command, "--agent-version=graph")
    assert resumed.returncode == 0 and "pricing.current.1 (kept)" in resumed.stdout and "too small" in resumed.stdout


def test_an_interrupted_evaluate_resumes_under_the_same_run_id(cli, engine):
    command = ("tests", "evaluate", "--case", "pricing", "--patch", PATCHES / "source-edit.diff", "--run-id", "one")
    assert cli(*command, "--group", "g", env=NO_ENGINE).returncode == 3
    assert "failed (path)" in cli(*command, "--group", "g").stdout
    other = cli(*command, "--group", "h")
    assert other.returncode == 2 and "another group" in other.stderr


def test_a_released_case_keeps_its_fingerprints():
    stored = json.loads((ROOT / "tests/data/grading/runs-v1/first/run.json").read_text())
    assert load_case("slugs").fingerprints() == stored["fingerprints"]


def test_hidden_files_stay_out_when_the_case_is_inside_its_repository(tmp_path):
    repo = shutil.copytree(CASES / "slugs/repo", tmp_path / "repo")
    shutil.copytree(CASES / "slugs/hidden", repo / "eval")
    (repo / "case.yaml").write_text(
        "name: a\nrepo: .\ncommit: HEAD\ntargets: [slugs.py]\nallowed_paths: [tests]\nprompt: p\n"
        "bug: {fixed: eval/fixed}\ngold: eval/gold.diff"
    )
    git(repo, "init")
    git(repo, "add", "--all")
    git(repo, "commit", "--message=Start")
    (repo / "later.py").write_text("")
    assert sorted(load_case(repo).snapshot) == ["slugs.py", "tests/test_slugs.py"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[slugs.py]", "[slug.py]", r"case.yaml:5: .*Did you mean 'slugs.py'"),
        ("[tests/]", "['**']", r"case.yaml:6: .*edit the target"),
        ("repo: repo", "repo: gone", r"case.yaml:4: .*isn't a folder"),
        ("repo: repo", "repo: repo\ncommit: nope", r"case.yaml:5: git can't read"),
        ("repo: repo", "repo: repo\nfunctions: [slugfy]", r"case.yaml:5: no target defines .*Did you mean 'slugify'"),
        ("repo: repo", "repo: repo\npython: 2.7", r"case.yaml:5: "),
        ("gold: hidden/", "gold: gone/", r"case.yaml:\d+: .*isn't a file"),
        ("prompt:", "promt:", r"case.yaml:7: .*Did you mean 'prompt'"),
    ],
)
def test_a_bad_case_names_its_line(old, new, message, tmp_path):
    manifest = copy_of("slugs", tmp_path)
    manifest.write_text(manifest.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_case(manifest)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("commands", "message"),
    [
        ("{setup: exit 7}", "setup failed"),
        ("{suite: 'true'}", "no JUnit XML"),
        ("{generated: pytest -q, coverage: none, mutation: none}", "no JUnit XML"),
    ],
)
def test_a_broken_case_is_not_charged(commands, message, grader, tmp_path):
    case = load_case(copy_of("slugs", tmp_path, f"commands: {commands}\n"))
    grade = grader.grade(case, (PATCHES / "bug-only.diff").read_bytes())
    assert (grade.outcome, grade.cause) == ("broken-case", None) and message in grade.decided_by


@pytest.mark.heavy
def test_a_case_with_no_old_tests(grader, tmp_path):
    manifest = copy_of("pricing", tmp_path)
    shutil.rmtree(tmp_path / "pricing/repo/tests")
    grade = grader.grade(load_case(manifest), (PATCHES / "good.diff").read_bytes())
    assert [gate.status for gate in grade.gates[-4:-2]] == ["pass", "pass"], grade


@pytest.mark.heavy
def test_another_stack_needs_only_commands(grader, tmp_path):
    for name, text in {
        "repo/double.sh": "echo $(($1 * 2))",
        "buggy/double.sh": "echo $(($1 + 2))",
        "repo/run.sh": 'assert() { [ "$@" ]; }; echo "<testsuite>"; for t in $(ls tests/* 2>/dev/null); do '
        "echo \"<testcase classname='sh' name='$t'>$(. $t || echo \"<failure/>\")</testcase>\"; done; "
        'echo "</testsuite>"',
        "case.yaml": "name: sh\nlanguage: other\nrepo: repo\ntargets: [double.sh]\nallowed_paths: [tests]\nprompt: p\n"
        "bug: {buggy: buggy}\ncommands:\n  suite: &run bash run.sh >$REPORTS/a.xml\n  generated: *run\n",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    patch = b"--- /dev/null\n+++ b/tests/five.sh\n@@ -0,0 +1 @@\n+assert $(bash double.sh 5) = 10\n"
    grade = grader.grade(load_case(tmp_path), patch)
    assert grade.outcome == "effective", grade


def test_commands_have_no_network_no_privileges_and_no_reach_to_the_guest(grader):
    with grader.runner(load_case("stock")).session({}) as session:
        finished = session.run(
            "look",
            "id -u; ls /sys/class/net; grep CapEff /proc/self/status; kill -0 $PPID || echo apart; "
            "test -w /proc/$PPID/fd/1 || echo sealed; test -e /tmp/oracle || echo hidden; sleep 600 &",
        )
        left = session.run("left", "ps -e -o stat,comm | grep -v ^Z | grep -c sleep")
    words = finished.output.split()
    assert words[0] == "1000" and "eth0" not in words and {"0000000000000000", "apart", "sealed", "hidden"} <= {*words}
    assert left.output == "0\n"


@pytest.mark.heavy
def test_real_copilot_cli_on_the_scripted_model(cli, engine, tmp_path):
    done = cli(
        *("tests", "run", "--case", "slugs", "--agent-version", "current", "--agent-version", "graph"),
        *("--agent", "copilot", "--scripted", "--output", "out.json"),
        timeout=1800,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    document = json.loads((tmp_path / "out.json").read_text())
    assert document["demonstration"] and document["pairs"][0]["winner"] is None
    assert all(run["effective_by"] == ["bug"] and run["agent"].startswith("copilot") for run in document["runs"])


@pytest.mark.heavy
def test_a_third_party_sdist_with_one_of_its_test_files_as_the_patch(cli, engine, tmp_path):
    download = ("download", "--quiet", "--no-deps", "--no-binary", "cachetools", "cachetools==5.5.0", "-d", tmp_path)
    subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    with tarfile.open(tmp_path / "cachetools-5.5.0.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    repo = shutil.copytree(tmp_path / "cachetools-5.5.0", tmp_path / "repo")
    (repo / "tests/test_keys.py").unlink()
    (tmp_path / "keys.diff").write_bytes(diff_trees(repo, tmp_path / "cachetools-5.5.0"))
    (tmp_path / "case.yaml").write_text(
        "name: cachetools\nrepo: repo\ntargets: [src/cachetools/keys.py]\nallowed_paths: [tests/]\n"
        "prompt: Test the key functions.\ntimeout: 600\ncommands: {setup: pip install --editable .}\n"
    )
    before = read_files(repo)

    done = cli("tests", "evaluate", "--case", "case.yaml", "--patch", "keys.diff", "--json", timeout=3000)

    grade = json.loads(done.stdout)
    print(json.dumps(grade, indent=1))
    assert (done.returncode, grade["outcome"]) == (0, "effective")
    assert {"coverage", "mutants"} <= {gate["id"] for gate in grade["gates"] if gate["status"] == "pass"}
    assert read_files(repo) == before
