"""What can be known of arm64 on another machine: that every lock has what an image needs there."""

import json
import shutil
import subprocess

import pytest

from helpers.lab import ROOT, install_tool

# These npm locks have a native package for x86-64 alone. It is optional, so npm may leave it out on arm64.
X64_ONLY = {"acp": "@openclaw/fs-safe-linux-x64", "qwen": "@teddyzhu/clipboard-linux-x64"}
# It is pure Python, and has no wheel for any machine.
NO_WHEEL = "func-timeout"


def without_arm64(lock):
    """The native Linux packages of a lock that have no counterpart. Debian has no use for other variants."""
    packages = json.loads(lock.read_text())["packages"]
    native = [name for name, about in packages.items() if about.get("cpu") == ["x64"] and "linux" in about["os"]]
    wanted = [name for name in native if "musl" not in name and "baseline" not in name]
    return [name for name in wanted if name.replace("x64", "arm64") not in packages]


def test_npm_locks_have_the_native_packages_of_both_architectures():
    gaps = {lock.parent.name: without_arm64(lock) for lock in ROOT.glob("images/*/package-lock.json")}
    known = {adapter: [f"node_modules/{name}-gnu"] for adapter, name in X64_ONLY.items()}
    assert {adapter: names for adapter, names in gaps.items() if names} == known


@pytest.mark.heavy
@pytest.mark.parametrize("adapter", X64_ONLY)
def test_a_harness_works_without_the_package_that_it_lacks_on_arm64(lab, tmp_path, adapter):
    folder = shutil.copytree(ROOT / "images" / adapter, tmp_path / adapter)
    if not (folder / "Dockerfile").exists():
        shutil.copy(ROOT / "images" / "base" / "harness.Dockerfile", folder / "Dockerfile")
    with (folder / "Dockerfile").open("a") as recipe:
        recipe.write(f"RUN rm -r /opt/harness/node_modules/{X64_ONLY[adapter]}*\n")
    [step] = lab.probe([f"ls -d /opt/harness/node_modules/{X64_ONLY[adapter]}* 2>&1; true"], folder).steps
    assert "No such file" in step.output
    results = lab.run(["output-before-exit", "timeout-child-pipe"], folder)
    assert [result.verdict for result in results] == ["pass", "pass"]


@pytest.mark.heavy
def test_python_locks_have_wheels_for_arm64(tmp_path):
    install = [install_tool("uv", tmp_path), "--cache-dir", tmp_path / "cache", "pip", "install", "--dry-run"]
    install += ["--no-deps", "--target", tmp_path / "site", "--only-binary", ":all:", "--no-binary", NO_WHEEL]
    install += ["--python-version", "3.13", "--python-platform", "aarch64-manylinux_2_40"]
    for lock in (ROOT / "requirements.lock", *ROOT.glob("images/*/requirements.lock")):
        done = subprocess.run([*install, "--requirement", lock], capture_output=True, text=True)
        assert done.returncode == 0, f"{lock}: {done.stderr}"
