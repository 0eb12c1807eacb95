"""The composite action's own steps, run by bash with what GitHub's runner would give them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from bench.runner_variants import jobs_of

from helpers.bundles import write_fixture
from helpers.lab import BROKEN, ROOT
from shellproof.sandbox.engine.client import endpoint

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
INSTALL, RUN, UPLOAD = ACTION["runs"]["steps"]


def run_step(step, folder, **inputs):
    values = {name: each.get("default") for name, each in ACTION["inputs"].items()} | inputs
    env = {key: values[re.fullmatch(r"\$\{\{ inputs\.(\S+) \}\}", text)[1]] for key, text in step["env"].items()}
    env |= {"RUNNER_TEMP": folder, "GITHUB_ACTION_PATH": ROOT}
    env |= {"GITHUB_OUTPUT": folder / "output", "GITHUB_STEP_SUMMARY": folder / "summary"}
    (folder / "output").write_text("")
    argv = ["bash", "-eo", "pipefail", "-c", step["run"]]
    done = subprocess.run(argv, env=os.environ | env, cwd=folder, capture_output=True, text=True)
    return done, dict(line.split("=", 1) for line in (folder / "output").read_text().splitlines())


def test_only_failing_bundles_are_picked_for_upload(engine, tmp_path):
    (tmp_path / "shellproof-venv").symlink_to(sys.prefix)
    (folder := tmp_path / "my $(touch owned) fixtures").mkdir()
    fixtures = f"{write_fixture(folder, 'good', 'true')}\n{write_fixture(folder, 'bad', 'false')}\n"
    done, outputs = run_step(RUN, tmp_path, adapter="reference", fixtures=fixtures)
    assert (done.returncode, outputs["status"]) == (1, "1"), done.stderr
    assert [path.name.split("--")[0] for path in Path(outputs["upload"]).iterdir()] == ["bad", "bad"]
    assert Path(outputs["results"], "junit.xml").exists() and "✗ fail | bad" in (tmp_path / "summary").read_text()
    assert not (tmp_path / "owned").exists()
    assert set(re.findall(r"steps\.run\.outputs\.(\w+)", str(ACTION))) == outputs.keys()
    assert "!cancelled()" in UPLOAD["if"]


def test_bad_input_fails_the_step_and_uploads_nothing(tmp_path):
    (tmp_path / "shellproof-venv").symlink_to(sys.prefix)
    done, outputs = run_step(RUN, tmp_path, adapter="refrence")
    assert (done.returncode, outputs["upload"]) == (2, "") and "Did you mean 'reference'" in done.stderr


@pytest.mark.heavy
def test_an_exploration_uploads_what_it_finds(engine, tmp_path):
    (tmp_path / "shellproof-venv").symlink_to(sys.prefix)
    inputs = {"adapter": f"{BROKEN}+kills-only-shell", "explore-minutes": "0.7", "seed": "1"}
    done, outputs = run_step(RUN, tmp_path, **inputs)
    assert done.returncode == 1, done.stderr
    assert {path.suffix for path in Path(outputs["upload"]).iterdir()} == {".yaml", ".gz", ".md", ".py"}


@pytest.mark.heavy
def test_from_installation_to_a_passing_shard(engine, tmp_path):
    installed, _ = run_step(INSTALL, tmp_path, python=sys.executable)
    assert installed.returncode == 0, installed.stderr
    done, outputs = run_step(RUN, tmp_path, adapter="reference", shard="1/4", upload="all")
    assert done.returncode == 0 and outputs["upload"] == outputs["results"], done.stderr
    assert any(Path(outputs["upload"]).glob("plan-*.json"))


def test_with_its_image_built_a_run_needs_no_network(lab, tmp_path):
    offline = ["unshare", "--net"]
    if "unix" not in endpoint() or not shutil.which("unshare") or subprocess.run([*offline, "true"]).returncode:
        pytest.skip("this needs a network namespace of its own, and an engine on a Unix socket")
    jobs_of("output-before-exit", "pydantic")
    run = [sys.executable, "-m", "shellproof", "run", "output-before-exit", "-a", "pydantic", "--sandbox", "docker"]
    done = subprocess.run([*offline, *run], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "PASS" in done.stdout, done.stderr
