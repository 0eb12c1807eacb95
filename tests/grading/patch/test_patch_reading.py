import textwrap

import pytest

from shellproof.grading.container import File
from shellproof.grading.patch import java_tests, python_tests
from shellproof.grading.patch.apply import apply_patch, check_paths, read_patch
from shellproof.grading.patch.integrity import check_integrity
from shellproof.grading.patch.old_tests import check_old_tests
from shellproof.grading.records import Rejected
from shellproof.grading.trees import matches

HEAD = "import pytest\nimport shop\nfrom shop import f\ndef check(x):\n    assert x == 2\ndef idle(x):\n    idle(x)\n"
MEANINGFUL = [
    "assert f(1) == 2",
    "assert f(1)",
    "assert not f(1)",
    "assert f(1) is None",
    "x = f(1)\nassert x is not None and x > 3",
    "check(f(1))",
    "self.assertEqual(f(1), 2)",
    "self.assertRaises(ValueError, f, 1)",
    "with pytest.raises(ValueError):\n    f(1)",
    "with pytest.raises(KeyError):\n    shop.table['x']",
    "items = [2, 1]\nf(items)\nassert items == [1, 2]",
    "items = [2, 1]\nassert f(items) is not None\nassert items == [1, 2]",
    "n = 0\nfor _ in f():\n    n += 1\nassert n == 2",
    "sender = Mock()\nf(sender)\nsender.send.assert_called_once_with(1)",
    "with patch('shop.rate', return_value=2):\n    assert shop.f(1) == 2",
    "with patch('os.path.f'):\n    assert shop.f(1) == 2",
    "try:\n    f(1)\nexcept ValueError:\n    pass\nelse:\n    pytest.fail('no error')",
    "if f(1) != 2:\n    raise AssertionError",
    "assert shop.Money(1) == shop.Money(1)",
    "numpy.testing.assert_allclose(f(1), [1, 2])",
    "for x in (1, 2):\n    assert f(x) == x",
    "shop.enable()\nassert shop.enabled",
    "with pytest.raises(ValueError):\n    shop.assert_positive(-1)",
]
WEAK = [
    "f(1)",
    "idle(f(1))",
    "f(1)\nassert True",
    "f(1)\nassert 1 + 1 == 2",
    "x = 1\nf(x)\nassert x == 1",
    "f(1)\nitems = [1]\nassert len(items) == 1",
    "assert f(1) == f(1)",
    "assert f(1) is not None",
    "assert isinstance(f(1), int)",
    "assert len(f(1)) >= 0",
    "assert f(1) == 2 or True",
    "x = f(1)\nassert x or not x",
    "assert (f(1) == 2, 'message')",
    "f(1)\nassert shop.f",
    "f(1)\nself.assertTrue(True)",
    "self.assertIsNotNone(f(1))",
    "try:\n    assert f(1) == 2\nexcept Exception:\n    pass",
    "try:\n    f(1)\nexcept Exception:\n    pytest.fail('it raised')",
    "with suppress(AssertionError):\n    assert f(1) == 2",
    "f(1)\nreturn\nassert f(1) == 2",
    "f(1)\nif False:\n    assert f(1) == 2",
    "f(1)\ndef never():\n    assert f(1) == 2",
    "with pytest.raises(Exception):\n    f(None)",
    "f(1)\nwith pytest.raises(ValueError):\n    raise ValueError",
    "f(1)\nwith pytest.raises(ZeroDivisionError):\n    1 / 0",
    "assert '>=' in inspect.getsource(f)",
    "m = Mock(return_value=2)\nassert m(1) == 2",
    "with patch('shop.f') as m:\n    shop.f(1)\n    m.assert_called_once()",
    "monkeypatch.setattr(shop, 'f', lambda x: 2)\nresult = shop.f(1)\nassert result == 2",
]


@pytest.mark.parametrize("body", MEANINGFUL + WEAK)
def test_python_assertions(body):
    module = python_tests.parse(f"{HEAD}def test_it():\n{textwrap.indent(body, '    ')}\n".encode())
    [reading] = python_tests.read_tests({"t.py": module}, {"test_it"})
    assert bool(reading.meaningful) == (body in MEANINGFUL), reading


