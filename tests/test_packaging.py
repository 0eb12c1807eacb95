"""The installed package works away from the checkout."""

import json
import os
import subprocess
import sys
import venv
import zipfile

import pytest

from helpers.lab import ROOT, install_tool
from helpers.tasks import record_in, write_task

RUN = ["run", "timeout-child-pipe", "-a", "pydantic", "--json"]


def assert_passes(command, folder, env=None):
    done = subprocess.run([*command, *RUN], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    [result] = json.loads(done.stdout)["results"]
    assert (result["verdict"], result["sandbox"], (folder / result["bundle"]).is_file()) == ("pass", "docker", True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True, capture_output=True)
    [built] = folder.glob("*.whl")
    return built


def test_the_wheel_carries_everything(wheel):
    with zipfile.ZipFile(wheel) as archive:
        packed = set(archive.namelist())
    tracked = subprocess.check_output(["git", "ls-files", "images", "fixtures", "runner"], cwd=ROOT, text=True)
    wanted = {
        name.removeprefix("runner/") if name.startswith("runner/") else f"shellproof/data/{name}"
        for name in tracked.splitlines()
    }
    assert wanted - packed == set()


def test_the_installed_wheel_runs_a_fixture_a_task_and_a_grading(engine, wheel, tmp_path, monkeypatch):
    """One test has all three, so that the environment is made only once."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create(tmp_path / "venv", symlinks=True)
    command = tmp_path / "venv/bin/shellproof"

    def install(package):
        pip = [sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python", "install", "--no-compile"]
        subprocess.run([*pip, "--quiet", "--constraint", ROOT / "requirements.lock", package], check=True)

    def shellproof(*arguments, status=0):
        done = subprocess.run([command, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return " ".join((done.stdout + done.stderr).split())

    install(wheel)
    assert "tests" in shellproof("--help")
    assert_passes([command], tmp_path)

    task = write_task(tmp_path / "task", verify={"command": "grep -x 42 answer.txt"})
    shellproof("task", "run", task, "--prompt", "echo 42 >answer.txt", "--out", "solved")
    assert record_in(tmp_path / "solved")["solved"] is True

    patch = ROOT / "fixtures/cases/slugs/hidden/gold.diff"
    grade = ["tests", "evaluate", "--case", "slugs", "--patch", patch, "--run-id", "one"]
    assert "needs the `grading` extra" in shellproof(*grade, status=2)
    install(f"{wheel}[grading]")
    shellproof(*grade)
    assert json.loads((tmp_path / "runs/one/grade.json").read_text())["outcome"] == "effective"


@pytest.mark.heavy
def test_an_install_from_a_git_url(engine, tmp_path):
    venv.create(tmp_path / "venv", with_pip=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", f"git+{ROOT.as_uri()}"], check=True)
    assert_passes([tmp_path / "venv/bin/shellproof"], tmp_path)


@pytest.fixture(params=["wheel", "git"])
def package(request):
    return request.getfixturevalue("wheel") if request.param == "wheel" else f"git+{ROOT.as_uri()}"


@pytest.mark.heavy
def test_pipx_installs_it(engine, package, tmp_path):
    places = {f"PIPX_{name}": str(tmp_path / name) for name in ("HOME", "BIN_DIR", "MAN_DIR", "SHARED_LIBS")}
    subprocess.run([install_tool("pipx", tmp_path), "install", package], env=os.environ | places, check=True)
    assert_passes([tmp_path / "BIN_DIR/shellproof"], tmp_path)


@pytest.mark.heavy
def test_uvx_runs_it(engine, package, tmp_path):
    uvx = install_tool("uv", tmp_path).with_name("uvx")
    env = os.environ | {"UV_CACHE_DIR": str(tmp_path / "cache"), "UV_TOOL_DIR": str(tmp_path / "tools")}
    assert_passes([uvx, "--python", sys.executable, "--from", package, "shellproof"], tmp_path, env)
