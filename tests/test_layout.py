"""The package's shape: small folders, imports that never lead back, and one class for each name."""

import ast
import graphlib
from collections import Counter, defaultdict

import grimp
import pytest

from helpers.lab import ROOT

PACKAGE = ROOT / "runner" / "shellproof"
MOST_MODULES = 15
# The user docs show both classes of each of these names, so neither can be renamed.
SHOWN_TWICE = {"Result": ["guest/api.py", "shell/verdicts/result.py"]}


def test_no_folder_has_too_many_modules():
    folders = Counter(path.parent for path in PACKAGE.rglob("*.py") if path.name != "__init__.py")
    assert folders
    assert {folder: count for folder, count in folders.items() if count > MOST_MODULES} == {}


def test_no_imports_form_a_circle():
    """grimp also sees the imports inside functions and those under TYPE_CHECKING."""
    graph = grimp.build_graph("shellproof", exclude_type_checking_imports=False, cache_dir=None)
    # A folder without an __init__.py would go unseen.
    assert len(graph.modules) == len(list(PACKAGE.rglob("*.py")))
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as circle:
        pytest.fail(" imports ".join(reversed(circle.args[1])), pytrace=False)


def test_no_class_name_is_used_twice():
    places = defaultdict(list)
    for path in sorted(PACKAGE.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(path.relative_to(PACKAGE).as_posix())
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == SHOWN_TWICE
