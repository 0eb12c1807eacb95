"""Real installations from a source, and of versions that don't exist."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from helpers.frameworks import commit, leftovers, write_files
from shellproof.api import InputError, Lab

PYPROJECT = """
[build-system]
requires = ["hatchling", "hatch-vcs"]
build-backend = "hatchling.build"
[project]
name = "swe-rex"
dynamic = ["version"]
dependencies = ["bashlex", "pexpect", "pydantic", "rich"]
[tool.hatch.version]
source = "vcs"
[tool.hatch.build.targets.wheel]
packages = ["swerex"]
"""
# The published SWE-ReX lets commands read its own stdin, and so fails stdin-eof.
FAULT = "stdout=subprocess.PIPE,\n"
FIX = "stdout=subprocess.PIPE, stdin=subprocess.DEVNULL,\n"

NODE_ADAPTER = {
    "adapter.yaml": """
format: 1
name: greeter
description: Prints what its package says.
base: node
package: {registry: npm, name: shellproof-toy-greeter, version: 1.0.0}
""",
    "adapter.py": """
import subprocess
from shellproof.guest.api import Adapter, Result

class Greeter(Adapter):
    def run(self, command):
        said = subprocess.check_output([self.launch.harness_dir + "/node_modules/.bin/greet"], text=True)
        return Result("exited", said, said, 0)
""",
}
NODE_PACKAGE = {
    "package.json": json.dumps(
        {
            "name": "shellproof-toy-greeter",
            "version": "2.0.0-fix.1",
            "bin": {"greet": "dist/greet.js"},
            "files": ["dist"],
            "scripts": {"build": "mkdir -p dist && cp greet.js dist/"},
        }
    ),
    ".gitignore": "dist\n",
    "greet.js": "#!/usr/bin/env node\nconsole.log('patched')\n",
    "dist/greet.js": "#!/usr/bin/env node\nconsole.log('as last built')\n",
}


@pytest.fixture
def wheel(tmp_path):
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", tmp_path, "swe-rex==1.4.0"]
    subprocess.run(download, check=True)
    return next(tmp_path.glob("*.whl"))


@pytest.fixture
def patched(wheel, tmp_path):
    """The real SWE-ReX as a git checkout that takes its version from a tag, with a fix that isn't committed."""
    folder = write_files(tmp_path / "SWE-ReX", {"pyproject.toml": PYPROJECT})
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder, [name for name in archive.namelist() if name.startswith("swerex/")])
    commit(folder, tag="v1.4.77")
    runtime = folder / "swerex" / "runtime" / "local.py"
    assert runtime.read_text().count(FAULT) == 1
    runtime.write_text(runtime.read_text().replace(FAULT, FIX))
    return folder


@pytest.fixture(params=["docker", "local"])
def either_lab(request, tmp_path, monkeypatch):
    if request.param == "docker":
        request.getfixturevalue("engine")
    monkeypatch.setenv("SHELLPROOF_CACHE", str(tmp_path / "cache"))
    return Lab(out=tmp_path / "results", sandbox=request.param)


def test_a_patched_harness_passes_what_its_release_fails(cli, engine, patched, tmp_path):
    done = cli("run", "stdin-eof", "-a", "swe-rex", "--from-source", patched, "--out", tmp_path / "out", "--json")
    assert done.returncode == 0, done.stderr
    (result,) = json.loads(done.stdout)["results"]
    assert (result["verdict"], result["version"]) == ("pass", "1.4.77")
    assert "built from source" in Path(result["report"]).read_text()
    assert leftovers(engine, result["bundle"]) == []

    again = cli("build", "-a", "swe-rex", "--from-source", patched)
    assert "1.4.77 is ready" in again.stdout and "Building" not in again.stderr


@pytest.mark.heavy
def test_the_release_fails_it_as_a_wheel(either_lab, wheel):
    (result,) = either_lab.run("stdin-eof", "swe-rex", source=wheel)
    assert (result.verdict, result.version) == ("fail", "1.4.0")


@pytest.mark.heavy
@pytest.mark.parametrize(("packed", "said"), [(False, "patched\n"), (True, "as last built\n")])
def test_an_npm_checkout_is_built_and_a_tarball_is_not(either_lab, tmp_path, packed, said):
    source = write_files(tmp_path / "code", NODE_PACKAGE)
    if packed:
        subprocess.run(["tar", "czf", "code.tgz", "code"], cwd=tmp_path, check=True)
        source = tmp_path / "code.tgz"
    probe = either_lab.probe(["greet"], write_files(tmp_path / "adapter", NODE_ADAPTER), source=source)
    assert (probe.steps[0].output, probe.result.version) == (said, "2.0.0-fix.1")


@pytest.mark.heavy
def test_a_source_that_does_not_build_says_why(lab, tmp_path):
    source = write_files(tmp_path / "code", NODE_PACKAGE)
    (source / "greet.js").unlink()
    with pytest.raises(InputError, match=r"(?s)it didn't build.*cannot stat 'greet\.js'"):
        lab.probe(["greet"], write_files(tmp_path / "adapter", NODE_ADAPTER), source=source)


@pytest.mark.heavy
@pytest.mark.parametrize("spec", ["swe-rex@99.0.0", "swe-rex@nonsense", "desktop-commander@99.0.0"])
def test_a_version_that_does_not_exist_is_bad_input(cli, engine, spec):
    done = cli("build", "-a", spec)
    assert done.returncode == 2, done.stderr
    assert f"has no version {spec.partition('@')[2]}" in done.stderr.splitlines()[-1]
