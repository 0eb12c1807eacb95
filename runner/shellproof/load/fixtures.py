"""Finds and reads fixtures."""

import fnmatch
import functools
import glob
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from shellproof.load.fixture_rules import problems, reasons_not_to_run
from shellproof.load.profiles import with_profile
from shellproof.load.yaml_file import YamlFile
from shellproof.model.base import Strict
from shellproof.model.errors import InputError, suggestion
from shellproof.model.fixture import LEVELS, Fixture
from shellproof.model.profile import NO_PROFILE
from shellproof.resources import FIXTURES, SHELL_FIXTURES


def load_fixture(path: Path | str, text: str | None = None, *, to_run: bool = False) -> Fixture:
    """Reads the file at `path`; with `text`, `path` only names it in errors.

    Raises InputError, with file and line, for a faulty file and, with `to_run`, for one that could pass falsely.
    """
    file = YamlFile(path, text)
    fixture = file.load(Fixture)
    for where, cause in itertools.chain(problems(fixture), reasons_not_to_run(fixture) if to_run else ()):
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


@functools.cache
def _earlier_suites() -> dict[str, dict[str, list[str]]]:
    return YamlFile(FIXTURES / "earlier-suites.yaml").load(_EarlierSuites).suites


class _EarlierSuites(Strict, frozen=True):
    format: Literal[1]
    suites: dict[str, dict[str, list[str]]]


def added_since(suite: int, fixture: str, check: str) -> bool:
    """Whether this is a check of a shipped fixture that the given edition of the suite didn't have yet."""
    if (earlier := _earlier_suites().get(str(suite))) is None or fixture not in shipped_fixture_paths():
        return False
    if fixture not in earlier:
        return True
    return check not in earlier[fixture] and any(check == each.id for each in _shipped(fixture).checks)


def is_shipped(fixture: Fixture) -> bool:
    return fixture.name in shipped_fixture_paths() and _shipped(fixture.name) == fixture


def shipped_original(fixture: Fixture) -> Fixture | None:
    """The shipped fixture that this one is, once this one's profile is laid over it. None for any other fixture."""
    if fixture.name not in shipped_fixture_paths():
        return None
    original = _shipped(fixture.name)
    return original if with_profile(original, fixture.profile or NO_PROFILE) == fixture else None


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
        return [load_fixture(Path(pattern), to_run=True)]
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
    loaded = (load_fixture(path, to_run=True) for path in paths)
    if not (fixtures := [each for each in loaded if each.level in _levels_up_to(level)]):
        raise InputError(f"No fixture at level {level} matches {pattern!r}.")
    return fixtures
