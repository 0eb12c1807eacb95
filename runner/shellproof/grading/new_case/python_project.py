"""Chooses the Python version, the setup and the pytest options of a case, from the project's metadata."""

import re
import shlex
from collections.abc import Iterator
from datetime import date
from pathlib import PurePosixPath
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from shellproof.files.patterns import matches, matches_in_case
from shellproof.grading.new_case.python_requirements import Metadata
from shellproof.grading.new_case.split import Split
from shellproof.grading.trees import Files, text_of

IMAGE_PYTHON = "3.13"
# Old code meets removed modules and new warnings on a new Python, so a commit gets one of its own time. Few versions
# are used, so that cases share them.
_PYTHON_BEFORE = ((date(2021, 10, 1), "3.9"), (date(2024, 6, 1), "3.11"))
_USUAL_NAMES = ("test_*", "*_test.py", "conftest.py")
# Each major release of pytest drops things that older suites use, such as `setup()` methods.
_PYTEST_BEFORE = ((date(2024, 2, 1), "pytest<8"), (date(2025, 11, 1), "pytest<9"))
_MARKS_A_PROJECT = ("pyproject.toml", "setup.py")
# These can run as plugins of pytest. What they report is not about behaviour, and varies with their version.
_LINTERS = "flake8|flakes|black|mypy|pylint|ruff|isort|pep8|pycodestyle|pydocstyle"
# A group for tests often lists these too. No test needs them, and they are slow to install. A plugin that
# shuffles the tests would make every measure vary.
_NOT_FOR_TESTS = re.compile(
    r"(?:tox|nox|mypy|pyright|ruff|black|flake8|pylint|isort|pre-commit|sphinx|mkdocs|twine|codecov|coveralls|types)"
    r"(?:-.*)?|pytest-(?:cov|randomly|sugar|watch|checkdocs|enabler)|coverage|pluggy|pip|python"
    rf"|pytest-(?:{_LINTERS})(?:-.*)?"
)
# The plugin behind an option or a setting of pytest, or behind a fixture or a mark that the tests use.
_PLUGINS = {
    "pytest-xdist": r"(?:^|[\s'])(?:-n ?(?:\d|auto|logical|')|--numprocesses|--dist\b)",
    "pytest-timeout": r"--timeout|'timeout':|mark\.timeout",
    "pytest-asyncio": r"asyncio[_-]mode|mark\.asyncio",
    "pytest-benchmark": r"--benchmark-",
    "pytest-randomly": r"--randomly-",
    "pytest-mock": r"\bmocker\.",
}


def python_settings(files: Files, split: Split, day: date, python: str = "") -> dict[str, Any]:
    """The keys of case.yaml for a Python project. `files` is the fixed version with its tests, made on `day`."""
    folders = (f"{each}/".removeprefix("./") for each in PurePosixPath(split.targets[0]).parents)
    root = next((each for each in folders if any(each + name in files for name in _MARKS_A_PROJECT)), "")
    metadata = Metadata({path.removeprefix(root): file for path, file in files.items() if path.startswith(root)})
    extras = sorted(set(metadata.tox_extras()))
    packages = sorted(set(_test_packages(metadata, files, split)))
    packages += [limit for end, limit in _PYTEST_BEFORE if day < end][:1]
    setup = [shlex.join(["pip", "install", *packages])] if packages else []
    if len(packages) > 1:
        # One package that no longer installs should cost only the tests that need it.
        setup[0] += f' ||\n  for each in {shlex.join(packages)}; do pip install "$each" || true; done'
    if metadata.text("setup.py") or any(map(bool, (metadata.toml("project"), metadata.toml("build-system")))):
        project = f"./{root}".rstrip("/") + (f"[{','.join(extras)}]" if extras else "")
        setup.append(shlex.join(["pip", "install", "--editable", project]))
    elif metadata.text("requirements.txt"):
        setup.append("pip install --requirement requirements.txt")
    version = python or _python_version(metadata, day)
    options = shlex.join(_pytest_options(metadata, split, root))
    return {
        "python": "" if version == IMAGE_PYTHON else version,
        "env": {"PYTEST_ADDOPTS": options} if options else {},
        "commands": {"setup": "\n".join(setup)} if setup else {},
    }


