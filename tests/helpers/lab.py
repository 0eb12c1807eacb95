import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BROKEN = ROOT / "tests" / "runners" / "broken"
CORRECT = ROOT / "tests" / "runners" / "correct"
DEFECTS = ROOT / "tests" / "runners" / "defects.yaml"
NO_ENGINE = {"DOCKER_HOST": "unix:///nonexistent/docker.sock"}
# The command as `nohup shellproof ... &` in a script starts it.
WITH_SIGNALS_IGNORED = ["sh", "-c", 'trap "" INT QUIT HUP; exec "$@"', "sh", sys.executable, "-m", "shellproof"]


def run_with_no_default_engine(folder, *arguments):
    """Runs the command as on a machine with no Docker: no setting names an engine, and its usual socket is absent."""
    code = (
        "import docker\n"
        "docker.ContextAPI.DEFAULT_CONTEXT.endpoints['docker']['Host'] = 'unix:///nonexistent/docker.sock'\n"
        "from shellproof.cli.app import main; main()"
    )
    env = {name: value for name, value in os.environ.items() if not name.startswith("DOCKER_")}
    env["DOCKER_CONFIG"] = str(folder)
    return subprocess.run([sys.executable, "-c", code, *arguments], cwd=folder, env=env, capture_output=True, text=True)


def install_tool(name, folder):
    """Installs a command from PyPI into an environment of its own in `folder`, and returns its path."""
    subprocess.run([sys.executable, "-m", "venv", folder / "tool"], check=True)
    subprocess.run([folder / "tool/bin/pip", "install", "--quiet", name], check=True)
    return folder / "tool/bin" / name


def verdicts(results):
    return {result.fixture: result.verdict for result in results}


def failed_checks(result):
    return {check.id for check in result.checks if check.verdict == "fail" and check.reached}


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value
