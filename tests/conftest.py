import os
import subprocess
import sys

import pytest

from helpers.lab import ROOT


@pytest.fixture(scope="session")
def engine():
    """A real Docker engine. In CI a missing one is a failure; elsewhere the test is skipped."""
    from shellproof.sandbox.engine.client import Engine, EngineUnavailable

    try:
        return Engine()
    except EngineUnavailable as error:
        if os.environ.get("CI"):
            pytest.fail(str(error))
        pytest.skip(str(error))


@pytest.fixture
def lab(engine, tmp_path):
    from shellproof.api import Lab

    return Lab(out=tmp_path / "results", sandbox="docker")


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in an empty folder, and makes sure that it prints no traceback."""

    def run(*arguments, env=None, cwd=tmp_path, timeout=600):
        done = subprocess.run(
            [sys.executable, "-m", "shellproof", *map(str, arguments)],
            cwd=cwd,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def root():
    return ROOT
