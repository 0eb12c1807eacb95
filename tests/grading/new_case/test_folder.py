"""What `tests new-case` makes of a commit. Nothing here needs an engine."""

import json

import pytest

from helpers.projects import AFTER, BEFORE, FIXED, OLD_TEST, git, repository
from shellproof.errors import InputError
from shellproof.grading.new_case.folder import case_from_commit
from shellproof.grading.patch.apply import apply_patch

PROJECT = '[project]\nname = "ages"\nversion = "1"\n'


def case_of(tmp_path, before=BEFORE, after=AFTER, **options):
    return case_from_commit(repository(tmp_path / "ages", before, after, **options), "HEAD", tmp_path / "case")


def test_the_commit_is_split_and_its_tests_are_hidden(tmp_path):
    repo = repository(tmp_path / "ages", BEFORE | {"old.py": ""}, AFTER | {"NEWS": "Spaces", "old.py": None})
    git(repo, "tag", "v2.5.0", "HEAD~")
    case = case_from_commit(repo / "tests", "HEAD", tmp_path / "case")
    assert (case.file.targets, case.file.allowed_paths, case.file.version_tag) == (("ages.py",), ("tests/",), "v2.5.0")
    assert case.snapshot["tests/test_ages.py"].data.decode() == OLD_TEST
    assert (case.fixed["ages.py"].data.decode(), case.fixed["old.py"].kind) == (FIXED, "absent")
    assert case.fix_lines() == {"ages.py": [2]}
    gold = apply_patch(case.snapshot, case.gold.read_bytes())
    assert {path: file.data.decode() for path, file in gold.items()} == {
        "tests/test_ages.py": AFTER["tests/test_ages.py"]
    }
    assert "a #1 wish" in case.file.prompt and "Signed-off-by" not in case.file.prompt


@pytest.mark.parametrize(
    ("files", "packages"),
    [
        (
            {"pyproject.toml": PROJECT + '[project.optional-dependencies]\ntests = ["mock>=4"]\ndoc = ["x"]'},
            "'mock>=4'",
        ),
        ({"pyproject.toml": '[dependency-groups]\na = ["mock"]\ntest = [{include-group = "a"}, "ruff"]'}, "mock"),
        ({"pyproject.toml": '[dependency-groups]\ndev = ["pytest-mock", "ipython", "pytest==5"]'}, "pytest-mock"),
        ({"pyproject.toml": '[tool.poetry.group.test.dependencies]\nmock = "^4"'}, "mock"),
        ({"pyproject.toml": '[tool.pytest.ini_options]\naddopts = ["-n", "auto", "--cov"]'}, "pytest-xdist"),
        ({"setup.cfg": "[options.extras_require]\ntesting =\n  mock"}, "mock"),
        ({"setup.py": "setup(tests_require=['mock'], packages=['ages'])"}, "mock"),
        ({"tox.ini": "[testenv]\ndeps =\n  -r req/a.txt\n  py27: six", "req/a.txt": "mock==1.0  # old"}, "mock"),
        ({"requirements-dev.txt": "PyYAML\nipython", "tests/conftest.py": "import yaml"}, "PyYAML"),
        ({"noxfile.py": 'session.install("pretend", "build")', "tests/conftest.py": "import pretend"}, "pretend"),
        ({".travis.yml": "install: pip install -U 'pytz>1' wheel", "tests/conftest.py": "import pytz"}, "'pytz>1'"),
    ],
)
def test_the_setup_installs_what_the_tests_need(files, packages, tmp_path):
    assert case_of(tmp_path, BEFORE | files).commands.setup.splitlines()[0] == f"pip install {packages}"


@pytest.mark.parametrize(
    ("day", "requires", "python"),
    [("2026-01-01", ">=3.9", ""), ("2020-01-01", ">=3.6", "3.9"), ("2026-01-01", ">=3.8,<3.12", "3.11")],
)
def test_python_is_of_the_commits_time(day, requires, python, tmp_path):
    case = case_of(tmp_path, BEFORE | {"pyproject.toml": f'{PROJECT}requires-python = "{requires}"'}, day=day)
    assert case.file.python == python and case.commands.setup.endswith("pip install --editable .")


def test_a_packages_own_testing_folder_is_source(tmp_path):
    before = {"lib/testing/tools.py": "a = 1", "lib/tests/test_tools.py": ""}
    case = case_of(tmp_path, before, dict.fromkeys(before, "a = 2"))
    assert (case.file.targets, case.file.allowed_paths) == (("lib/testing/tools.py",), ("lib/tests/",))


def test_a_packages_own_tests_module_is_source(tmp_path):
    before = {"lib/tests.py": "def test_odd(n): return n % 2", "lib/a_test.py": "assert 1", "tests/test_a.py": ""}
    case = case_of(tmp_path, before, {path: text + "\n#" for path, text in before.items()})
    assert (case.file.targets, case.file.allowed_paths) == (("lib/tests.py",), ("**/*_test.py", "tests/"))


