"""A harness of one file, as a Python package. It lets commands read its own stdin, and so fails stdin-eof."""

FAULT, FIX = "shell=True,", "shell=True, stdin=subprocess.DEVNULL,"
PYTHON_PACKAGE = {
    "pyproject.toml": """
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"
[project]
name = "shellproof-toy-shell"
description = "A toy."
dynamic = ["version"]
[tool.flit.module]
name = "toy_shell"
""",
    "src/toy_shell/__init__.py": """
import subprocess

__version__ = "1.0.0"

def run(command, seconds):
    try:
        done = subprocess.run(command, shell=True, timeout=seconds, stdout=-1, stderr=-2, text=True)
    except subprocess.TimeoutExpired:
        return None, ""
    return done.returncode, done.stdout
""",
}
PYTHON_ADAPTER = {
    "adapter.yaml": """
format: 1
name: toy-shell
description: A toy.
package: {registry: pypi, name: shellproof-toy-shell, version: 1.0.0}
capabilities: {timeout: kill}
""",
    "adapter.py": """
import toy_shell
from shellproof.guest.api import Adapter, Result

class Toy(Adapter):
    def run(self, command):
        code, output = toy_shell.run(command.text, command.timeout)
        return Result("timed-out" if code is None else "exited", output, output, code)
""",
}
