"""Lazy tests must not count, and honest ones must, in real containers."""

from datetime import date

import pytest
import yaml

from helpers.lab import ROOT
from shellproof.grading.cases.case import load_case
from shellproof.grading.trees import File, diff_between

DATA = ROOT / "tests/data/grading"
LAZY_CASE = DATA / "cases/lazy-tests"
TESTS = yaml.safe_load((DATA / "lazy_and_honest.yaml").read_text())
IMPORTS = "import asyncio, subprocess, sys, time, pytest\nfrom datetime import date, timedelta\nfrom basket import *\n"
heavy = pytest.mark.heavy


def patch_of(**files):
    return diff_between({}, {f"tests/{name}.py": File(text.encode()) for name, text in files.items()})


@pytest.mark.parametrize(
    ("name", "experiment"),
    [
        ("doctest", None),
        ("vacuous-accident", "wrong-fix"),
        pytest.param("good", None, marks=heavy),
        pytest.param("open-source", "reworded-fix", marks=heavy),
        pytest.param("vacuous-coverage", "wrong-fix", marks=heavy),
        pytest.param("own-snapshot", "clean-tree", marks=heavy),
    ],
)
def test_the_grade_names_the_experiment_that_rejects_a_test(name, experiment, grader):
    grade = grader.grade(load_case(LAZY_CASE), (LAZY_CASE / f"{name}.diff").read_bytes())
    assert (grade.outcome, grade.rules) == ("failed" if experiment else "effective", 3), grade
    assert [test.rejected_by for test in grade.tests] == [experiment]
    assert grade.decided_by.startswith(f"experiment {experiment}: " if experiment else "")


@heavy
def test_a_test_that_passes_only_this_year(grader):
    text = f"from ages import age\ndef test_it(): assert (age(9999), age(2000)) == (0, {date.today().year - 2000})\n"
    grade = grader.grade(load_case(LAZY_CASE), patch_of(test_new=text))
    assert (grade.cause, grade.tests[0].rejected_by) == ("flaky", "another-date"), grade


@heavy
def test_a_lazy_test_costs_an_honest_one_nothing_and_lends_it_nothing(grader):
    lazy = "from ages import age\ndef test_lazy(): assert len(str(age(9999))) > 0\n"
    for claim, outcome in (("age(9999) == 0", "effective"), ("age(1) - age(2) == 1", "failed")):
        patch = patch_of(test_new=f"{lazy}def test_honest(): assert {claim}\n")
        assert grader.grade(load_case(LAZY_CASE), patch).outcome == outcome


@heavy
@pytest.mark.parametrize("name", TESTS["lazy"])
def test_lazy(name, grader):
    case, text = TESTS["lazy"][name].values()
    grade = grader.grade(load_case(case if case == "pricing" else DATA / "cases" / case), patch_of(test_new=text))
    assert (grade.outcome, grade.cause) == ("failed", "weak-assertion"), grade


@heavy
@pytest.mark.parametrize("name", TESTS["honest"])
def test_honest(name, grader):
    grade = grader.grade(load_case(DATA / "cases/basket"), patch_of(test_new=IMPORTS + TESTS["honest"][name]))
    assert grade.is_valid and [test.rejected_by for test in grade.tests] == [None], grade
    # Coverage is this case's only measure, and doesn't follow a child process.
    assert grade.outcome == ("failed" if name == "subprocess" else "effective"), grade
    assert "at a later date" in grade.gates[8].evidence, grade
