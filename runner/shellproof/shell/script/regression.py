"""Turns a standalone script into a test that a maintainer commits: for pytest, or for `node --test`."""

import json
import os
import re
from pathlib import Path

from shellproof.adapters.declaration import ChosenAdapter
from shellproof.shell.script import inline
from shellproof.shell.script.render import Setting
from shellproof.shell.script_parts import source
from shellproof.shell.script_parts.source import NoScript
from shellproof.shell.verdicts.result import Bundle

_OPENING = '''\
"""A regression test for this:
{contract}

It tests {tested}, on Linux, and needs no key and no model.{system_packages}
"""
'''
# The scenario ends every process below it, so it must not run in the process that runs the other tests.
_PYTEST = """\
def test_{name}():
    env = os.environ | {{"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}}
    done = subprocess.run([sys.executable, __file__], env=env, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, ("" if done.returncode == 1 else "The test itself broke.") + done.stdout + done.stderr


"""
_NODE = """\
// A regression test for `node --test`. The scenario below is Python, and needs python3 3.11 or later.
{imports}

const SCENARIO = String.raw`{script}`;

test({name}, {{ skip: process.platform !== "linux" }}, () => {{
  const done = spawnSync("python3", ["-"], {{ input: SCENARIO, cwd: {folder}, encoding: "utf8" }});
  assert.ifError(done.error);
  assert.ok(done.status === 0, (done.status === 1 ? "" : "The test itself broke.") + done.stdout + done.stderr);
}});
"""
_NODE_NAMES = {"assert": "node:assert", "{ spawnSync }": "node:child_process", "{ test }": "node:test"}


def is_for_node(adapter: ChosenAdapter, file: Path | None) -> bool:
    """An npm harness gets a test for Node, unless the file's name asks for Python."""
    is_npm = adapter.file.package is not None and adapter.file.package.registry == "npm"
    return is_npm and (file is None or file.suffix != ".py")


def setting_of(bundle: Bundle, adapter: ChosenAdapter, file: Path | None) -> Setting:
    """`file` is where the test will stand; None means the current folder. Raises NoScript where there can be none."""
    if bundle.fixture.workspace:
        raise NoScript("its commands ran in a copy of a project, which a test can't carry")
    package, for_node = adapter.file.package, is_for_node(adapter, file)
    tested, statements, own_file = f"the {package.name} that is installed" if package else "", [], None
    if package and package.registry == "npm":
        tested = f"the {package.name} that this file lies in, as last built"
        statements = [f"use_npm_package({source.string(package.name)}, Path(__file__).resolve().parent, root)"]
    elif not package:
        # The harness is in the adapter's folder, and a copy of it would never see the fix.
        folder = os.path.relpath(adapter.folder, file.resolve().parent if file else Path.cwd())
        tested = "the code in the adapter's folder"

        def own_file(name: str) -> str:
            path = f"(Path(__file__).resolve().parent / {source.string(f'{folder}/{name}')})"
            return f'{path}.read_text("utf-8-sig").replace("{inline.GUEST}", "{inline.LIBRARY}")'

    def opening(contract: str, system_packages: str) -> str:
        system_packages += "\nIt needs the Python package pyte." * adapter.capabilities(bundle.result.version).tui
        return _OPENING.format(contract=contract, tested=tested, system_packages=system_packages)

    functions = "" if for_node else _PYTEST.format(name=bundle.fixture.name.replace("-", "_"))
    return Setting(opening, functions, statements, own_file)


def for_node(script: str, bundle: Bundle, file: Path | None) -> str:
    """Nothing in the script can end the template or run as JavaScript."""
    # Backslashes go along with what they stand before, because they would keep it from being put in.
    quoted = re.sub(r"\\*(?:`|\$\{)", lambda found: f"${{{json.dumps(found[0])}}}", script)
    is_module = _is_module(file)
    line = "import {} from {};" if is_module else "const {} = require({});"
    return _NODE.format(
        imports="\n".join(line.format(names, json.dumps(module)) for names, module in _NODE_NAMES.items()),
        script=quoted,
        name=json.dumps(bundle.fixture.name),
        folder="import.meta.dirname" if is_module else "__dirname",
    )


def _is_module(file: Path | None) -> bool:
    if file is None or file.suffix != ".js":
        return file is None or file.suffix != ".cjs"
    manifest = next(
        (each / "package.json" for each in file.resolve().parents if (each / "package.json").is_file()), None
    )
    return manifest is not None and bool(re.search(rb'"type"\s*:\s*"module"', manifest.read_bytes()))
