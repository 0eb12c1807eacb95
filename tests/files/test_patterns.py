"""The rows for cases and tasks are what release 0.1.0 answered. Users' files depend on them."""

import pytest

from shellproof.errors import InputError
from shellproof.files.patterns import matches, matches_in_case, matches_in_task
from shellproof.tasks.verify.protected import ChangedFile, protected_paths

# Each row has a pattern, paths that it names, and paths that it doesn't.
GITIGNORE = [
    ("tests", ["tests", "tests/a", "src/tests/a/b", "a\nb/tests/c"], ["tests2/a", "tests\n"]),
    ("/src/test", ["src/test/a"], ["lib/src/test/a"]),
    ("data/*.txt", ["data/a.txt"], ["data/a/b.txt"]),
]
CASES = [
    ("tests", ["tests", "tests/a/b.py", "tests/a\nb/c"], ["src/tests/a.py", "tests2/a.py", "tests\n"]),
    ("./tests/", ["tests/a/b.py", "tests"], ["src/tests/a.py"]),
    ("*_test.go", ["a_test.go"], ["pkg/a_test.go", "a_test.go/main.go"]),
    ("tests/*.py", ["tests/a.py", "tests/.py"], ["tests/a/b.py"]),
    ("tests/test_*.py", ["tests/test_a.py"], ["tests/test_a.py/x"]),
    ("tests/**/test_*.py", ["tests/test_a.py", "tests/a/b/test_a.py"], ["tests/a.py"]),
    ("tests/**", ["tests/a", "tests/a/b"], ["tests", "src/tests/a"]),
    ("tests/**.py", ["tests/a.py", "tests/a/b/c.py"], ["tests/a.txt"]),
    ("test*", ["test.py"], ["tests/a.py"]),
    ("test*/", ["tests/a.py"], ["src/tests/a.py"]),
    ("**/node_modules/", ["node_modules", "a/node_modules/b"], ["a/node_modules2"]),
    ("a?b", ["a_b"], ["a/b", "ab"]),
    ("app/[id]/*.test.js", ["app/[id]/a.test.js"], ["app/i/a.test.js"]),
    ("!a", ["!a"], ["a", "b"]),
    ("#a ", ["#a "], ["#a"]),
]
TASKS = [
    ("*", ["a", "a/b", ".a"], []),
    ("Makefile", ["Makefile", "src/Makefile", "a\nb/Makefile"], ["Makefile2", "Makefile\n"]),
    ("./Makefile", ["Makefile"], ["src/Makefile"]),
    ("/Makefile", ["Makefile"], ["src/Makefile"]),
    ("data/expected/", ["data/expected/a/b", "data/expected"], ["src/data/expected/a"]),
    ("expected/", ["src/expected/a", "expected"], ["expected2/a"]),
    ("data/*.txt", ["data/a.txt", "data/a/b/c.txt", "data/a.txt/b"], ["src/data/a.txt"]),
    ("*/golden/*", ["a/golden/b", "a/b/golden/c/d"], ["golden/a"]),
    ("data/**/a.txt", ["data/a.txt", "data/b/c/a.txt"], ["data/ba.txt"]),
    ("test_*.py", ["a/test_b.py"], ["test_a/b.py"]),
    ("case[0-9].in", ["case1.in"], ["casex.in"]),
    ("[!a]", ["b"], ["a"]),
    ("[^a]", ["a", "^"], ["b"]),
    ("!a", ["!a"], ["a", "b"]),
    ("#a\\b ", ["#a\\b "], ["#ab"]),
]


@pytest.mark.parametrize(
    ("matcher", "pattern", "named", "others"),
    [
        (matcher, *row)
        for matcher, rows in ((matches, GITIGNORE), (matches_in_case, CASES), (matches_in_task, TASKS))
        for row in rows
    ],
)
def test_what_a_pattern_names(matcher, pattern, named, others):
    assert [path for path in named + others if matcher(path, [pattern])] == named


@pytest.mark.parametrize(("pattern", "named", "others"), TASKS)
def test_a_task_protects_and_frees_just_what_its_patterns_name(pattern, named, others):
    changes = [ChangedFile(path) for path in named + others]
    assert set(named) <= set(protected_paths(changes, "true", protect=[pattern])[0])
    assert protected_paths(changes, "true", protect=["*"], editable=[pattern])[0] == others


@pytest.mark.parametrize(
    "path", ["a/tests/b", "test/a", "src/test/a/B.java", "a/b_test.go", "a\nb/conftest.py", "a.snap/b", "[a]/.npmrc"]
)
def test_the_default_lists_protect_at_any_depth(path):
    assert protected_paths([ChangedFile(path), ChangedFile("lib/latest/a")], "true") == ([path], [])


def test_a_backward_range_is_bad_input():
    with pytest.raises(InputError, match="z-a"):
        matches_in_task("a", ["[z-a]"])