def _python_version(metadata: Metadata, day: date) -> str:
    in_setup = re.search(r"""python_requires\s*=\s*["']([^"']+)""", metadata.text("setup.py"))
    declared = metadata.toml("project", "requires-python") or metadata.ini("options").get("python_requires")
    try:
        allowed = SpecifierSet(str(declared or (in_setup[1] if in_setup else "")))
    except InvalidSpecifier:
        allowed = SpecifierSet()
    of_its_time = next((version for end, version in _PYTHON_BEFORE if day < end), IMAGE_PYTHON)
    versions = (of_its_time, IMAGE_PYTHON, *(f"3.{minor}" for minor in (11, 12, 10, 9, 8, 14, 15)))
    return next((version for version in versions if allowed.contains(f"{version}.99")), IMAGE_PYTHON)


def _test_packages(metadata: Metadata, files: Files, split: Split) -> Iterator[str]:
    """The groups that are named for tests. From the others, only pytest's plugins and what the tests import."""
    paths = (
        path for path in files if path.endswith(".py") and matches_in_case(path, split.allowed_paths + split.targets)
    )
    code = "\n".join(text_of(files[path]) for path in paths)
    imported = {canonicalize_name(name) for name in re.findall(r"(?m)^\s*(?:from|import)\s+(\w+)", code)}
    imported |= {canonicalize_name(name) for name in re.findall(r"""importorskip\(["'](\w+)""", code)}
    own_name = canonicalize_name(str(metadata.toml("project", "name") or ""))
    groups = list(metadata.groups())
    named = {name for name, _ in groups if re.search(r"(?i)(?<![a-z])(?:unit-?)?test(?:s|ing)?(?![a-z])", name)}
    # A group may name the project itself, to bring in some of its extras.
    named |= {
        extra
        for name, group in groups
        if name in named
        for each in group
        for extra in each.extras
        if canonicalize_name(each.name) == own_name
    }
    chosen: dict[str, Requirement] = {}
    for group, requirements in sorted(groups, key=lambda each: each[0] not in named):
        for requirement in requirements:
            name = canonicalize_name(requirement.name)
            is_used = {name, re.sub(r"^python-|^py|-?py$", "", name)} & imported or name.startswith("pytest-")
            if (group in named or is_used) and name not in (own_name, "pytest") and not _NOT_FOR_TESTS.fullmatch(name):
                chosen.setdefault(name, requirement)
    for requirement in chosen.values():
        # An exact pin is often too old for the case's Python or pytest. Other limits are kept.
        requirement.specifier = SpecifierSet(
            ",".join(str(each) for each in requirement.specifier if each.operator != "==")
        )
        yield str(requirement)
    used = f"{metadata.pytest_settings()}\n" + "\n".join(re.findall(r"mark\.\w+|\bmocker\.", code))
    yield from (plugin for plugin, sign in _PLUGINS.items() if re.search(sign, used) and plugin not in chosen)
    if "pkg-resources" in imported:
        yield "setuptools<81"


def _pytest_options(metadata: Metadata, split: Split, root: str) -> Iterator[str]:
    """What pytest needs to find the tests, and to run without the linters that the setup leaves out."""
    settings = metadata.pytest_settings()
    given = settings.get("addopts", "")
    options = " ".join((given if isinstance(given, str) else shlex.join(map(str, given))).split())
    if (kept := re.sub(rf"(?:^| )--(?:{_LINTERS})\b\S*", "", options)) != options:
        yield from ("-o", f"addopts={kept.strip()}")
    if root and settings:
        names = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
        holders = [name for name in names if re.search(r"(?m)^\[(?:tool[.:])?pytest", metadata.text(name))]
        yield from ("-c", root + holders[0]) if holders else ()
    folders = [path for path in split.allowed_paths if path.endswith("/")]
    used = [folder for folder in folders if any(path.startswith(folder) for path in split.tests)]
    if used and all(matches_in_case(path, used) for path in split.tests) and (root or "testpaths" not in settings):
        yield from ("-o", f"testpaths={' '.join(used)}")
    sources = [PurePosixPath(path).name for path in split.tests if path.endswith(".py")]
    unusual = sorted({name for name in sources if "test" in name and not matches(name, _USUAL_NAMES)})
    if unusual and "python_files" not in settings:
        yield from ("-o", f"python_files=test_*.py *_test.py {' '.join(unusual)}")
