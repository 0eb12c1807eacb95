"""Reads the packages that a Python project declares, from all the places where projects do that."""

import configparser
import contextlib
import posixpath
import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from shellproof.files.patterns import matches
from shellproof.grading.trees import Files, text_of

_REQUIREMENTS_FILES = ("/*requirements*.txt", "/*requirements*.in", "requirements/*", "test*/*requirements*.txt")
_CI_FILES = (".github/workflows/*", "/.travis.yml")


class Metadata:
    """The settings files at the top of a project. One that can't be parsed counts as empty, and pip reports it."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._pyproject: dict[str, Any] = {}
        with contextlib.suppress(tomllib.TOMLDecodeError):
            self._pyproject = tomllib.loads(self.text("pyproject.toml"))
        self._ini = configparser.ConfigParser(interpolation=None, strict=False)
        for name in ("setup.cfg", "tox.ini", "pytest.ini", ".pytest.ini"):
            with contextlib.suppress(configparser.Error):
                self._ini.read_string(self.text(name))

    def text(self, path: str) -> str:
        return text_of(self._files[path]) if path in self._files else ""

    def toml(self, *keys: str) -> Any:
        """A value in pyproject.toml, or an empty table."""
        value: Any = self._pyproject
        for key in keys:
            value = value.get(key, {}) if isinstance(value, dict) else {}
        return value

    def ini(self, section: str) -> dict[str, str]:
        return dict(self._ini[section]) if self._ini.has_section(section) else {}

    def pytest_settings(self) -> dict[str, Any]:
        toml = self.toml("tool", "pytest", "ini_options") or self.toml("tool", "pytest")
        return self.ini("tool:pytest") | self.ini("pytest") | dict(toml)

    def groups(self) -> Iterator[tuple[str, list[Requirement]]]:
        """Every list of packages beside the project's own dependencies, with the name that the project gives it."""
        extras = dict(self.toml("project", "optional-dependencies"))
        extras |= {name: text.splitlines() for name, text in self.ini("options.extras_require").items()}
        # setup.py is a program, and is not run here. Its plain lists are found by their shape.
        lists = re.findall(r"""(\w+)["']?\]?\s*[:=]\s*\[((?:[^][]|\[[\w,-]*\])*)\]""", self.text("setup.py"))
        for name, items in lists:
            if re.search(r"(?i)test|dev", name) or re.search(
                rf"""(?s)extras_require.*["']{name}["']""", self.text("setup.py")
            ):
                extras[name] = [found[1] for found in re.findall(r"""(["'])(.+?)\1""", items)]
        groups = [*extras.items(), *((name, self._dependency_group(name)) for name in self.toml("dependency-groups"))]
        groups += [(name, list(each.get("dependencies", ()))) for name, each in self._environments()]
        groups += self.toml("tool", "pdm", "dev-dependencies").items()
        groups += [("dev", list(self.toml("tool", tool, "dev-dependencies"))) for tool in ("poetry", "uv", "rye")]
        groups += [(path, self._requirements_file(path)) for path in self._files if matches(path, _REQUIREMENTS_FILES)]
        groups.append(("test", [line for each in self._tox("deps") for line in self._requirements_line(each, "")]))
        groups += [("test", self._dependency_group(name)) for name in self._tox("dependency_groups")]
        groups.append(("scripts", self._installed_by_scripts()))
        for name, lines in groups:
            yield name, list(_parse(lines))

    def _installed_by_scripts(self) -> list[str]:
        """Some projects name their tests' packages only where nox or their CI installs them."""
        calls = re.findall(r"\.install\(([^)]*)", self.text("noxfile.py"))
        found = [each[1] for call in calls for each in re.findall(r"""(["'])(.+?)\1""", call)]
        for path in (path for path in self._files if matches(path, _CI_FILES)):
            for line in re.findall(r"pip3? install (.*)", self.text(path)):
                found += [word.strip("'\"") for word in re.split(r"[;&|#]", line)[0].split()]
        return found

    def _environments(self) -> Iterable[tuple[str, dict[str, Any]]]:
        return [*self.toml("tool", "poetry", "group").items(), *self.toml("tool", "hatch", "envs").items()]

    def tox_extras(self) -> list[str]:
        return [name for line in self._tox("extras") for name in re.findall(r"[\w-]+", line) if ":" not in line]

    def _tox(self, key: str) -> list[str]:
        values = self.toml("tool", "tox", "env_run_base", key) or self.ini("testenv").get(key, "").splitlines()
        return [value for value in values if isinstance(value, str)]

    def _dependency_group(self, name: str, seen: tuple[str, ...] = ()) -> list[str]:
        lines: list[str] = []
        for item in self.toml("dependency-groups", name) if name not in seen else ():
            lines += (
                self._dependency_group(item.get("include-group", ""), (*seen, name))
                if isinstance(item, dict)
                else [item]
            )
        return lines

    def _requirements_file(self, path: str, seen: tuple[str, ...] = ()) -> list[str]:
        """Where a list was compiled from a `.in` file, that file says what the project itself asks for."""
        source = re.sub(r"\.txt$", ".in", path)
        lines = self.text(source if source in self._files else path).splitlines() if path not in seen else []
        return [
            each for line in lines for each in self._requirements_line(line, posixpath.dirname(path), (*seen, path))
        ]

    def _requirements_line(self, line: str, folder: str, seen: tuple[str, ...] = ()) -> list[str]:
        if included := re.match(r"\s*(?:-r|--requirement)[ =]*(?:\{toxinidir\}/)?(\S+)", line):
            return self._requirements_file(posixpath.normpath(posixpath.join(folder, included[1])), seen)
        return [line]


def _parse(lines: Iterable[str]) -> Iterator[Requirement]:
    """Comments, pip's options, addresses and tox's conditional lines are left out."""
    for line in lines:
        with contextlib.suppress(InvalidRequirement):
            if not (requirement := Requirement(re.sub(r"(?:^|\s)#.*|\\$", "", str(line)).strip())).url:
                yield requirement
