"""Finds and reads fixtures."""

import fnmatch
import glob
from collections.abc import Sequence
from pathlib import Path

from shellproof.load.fixture_rules import problems
from shellproof.load.yaml_file import YamlFile
from shellproof.model.errors import InputError, suggestion
from shellproof.model.fixture import LEVELS, Fixture
from shellproof.resources import SHELL_FIXTURES


def load_fixture(path: Path | str, text: str | None = None) -> Fixture:
    """Reads the file at `path`; with `text`, `path` only names it in errors."""
    file = YamlFile(path, text)
    fixture = file.load(Fixture)
    for where, cause in problems(fixture):
        raise file.error(where, cause)
    return fixture


def shipped_fixture_paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHELL_FIXTURES.glob("*/*.yaml"))}


def shipped_fixtures() -> list[Fixture]:
    fixtures = map(load_fixture, shipped_fixture_paths().values())
    return sorted(fixtures, key=lambda fixture: (LEVELS.index(fixture.level), fixture.name))


def is_shipped(fixture: Fixture) -> bool:
    path = shipped_fixture_paths().get(fixture.name)
    return path is not None and load_fixture(path) == fixture


def select_fixtures(patterns: Sequence[str] = (), level: str | None = None) -> list[Fixture]:
    """Fixtures by name, glob or path. `level` narrows a glob, and is `core` when nothing is named."""
    if level not in (None, "all", *LEVELS):
        raise InputError(f"Unknown level {level!r}. Use one of: {', '.join(LEVELS)}, all.")
    if not patterns:
        return _up_to(level or "core", shipped_fixtures())
    chosen: dict[str, Fixture] = {}
    for pattern in patterns:
        for fixture in _matching(pattern, level or "all"):
            if chosen.setdefault(fixture.name, fixture) != fixture:
                raise InputError(f"Two different fixtures are named {fixture.name!r}; rename one.")
    return list(chosen.values())


def _up_to(level: str, fixtures: list[Fixture]) -> list[Fixture]:
    rank = {name: index for index, name in enumerate((*LEVELS, "all"))}
    return [fixture for fixture in fixtures if rank[fixture.level] <= rank[level]]


def _matching(pattern: str, level: str) -> list[Fixture]:
    shipped = shipped_fixture_paths()
    if pattern in shipped:
        return [load_fixture(shipped[pattern])]
    if Path(pattern).is_file():
        return [load_fixture(Path(pattern))]
    if Path(pattern).is_dir():
        paths = sorted(Path(pattern).rglob("*.y*ml"))
    elif pattern.endswith((".yaml", ".yml")) or "/" in pattern:
        paths = [Path(name) for name in sorted(glob.glob(pattern))]
        if not paths:
            raise InputError(f"{pattern}: no such fixture file")
    else:
        paths = [shipped[name] for name in fnmatch.filter(shipped, pattern)]
    if not paths:
        hint = suggestion(pattern, shipped) or " `shellproof list fixtures` shows them all."
        raise InputError(f"No fixture matches {pattern!r}.{hint}")
    if not (fixtures := _up_to(level, [load_fixture(path) for path in paths])):
        raise InputError(f"No fixture at level {level} matches {pattern!r}.")
    return fixtures
