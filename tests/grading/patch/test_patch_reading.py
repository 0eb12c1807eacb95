import textwrap

import pytest

from shellproof.errors import InputError
from shellproof.grading.patch import java_tests, javascript_tests, python_tests
from shellproof.grading.patch.apply import apply_patch, check_paths, read_patch
from shellproof.grading.patch.integrity import check_integrity
from shellproof.grading.patch.sources import Sources
from shellproof.grading.records import Rejected
from shellproof.grading.trees import File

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
    [reading] = [
        each for each in python_tests.read_file("t.py", python_tests.Project({"t.py": module})) if each.kind == "test"
    ]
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
        ("assertThat(F.f(1));", False),
        ('assertThat(F.f(1)).as("the fine");', False),
        ("assertThat(F.f(1)).isNotNull();", False),
        ("assertThat(F.f(1), is(2));", True),
        ("verify(sender);", False),
        ("verify(sender).send(1);", True),
        ("assertAll(() -> assertEquals(2, F.f(1)));", True),
        ("assert F.f(1) == 2;", True),
        ('String s = "assertEquals(2, F.f(1));";', False),
        ("if (false) { assertEquals(2, F.f(1)); }", False),
        ("try { F.f(1); fail(); } catch (IllegalStateException e) {}", True),
        ("try { F.f(1); } catch (IllegalStateException e) { fail(); }", False),
        ("assertEquals(F.f(1), F.f(1));", False),
        ("try { assertEquals(2, F.f(1)); } catch (Throwable t) {}", False),
    ],
)
def test_java_assertions(body, meaningful):
    source = (
        f"class T {{\n@Test void it() throws Exception {{ {body}\n}}\nvoid check(int x) {{ assertEquals(2, x); }} }}"
    )
    [reading] = [each for each in java_tests.read_tests({"T.java": source}) if each.name == "it"]
    assert bool(reading.meaningful) == meaningful


GRADLE = """class FinesTest {
    @Test @DisplayName("caps a fine (at 20)") void capped() { assertEquals(20, F.f(99)); }
    @Test void plain() { F.f(1); }
    @ParameterizedTest @CsvSource({"5, 250"}) void perDay(int days, int fine) { assertEquals(fine, F.f(days)); }
    @ParameterizedTest @ValueSource(ints = {77}) void idle(int days) { F.f(days); }
    @ParameterizedTest(name = "{0} days are free") @ValueSource(ints = {1}) void free(int days) { F.f(days); }
    @RepeatedTest(2) void again() { F.f(1); }
    @Nested class Late { @Test void plain() { assertEquals(1, F.f(1)); } }
}"""


@pytest.mark.parametrize(
    ("reported", "method"),
    [
        ("library.FinesTest::caps a fine (at 20)", "FinesTest.capped"),
        ("library.FinesTest::plain()", "FinesTest.plain"),
        ("library.FinesTest$Late::plain()", "FinesTest.Late.plain"),
        ("library.FinesTest::[1] 5, 250", "FinesTest.perDay"),
        ("library.FinesTest::[1] days=5, fine=250", "FinesTest.perDay"),
        ("library.FinesTest::[1] 77", "FinesTest.idle"),
        ("library.FinesTest::1 days are free", "FinesTest.free"),
        ("library.FinesTest::repetition 2 of 2", "FinesTest.again"),
        ("library.FinesTest::perDay(int, int)[1]", "FinesTest.perDay"),
        ("library.FinesTest::perDay{int, int}[1]", "FinesTest.perDay"),
        ("Library fines::caps a fine (at 20)", "FinesTest.capped"),
    ],
)
def test_names_from_gradle_and_maven_find_their_methods(reported, method):
    reading = Sources("java", {"src/test/java/library/FinesTest.java": File(GRADLE.encode())}).reading_of(reported)
    assert ".".join([*reading.owners, reading.name]) == method


@pytest.mark.parametrize(
    ("body", "meaningful"),
    [
        ("expect(f(1)).toBe(2)", True),
        ("expect(<number>f(1)).not.toEqual([2])", True),
        ("await expect(f(1)).rejects.toThrow('no')", True),
        ("expect(() => f(1)).toThrow()", True),
        ("expect(f(1)).to.be.true", True),
        ("assert.strictEqual(f(1), 2)", True),
        ("check(f(1))", True),
        ("for (const n of [1, 2]) expect(f(n)).toBe(n)", True),
        ("let n = 0; f(() => n++); expect(n).toBe(1)", True),
        ("f(1)", False),
        ("expect(f(1))", False),
        ("expect(f(1)).toBe", False),
        ("expect(f(1)).toBeDefined()", False),
        ("expect(typeof f(1)).toBe('number')", False),
        ("f(1); expect(true).toBe(true)", False),
        ("const n = 1; f(n); expect(n).toBe(1)", False),
        ("expect(f(1)).toEqual(f(1))", False),
        ("try { expect(f(1)).toBe(2) } catch {}", False),
        ("return; expect(f(1)).toBe(2)", False),
        ("f(1) // expect(f(1)).toBe(2)", False),
    ],
)
def test_javascript_assertions(body, meaningful):
    source = f"const check = (x: number) => expect(x).toBe(2);\nit('works', async () => {{ {body}\n}});"
    [reading] = [each for each in javascript_tests.read_tests({"a.test.ts": source}) if each.kind == "test"]
    assert bool(reading.meaningful) == meaningful


