"""What the lab writes into a checkout or an adapter's folder is no part of it, and causes no second build."""

import shutil
import subprocess
import sys

from helpers.frameworks import commit, write_files
from helpers.lab import ROOT
from shellproof.adapters.loading import load_adapter
from shellproof.sandbox.images.staging import digest, install_tree, lab_tree

PACKAGE = "package: {registry: pypi, name: shellproof-toy, version: 1.0.0}\n"
PROJECT = {"pyproject.toml": '[project]\nname = "shellproof-toy"\nversion = "1.0.0"\n', "shellproof_toy.py": ""}


def checkout_with_adapter(folder):
    adapter = shutil.copytree(ROOT / "tests" / "data" / "defaults" / "toy", folder / "adapter")
    (adapter / "adapter.yaml").write_text((adapter / "adapter.yaml").read_text() + PACKAGE)
    commit(write_files(folder, PROJECT))
    return adapter


def test_the_second_run_from_source_builds_nothing(engine, cli, tmp_path):
    checkout_with_adapter(tmp_path)
    # A source that no earlier test run has built.
    write_files(tmp_path, {"shellproof_toy.py": f"# {tmp_path.stat().st_mtime_ns}\n"})
    run = ("run", "output-before-exit", "-a", "./adapter", "--from-source", ".")
    first, second = cli(*run), cli(*run)
    assert (first.returncode, second.returncode) == (0, 0), first.stderr
    assert "Building" in first.stderr and "Building" not in second.stderr


def test_no_kind_of_output_changes_what_is_built(cli, tmp_path):
    adapter = load_adapter(str(checkout_with_adapter(tmp_path)), tmp_path)
    before = digest(install_tree(adapter) | lab_tree(adapter))
    for folder in (".", "adapter/out"):
        files = ("--junit", f"{folder}/j", "--summary", f"{folder}/s", "--baseline", f"{folder}/b", "--update-baseline")
        done = cli("run", "output-before-exit", "-a", "reference", "--sandbox=local", "--json", "--out", folder, *files)
        (tmp_path / folder / "document").write_text(done.stdout)
    (tmp_path / "probed").write_text(cli("probe", "-a", "reference", "--sandbox=local", "--json", "true").stdout)
    assert cli("report", "adapter/out", "--format", "html", "-o", "page").returncode == 0
    assert digest(install_tree(adapter) | lab_tree(adapter)) == before
    write_files(tmp_path, {"results/table.md": "The project's own."})
    assert digest(install_tree(adapter) | lab_tree(adapter)) != before


def test_nor_does_the_file_that_the_command_prints_to(tmp_path):
    code = "import sys, pathlib; from shellproof.sandbox.images.own_output import is_own_output as own\n"
    code += "print([own(pathlib.Path(name)) for name in ('log', 'other')])"
    (tmp_path / "other").touch()
    with (tmp_path / "log").open("w") as log:
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, stdout=log, check=True)
    assert (tmp_path / "log").read_text() == "[True, False]\n"
