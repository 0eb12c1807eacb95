"""Writes the pages that come from the fixtures and the model. With --check, only says whether they are current."""

import inspect
import sys
import typing
from collections.abc import Iterator
from pathlib import Path

import yaml

from shellproof.files.escape import md_prose
from shellproof.shell import checks, steps
from shellproof.shell.fixtures.fixture import LEVELS, Fixture
from shellproof.shell.fixtures.loading import shipped_fixture_paths, shipped_fixtures
from shellproof.shell.fixtures.schema import json_schema

NOTICE = "<!-- `make docs` writes this page. Edit its source instead. -->\n"
GRID = Path("fixtures/grid.yaml")
PROPERTIES = {
    "on time": "The answer is on time, and no sooner",
    "status": "The status is true",
    "output": "The output is whole, in order and there once",
    "tree": "The tree is gone when the harness says so",
    "others": "Other commands are spared",
    "piles up": "Nothing piles up in the harness",
}
MEANINGS = {
    "core": "What every shell runner should do.",
    "extended": "There is one right answer.",
    "strict": "Hardening that few harnesses promise.",
}


def fixture_row(fixture: Fixture) -> str:
    path = shipped_fixture_paths()[fixture.name]
    link = f"[{fixture.name}](../fixtures/shell/{path.parent.name}/{path.name})"
    # Needs that only some checks have leave the rest of the fixture to run.
    common = set.intersection(*({*check.needs, *check.implies} for check in fixture.checks))
    needs = sorted({*fixture.all_needs, *common} - {"posix"})
    return f"| {link} | {md_prose(fixture.contract)} | {', '.join(needs)} | {', '.join(fixture.modelled_on)} |"


def grid_cell(cell: str | dict[str, list[str]], fixtures: dict[str, Fixture]) -> str:
    if isinstance(cell, str):
        return f"*{cell}*"
    for name, ids in cell.items():
        known = {checks.RESPONSIVE, *(check.id for check in fixtures[name].checks)} if name in fixtures else set()
        if unknown := set(ids) - known:
            sys.exit(f"{GRID}: the fixture {name} has no check {', '.join(sorted(unknown))}")
    return "<br>".join(f"**{name}**: {', '.join(ids)}" for name, ids in cell.items())


def grid() -> Iterator[str]:
    fixtures = {fixture.name: fixture for fixture in shipped_fixtures()}
    yield "\n## What is covered\n"
    yield "For each way in which a command can end, the fixtures and checks that hold each part of the contract."
    for ending, cells in yaml.safe_load(GRID.read_text(encoding="utf-8")).items():
        yield f"\n| {ending} | Held by |\n|---|---|"
        yield from (f"| {title} | {grid_cell(cells[key], fixtures)} |" for key, title in PROPERTIES.items())


def fixture_page() -> Iterator[str]:
    yield f"{NOTICE}# Fixtures\n"
    yield "A level includes those before it. A fixture is `unsupported` where an adapter's declaration rules out one"
    yield 'of its needs. "Modelled on" names public reports of that kind of fault, known from excerpts; it doesn\'t'
    yield "say that those projects fail today. [Writing fixtures](writing-fixtures.md) explains the files."
    for level in LEVELS:
        yield f"\n## {level}\n\n{MEANINGS[level]}\n\n| Fixture | Contract | Needs | Modelled on |\n|---|---|---|---|"
        yield from (fixture_row(fixture) for fixture in shipped_fixtures() if fixture.level == level)
    yield from grid()


def vocabulary_page() -> Iterator[str]:
    yield f"{NOTICE}# Steps and checks\n"
    yield "Every step has an `id`. Every check has an `id` and the `step` that it judges. Both may list `needs`."
    for title, key, union, base in (
        ("Steps", "do", steps.AnyStep, steps.Step),
        ("Checks", "check", checks.AnyCheck, checks.Check),
    ):
        yield f"\n## {title}\n\n| `{key}:` | Other keys | Meaning |\n|---|---|---|"
        for kind in typing.get_args(union):
            keys = ", ".join(f"`{name}`" for name in kind.__struct_fields__ if name not in base.__struct_fields__)
            yield f"| `{kind.__struct_config__.tag}` | {keys} | {md_prose(inspect.getdoc(kind))} |"


def main() -> int:
    pages = {
        Path("docs/fixtures.md"): "\n".join(fixture_page()) + "\n",
        Path("docs/steps-and-checks.md"): "\n".join(vocabulary_page()) + "\n",
        Path("fixtures/fixture.schema.json"): json_schema("fixture"),
    }
    stale = [path for path, text in pages.items() if not path.exists() or path.read_text(encoding="utf-8") != text]
    for path in stale:
        if "--check" in sys.argv:
            print(f"{path} is out of date; run `make docs`")
        else:
            path.write_text(pages[path], encoding="utf-8")
    return int("--check" in sys.argv and bool(stale))


if __name__ == "__main__":
    sys.exit(main())