def test_linters_that_run_inside_pytest_are_left_out(tmp_path):
    files = {
        "pytest.ini": "[pytest]\ntestpaths = tests\naddopts = --flake8\n  --doctest-modules --mypy-ini-file=a",
        "requirements-test.txt": "pytest-flake8\npytest-mypy-plugins\nmock",
    }
    case = case_of(tmp_path, BEFORE | files)
    assert case.file.env == {"PYTEST_ADDOPTS": "-o addopts=--doctest-modules"}
    assert case.commands.setup == "pip install mock"


@pytest.mark.parametrize(
    ("scripts", "options"),
    [
        ({"test": "nyc mocha -R dot --bail -r esm test/"}, "--runner=mocha -r esm test/"),
        ({"test": "npm run lint && npm run tape", "tape": "tape 'test/*.js' | faucet"}, "--runner=tape 'test/*.js'"),
        ({"test": "c8 node --test --test-reporter=spec test/"}, "--runner=node 'test/**/*.{js,cjs,mjs}'"),
        ({"test": "tsx --test test/*.ts"}, "--runner=node --import=tsx 'test/*.ts'"),
    ],
)
def test_the_runner_and_its_options_come_from_the_test_script(scripts, options, tmp_path):
    files = {"a.js": "", "test/a.js": ""}
    case = case_of(tmp_path, files | {"package.json": json.dumps({"scripts": scripts})}, dict.fromkeys(files, "1"))
    assert case.commands.suite == f"run-js-tests suite {options}"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "Makefile",
            "R ?= spec\nM = bin/mocha\ntest:\n\t@$(M) \\\n\t\t-R $(R) --require should $(shell x)\n",
        ),
        ("test/mocha.opts", "# Old mocha read this.\n--require should\n--reporter dot\n"),
    ],
)
def test_mochas_options_outside_package_json_and_an_unused_package_from_git(name, text, tmp_path):
    files = {"a.js": "", "test/a.js": "require('used')"}
    package = json.dumps({"devDependencies": {"mocha": "*", "used": "a/b", "unused": "github:a/c"}})
    case = case_of(tmp_path, files | {"package.json": package, name: text}, {k: f"{v};1" for k, v in files.items()})
    assert case.commands.suite == "run-js-tests suite --runner=mocha --require should"
    assert case.commands.setup.startswith("npm pkg delete devDependencies.unused\n")


def test_a_maven_module_that_needs_its_sibling(tmp_path):
    library = "<dependency><groupId>%s</groupId><artifactId>%s</artifactId></dependency>"
    pom = "<project><dependencies>%s</dependencies></project>"
    changed = ("app/src/main/java/A.java", "app/src/test/java/ATest.java")
    files = dict.fromkeys((*changed, "core/src/main/java/B.java", "other/src/main/java/C.java"), "")
    files |= {
        "app/pom.xml": pom % (library % ("${project.groupId}", "core")),
        "core/pom.xml": pom % (library % ("g", "a")),
    }
    case = case_of(tmp_path, files, dict.fromkeys(changed, "//"))
    assert (case.commands.setup, case.file.allowed_paths) == ("install-jars maven app g:a", ("app/src/test/",))
    assert case.file.env == {"JAVA_MODULE": "app", "JAVA_MAIN": "app/src/main/java:core/src/main/java"}


def test_javascript_tests_beside_their_source(tmp_path):
    package = {"scripts": {"test": "lint && TZ=UTC jest --config c.js"}, "devDependencies": {"jest": "29"}}
    files = {"src/a.ts": "", "src/a.spec.ts": ""}
    case = case_of(tmp_path, files | {"package.json": json.dumps(package)}, dict.fromkeys(files, "1"))
    assert (case.file.language, case.file.allowed_paths) == ("javascript", ("**/*.spec.ts",))
    assert (case.file.env, case.commands.suite) == ({"TZ": "UTC"}, "run-js-tests suite --config=c.js")


@pytest.mark.parametrize(
    ("after", "commit", "message"),
    [
        ({"ages.py": FIXED}, "HEAD", "changes no test"),
        ({"tests/test_ages.py": ""}, "HEAD", "changes no existing Python"),
        (AFTER, "HEAD~", "has no parent"),
        (AFTER, "--all", "has no commit"),
    ],
)
def test_a_commit_that_makes_no_case_leaves_nothing(after, commit, message, tmp_path):
    with pytest.raises(InputError, match=message):
        case_from_commit(repository(tmp_path / "ages", BEFORE, after), commit, tmp_path / "case")
    assert [path.name for path in tmp_path.iterdir()] == ["ages"]


def test_a_case_is_never_overwritten(tmp_path):
    case_of(tmp_path)
    with pytest.raises(InputError, match="never overwritten"):
        case_from_commit(tmp_path / "ages", "HEAD", tmp_path / "case")
