"""Edits to old tests. Each is `kept` (it only adds), `rewritten` (behaviour decides), `updated` or `rejected`."""

import pytest

from shellproof.grading.cases.case import CaseFile
from shellproof.grading.patch.old_tests import check_old_tests
from shellproof.grading.patch.sources import SUFFIXES
from shellproof.grading.records import Rejected
from shellproof.grading.trees import File

PYTHON = """from shop import f, g

CASES = [(1, 2), (2, 1)]

@mark.parametrize('n', [1, 2])
def test_f(n):
    x = f(n)
    assert x == n

def test_g():
    assert g(1) == 10
    assert g(2) > 5
    assert 'bad age' in g(3)
    assert g(4) == approx(1.0, abs=0.01)

def test_error():
    with raises(ValueError):
        f(None)

def test_smoke():
    g(0)
"""
JAVA = "class T {\n  @Test void a() {\n    int x = f(1);\n    assertEquals(1, x);\n  }\n}\n"
SCRIPT = """const cases = [[1, 2], [2, 1]];
describe('f', () => {
  it('works', () => {
    expect(f(1)).toBe(2);
    expect(f(2)).toBeGreaterThan(5);
  });
});
"""
NAMES = {PYTHON: "t.py", JAVA: "T.java", SCRIPT: "t.test.js"}


def case_of(name):
    language = next((each for each, endings in SUFFIXES.items() if name.endswith(endings)), "other")
    return CaseFile(name="a", language=language, repo=".", targets=(), allowed_paths=("**",), prompt="")


def judge(old, new, name, broken=()):
    try:
        edits = check_old_tests({name: File(new.encode())}, {name: File(old.encode())}, case_of(name), broken)
    except Rejected as rejection:
        assert (rejection.gate, rejection.cause) == ("old-tests", "regression")
        return "rejected"
    return "updated" if edits.updated else "rewritten" if edits.rewritten else "kept"


