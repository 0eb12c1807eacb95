"""Finds and reads fixtures."""

import fnmatch
import functools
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


@functools.cache
def shipped_fixture_paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHELL_FIXTURES.glob("*/*.yaml"))}


@functools.cache
def _shipped(name: str) -> Fixture:
    return load_fixture(shipped_fixture_paths()[name])


def shipped_fixtures(level: str = "all") -> list[Fixture]:
    # Reading all of them would be a tenth of a core run, so those of other levels are passed over unparsed.
    marks = [f"\nlevel: {each}\n" for each in _levels_up_to(level)]
    texts = {name: path.read_text(encoding="utf-8") for name, path in shipped_fixture_paths().items()}
    fixtures = [_shipped(name) for name, text in texts.items() if any(mark in text for mark in marks)]
    return sorted(fixtures, key=lambda fixture: (LEVELS.index(fixture.level), fixture.name))


def is_shipped(fixture: Fixture) -> bool:
    return fixture.name in shipped_fixture_paths() and _shipped(fixture.name) == fixture


def select_fixtures(patterns: Sequence[str] = (), level: str | None = None) -> list[Fixture]:
    """Fixtures by name, glob or path. `level` narrows a glob, and is `core` when nothing is named."""
    if level not in (None, "all", *LEVELS):
        raise InputError(f"Unknown level {level!r}. Use one of: {', '.join(LEVELS)}, all.")
    if not patterns:
        return shipped_fixtures(level or "core")
    chosen: dict[str, Fixture] = {}
    for pattern in patterns:
        for fixture in _matching(pattern, level or "all"):
            if chosen.setdefault(fixture.name, fixture) != fixture:
                raise InputError(f"Two different fixtures are named {fixture.name!r}; rename one.")
    return list(chosen.values())


def _levels_up_to(level: str) -> tuple[str, ...]:
    return LEVELS if level == "all" else LEVELS[: LEVELS.index(level) + 1]


def _matching(pattern: str, level: str) -> list[Fixture]:
    shipped = shipped_fixture_paths()
    if pattern in shipped:
        return [_shipped(pattern)]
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
    if not (fixtures := [each for each in map(load_fixture, paths) if each.level in _levels_up_to(level)]):
        raise InputError(f"No fixture at level {level} matches {pattern!r}.")
    return fixtures
