"""Every module, class and function of the first release still imports under its old name."""

from importlib import import_module

import pytest

from helpers.lab import ROOT
from shellproof import moved

# One line for each module: its path, then its classes and functions. Never regenerate this list.
RELEASED = [line.split() for line in (ROOT / "tests/data/released-names.txt").read_text().splitlines()]


def test_every_released_name_imports():
    missing = [
        f"{path}.{name}" for path, *names in RELEASED for name in names if not hasattr(import_module(path), name)
    ]
    assert missing == []
    assert all(import_module(path) for path, *_ in RELEASED)


def test_an_old_path_is_the_same_module_as_the_new_one():
    for old, new in moved.MODULES.items():
        assert import_module(f"shellproof.{old}") is import_module(f"shellproof.{new}")


def test_every_forwarded_name_leads_somewhere():
    for path, names in moved.NAMES.items():
        module = import_module(f"shellproof.{path}")
        for old, new in names.items():
            owner, dot, _ = old.partition(".")
            assert hasattr(getattr(module, owner), new) if dot else hasattr(module, old), (path, old)


def test_unknown_names_still_fail():
    with pytest.raises(ImportError):
        from shellproof.guest.dialogue import Nothing  # noqa: F401
    with pytest.raises(ModuleNotFoundError):
        import_module("shellproof.guest.nothing")
