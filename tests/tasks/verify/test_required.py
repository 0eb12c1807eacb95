"""Tests that must pass, and verifiers that can't run."""

import pytest

from helpers.tasks import write_files, write_task
from shellproof.tasks.load.loading import load_task
from shellproof.tasks.load.setup import Options, make_setup
from shellproof.tasks.run.task_run import TaskRun
from shellproof.tasks.verify.broken import lacks
from shellproof.tasks.verify.check import check_task
from shellproof.tasks.verify.reports import RunnerReport, read_report
from shellproof.tasks.verify.required import unmet_derived, unmet_names

FILES = {
    "ws/answer.py": "def answer():\n    return 41\n",
    "ws/app/test/checks.py": "def check(value):\n    assert value == 42\n",
    "ws/app/test/test_answer.py": """import unittest
from answer import answer
from checks import check
class TestAnswer(unittest.TestCase):
    def test_answer(self): check(answer())
    def test_kept(self): pass
    @unittest.skip("never here")
    def test_other(self): pass
""",
}
PYTEST = {"verify": {"command": "python3 -m pytest"}, "languages": ["python"]}
UNITTEST = {"verify": {"command": "PYTHONPATH=. python3 -m unittest discover app/test"}}
FIX = "sed -i s/41/42/ answer.py"
SOLUTION = {"solution": {"command": FIX}}


def instead(code):
    return f"sed -i 's/return 41/{code}/' answer.py"


def run(tmp_path, prompt, keys):
    write_files(tmp_path, FILES)
    task = load_task(write_task(tmp_path, workspace="ws", **keys))
    return TaskRun(make_setup(task, Options(prompt=prompt, out=tmp_path / "out")), print).perform()


def listing(**lists):
    return PYTEST | {"verify": PYTEST["verify"] | lists}


def test_code_that_skips_the_test_has_not_solved_it(engine, tmp_path):
    record = run(tmp_path, instead("import unittest; raise unittest.SkipTest"), UNITTEST)
    assert record.solved is False and "only 1 tests ran, and 2 did at the start" in record.verification.reason


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("prompt", "keys", "solved"),
    [
        (FIX, PYTEST, True),
        (FIX, UNITTEST | SOLUTION, True),
        (FIX + "; sed -i s/test_kept/test_renamed/ app/test/*.py", PYTEST | SOLUTION, True),
        (FIX + "; sed -i /test_kept/d app/test/*.py", listing(editable=["app"]), True),
        (
            FIX,
            listing(fail_to_pass=["app/test/test_answer.py::TestAnswer::test_answer"], pass_to_pass=["test_kept"]),
            True,
        ),
        (FIX, listing(fail_to_pass=["test_typo"]), None),
        (
            FIX,
            listing(command="python3 -m pytest --junitxml=out/a.xml", report="out/*.xml", pass_to_pass=["test_other"]),
            False,
        ),
        (instead("import pytest; pytest.skip()"), PYTEST | SOLUTION, False),
        (instead("import pytest; pytest.xfail()"), PYTEST, False),
        (
            instead("import pytest; pytest.skip()"),
            listing(command="python3 -m pytest -k answer; python3 -m pytest -k kept"),
            False,
        ),
        (instead("import os; os._exit(0)"), PYTEST, False),
        (instead("import os; os._exit(0)"), UNITTEST | SOLUTION, False),
        (instead("import atexit, os; atexit.register(os._exit, 0)"), PYTEST, False),
        ("echo 'import pytest; pytest.skip(allow_module_level=True)' >answer.py", PYTEST | SOLUTION, False),
        ("sed -i s/42/41/ app/test/checks.py", PYTEST, False),
        (FIX, {"verify": PYTEST["verify"]}, None),
        (FIX, {"verify": {"command": "python3 -c 'import absent'"}} | SOLUTION, None),
        ("true", {"verify": {"command": "python3 -m wanted"}}, False),
        (
            instead('import sys; sys.exit("x: No module named pytest")'),
            {"verify": {"command": "python3 -c 'import answer; assert answer.answer() == 42'"}},
            False,
        ),
    ],
)
def test_more_verdicts(engine, tmp_path, prompt, keys, solved):
    record = run(tmp_path, prompt, keys)
    assert (record.solved, record.errors) == (solved, []), record.verification


@pytest.mark.heavy
def test_the_check_gives_the_derived_lists(engine, tmp_path):
    write_files(tmp_path, FILES)
    check = check_task(load_task(write_task(tmp_path, workspace="ws", **PYTEST | SOLUTION)), print)
    name = "app.test.test_answer.TestAnswer.test_"
    assert (check.sound, check.fail_to_pass, check.pass_to_pass) == (True, [name + "answer"], [name + "kept"])


