"""A check judges a history whose fixture never listed it."""

import pytest
from msgspec.structs import replace

from helpers.bundles import FAILING, PASSING
from shellproof.shell import checks, steps
from shellproof.shell.evidence import Evidence, NotKept
from shellproof.shell.history import Answered
from shellproof.shell.results.bundle import read_bundle


def test_a_probes_history_is_judged_by_checks_that_came_later(lab):
    bundle = read_bundle(lab.out / lab.probe(["printf 'a%sc\\n' b b; exit 3"], "reference").bundle)
    evidence, about = bundle.evidence(), {"id": "late", "step": "command-1"}
    assert all(check.standing for check in bundle.fixture.checks)
    expected = {
        checks.OutputHas(text="abc", times=2, **about): "pass",
        checks.OutputHas(text="abc", times=1, **about): "fail",
        checks.OutputHas(text="abd", **about): "fail",
        checks.OutputLacks(text="abd", proof="abc", **about): "pass",
        checks.ExitCode(equals=3, **about): "pass",
        checks.ExitCode(equals=0, **about): "fail",
    }
    assert {check: check.judge(evidence).verdict for check in expected} == expected


@pytest.mark.parametrize(("sample", "verdict"), [(PASSING, "pass"), (FAILING, "fail")])
def test_steps_and_a_history_are_all_that_a_check_needs(sample, verdict):
    bundle = read_bundle(sample)
    evidence = Evidence(bundle.fixture.all_steps, bundle.manifest.setup, bundle.history)
    look = [step for step in bundle.fixture.steps if isinstance(step, steps.Look)][-1]
    check = checks.NoSurvivors(id="late", step=look.id)
    assert check.judge(evidence).verdict == verdict


def test_a_text_is_not_called_missing_from_an_answer_that_the_lab_cut():
    bundle = read_bundle(PASSING)
    cut = [replace(each, output_length=10**6) if isinstance(each, Answered) else each for each in bundle.history]
    evidence = bundle.fixture.evidence(replace(bundle.manifest.setup, rules=2), cut)
    run = next(step for step in bundle.fixture.steps if isinstance(step, steps.Run))
    with pytest.raises(NotKept):
        checks.OutputHas(id="late", step=run.id, text="never sought").judge(evidence)
