"""After an edit, a checkout is tested as it now is, and as little as possible is built again."""

import json
from pathlib import Path

import pytest

from helpers.frameworks import commit, write_files
from helpers.toy_package import PYTHON_ADAPTER, PYTHON_PACKAGE
from shellproof.api import Lab
from shellproof.shell.results.bundle import read_bundle

SAYING_ADAPTER = """
import subprocess
from shellproof.guest.api import Adapter, Result

class Greeter(Adapter):
    def run(self, command):
        said = subprocess.check_output([self.launch.harness_dir + "/node_modules/.bin/greet"], text=True)
        return Result("exited", said, said, 0)
"""
NODE_ADAPTER = {
    "adapter.yaml": "format: 1\nname: greeter\ndescription: x\nbase: node\n"
    "package: {registry: npm, name: shellproof-toy-greeter, version: 1.0.0}\n",
    "adapter.py": SAYING_ADAPTER,
}
GREETER = {"name": "shellproof-toy-greeter", "version": "2.0.0", "bin": {"greet": "greet.js"}}
# The build of each member needs a script at the root, and the package needs a member that no registry has.
WORKSPACE = {
    "package.json": json.dumps({"name": "root", "private": True, "workspaces": ["packages/*"]}),
    "build.sh": "mkdir -p dist && cp src/* dist/",
    ".gitignore": "dist\n",
    "packages/words/package.json": json.dumps(
        {"name": "shellproof-toy-words", "version": "2.0.0", "main": "dist/words.js", "files": ["dist"]}
        | {"scripts": {"build": "sh ../../build.sh"}}
    ),
    "packages/words/src/words.js": "module.exports = 'one'\n",
    "packages/greeter/package.json": json.dumps(
        GREETER
        | {"bin": {"greet": "dist/greet.js"}, "files": ["dist"], "scripts": {"build": "sh ../../build.sh"}}
        | {"dependencies": {"shellproof-toy-words": "2.0.0"}}
    ),
    "packages/greeter/src/greet.js": "#!/usr/bin/env node\nconsole.log(require('shellproof-toy-words'))\n",
}


@pytest.fixture
def probe(engine, tmp_path):
    """Gives the output, the bundle's setup and what was built."""

    def run(adapter, source):
        built = []
        lab = Lab(out=tmp_path / "results", sandbox="docker", announce=built.append)
        found = lab.probe(["true"], write_files(tmp_path / "adapter", adapter), source=source)
        setup = read_bundle(Path(found.result.bundle)).manifest.setup
        return found.steps[0].output.strip(), setup, [each for each in built if each.startswith("Building")]

    return run


def test_an_edit_of_a_python_package_in_a_monorepo_builds_nothing(probe, tmp_path):
    source = write_files(tmp_path / "code", {f"libs/toy/{name}": text for name, text in PYTHON_PACKAGE.items()})
    commit(source)
    _, before, _ = probe(PYTHON_ADAPTER, source)
    shell = source / "libs/toy/src/toy_shell/__init__.py"
    shell.write_text(shell.read_text().replace("done.stdout", f"{tmp_path.name!r}"))
    said, after, built = probe(PYTHON_ADAPTER, source)
    assert (said, built, after.image) == (tmp_path.name, [], before.image)
    assert after.source != before.source and "in a checkout of commit" in after.source


@pytest.mark.heavy
def test_new_and_removed_files_and_a_new_version_are_built(probe, tmp_path):
    source = write_files(tmp_path / "code", PYTHON_PACKAGE | {"src/toy_shell/old.py": ""})
    shell = source / "src/toy_shell/__init__.py"
    listing = "str(sorted(each.name for each in __import__('pathlib').Path(__file__).parent.glob('*.py')))"
    shell.write_text(shell.read_text().replace("done.stdout", listing))
    assert probe(PYTHON_ADAPTER, source)[0] == "['__init__.py', 'old.py']"
    (source / "src/toy_shell/old.py").rename(source / "src/toy_shell/new.py")
    assert probe(PYTHON_ADAPTER, source)[0] == "['__init__.py', 'new.py']"
    shell.write_text(shell.read_text().replace("1.0.0", "1.1.0"))
    assert probe(PYTHON_ADAPTER, source)[1].version == "1.1.0"


@pytest.mark.heavy
def test_an_npm_package_with_no_build_step_builds_nothing(probe, tmp_path):
    source = write_files(tmp_path / "code", {"package.json": json.dumps(GREETER)})
    for word in ("one", "two"):
        (source / "greet.js").write_text(f"#!/usr/bin/env node\nconsole.log('{word}')\n")
        said, _, built = probe(NODE_ADAPTER, source)
        assert said == word
    assert built == []


@pytest.mark.heavy
def test_an_edit_of_another_member_of_an_npm_workspace_is_built_and_tested(probe, tmp_path):
    source = write_files(tmp_path / "code", WORKSPACE)
    assert probe(NODE_ADAPTER, source)[0] == "one"
    (source / "packages/words/src/words.js").write_text(f"module.exports = {tmp_path.name!r}\n")
    said, _, built = probe(NODE_ADAPTER, source)
    assert said == tmp_path.name and not any("from source" in each for each in built)
