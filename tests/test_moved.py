"""Every module, class and function of the first release still imports under its old name."""

from importlib import import_module

import pytest

from helpers.frameworks import files_in_docs, write_files
from helpers.lab import ROOT, verdicts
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


def test_an_adapter_from_the_released_docs_runs_outside_the_checkout(lab, tmp_path):
    files = files_in_docs("A whole example", "tests/data/released-adapter.md")
    promised = {"timeout-process-tree": "fail", "output-before-exit": "pass", "cancel-running": "unsupported"}
    assert verdicts(lab.run(list(promised), write_files(tmp_path / "toy", files))) == promised


def test_an_adapter_can_import_every_released_guest_name_in_its_container(lab, tmp_path):
    files = files_in_docs("A whole example", "tests/data/released-adapter.md")
    imports = [f"from {path} import {', '.join(names)}" if names else f"import {path}" for path, *names in RELEASED]
    files["old_names.py"] = "\n".join(line for line in imports if " shellproof.guest" in line)
    files["adapter.py"] += "import old_names\n"
    [result] = lab.run("output-before-exit", write_files(tmp_path / "toy", files))
    assert result.verdict == "pass", result.reason
