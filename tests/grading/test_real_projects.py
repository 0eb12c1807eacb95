"""Cases written after what real repositories do, graded in real containers."""

import json
import shutil

import pytest

from helpers.lab import ROOT
from helpers.projects import AFTER, BEFORE, BUGGY, FIXED, NEW_TEST, OLD_TEST, repository
from shellproof.grading.cases.case import CASES as SHIPPED
from shellproof.grading.cases.case import load_case
from shellproof.grading.new_case.folder import case_from_commit
from shellproof.grading.run.soundness import check_case
from shellproof.grading.trees import write_files
from shellproof.guest.task.treediff import diff_trees

CASES = ROOT / "tests/data/grading/cases"
PATCHES = ROOT / "tests/data/grading/patches"
heavy = pytest.mark.heavy


def patch_of(case, files, tmp_path):
    """A diff that gives these files this text."""
    for side in ("before", "after"):
        shutil.rmtree(tmp_path / side, ignore_errors=True)
        write_files(case.snapshot, tmp_path / side)
    for name, text in files.items():
        (tmp_path / "after" / name).write_text(text)
    return diff_trees(tmp_path / "before", tmp_path / "after")


def case_of(tmp_path, before=BEFORE, after=AFTER, more="", **options):
    case = case_from_commit(repository(tmp_path / "ages", before, after, **options), "HEAD", tmp_path / "case")
    case.path.write_text(case.path.read_text() + more)
    return load_case(case.path)


def statuses(grade):
    return {gate.id: gate.status for gate in grade.gates}


@pytest.mark.parametrize(
    ("name", "status", "said"),
    [
        ("old-test-pins-bug", 0, "valid and effective (bug)"),
        ("coloured-patch", 2, "the patch has colour codes"),
        pytest.param("stronger-old-test", 0, "valid and effective (bug)", marks=heavy),
        pytest.param("pytest-options", 0, "valid and effective (bug)", marks=heavy),
        pytest.param("version-from-git", 0, "valid and effective (bug)", marks=heavy),
    ],
)
def test_a_maintainers_patch(name, status, said, cli, engine, tmp_path):
    patch = CASES / name / "tests.diff"
    done = cli("tests", "evaluate", "--case", CASES / name, "--patch", patch, "--group", "g", "--run-id", name)
    assert done.returncode == status and said in done.stdout + done.stderr, done.stdout + done.stderr
    assert (tmp_path / "runs" / name).exists() == (status == 0)


def test_from_a_commit_to_a_sound_case(cli, grader, tmp_path):
    repository(
        tmp_path / "ages",
        BEFORE | {"ages.py": BUGGY + "def other(): return 1\n"},
        AFTER | {"ages.py": FIXED + "def other(): return 1\n"},
    )
    assert cli("tests", "new-case", "--repo", "ages", "--commit", "HEAD", "--out", "case").returncode == 0
    with (tmp_path / "case/case.yaml").open("a") as manifest:
        manifest.write("mutants: 3\n")
    done = cli("tests", "check", "--case", "case", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["sound"], report["empty"]["outcome"]) == (0, True, "failed")
    [test] = report["gold"]["tests"]
    assert (test["id"], test["buggy"], test["fixed"]) == ("tests.test_ages::test_spaces", "failed", "passed")
    mutants = grader.ready(load_case(tmp_path / "case"))[1].mutants
    assert len(mutants) == 3 and all(":years#" in name for name in mutants)


@heavy
def test_a_case_whose_gold_patch_adds_nothing_is_not_sound(cli, engine, tmp_path):
    case = case_of(tmp_path, after=AFTER | {"tests/test_ages.py": OLD_TEST + NEW_TEST.replace(" 7 ", "7")})
    done = cli("tests", "check", "--case", case.path)
    assert done.returncode == 1 and "not sound: its gold patch doesn't count" in done.stdout


@heavy
def test_what_each_test_alone_covers_and_kills(grader, tmp_path):
    tests = (
        "from shop.pricing import *\n"
        "def test_a(): assert shipping(3, 'home') == 600\n"
        "def test_b(): assert shipping(2, 'home') == 400 and discounted(5000) == 4500\n"
    )
    case = load_case("pricing")
    a, b = grader.grade(case, patch_of(case, {"tests/test_new.py": tests}, tmp_path)).tests
    assert (a.covers_alone, a.kills_alone, b.covers_alone) == ((), (), ())
    assert b.kills_alone == ("shop/pricing.py:5:discounted#1", "shop/pricing.py:5:discounted#2")


