"""Writes a probe or a shrunk program as a fixture to keep."""

import os
import re
from pathlib import Path

from msgspec.structs import replace

from shellproof.errors import InputError
from shellproof.files.access import check_writable_file, write_atomically
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.placeholders import PLACEHOLDER
from shellproof.shell.results.bundle import fixture_yaml
from shellproof.shell.steps import CommandStep

_HEADER = """\
# For completion in an editor: shellproof schema fixture > fixture.schema.json
# yaml-language-server: $schema=fixture.schema.json
"""


def check_save_target(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists already; --save overwrites nothing.")
    if not path.parent.is_dir():
        raise InputError(f"{path.parent}: no such folder")
    check_writable_file(path)


def save_fixture(path: Path, fixture: Fixture, name: str = "") -> None:
    """`fixture` is a bundle's copy, which holds no credential. Without `name`, it is named after the file."""
    name = name or re.sub(r"[^a-z0-9]+", "-", path.stem.lower()).strip("-")[:64] or "my-fixture"
    steps = [
        replace(step, literal=False) if isinstance(step, CommandStep) and not PLACEHOLDER.search(step.command) else step
        for step in fixture.steps
    ]
    write_atomically(path, (_HEADER + fixture_yaml(replace(fixture, name=name, steps=tuple(steps)))).encode())
