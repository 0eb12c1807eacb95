"""The suite catches a runner with one small defect, and passes correct runners of other designs."""

import pytest
import yaml
from bench.runner_variants import run_all, variant_jobs, with_defect, write_variants

from helpers.lab import CORRECT, DEFECTS, failed_checks, verdicts
from shellproof.shell.fixtures.loading import shipped_fixtures

# Where a design that differs from the reference runner's is most likely to be blamed unfairly.
TIMED = [
    "timeout-process-tree", "timeout-term-ignored", "stop-term-ignored", "background-server-lifecycle", "job-status",
    "output-after-kill", "output-whole", "signal-exit-status", "cancel-running", "exit-cleanup", "graceful-term",
]  # fmt: skip


@pytest.mark.parametrize("half", [0, 1])
def test_each_defect_fails_exactly_the_checks_that_name_it(lab, tmp_path, half):
    defects = yaml.safe_load(DEFECTS.read_text())
    write_variants(tmp_path / "variants", {name: with_defect(each["edits"]) for name, each in defects.items()})
    cases = [(name, fixture) for name, each in defects.items() for fixture in each["fails"]][half::2]
    results = run_all(variant_jobs(tmp_path / "variants", cases), lab.out, 8)
    found = {
        (name, fixture): (result.verdict, failed_checks(result) - set(defects[name].get("may_fail", ())))
        for (name, fixture), result in zip(cases, results, strict=True)
    }
    assert found == {(name, fixture): ("fail", set(defects[name]["fails"][fixture])) for name, fixture in cases}


def assert_all_pass(results):
    assert {each.fixture: each.reason for each in results if each.verdict not in ("pass", "unsupported")} == {}
    assert list(verdicts(results).values()).count("pass") > len(results) * 2 / 3


@pytest.mark.parametrize("design", ["late-kill", "spooling"])
def test_a_correct_runner_of_another_design_passes(lab, design):
    assert_all_pass(lab.run(TIMED, f"{CORRECT}+{design}"))


@pytest.mark.heavy
@pytest.mark.parametrize("design", ["late-kill", "spooling"])
def test_a_correct_runner_of_another_design_passes_everything_else_too(lab, design):
    others = [each.name for each in shipped_fixtures() if each.name not in TIMED]
    assert_all_pass(lab.run(others, f"{CORRECT}+{design}"))