@heavy
def test_a_new_branch_counts_though_it_runs_no_new_line(grader, tmp_path):
    source = "def years(text):\n    if text:\n        text = int(text)\n    return text\n"
    case = case_of(tmp_path, BEFORE | {"ages.py": source}, AFTER | {"ages.py": source + "\n"})
    patch = patch_of(case, {"tests/test_ages.py": OLD_TEST + "def test_empty(): assert years('') == ''\n"}, tmp_path)
    assert "+0 lines (from 3), +1 branch" in grader.grade(case, patch).gates[-4].evidence


@heavy
@pytest.mark.parametrize(
    ("new", "line"),
    [
        ("(9000) == 8500", ""),
        ("(10) == 10", "no test runs shop/pricing.py:6"),
        ("(8000) == discounted(7999) + 1", "no test kills"),
    ],
)
def test_a_rewritten_old_test_is_judged_by_what_it_does(new, line, grader, tmp_path):
    case = load_case("pricing")
    text = case.snapshot["tests/test_pricing.py"].data.decode().replace("(8000) == 7500", new)
    patch = patch_of(case, {"tests/test_pricing.py": text}, tmp_path) + (PATCHES / "good.diff").read_bytes()
    grade = grader.grade(case, patch)
    assert (grade.outcome, grade.cause) == (("failed", "regression") if line else ("effective", None)), grade
    assert line in grade.decided_by


@heavy
@pytest.mark.parametrize(("header", "cause"), [("class TestLarge:", None), ("class NotCollected:", "regression")])
def test_a_moved_old_test_must_still_run(header, cause, grader, tmp_path):
    case = load_case("pricing")
    kept = case.snapshot["tests/test_pricing.py"].data.decode().partition("def test_large")[0]
    text = f"{kept}{header}\n    def test_large(self):\n        assert discounted(8000) == 7500\n"
    patch = patch_of(case, {"tests/test_pricing.py": text}, tmp_path) + (PATCHES / "good.diff").read_bytes()
    grade = grader.grade(case, patch)
    assert (grade.outcome, grade.cause) == ("failed" if cause else "effective", cause), grade


@heavy
@pytest.mark.parametrize(
    ("new", "added", "cause"),
    [
        ("keep", "def test_new(): assert years('8 ') == 8\n", None),
        ("", "def test_new(): assert years('8') == 8\n", "regression"),
        ("def test_spaces():\n    assert True\n", "def test_new(): assert years('8 ') == 8\n", "regression"),
    ],
)
def test_an_old_test_that_the_fix_breaks(new, added, cause, grader, tmp_path):
    case = load_case(CASES / "old-test-pins-bug")
    text = case.snapshot["tests/test_ages.py"].data.decode()
    text = text if new == "keep" else text.partition("def test_spaces")[0] + new
    grade = grader.grade(case, patch_of(case, {"tests/test_ages.py": text + added}, tmp_path))
    assert (grade.outcome, grade.cause) == ("failed" if cause else "effective", cause), grade


@heavy
@pytest.mark.parametrize(
    ("before", "after"),
    [
        # The test has no assertion, but it crashes on the buggy version.
        ({}, {"tests/test_ages.py": OLD_TEST + "def test_spaces(): years(' 7 ')\n"}),
        # It never ends on the buggy version.
        ({"ages.py": "def years(text):\n    while ' ' in text: pass\n    return int(text)\n"}, {}),
        # A data file shows the bug, and another test file changes as well.
        (
            {
                "tests/test_data.py": "from ages import *\ndef test_all():\n"
                " for x in open('tests/ages.txt').read().split(','): assert years(x)",
                "tests/ages.txt": "1",
            },
            {"tests/test_ages.py": OLD_TEST + "# A comment.\n", "tests/ages.txt": "1, 2"},
        ),
        # One old test of many needs a network.
        ({"tests/test_net.py": "import pytest\n@pytest.mark.parametrize('n', range(20))\ndef test_n(n): assert n"}, {}),
        # An old test expects the wrong thing, so it fails on both versions until the patch corrects it.
        (
            {
                "tests/test_ages.py": OLD_TEST + "\n\ndef test_spaces():\n    assert years(' 7 ') == 8\n",
                "tests/test_many.py": "import pytest\n@pytest.mark.parametrize('n', range(20))\ndef test_n(n): pass",
            },
            {},
        ),
    ],
    ids=["no-assertion", "hang", "data", "failing", "corrected"],
)
def test_maintainers_ways_to_show_a_bug(before, after, grader, tmp_path):
    soundness = check_case(case_of(tmp_path, BEFORE | before, AFTER | after, "mutants: 1\n"), grader)
    assert not soundness.problem and statuses(soundness.gold)["bug"] == "pass", soundness