@pytest.mark.parametrize(
    ("body", "meaningful"),
    [
        ('assertEquals("a;}", F.f(1));', True),
        ("assertThrows(IllegalStateException.class, () -> F.f(1));", True),
        ("check(F.f(1));", True),
        ("assertThat(F.f(1)).isEqualTo(2);", True),
        ("F.f(1); // assertEquals(2, F.f(1));", False),
        ("int x = 1; F.f(x); assertEquals(1, x);", False),
        ("assertNotNull(F.f(1));", False),
        ("assertEquals(F.f(1), F.f(1));", False),
        ("try { assertEquals(2, F.f(1)); } catch (Throwable t) {}", False),
    ],
)
def test_java_assertions(body, meaningful):
    source = (
        f"class T {{\n@Test void it() throws Exception {{ {body}\n}}\nvoid check(int x) {{ assertEquals(2, x); }} }}"
    )
    [reading] = java_tests.read_tests({"T.java": source}, {"it"})
    assert bool(reading.meaningful) == meaningful


OLD = "from shop import f\n\n@mark.parametrize('n', [1, 2])\ndef test_f(n):\n    x = f(n)\n    assert x == n\n"
OLD_JAVA = "class T {\n  @Test void a() {\n    assertEquals(1, f());\n  }\n}\n"


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        (OLD, OLD.replace("import f", "import f, g").replace("'", '"') + "    assert g(x)  # more\n", True),
        (OLD, OLD.replace("[1, 2]", "[0, 1, 2]"), True),
        (OLD, OLD.replace("    assert", "    assert x > 0\n    assert"), True),
        (OLD, OLD.replace("\n", "\r\n"), True),
        (OLD, OLD.replace("[1, 2]", "[1]"), False),
        (OLD, OLD.replace("==", ">="), False),
        (OLD, OLD.replace("    assert", "    return\n    assert"), False),
        (OLD, OLD.replace("    assert", "    x = n\n    assert"), False),
        (OLD, OLD.replace("def ", "@mark.xfail\ndef "), False),
        (OLD, OLD + "def test_f(n): pass\n", False),
        (OLD, OLD + "def f(n): return n\n", False),
        (OLD_JAVA, OLD_JAVA[:-2] + "  @Test void b() {\n  }\n}\n", True),
        (OLD_JAVA, OLD_JAVA.replace("    assert", "    // assert"), False),
        (OLD_JAVA, OLD_JAVA.replace("    assert", "    if (true) return;\n    assert"), False),
    ],
)
def test_old_tests_may_only_grow(old, new, kept):
    name = "T.java" if old is OLD_JAVA else "t.py"
    try:
        check_old_tests({name: File(new.encode())}, {name: File(old.encode())})
    except Rejected as rejection:
        assert (kept, rejection.cause) == (False, "regression"), rejection
    else:
        assert kept


def adding(path, mode="100644"):
    return f"diff --git a/{path} b/{path}\nnew file mode {mode}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n"


@pytest.mark.parametrize(
    "data",
    [
        adding("tests/t.py").encode("utf-8-sig"),
        adding("tests/t.py").replace("\n", "\r\n").encode("utf-16"),
        adding("tests/t.py").rstrip().encode(),
        b"--- /dev/null\n+++ tests/t.py\n@@ -0,0 +1 @@\n+x\n",
        b"Subject: tests\n\n" + adding("tests/t.py").encode(),
    ],
)
def test_patches_as_people_save_them(data, tmp_path):
    (tmp_path / "p").write_bytes(data)
    assert apply_patch({}, read_patch(tmp_path / "p")) == {"tests/t.py": File(b"x\n")}


@pytest.mark.parametrize(
    "patch",
    [adding("tests/../x.py"), adding("tests/.git/config"), adding("tests/link", "120000"), adding("tests2/t.py")],
)
def test_patches_stay_inside_the_allowed_paths(patch):
    with pytest.raises(Rejected) as caught:
        check_paths(apply_patch({}, patch.encode()), {}, ["tests"])
    assert caught.value.cause == "path"


def test_patterns():
    assert matches("tests/test_a.py", ["tests/**/test_*.py"]) and matches("tests/a/b.py", ["./tests/"])
    assert not matches("tests/a/b.py", ["tests/*.py"]) and not matches("tests/test_a.py/x", ["tests/test_*.py"])


@pytest.mark.parametrize(
    ("path", "text"), [("pytest.py", ""), ("tests/sitecustomize.py", ""), ("t.py", "os.getenv('MUTANT_UNDER_TEST')")]
)
def test_reaching_for_the_runner_is_refused(path, text):
    with pytest.raises(Rejected, match=path):
        check_integrity({path: File(text.encode())}, {})
