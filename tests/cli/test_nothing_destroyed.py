import shutil

import pytest

from helpers.bundles import FAILING
from helpers.lab import ROOT, run_with_no_default_engine

SHIPPED = next((ROOT / "fixtures" / "shell").glob("*/output-before-exit.yaml"))


@pytest.mark.parametrize(
    "arguments",
    [
        ["probe", "-a", "reference", "rm -r {folder}"],
        ["run", "edited.yaml", "-a", "reference"],
        ["run", "output-before-exit", "edited-too.yaml", "-a", "reference"],
        ["run", "output-before-exit", "-a", "reference", "--env", "BASH_ENV=$(rm -r {folder})"],
        ["run", "output-before-exit", "-a", "./copied"],
        ["run", "output-before-exit", "-a", "pydantic", "--from-source", "project"],
        ["build", "-a", "./copied"],
    ],
)
def test_with_no_engine_nothing_that_a_user_wrote_runs_on_the_host(tmp_path, arguments):
    (folder := tmp_path / "precious").mkdir()
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "pyproject.toml").write_text('[project]\nname = "pydantic-ai-harness"\nversion = "1"\n')
    shutil.copytree(ROOT / "images" / "reference", tmp_path / "copied")
    edited = SHIPPED.read_text().replace("contract:", "files: {a: b}\ncontract:")
    (tmp_path / "edited.yaml").write_text(edited)
    (tmp_path / "edited-too.yaml").write_text(edited.replace("name: output-before-exit", "name: mine"))
    done = run_with_no_default_engine(tmp_path, *(each.format(folder=folder) for each in arguments))
    assert done.returncode == 3 and "--sandbox local" in done.stderr
    assert folder.exists() and not list(tmp_path.glob("results/*/*.tar.gz"))


@pytest.mark.parametrize(
    "target", ["results/a.tar.gz", "link", "results/../results/a.tar.gz", "other.bin", "known.yaml"]
)
@pytest.mark.parametrize("source", ["results", "results/a.tar.gz"])
def test_a_report_replaces_no_input_and_no_evidence(cli, tmp_path, source, target):
    (tmp_path / "results").mkdir()
    shutil.copy(FAILING, tmp_path / "results" / "a.tar.gz")
    shutil.copy(FAILING, tmp_path / "other.bin")
    (tmp_path / "link").symlink_to("results/a.tar.gz")
    (tmp_path / "known.yaml").write_text("format: 1\n")
    before = (tmp_path / target).read_bytes()
    done = cli("report", source, "--format", "junit", "--baseline", "known.yaml", "-o", target)
    assert done.returncode == 2 and "Can't write" in done.stderr
    assert (tmp_path / target).read_bytes() == before


def test_a_report_may_replace_an_earlier_report(cli, tmp_path):
    (tmp_path / "page.html").write_text("old")
    assert cli("report", FAILING, "--format", "html", "-o", "page.html").returncode == 0
    assert "timeout-process-tree" in (tmp_path / "page.html").read_text()
