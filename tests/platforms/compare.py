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
    "containerd-store": ("docker", beside, "host /proc"),
    "docker-group": ("docker", ordinary_user, "resident"),
    "hidden-engine": ("docker", apart, "resident"),
    "ssh": ("docker", over_ssh, "resident"),
    "podman": ("podman", beside, "host /proc"),
    "rootless": ("rootless", apart, "resident"),
    "userns-remap": ("userns-remap", apart, "resident"),
    "cgroup-v2": ("cgroup-v2", beside, "host /proc"),
}
# The machine's cgroup v1 holds the controllers, and it can't hand them to a user.
WITHOUT_LIMITS = ("rootless", "cgroup-v2")
THE_SAME_EVERYWHERE = ("core", "task", "grading", "inside")


def run_job(folder, client, env):
    env = env | {"PYTHONPATH": str(ROOT / "tests")}
    subprocess.run([*client, sys.executable, "-m", "platforms.job"], cwd=folder, env=env, check=True)
    outcome = json.loads((folder / "outcome.json").read_text())
    for part, found in outcome.items():
        print(f"{part}: {found}")
    return outcome


@pytest.fixture(scope="module")
def expected(engine, tmp_path_factory):
    if os.geteuid() != 0 or Path("/sys/fs/cgroup/cgroup.controllers").exists():
        pytest.fail("The private engines need root, on a machine with cgroup v1.", pytrace=False)
    outcome = run_job(tmp_path_factory.mktemp("own-engine"), [], dict(os.environ))
    assert set(outcome["core"].values()) == {"pass", "unsupported"}
    assert outcome["task"] == {"status": 0, "outcome": "exited", "asked": ["/whole"], "answered": True}
    assert (outcome["grading"]["status"], outcome["grading"]["gate_bug"]) == (0, "pass")
    assert outcome["inside"] == {"localhost": "127.0.0.1", "outside": "0", "variables": "0"}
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
        env = {name: os.environ[name] for name in ("PATH", "SHELLPROOF_BASE_IMAGE") if name in os.environ}
        outcome = run_job(home, client(engine, home), env | {"HOME": str(home), "DOCKER_HOST": engine.address})
        assert engine.docker("ps", "--all", "--quiet").stdout == ""
        storage = engine.docker("info", "--format", "{{.DriverStatus}}").stdout
    for part in THE_SAME_EVERYWHERE:
        assert outcome[part] == expected[part], part
    assert outcome["killed"] == observer
    # These two engines keep even a build with a network away from the devices of their machine.
    assert outcome["builds"] == [kind not in ("rootless", "userns-remap"), False]
    doctor = outcome["doctor"]
    assert doctor["engine"].startswith("Podman" if kind == "podman" else "Docker")
    assert doctor["container"].startswith("starts")
    assert doctor["limits"].startswith("PROBLEM") == (kind in WITHOUT_LIMITS)
    # The engine must be of the kind that the platform's name promises.
    signs = {"docker": "containerd.snapshotter", "userns-remap": "userns", "cgroup-v2": "cgroup v2", "podman": "Podman"}
    assert signs.get(kind, kind) in storage + doctor["engine"] + doctor["limits"]
