"""A probe's --parallel, --cancel-after and --timeout default."""

import json
from pathlib import Path

import pytest

from helpers.frameworks import files_in_docs, write_files
from shellproof.api import InputError
from shellproof.shell.fixtures.loading import load_fixture
from shellproof.shell.probes.program import parse_timeout, probe_fixture
from shellproof.shell.results.verify import verify_bundle

# Each ends only once the other has begun.
MEETING = [f"touch {mine}; until [ -e {other} ]; do sleep 0.05; done; echo {mine}" for mine, other in ("ab", "ba")]
IN_TURN = """
import threading
def in_turn(self, command, run=Toy.run, lock=threading.Lock()):
    with lock:
        return run(self, command)
Toy.run = in_turn
"""


def test_parallel_commands_run_at_once(lab):
    probe = lab.probe(MEETING, "reference", parallel=True)
    assert [(step.outcome, step.output) for step in probe.steps] == [("exited", "a\n"), ("exited", "b\n")]


def test_a_harness_that_takes_calls_in_turn_passes_and_the_result_says_so(lab, tmp_path):
    files = files_in_docs("A whole example")
    files["adapter.py"] += IN_TURN
    probe = lab.probe(["sleep 0.6; echo a", "sleep 0.6; echo b"], write_files(tmp_path / "toy", files), parallel=True)
    assert (probe.result.verdict, probe.overlapped) == ("pass", False)


@pytest.mark.parametrize("parallel", [[], ["--parallel"]])
def test_only_commands_that_still_run_are_cancelled(cli, engine, tmp_path, parallel):
    flags = ["-a", "reference", "--timeout", "default", "--cancel-after", "1", *parallel, "--env", "A=b"]
    found = json.loads(cli("probe", *flags, "--json", "--save", "f.yaml", "sleep 60", "true", "sleep 61").stdout)
    assert ([step["outcome"] for step in found["steps"]], found["survivors"]) == (["stopped", "exited", "stopped"], [])
    line = verify_bundle(tmp_path / Path(found["bundle"])).manifest.reproduce
    assert " ".join(["--env A=b --timeout default", *parallel, "--cancel-after 1 --"]) in line
    saved = load_fixture(tmp_path / "f.yaml")
    assert (saved.profile.env, saved.steps[0].timeout) == ({"A": "b"}, "default")


@pytest.mark.parametrize("option", [{"cancel_after": 1}, {"timeout": "default"}])
def test_an_option_that_the_harness_lacks_is_refused(lab, tmp_path, option):
    toy = write_files(tmp_path / "toy", files_in_docs("A whole example"))
    with pytest.raises(InputError, match="toy can't be probed with --"):
        lab.probe(["true", "true"], toy, **option)


@pytest.mark.parametrize(("timeout", "after"), [("soon", None), ("nan", None), ("10", 10), ("10", 0), ("default", -1)])
def test_bad_times_are_refused(timeout, after):
    with pytest.raises(InputError, match="timeout"):
        probe_fixture(["true"], parse_timeout(timeout), cancel_after=after)
