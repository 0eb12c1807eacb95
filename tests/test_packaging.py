"""The installed package works away from the checkout."""

import json
import os
import subprocess
import sys
import venv
import zipfile

import pytest

from helpers.lab import ROOT, install_tool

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


def test_the_wheel_carries_everything(engine, wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        packed = set(archive.namelist())
    tracked = subprocess.check_output(["git", "ls-files", "images", "fixtures"], cwd=ROOT, text=True).splitlines()
    assert {f"shellproof/data/{name}" for name in tracked} - packed == set()
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    where = subprocess.check_output(
        [sys.executable, "-c", "import shellproof.resources as r; print(r.IMAGES)"], env=env
    )
    assert where.decode().startswith(str(tmp_path / "site"))
    assert_passes([sys.executable, "-m", "shellproof"], tmp_path, env)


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
