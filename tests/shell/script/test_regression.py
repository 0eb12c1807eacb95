"""The tests that `report --format pytest` writes fail on the bug and pass on the fix, with none of our code."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.bundles import FAILING, variant
from helpers.frameworks import write_files
from shellproof.shell.results.bundle import read_bundle
from shellproof.shell.script.regression import for_node

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the tests that are written read /proc")

DECLARATION = "format: 1\nname: acme\ndescription: x\n"
ADAPTER = """
import runner
from shellproof.guest import api

class Acme(api.Adapter):
    def run(self, command):
        return api.Result("timed-out", runner.run(command.text, command.timeout))
"""
RUNNER = """
import os, signal, subprocess, time

def run(text, timeout):
    shell = subprocess.Popen(text, shell=True, start_new_session=True)
    time.sleep(timeout)
    os.kill(shell.pid, signal.SIGKILL)
    return "timed out"
"""
NODE_ADAPTER = """
import subprocess
from shellproof.guest import api

class Acme(api.Adapter):
    def run(self, command):
        subprocess.run([self.launch.harness_dir + "/node_modules/.bin/acme", command.text, str(command.timeout)])
        return api.Result("timed-out", "")
"""
NODE_RUNNER = """#!/usr/bin/env node
const shell = require("child_process").spawn("sh", ["-c", process.argv[2]], { detached: true, stdio: "ignore" });
setTimeout(() => process.kill(shell.pid, "SIGKILL"), 1000 * process.argv[3]);
"""
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-o", "pythonpath=."]
KINDS = {
    "in the adapter's folder": (
        {"adapter/adapter.yaml": DECLARATION, "adapter/adapter.py": ADAPTER, "adapter/runner.py": RUNNER},
        ("adapter/runner.py", "os.kill(", "os.killpg("),
        "tests/test_tree.py",
    ),
    "on PyPI": (
        {"adapter/adapter.yaml": DECLARATION + "package: {registry: pypi, name: acme, version: '1.0'}\n"}
        | {"adapter/adapter.py": ADAPTER, "runner.py": RUNNER},
        ("runner.py", "os.kill(", "os.killpg("),
        "tests/test_tree.py",
    ),
    "on npm": (
        {"adapter/adapter.yaml": DECLARATION + "base: node\npackage: {registry: npm, name: acme, version: '1.0'}\n"}
        | {
            "adapter/adapter.py": NODE_ADAPTER,
            "cli.js": NODE_RUNNER,
            "package.json": '{"name": "acme", "bin": "cli.js"}',
        },
        ("cli.js", "kill(shell", "kill(-shell"),
        "tests/tree.test.js",
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_it_fails_on_the_bug_passes_on_the_fix_and_leaves_no_file(cli, tmp_path, kind):
    files, (faulty, old, new), test = KINDS[kind]
    bug = write_files(tmp_path / "bug", files | {"tests/.keep": ""})
    bundle = variant(FAILING, tmp_path, adapter="acme", mode=None, version="1.0")
    assert cli("report", bundle, "--format", "pytest", "-a", "./adapter", "-o", test, cwd=bug).returncode == 0
    assert str(tmp_path) not in (bug / test).read_text()
    fixed = shutil.copytree(bug, tmp_path / "fixed")
    (fixed / faulty).write_text(files[faulty].replace(old, new))
    argv = ["node", "--test", test] if test.endswith(".js") else [*PYTEST, test]
    env = {"PATH": os.environ["PATH"], "TMPDIR": str(tmp_path), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    runs = [subprocess.Popen(argv, cwd=each, env=env, stdout=-1, stderr=-2, text=True) for each in (bug, fixed)]
    said = [run.communicate(timeout=200)[0] for run in runs]
    assert [run.returncode for run in runs] == [1, 0], said
    assert "Actual:   still running" in said[0]
    assert not list(tmp_path.glob("repro-*"))


@settings(max_examples=3, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["`", "${", "\\", "$", "{", "}", '"', "\n", "a", "é"]), min_size=200).map("".join))
def test_node_reads_the_script_as_it_was(text):
    text += "\n"
    definition = for_node(text, read_bundle(FAILING), None).partition("const SCENARIO = ")[2].rpartition("\ntest(")[0]
    code = f"const text = {definition}; console.log(JSON.stringify(text))"
    assert json.loads(subprocess.check_output(["node", "-e", code])) == text
