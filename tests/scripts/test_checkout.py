"""What a user's clone, make and GitHub do with the project's own files."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from helpers.lab import ROOT
from helpers.tasks import git

# The first major version of each action that declares Node 24.
NODE_24 = {
    "checkout": 5,
    "setup-python": 6,
    "upload-artifact": 6,
    "download-artifact": 7,
    "upload-pages-artifact": 5,
    "deploy-pages": 5,
}


def test_a_clone_with_autocrlf_keeps_the_bytes_of_scripts(tmp_path):
    script = ROOT / "images/base/build/install.sh"
    (origin := tmp_path / "origin").mkdir()
    for path in (script, ROOT / ".gitattributes"):
        shutil.copy(path, origin)
    for step in (
        ["init"],
        ["add", "."],
        ["commit", "-m", "Start"],
        ["clone", "-c", "core.autocrlf=true", ".", "../to"],
    ):
        git(origin, *step)
    assert (tmp_path / "to/install.sh").read_bytes() == script.read_bytes()


def test_the_engine_script_ignores_the_python_that_makes_the_environment(engine):
    if not (ROOT / ".venv").exists():
        pytest.skip("The script uses the environment that make sets up.")
    env = os.environ | {"PYTHON": sys._base_executable}
    done = subprocess.run(["bash", "scripts/engine.sh", "auto"], cwd=ROOT, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_no_workflow_uses_an_action_on_node_20():
    files = [ROOT / "action.yml", ROOT / "docs/ci.md", *ROOT.glob(".github/workflows/*")]
    used = {pair for path in files for pair in re.findall(r"actions/([\w-]+)@v(\d+)", path.read_text())}
    assert {name for name, major in used if int(major) >= NODE_24[name]} == set(NODE_24)
    assert [name for name, major in used if int(major) < NODE_24[name]] == []
