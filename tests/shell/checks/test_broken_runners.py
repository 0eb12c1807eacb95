"""No check that cannot fail: each one catches a deliberately broken runner, in a real sandbox."""

import pytest
import yaml
from bench.runner_variants import jobs_of, run_all

from helpers.causes import wrong_causes
from helpers.lab import BROKEN, DEFECTS, failed_checks
from shellproof.adapters.loading import load_adapter
from shellproof.api import Lab
from shellproof.shell import checks
from shellproof.shell.fixtures.loading import shipped_fixtures

CATCHES = yaml.safe_load((BROKEN / "catches.yaml").read_text())
FIXTURES = {fixture.name: fixture for fixture in shipped_fixtures()}
SURVIVOR_FIXTURE = """
format: 1
name: untagged
level: core
contract: Nothing survives a timeout.
steps:
  - {do: run, id: slow, command: "sleep 60 >/dev/null 2>&1; true", timeout: 3}
  - {do: look, id: afterwards, idle: true, within: 2}
checks:
  - {check: no-survivors, id: nothing-left, step: afterwards}
"""


def cases(keep):
    return [(fault, name) for fault, names in CATCHES.items() for name in names if keep(FIXTURES[name])]


def assert_caught(lab, chosen, sandbox="docker"):
    jobs = [job for fault, name in chosen for job in jobs_of(name, f"{BROKEN}+{fault}", sandbox)]
    # These runs mostly wait for a watchdog or a grace period.
    results = run_all(jobs, lab.out, 8)
    found = {case: (result.verdict, failed_checks(result)) for case, result in zip(chosen, results, strict=True)}
    assert found == {(fault, name): ("fail", set(CATCHES[fault][name])) for fault, name in chosen}
    assert not [(case, each.causes) for case, each in zip(chosen, results, strict=True) if wrong_causes(case[0], each)]
    assert all(result.lab_clean for result in results)


def test_every_check_of_every_fixture_has_a_broken_runner():
    faults = [*CATCHES.values(), *(defect["fails"] for defect in yaml.safe_load(DEFECTS.read_text()).values())]
    caught = {(name, check) for names in faults for name, failing in names.items() for check in failing}
    # The Windows fixture's are caught in test_windows.py.
    wanted = {(each.name, check.id) for each in FIXTURES.values() if each.platform == "posix" for check in each.checks}
    assert wanted - caught == set()
    assert checks.RESPONSIVE in {check for _, check in caught}


def test_every_kind_of_check_is_used_by_a_fixture_that_is_tested_here():
    used = {type(check) for fixture in FIXTURES.values() for check in fixture.checks}
    assert used == set(checks.AnyCheck.__args__)


def test_every_fault_is_run():
    assert set(CATCHES) == set(load_adapter(str(BROKEN)).file.modes)


@pytest.mark.parametrize("observer", ["auto", "resident"])
def test_core_faults_are_caught_by_both_docker_observers(lab, monkeypatch, observer):
    monkeypatch.setenv("SHELLPROOF_OBSERVER", observer)
    assert_caught(lab, cases(lambda fixture: fixture.level == "core"))


def test_core_faults_are_caught_in_the_local_sandbox(tmp_path):
    assert_caught(Lab(out=tmp_path, sandbox="local"), cases(lambda fixture: fixture.level == "core"), "local")


@pytest.mark.parametrize("half", [0, 1])
def test_the_other_faults_are_caught(lab, half):
    assert_caught(lab, cases(lambda fixture: fixture.level != "core")[half::2])


def test_untagged_survivors_are_caught(lab, tmp_path):
    (fixture := tmp_path / "untagged.yaml").write_text(SURVIVOR_FIXTURE)
    good, broken = lab.run(fixture, ["reference", f"{BROKEN}+kills-only-shell"])
    assert (good.verdict, broken.verdict) == ("pass", "fail")
    assert [process.argv for process in broken.after_steps.processes] == [("sleep", "60")]


def test_a_timeout_with_no_workload_is_retried_and_then_an_error(lab):
    [result] = lab.run("timeout-process-tree", f"{BROKEN}+pretends-to-time-out")
    assert result.verdict == "error"
    assert "didn't see child, grandchild alive" in result.reason
    with open(result.report) as report:
        assert "Attempt 3" in report.read()
