"""The context of the agent versions that search for code."""

import json

import pytest

from shellproof.grading.cases.case import load_case
from shellproof.grading.cases.version import load_version
from shellproof.grading.retrieval.context import retrieve, share_of_fix
from shellproof.grading.retrieval.passages import passages_of
from shellproof.grading.trees import File, write_files

HELPER = "def _cents(amount):\n    return %s(amount * 100)\n"
FILES = {
    "repo/invoice.py": "from money import _cents\n\n\ndef invoice_total(rows):\n    return _cents(sum(rows))\n",
    "repo/money.py": HELPER % "int",
    "repo/aaa.py": "".join(f"def paint_{n}(canvas):\n    canvas.fill('colour {n}')\n\n\n" for n in range(200)),
    "repo/tests/test_invoice.py": "def test_invoice_total(): pass\n",
    "fixed/money.py": HELPER % "round",
}


def case_with(prompt, folder):
    manifest = {"name": "a", "repo": "repo", "targets": ["money.py"], "allowed_paths": ["tests/"], "prompt": prompt}
    files = FILES | {"case.yaml": json.dumps(manifest | {"bug": {"fixed": "fixed"}})}
    write_files({name: File(text.encode()) for name, text in files.items()}, folder)
    return load_case(folder)


def version_with(method, folder):
    (folder / "version.yaml").write_text(f"retrieval: {method}\ncontext_budget: 400\n")
    return load_version(folder)


def test_the_graph_follows_a_call_to_code_that_the_prompt_doesnt_name(tmp_path):
    case = case_with("The invoice total is wrong.", tmp_path)
    found = retrieve(case, version_with("graph", tmp_path))
    assert share_of_fix(case, found) == 1 and len(found.text.encode()) <= 400
    assert "Used by: invoice_total." in found.text and "round" not in found.text and "test_invoice" not in found.text


def test_the_search_doesnt_know_the_targets(tmp_path):
    case = case_with("Painting is wrong.", tmp_path)
    assert share_of_fix(case, retrieve(case, version_with("graph", tmp_path))) == 0


@pytest.mark.parametrize("name", ["slugs", "pricing", "stock", "java-fines"])
def test_the_control_has_as_much_context_as_the_graph(name):
    graph, padded = (len(retrieve(load_case(name), load_version(each)).text) for each in ("graph", "padded"))
    assert 0.6 * graph <= padded <= graph


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("a.js", "const a = 1;\n// About.\nexports.f = function () {\n};\n", ["", "f"]),
        ("A.java", "class A {\n  int f() {\n    return 1;\n  }\n}\n", ["A", "A.f", "A"]),
        ("a.go", "package a\ntype T struct{}\nfunc (t T) F() {}\n", ["", "T", "F"]),
        ("a.py", "\ufeffclass A:\r\n    @property\r\n    def f(self): pass\r\n", ["A", "A.f"]),
        ("a.py", "def broken(:\n", [""]),
    ],
)
def test_passages(path, text, names):
    assert [each.name for each in passages_of({path: File(text.encode())}, [])] == names


@pytest.mark.heavy
@pytest.mark.parametrize("method", ["vector", "hybrid"])
def test_the_real_model_finds_code_by_its_meaning(method, tmp_path):
    pytest.importorskip("onnxruntime")
    case = case_with("A bill is a penny short, because dollars are truncated.", tmp_path)
    found = retrieve(case, version_with(method, tmp_path))
    assert share_of_fix(case, found) == 1 and len(found.text.encode()) <= 400