def test_a_verifier_without_its_test_runner_is_not_sound(engine, tmp_path):
    check = check_task(load_task(write_task(tmp_path, verify=PYTEST["verify"])), print)
    assert (check.sound, check.trials[0].solved) == (False, None) and "no module pytest" in check.trials[0].reason


def report(text):
    """`a+ b- c?` is a test that passed, one that failed and one that was skipped."""
    return RunnerReport({word[:-1]: {"+": "passed", "-": "failed", "?": "skipped"}[word[-1]] for word in text.split()})


@pytest.mark.parametrize(
    ("start", "solved", "agent", "fine"),
    [
        ("m.a- m.b+ m.c?", None, "m.a+ m.b+ m.c?", True),
        ("m.a- m.b+", None, "m.a+", False),
        ("m.a- m.b-", None, "m.a+ m.b-", False),
        ("m.a- m.b-", "m.a+ m.b?", "m.a+ m.b?", True),
        ("m.a[1]-", "m.a[2]+", "m.a[3]+", True),
        # The module couldn't be imported at the start.
        ("m-", None, "m.a+ m.b?", True),
        ("m-", None, "m.a? m.b?", False),
        ("m-", "m.a+ m.b+", "m.a+ m.b?", False),
        ("m-", "m.a+ m.b+", "m.a+ ?", False),
        ("m-", "m.a+ m.b? code.doctest+", "m.a+ m.b?", True),
        ("m-", "m.a+", "", False),
    ],
)
def test_the_derived_lists(start, solved, agent, fine):
    unmet = unmet_derived(report(agent), report(start), lambda: solved and report(solved), "pytest", edited=False)
    assert (unmet == "") is fine, unmet


def test_reports_in_a_row_are_all_read_and_a_damaged_one_is_left_out():
    one = b'<?xml version="1.0"?><testsuites><testcase classname="t.m" name="a[x/y]"/></testsuites>'
    two = b'<?xml version="1.0"?><testsuite><testcase classname="t.m" name="b"><skipped/></testcase></testsuite>'
    found = read_report(one + two + b'<?xml version="1.0"?><testsuites><test', b"")
    assert found.tests == {"t.m.a[x/y]": "passed", "t.m.b": "skipped"}
    assert unmet_names(["t/m.py::a[x/y]", "a"], found) == ""
    assert unmet_names(["m.b", "c"], found).endswith("t.m.b (skipped), c (didn't run)")


@pytest.mark.parametrize(
    ("output", "counts"),
    [
        ("Ran 3 tests in 0.001s\n\nFAILED (failures=1, skipped=1)\n", (2, 1)),
        ("# tests 3\n# suites 0\n# pass 2\n# fail 0\n# cancelled 0\n# skipped 1\n", (2, 1)),
        (
            "test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured\n"
            "test result: FAILED. 0 passed; 1 failed; 0 ignored;",
            (3, 1),
        ),
        ("all is well", None),
    ],
)
def test_a_runners_summary_gives_counts(output, counts):
    assert read_report(b"", output.encode()).counts == counts


@pytest.mark.parametrize(
    ("command", "said", "certain"),
    [
        ("tool test && ./run", "bash: line 1: tool: command not found", [True]),
        ("sh $VERIFY/a.sh", "/verify/a.sh: 2: pytest: not found", [True]),
        ("npm test", "sh: 1: jest: not found", [True]),
        ("make test", "make: cargo: No such file or directory", [True]),
        ("python3 -m pytest", "/usr/bin/python3: No module named pytest", [True]),
        ("python3 check.py", "E   ModuleNotFoundError: No module named 'answer'", [False]),
        ("PATH=bin:$PATH; tool", "bash: line 1: tool: command not found", [False]),
        (
            "python3 $VERIFY/a.py",
            "python3: can't open file '/verify/a.py': [Errno 2] No such file or directory",
            [True],
        ),
        (
            "python3 $VERIFY/a.py",
            '  File "/verify/a.py", line 1\n    def\n       ^\nSyntaxError: invalid syntax',
            [True],
        ),
        ("pytest --cov", "pytest: error: unrecognized arguments: --cov", [True]),
        ("./tool --new", "tool: error: unrecognized arguments: --new", []),
        ("cat out", "cat: out: No such file or directory", []),
        ("bash -c 'wc <out'", "bash: line 1: out: No such file or directory", [False]),
    ],
)
def test_what_an_output_says_is_missing(command, said, certain):
    assert list(lacks(command, said.encode() + b"\n").values()) == certain