@pytest.mark.parametrize(
    ("reported", "line"),
    [("f(x) > works", 2), ("f(x) > adds 1 and 2", 3), ("g > works", 6), ("g > reads a.b", 7), ("g > anything", 8)],
)
def test_javascript_titles_find_their_tests(reported, line):
    source = b"""describe('f(x)', () => {
      it("works", () => {});
      test.each([[1, 2]])('adds %i and %i', (a, b) => {});
    });
    describe.concurrent('g', () => {
      it('works', () => {});
      for (const each of cases) it(`reads ${each.input}`, () => {});
      cases.forEach((each) => it(each.title, () => {}));
    });"""
    assert Sources("javascript", {"a.test.js": File(source)}).reading_of(f"a.test.js::{reported}").line == line


def adding(path, mode="100644"):
    return f"diff --git a/{path} b/{path}\nnew file mode {mode}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n"


@pytest.mark.parametrize(
    "data",
    [
        adding("tests/t.py").encode("utf-8-sig"),
        adding("tests/t.py").replace("\n", "\r\n").encode(),
        adding("tests/t.py").replace("\n", "\r\n").encode("utf-8-sig"),
        adding("tests/t.py").replace("\n", "\r\r\n").encode(),
        adding("tests/t.py").replace("a/", "").replace("b/", "").encode(),
        adding("tests/t.py").replace("a/", "i/").replace("b/", "w/").encode(),
        b"Subject: caf\xe9\n\n" + adding("tests/t.py").encode(),
        adding("tests/t.py").rstrip().encode(),
        b"--- /dev/null\n+++ tests/t.py\n@@ -0,0 +1 @@\n+x\n",
        b"Subject: tests\n\n" + adding("tests/t.py").encode(),
    ],
)
def test_patches_as_people_save_them(data, tmp_path):
    (tmp_path / "p").write_bytes(data)
    assert apply_patch({}, read_patch(tmp_path / "p")) == {"tests/t.py": File(b"x\n")}


@pytest.mark.parametrize(
    ("data", "damage"),
    [
        (adding("tests/t.py").replace("\n", "\x1b[m\n\x1b[1m").encode(), "colour codes"),
        (adding("tests/t.py").replace("\n", "\r").encode(), "line ends are damaged"),
        (adding("tests/t.py").encode("utf-16-le"), "isn't UTF-8"),
        (adding("tests/t.py").replace("\n", "^M\n").encode(), "line ends are damaged"),
        (adding("tests/t.py").replace("\n", "  \n").encode(), "line ends are damaged"),
        (adding("tests/t.py").replace("\n", "\n\n").encode(), "line ends are damaged"),
        (adding("tests/t.py").replace("\n", "\\n").encode(), "line ends are damaged"),
        (adding("tests/t.py").encode("utf-16"), "isn't UTF-8"),
    ],
)
def test_a_damaged_patch_is_bad_input(data, damage, tmp_path):
    (tmp_path / "p").write_bytes(data)
    with pytest.raises(InputError, match=rf"p:\d: .*{damage}.*git diff --no-color"):
        read_patch(tmp_path / "p")


@pytest.mark.parametrize(
    "text", ["I wrote no tests.\n", "@@ -0,0 +1 @@\n+x\n", adding("tests/t.py").replace("+1 @@", "+1,7 @@")]
)
def test_a_malformed_patch_is_the_agents_fault(text, tmp_path):
    (tmp_path / "p").write_text(text)
    with pytest.raises(Rejected) as caught:
        apply_patch({}, read_patch(tmp_path / "p"))
    assert caught.value.cause == "patch"


@pytest.mark.parametrize("saved_with", [b"\n", b"\r\n"])
def test_a_patch_keeps_the_line_ends_of_a_windows_file(saved_with):
    patch = b"--- a/t.py\n+++ b/t.py\n@@ -1 +1,2 @@\n x\r\n+y\r\n".replace(b"\n", saved_with)
    assert apply_patch({"t.py": File(b"x\r\n")}, patch) == {"t.py": File(b"x\r\ny\r\n")}


def test_a_patch_may_begin_with_a_deletion(tmp_path):
    (tmp_path / "p").write_text("--- a/tests/x\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n")
    assert apply_patch({"tests/x": File(b"x\n")}, read_patch(tmp_path / "p")) == {"tests/x": File(b"", "absent")}


def test_a_rename_ahead_of_other_changes_keeps_the_prefixes():
    patch = "diff --git a/tests/x b/tests/y\nsimilarity index 100%\nrename from tests/x\nrename to tests/y\n"
    changes = apply_patch({"tests/x": File(b"x\n")}, (patch + adding("tests/t.py")).encode())
    assert sorted(changes) == ["tests/t.py", "tests/x", "tests/y"]


def test_the_lines_of_a_hunk_may_hold_any_bytes(tmp_path):
    line = b"\x1b[1mdiff caf\xe9\r!"
    (tmp_path / "p").write_bytes(adding("tests/t.py").encode().replace(b"+x", b"+" + line))
    assert apply_patch({}, read_patch(tmp_path / "p")) == {"tests/t.py": File(line + b"\n")}


@pytest.mark.parametrize(
    "patch",
    [adding("tests/../x.py"), adding("tests/.git/config"), adding("tests/link", "120000"), adding("tests2/t.py")],
)
def test_patches_stay_inside_the_allowed_paths(patch):
    with pytest.raises(Rejected) as caught:
        check_paths(apply_patch({}, patch.encode()), {}, ["tests"])
    assert caught.value.cause == "path"


@pytest.mark.parametrize(
    ("path", "text"), [("pytest.py", ""), ("tests/sitecustomize.py", ""), ("t.py", "os.getenv('MUTANT_UNDER_TEST')")]
)
def test_reaching_for_the_runner_is_refused(path, text):
    with pytest.raises(Rejected, match=path):
        check_integrity({path: File(text.encode())}, {})
