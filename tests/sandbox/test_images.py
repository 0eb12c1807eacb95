"""Images are named by their content, so an unchanged name means that nothing is installed again."""

import shutil

import pytest

from helpers.lab import ROOT
from shellproof.adapters.loading import load_adapter, shipped_adapter_folders
from shellproof.sandbox.images import chain as images
from shellproof.sandbox.images import staging


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """The lab's code and its images, where a test may edit them."""
    for part in ("images", "runner/shellproof", "fixtures/shell/workloads"):
        shutil.copytree(ROOT / part, tmp_path / part, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(images, "IMAGES", tmp_path / "images")
    monkeypatch.setattr(staging, "IMAGES", tmp_path / "images")
    monkeypatch.setattr(staging, "PACKAGE", tmp_path / "runner/shellproof")
    monkeypatch.setattr(staging, "WORKLOADS", tmp_path / "fixtures/shell/workloads")
    return tmp_path


def names(folder):
    adapter = load_adapter(str(folder))
    return {
        "harness": images.harness_recipe(adapter).tag,
        "local": staging.digest(staging.install_tree(adapter)),
        "code": staging.digest(staging.lab_tree(adapter)),
    }


def changed_by(copy, edited, adapters):
    before = {name: names(copy / "images" / name) for name in adapters}
    with (copy / edited).open("a") as file:
        file.write("\n# an edit\n")
    after = {name: names(copy / "images" / name) for name in adapters}
    return {part for name in adapters for part in before[name] if before[name][part] != after[name][part]}


def test_a_change_to_the_lab_reinstalls_no_harness(copy):
    assert changed_by(copy, "runner/shellproof/guest/fixture/worker.py", shipped_adapter_folders()) == {"code"}


@pytest.mark.parametrize(
    ("edited", "changed"),
    [
        ("fixtures/shell/workloads/hold.py", {"code"}),
        ("images/openhands/adapter.py", {"code"}),
        ("images/openhands/answers.py", {"code"}),
        ("images/openhands/adapter.yaml", set()),
        ("images/base/build/from_source.py", set()),
        ("images/openhands/requirements.lock", {"harness", "local"}),
        ("images/openhands/Dockerfile", {"harness"}),
    ],
)
def test_only_what_is_installed_reinstalls_a_harness(copy, edited, changed):
    assert changed_by(copy, edited, ["openhands"]) == changed


def test_no_lock_names_a_registry():
    locks = [path for name in staging.LOCK_FILES for path in ROOT.glob(f"images/*/{name}")]
    assert len(locks) >= 6
    assert [path for path in locks if '"resolved"' in path.read_text() or "index-url" in path.read_text()] == []
