"""Status 0 means that something was judged and nothing failed, or that the run is just as a baseline expects."""

import shutil
import xml.etree.ElementTree as ET

import pytest

from helpers.bundles import FAILING, PASSING, SAMPLES, result, variant, write_fixture
from helpers.lab import ROOT
from shellproof.adapters.capabilities import Capabilities
from shellproof.errors import InputError, LabError
from shellproof.shell.results.merge import Merged
from shellproof.shell.results.plan import Gaps

INPUTS = ROOT / "tests" / "data" / "defaults"
TOY = INPUTS / "toy"
LOCAL = ("--sandbox", "local")


def test_a_baseline_with_no_suite_excuses_no_newer_check(engine, cli):
    done = cli("run", "timeout-changing-tree", "-a", TOY, "--baseline", INPUTS / "baseline-as-in-docs.yaml")
    assert done.returncode == 1 and "DIFFERS from the baseline" in done.stdout


def test_a_run_that_judges_nothing_fails_unless_the_baseline_expects_just_that(cli, tmp_path):
    run = ("run", "cancel-running", "-a", TOY, *LOCAL)
    done = cli(*run, "--junit", "j.xml", "--summary", "s.md")
    assert done.returncode == 2 and "Nothing was judged" in done.stdout
    assert ET.parse(tmp_path / "j.xml").getroot().get("errors") == "1"
    assert "Nothing was judged" in (tmp_path / "s.md").read_text()
    assert cli(*run, "--baseline", INPUTS / "baseline-as-in-docs.yaml").returncode == 1
    assert cli(*run, "--baseline", "b.yaml", "--update-baseline").returncode == 0
    assert cli(*run, "--baseline", "b.yaml", "--junit", "j.xml").returncode == 0
    assert ET.parse(tmp_path / "j.xml").getroot().get("errors") == "0"


def test_a_fixture_that_turns_unsupported_differs_from_the_baseline(cli, tmp_path):
    toy = shutil.copytree(TOY, tmp_path / "toy")
    run = ("run", "output-before-exit", "timeout-child-pipe", "-a", toy, *LOCAL, "--baseline")
    assert cli(*run, "--update-baseline").returncode == 0
    (toy / "adapter.yaml").write_text((TOY / "adapter.yaml").read_text().replace("kill", "none"))
    done = cli(*run)
    assert done.returncode == 1 and "not judged: timeout-child-pipe" in done.stdout


@pytest.mark.parametrize(
    ("fixtures", "shard", "status", "words"),
    [
        (["output-before-exit"], "3/4", 0, "Shard 3/4 is empty"),
        (["output-before-exit", "cancel-running"], "2/2", 0, "Shard 2/2 judged nothing"),
        (["cancel-running"], "1/2", 2, "Nothing was judged"),
    ],
)
def test_a_shard_with_nothing_to_judge_says_so(cli, tmp_path, fixtures, shard, status, words):
    done = cli("run", *fixtures, "-a", TOY, *LOCAL, "--shard", shard, "--junit", "j.xml", "--summary", "s.md")
    assert done.returncode == status
    assert all(words in text for text in (done.stdout, *((tmp_path / name).read_text() for name in ("j.xml", "s.md"))))


@pytest.mark.parametrize("name", ["mine.yaml", "b.yaml", "old.tar.gz", "s.md"])
def test_junit_replaces_no_input_no_evidence_and_no_other_output(cli, tmp_path, name):
    fixture = write_fixture(tmp_path, "mine", "true")
    shutil.copy(PASSING, tmp_path / "old.tar.gz")
    shutil.copy(INPUTS / "baseline-as-in-docs.yaml", tmp_path / "b.yaml")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = cli("run", fixture, "-a", TOY, *LOCAL, "--baseline", "b.yaml", "--summary", "s.md", "--junit", name)
    assert done.returncode == 2 and before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_a_diff_passes_only_when_it_compared_a_whole_run(cli, tmp_path):
    unsupported = variant(PASSING, tmp_path / "unsupported", capabilities=Capabilities(timeout="none"))
    renamed = variant(PASSING, tmp_path / "renamed", fixture={"name": "another"})
    shutil.copy(SAMPLES / "plan-78a9621b35a0.json", variant(PASSING, tmp_path / "cut-short").parent)
    pairs = [
        (PASSING, PASSING, 0),
        (PASSING, unsupported, 1),
        (renamed, FAILING, 1),
        (unsupported, unsupported, 2),
        (PASSING, renamed, 2),
        (PASSING, tmp_path / "cut-short", 3),
    ]
    assert [cli("diff", old, new).returncode for old, new, _ in pairs] == [status for _, _, status in pairs]


@pytest.mark.parametrize(("verdict", "error"), [("unsupported", InputError), ("error", LabError)])
def test_merged_results_with_no_verdict_are_not_complete(verdict, error):
    Merged([result(a="fail")], [None], Gaps()).require_complete()
    with pytest.raises(error):
        Merged([result(a=verdict)], [None], Gaps()).require_complete()
