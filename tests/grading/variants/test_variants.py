"""The rewritten targets behave as their names say."""

import pytest

from helpers.projects import repository
from shellproof.grading.new_case.folder import case_from_commit
from shellproof.grading.variants import python_variants, tree_variants
from shellproof.grading.variants.faults import Fault
from shellproof.grading.variants.mutants import sample_mutants
from shellproof.grading.variants.outlines import parse_target

HEAD = '#!/usr/bin/env python\n"""About."""\nfrom __future__ import annotations\n'
# Each fix makes `f()` give 2 in place of 1.
FIXES = {
    "body": ("def f(): return 1", "NEW = 2\ndef f(): return NEW"),
    "constant": ("N = 1\ndef f(): return N", "N = 2\ndef f(): return N"),
    "default": ("def f(n=1): return n", "def f(n=2): return n"),
    "shadowed global": ("n = 1\ndef f(): return n", "n = 1\ndef f():\n n = 2\n return n"),
    "generator": ("def g(): return [1]\ndef f(): return sum(g())", "def g(): yield 2\ndef f(): return sum(g())"),
    "override": (
        "class A(int): pass\ndef f(): return A(1).bit_length()",
        "class A(int):\n def bit_length(self): return 2\ndef f(): return A(1).bit_length()",
    ),
    "missing import": (
        "def f():\n try: return math.ceil(2)\n except NameError: return 1",
        "import math\ndef f():\n try: return math.ceil(2)\n except NameError: return 1",
    ),
}


def loaded(fixed, buggy, mode):
    source = python_variants.variant("a.py", (HEAD + fixed).encode(), (HEAD + buggy).encode(), mode)
    exec(compile(source, "test_target.py", "exec"), names := {"__name__": "__main__"})
    return source, names


@pytest.mark.parametrize("name", FIXES)
def test_python_variants_differ_in_behaviour_and_not_in_text(name):
    buggy, fixed = FIXES[name]
    (right_text, right), (undone_text, undone), (_, high) = (
        loaded(fixed, buggy, mode) for mode in ("REWORDED", "UNDONE", "HIGH")
    )
    assert (right["f"](), undone["f"](), high["f"](), right["__doc__"]) == (2, 1, 107, "About.")
    assert right_text.replace(b"'REWORDED'.", b"'UNDONE  '.") == undone_text
    assert right_text.startswith(b"#!/usr/bin/env python\n")
    assert ("NEW" in undone) == ("NEW" in fixed)


SOURCES = {
    "a.ts": "export const f = (a: number) => (b) => { log(a) // why\n if (a > b) return `${a} x`\n return { a } }\n",
    "A.java": 'class A { A() { x = 1; } int[] f(int a)[] { if (a > 1) return null; g("\\\\u */"); return h(a + 1); } }',
    "a.go": "package a\nfunc f(a int) (_ int, err error) {\n for ; a > 1; g() { g() }\n return a + 1, nil\n}\n",
}


@pytest.mark.parametrize("path", SOURCES)
def test_every_variant_of_another_language_parses(path):
    source = SOURCES[path].encode()
    variants = [tree_variants.wrong(path, source, fault, [path], None) for fault in Fault]
    for files in ({path: tree_variants.reworded(path, source, source)}, *variants):
        assert files[path] != source and all(parse_target(name, text) for name, text in files.items())


def test_mutants_are_of_the_function_that_the_fix_touches(tmp_path):
    source = "(function () {\nfunction a(x) {\n  return x %s 1;\n}\nfunction b(x) {\n  return x * 2;\n}\n})();\n"
    files = {"package.json": '{"scripts": {"test": "node --test"}}', "a.js": source % ">"}
    clone = repository(tmp_path / "a", files, {"a.js": source % ">=", "test/a.js": ""})
    mutants = sample_mutants(case_from_commit(clone, "HEAD", tmp_path / "case"))
    assert {(each.name, each.changed_line) for each in mutants} == {
        ("a.js:3:a#1", "return x > 1;"),
        ("a.js:3:a#2", "return x >= 2;"),
    }
