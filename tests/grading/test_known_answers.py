"""Patches with known, model-labelled answers, graded in real containers."""

import dataclasses
import typing

import msgspec
import pytest
import yaml

from helpers.lab import ROOT
from shellproof.grading.cases.case import load_case
from shellproof.grading.records import EFFECT_GATES, Cause

PATCHES = ROOT / "tests" / "data" / "grading" / "patches"
ANSWERS = yaml.safe_load((PATCHES / "answers.yaml").read_text())


def test_the_set_covers_every_cause_and_each_way_to_be_effective_alone():
    python = [answer for answer in ANSWERS.values() if answer["case"] != "java-fines"]
    assert {answer["cause"] for answer in python if "cause" in answer} == set(typing.get_args(Cause))
    assert all(any(answer.get("effective") == [way] for answer in python) for way in EFFECT_GATES)
    assert {path.stem for path in PATCHES.glob("*.diff")} == set(ANSWERS)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if each.get("quick") else pytest.mark.heavy) for name, each in ANSWERS.items()]
)
def test_known_answer(name, grader):
    answer = ANSWERS[name]
    case = load_case(answer["case"])
    if answer.get("cause") == "timeout":
        # Short, but long beside the old suite on this machine, however busy it is.
        with grader.ready(case)[0].session({}) as session:
            limit = 5 + 5 * session.run("suite", case.commands.suite).seconds
        case = dataclasses.replace(case, file=msgspec.structs.replace(case.file, timeout=limit))

    grade = grader.grade(case, (PATCHES / f"{name}.diff").read_bytes())

    statuses = {gate.id: gate.status for gate in grade.gates}
    if "effective" in answer:
        assert (grade.outcome, grade.is_valid) == ("effective", True), grade
        assert [way for way in EFFECT_GATES if statuses[way] == "pass"] == answer["effective"], grade
        assert "error" not in statuses.values(), grade
    else:
        assert (grade.outcome, grade.cause, statuses[answer["gate"]]) == ("failed", answer["cause"], "fail"), grade
        assert answer["quote"] in grade.decided_by