@pytest.mark.parametrize(
    ("source", "old", "new", "verdict"),
    [
        (PYTHON, "'", '"', "kept"),
        (PYTHON, "\n", "\r\n", "kept"),
        (PYTHON, "[1, 2]", "[0, 1, 2]", "kept"),
        (PYTHON, "    assert x", "    assert x > 0  # more\n    assert x", "kept"),
        (PYTHON, "    x = f(n)", "    prepare()\n    x = f(n)", "kept"),
        (PYTHON, "):\n        f(None)", ") as e:\n        f(None)\n    assert 'x' in str(e.value)", "kept"),
        (PYTHON, "(ValueError)", "(ValueError, match='age')", "rewritten"),
        (PYTHON, "x = f(n)\n    assert x", "y = f(n)\n    assert y", "rewritten"),
        (PYTHON, "x = f(n)\n    assert x", "assert f(n)", "rewritten"),
        (PYTHON, "> 5", "> 6", "rewritten"),
        (PYTHON, "> 5", "== 7", "rewritten"),
        (PYTHON, "'bad age'", "'bad age: 3'", "rewritten"),
        (PYTHON, "g(1) == 10", "g(9) == 90", "rewritten"),
        (PYTHON, "assert g(1) == 10", "self.assertEqual(g(1), 10)", "rewritten"),
        (PYTHON, "assert g(1) == 10", "for a, b in [(1, 10), (7, 70)]:\n        assert g(a) == b", "rewritten"),
        (PYTHON, "def test_g", "def test_renamed", "rewritten"),
        (PYTHON, "def test_smoke", "def test_renamed", "rewritten"),
        (PYTHON, "[1, 2]", "[1]", "rejected"),
        (PYTHON, ", (2, 1)", "", "rejected"),
        (PYTHON, "x == n", "x >= n", "rejected"),
        (PYTHON, "x == n", "x == n or True", "rejected"),
        (PYTHON, "x == n", "x in (n, 0)", "rejected"),
        (PYTHON, "x == n", "x == approx(n, abs=5)", "rejected"),
        (PYTHON, "> 5", "> 0", "rejected"),
        (PYTHON, "'bad age'", "'bad'", "rejected"),
        (PYTHON, "abs=0.01", "abs=5", "rejected"),
        (PYTHON, "    assert g(1) == 10\n", "", "rejected"),
        (PYTHON, "assert g(1) == 10", "assert f(1) == 10", "rejected"),
        (PYTHON, "(ValueError)", "(Exception)", "rejected"),
        (PYTHON, "(ValueError)", "((ValueError, TypeError))", "rejected"),
        (PYTHON, "    assert x", "    return\n    assert x", "rejected"),
        (PYTHON, "    assert x", "    if x != n:\n        return\n    assert x", "rejected"),
        (PYTHON, "    assert x", "    if x == n:\n        assert x", "rejected"),
        (PYTHON, "    assert x", "    x = n\n    assert x", "rejected"),
        (PYTHON, "    assert x", "    with suppress(AssertionError):\n        assert x", "rejected"),
        (PYTHON, "def test_g", "@mark.xfail\ndef test_g", "rejected"),
        (PYTHON, "def test_g", "def _test_g", "rejected"),
        (PYTHON, "    g(0)", "    pass", "rejected"),
        (PYTHON, "def test_smoke():\n    g(0)\n", "", "rejected"),
        (PYTHON, "def test_smoke", "def test_f(n): pass\ndef test_smoke", "rejected"),
        (PYTHON, "def test_smoke", "def f(n): return n\ndef test_smoke", "rejected"),
        (JAVA, "  }\n}", "  }\n  @Test void b() {\n  }\n}", "kept"),
        (JAVA, "    assertEquals", "    assertTrue(x > 0);\n    assertEquals", "kept"),
        (JAVA, "assertEquals(1, x)", "assertThat(x).isEqualTo(1)", "rewritten"),
        (JAVA, "assertEquals(1, x)", "assertThat(x)", "rejected"),
        (JAVA, "assertEquals(1, x)", "assertTrue(x > 0)", "rejected"),
        (JAVA, "    assert", "    // assert", "rejected"),
        (JAVA, "    assert", "    if (true) return;\n    assert", "rejected"),
        (JAVA, "@Test ", "", "rejected"),
        (SCRIPT, ";", "", "kept"),
        (SCRIPT, "'", '"', "kept"),
        (SCRIPT, "[2, 1]]", "[2, 1], [3, 3],]", "kept"),
        (SCRIPT, "'works'", "'doubles a number'", "rewritten"),
        (SCRIPT, "toBe(2)", "toStrictEqual(2)", "rewritten"),
        (SCRIPT, ", [2, 1]", "", "rejected"),
        (SCRIPT, "toBe(2)", "toBeTruthy()", "rejected"),
        (SCRIPT, "toBe(2)", "not.toBe(3)", "rejected"),
        (SCRIPT, "Than(5)", "Than(1)", "rejected"),
        (SCRIPT, "it(", "it.failing(", "rejected"),
    ],
)
def test_an_edit_to_an_old_test(source, old, new, verdict):
    assert old in source
    assert judge(source, source.replace(old, new), NAMES[source]) == verdict


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("g(1) == 10", "g(1) == 11", "updated"),
        ("assert g(1) == 10", "with raises(ValueError):\n        g(1)", "updated"),
        ("    assert g(1) == 10\n", "", "updated"),
        ("    assert g(1) == 10\n    assert g(2) > 5\n", "", "rejected"),
        ("10\n    assert g(2) > 5", "11\n    assert g(2) is not None", "rejected"),
        ("def test_g", "@mark.xfail\ndef test_g", "rejected"),
        ("x == n", "x >= n", "rejected"),
    ],
)
def test_only_the_test_that_the_fix_breaks_may_be_updated(old, new, verdict):
    assert judge(PYTHON, PYTHON.replace(old, new), "t.py", ["t::test_g"]) == verdict


def test_a_file_may_move_but_not_go():
    old, gone = {"a/test_t.py": File(PYTHON.encode())}, {"a/test_t.py": File(b"", "absent")}
    assert check_old_tests(gone | {"b/test_t.py": old["a/test_t.py"]}, old, case_of("t.py")).rewritten
    with pytest.raises(Rejected, match="removes test_f"):
        check_old_tests(gone, old, case_of("t.py"))


@pytest.mark.parametrize(("after_the_call", "verdict"), [("", "rewritten"), ("fail();", "rejected")])
def test_a_handler_may_go_unless_the_test_required_the_exception(after_the_call, verdict):
    test = "class T {\n  @Test void a() {\n    %s\n  }\n}\n"
    caught = f'try {{ f(1); {after_the_call} }} catch (E e) {{ assertEquals("long", e.getMessage()); }}'
    assert judge(test % caught, test % "f(1);", "T.java") == verdict


def test_a_check_after_the_handler_may_not_go_with_it():
    old = "def test_a():\n    try:\n        f(1)\n    except E as e:\n        assert e.code == 2\n    assert g() == 3\n"
    assert judge(old, "def test_a():\n    f(1)\n    assert g() == 3\n", "t.py") == "rewritten"
    assert judge(old, "def test_a():\n    f(1)\n", "t.py") == "rejected"


def test_a_handler_that_returns_may_be_split_but_not_added():
    test = "def test_a():\n    try:\n        x = f(1)\n%s    assert x == 3\n"
    leaves = "    except %s:\n        return\n"
    assert judge(test % (leaves % "E"), test % (leaves % "E" + leaves % "F"), "t.py") != "rejected"
    assert judge(test % "    finally:\n        g()\n", test % (leaves % "E"), "t.py") == "rejected"