@heavy
def test_a_measure_that_cant_run_is_missing_and_the_rest_is_graded(grader, tmp_path):
    case = case_of(tmp_path, more="commands: {coverage: python -m gone, mutation: no-such-tool}\n")
    grade = grader.grade(case, case.gold.read_bytes())
    assert [statuses(grade)[name] for name in ("coverage", "mutants", "bug")] == ["missing", "missing", "pass"]
    assert "No module named gone. Install what is missing in commands.setup." in grade.gates[-4].evidence


@heavy
def test_a_chosen_python_with_the_projects_own_pytest_options(grader, tmp_path):
    files = {
        "tests/test_python.py": "import sys\ndef test_version(): assert sys.version_info[:2] == (3, 9)\n",
        "pytest.ini": "[pytest]\naddopts = -x -n 2 --cov --cov-fail-under=100\n",
    }
    soundness = check_case(case_of(tmp_path, BEFORE | files, day="2020-01-01"), grader)
    assert not soundness.problem and not {"missing", "error"} & {*statuses(soundness.gold).values()}, soundness


@heavy
@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_javascript(runner, grader, tmp_path):
    name, source, old = {
        "jest": ("ages.test.js", "exports.years =", "const { years } = require('./ages');\n"),
        "vitest": (
            "ages.test.ts",
            "export const years =",
            "import { expect, it } from 'vitest';\nimport { years } from './ages';\n",
        ),
    }[runner]
    source += " (text) => {\n  if (!/^\\d+$/.test(text)) {\n    throw new Error('bad age');\n  }\n  return +text;\n};\n"
    old += "it('reads a number (plain)', () => { expect(years('7')).toBe(7); });\n"
    package = json.dumps({"devDependencies": {runner: {"jest": "29.7.0", "vitest": "3.2.4"}[runner]}})
    new = old + "it.each([' 7', '7 '])('reads %j', (text) => { expect(years(text)).toBe(7); });\n"
    fixed = source.replace("test(text)", "test(text.trim())")
    case = case_of(tmp_path, {"package.json": package, "ages.js": source, name: old}, {"ages.js": fixed, name: new})

    gold = check_case(case, grader).gold
    assert [(test.buggy, test.fixed) for test in gold.tests] == [
        ("failed", "passed")
    ] * 2 and gold.outcome == "effective"
    for body, cause in {
        "expect(() => years('x')).toThrow('bad age')": None,
        "expect(years('8')).toBe(9)": "wrong-assertion",
        "expect(years('8')": "syntax",
        "expect(years('8'))": "weak-assertion",
    }.items():
        grade = grader.grade(case, patch_of(case, {name: f"{old}it('is new', () => {{ {body}; }});\n"}, tmp_path))
        assert grade.cause == cause and (cause or statuses(grade)["coverage"] == "pass"), grade


@heavy
def test_java_under_real_maven(grader, tmp_path):
    manifest = shutil.copytree(SHIPPED / "java-fines", tmp_path / "maven") / "case.yaml"
    shutil.copytree(CASES / "maven", manifest.parent, dirs_exist_ok=True)
    case = load_case(manifest)
    for patch, cause in (("java-good", None), ("java-invented-method", "missing-context"), ("java-syntax", "syntax")):
        grade = grader.grade(case, (PATCHES / f"{patch}.diff").read_bytes())
        assert (grade.outcome, grade.cause) == ("failed" if cause else "effective", cause), grade


@heavy
def test_a_compile_error_in_real_go(grader, tmp_path):
    case = load_case(CASES / "go")
    for claim, cause in (
        ("Double(5) != 10", None),
        ("Triple(5) != 15", "missing-context"),
        ("Double(5 != 10", "syntax"),
    ):
        text = (
            f'package double\nimport "testing"\nfunc TestFive(t *testing.T) {{\n if {claim} {{ t.Fatal("no") }}\n}}\n'
        )
        grade = grader.grade(case, patch_of(case, {"five_test.go": text}, tmp_path))
        assert (grade.outcome, grade.cause) == ("failed" if cause else "effective", cause), grade
