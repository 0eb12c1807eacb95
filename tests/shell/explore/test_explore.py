"""`explore`, on real sandboxes."""

import json
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from bench.runner_variants import with_defect, write_variants

from helpers.lab import failed_checks
from shellproof.adapters.causes import Cause
from shellproof.adapters.loading import load_adapter
from shellproof.api import InputError, Lab
from shellproof.shell.explore.findings import suspects_in
from shellproof.shell.explore.generator.programs import generate
from shellproof.shell.run.runner import ThisMachine
from shellproof.shell.shrink import shrinker
from shellproof.shell.verdicts.result import CheckResult, Judgement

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


def test_once_its_time_is_up_the_shrinker_builds_no_candidate(lab, monkeypatch):
    program = generate(1, 0, load_adapter("reference").file.capabilities)
    (job,) = lab._jobs([program.fixture()], "reference", None)
    failure = CheckResult(id=job.fixture.checks[-5].id, verdict="fail", detail="")
    built = []
    monkeypatch.setattr(shrinker, "with_steps", lambda *arguments: built.append(arguments))
    shrinker.Shrinker(job, failure, (), -1, threading.Event(), ThisMachine()).shrink()
    assert len(built) < 10 < len(job.fixture.steps)


def test_a_wrong_file_is_blamed_on_the_part_that_wrote_it():
    programs = (generate(1, number, load_adapter("reference").file.capabilities) for number in range(20))
    program, part = next((each, part) for each in programs for part in each.parts if part.kind == "writes-files")
    detail = f"{re.search(r'writes-files-[0-9]+', part.steps[0].command)[0]}/a is missing"
    failure = CheckResult(id="same-files", verdict="fail", detail=detail, cause=Cause("files-differ", ""))
    (suspect,) = suspects_in(program, Judgement(verdict="fail", reason="", checks=(failure,)), ())
    assert suspect.part == part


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
