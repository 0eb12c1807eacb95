"""`explore`, on real sandboxes."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from bench.runner_variants import with_defect, write_variants

from helpers.lab import failed_checks
from shellproof.api import InputError, Lab

SHOUTS = [("adapter.py", "stdout + stderr, exit_code", "(stdout + stderr).replace('a', 'A'), exit_code")]


@pytest.fixture
def faulty(tmp_path):
    write_variants(tmp_path / "variants", {"shouts": with_defect(SHOUTS)})
    return f"{tmp_path / 'variants'}+shouts"


def test_a_fault_that_many_commands_show_is_one_small_finding(cli, lab, faulty):
    done = cli("explore", "-a", faulty, "--seed", "2", "--programs", "1", "--json", "--out", lab.out)
    document = json.loads(done.stdout)
    assert (done.returncode, document["seed"], document["programs"]) == (1, 2, 1)
    [finding] = document["findings"]
    assert (finding["cause"]["id"], finding["known"], finding["commands"]) == ("output-changed", False, ["echo a"])
    assert finding["failures"] == finding["runs"] == 3
    assert "harness.run" in Path(finding["script"]).read_text()
    good, bad = lab.run(finding["fixture"], ["reference", faulty])
    assert (good.verdict, failed_checks(bad)) == ("pass", {finding["check"]})


@pytest.mark.heavy
def test_ctrl_c_keeps_what_was_found(lab, faulty):
    argv = [sys.executable, "-m", "shellproof", "explore", "-a", faulty, "--json", "--out", lab.out]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("FOUND") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        document = json.loads(process.communicate()[0])
    assert (process.returncode, document["interrupted"]) == (1, True)
    assert Path(document["findings"][0]["bundle"]).exists()


@pytest.mark.heavy
def test_shards_share_the_programs_and_the_reference_runner_passes_them(lab):
    whole, *halves = (lab.explore("reference", seed=1, programs=8, shard=each) for each in (None, "1/2", "2/2"))
    assert whole.findings == []
    assert sum(each.per_adapter[0].commands for each in halves) == whole.per_adapter[0].commands > 100


@pytest.mark.parametrize(
    ("options", "words"), [({"minutes": 0}, "above 0"), ({"shard": "1/2"}, "needs --seed"), ({}, "needs Docker")]
)
def test_bad_options_and_the_local_sandbox_are_refused(tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        Lab(out=tmp_path, sandbox="local").explore("reference", **options)
