"""Each platform must give the verdicts of this machine's own engine. Only `make test-platforms` runs this file."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from helpers.lab import ROOT
from platforms.engines import apart, beside, ordinary_user, over_ssh, private_engine

# For each platform: its engine, its client, and the observer that the lab must choose there.
PLATFORMS = {
    "docker-group": ("docker", ordinary_user, "resident"),
    "hidden-engine": ("docker", apart, "resident"),
    "containerd-store": ("docker", beside, "host /proc"),
    "podman": ("podman", beside, "host /proc"),
    "rootless": ("rootless", apart, "resident"),
    "userns-remap": ("userns-remap", apart, "resident"),
    "ssh": ("docker", over_ssh, "resident"),
}


def run_job(folder, client, env):
    env = env | {"PYTHONPATH": str(ROOT / "tests")}
    subprocess.run([*client, sys.executable, "-m", "platforms.job"], cwd=folder, env=env, check=True)
    return json.loads((folder / "outcome.json").read_text())


@pytest.fixture(scope="module")
def expected(engine, tmp_path_factory):
    if os.geteuid() != 0 or Path("/sys/fs/cgroup/cgroup.controllers").exists():
        pytest.fail("The private engines need root, on a machine with cgroup v1.", pytrace=False)
    outcome = run_job(tmp_path_factory.mktemp("own-engine"), [], dict(os.environ))
    verdicts = outcome["verdicts"]
    assert set(verdicts["core"].values()) == {"pass", "unsupported"}
    assert verdicts["task"] == {"status": 0, "outcome": "exited", "asked": ["/whole"], "answered": True}
    assert (verdicts["grading"]["status"], verdicts["grading"]["gate_bug"]) == (0, "pass")
    return outcome


@pytest.fixture(scope="module")
def images(expected):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["docker", "save", "--output", f"{folder}/images.tar", *expected["images"]], check=True)
        yield f"{folder}/images.tar"


@pytest.mark.parametrize("name", PLATFORMS)
def test_platform(name, expected, images):
    kind, client, observer = PLATFORMS[name]
    with private_engine(kind, images) as engine:
        (home := engine.state / "home").mkdir()
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "DOCKER_HOST": engine.address}
        outcome = run_job(home, client(engine, home), env)
        assert engine.docker("ps", "--all", "--quiet").stdout == ""
    assert outcome["verdicts"] == expected["verdicts"]
    assert (outcome["observer"], outcome["clean"]) == (observer, True)
    assert outcome["engine"].startswith("Podman" if kind == "podman" else "Docker")
    online, offline = outcome["networks"]
    assert "outside" not in offline
    # These two engines keep even a build with a network away from the devices of their machine.
    assert "outside" in online or kind in ("rootless", "userns-remap")
