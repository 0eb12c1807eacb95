import json
import os
import subprocess
import sys

import pytest

from helpers.engines import PODMAN, mock_engine
from helpers.lab import ROOT, run_with_no_default_engine
from shellproof.api import Lab, LabError
from shellproof.grading.cases.case import load_case
from shellproof.grading.measures.grader import Grader
from shellproof.sandbox.engine.capacity import Capacity
from shellproof.sandbox.engine.client import Engine, endpoint
from shellproof.shell.run import pool


@pytest.mark.parametrize(("version", "title"), [({}, "Docker 28.0.0"), (PODMAN, "Podman 5.4.2")])
def test_an_engine_goes_by_its_own_name(monkeypatch, version, title):
    with mock_engine(monkeypatch, version):
        assert Engine().title() == title


def test_capacity_is_the_engines(monkeypatch):
    with mock_engine(monkeypatch, info={"NCPU": 96, "MemTotal": 2 << 30}):
        assert Engine().capacity() == Capacity(96, 2048, is_this_machine=False)


@pytest.mark.parametrize(("cores", "gigabytes", "slots", "gradings"), [(2, 2, 5, 1), (1, 64, 4, 1), (96, 8, 16, 4)])
def test_the_engines_size_sets_how_many_run_at_once(monkeypatch, cores, gigabytes, slots, gradings):
    with mock_engine(monkeypatch, info={"NCPU": cores, "MemTotal": gigabytes << 30}), Grader() as grader:
        assert pool.default_slots(Engine().capacity()) == slots
        assert grader.default_jobs([load_case(ROOT / "fixtures/cases/slugs")]) == gradings


def test_a_small_engine_gets_one_fixture_at_a_time(lab, monkeypatch):
    monkeypatch.setattr(Engine, "capacity", lambda engine: Capacity(8, 500, is_this_machine=False))
    run_job, running, most = pool.run_job, set(), []

    def counted(job, *arguments):
        running.add(job.fixture.name)
        most.append(len(running))
        try:
            return run_job(job, *arguments)
        finally:
            running.remove(job.fixture.name)

    monkeypatch.setattr(pool, "run_job", counted)
    lab.run(["output-before-exit", "env-boundary"])
    assert most == [1, 1]


def test_wine_is_refused_on_arm_before_any_build(monkeypatch, tmp_path):
    with mock_engine(monkeypatch, {"Arch": "arm64"}) as asked, pytest.raises(LabError, match="this engine is arm64"):
        Lab(out=tmp_path).run("windows-tree-termination", "reference-windows")
    assert not [path for path in asked if path.startswith(("/build", "/images"))]


@pytest.mark.parametrize("where", ["variable", "file"])
def test_a_context_that_is_gone_is_not_replaced_by_another_engine(monkeypatch, tmp_path, where):
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("DOCKER_CONTEXT", "gone" if where == "variable" else "")
    (tmp_path / "config.json").write_text(json.dumps({"currentContext": "gone"} if where == "file" else {}))
    with pytest.raises(LabError, match=r"context gone .* no such context"):
        Lab(out=tmp_path / "out").run("output-before-exit")


def test_an_agent_stays_in_docker_on_a_machine_that_has_none(tmp_path):
    done = run_with_no_default_engine(tmp_path, "run", "-a", "acp")
    assert done.returncode == 3
    assert "make engine" in done.stderr and "never leaves Docker" in done.stderr


def use_ssh(monkeypatch, folder, script):
    (folder / "ssh").write_text(f'#!/bin/sh\necho "$@" >{folder}/arguments\n{script}\n')
    (folder / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("DOCKER_HOST", "ssh://me@engine.invalid:2222")


def test_a_fixture_runs_through_the_ssh_client(engine, monkeypatch, tmp_path):
    use_ssh(monkeypatch, tmp_path, f"exec docker --host {endpoint().removeprefix('http+')} system dial-stdio")
    [result] = Lab(out=tmp_path / "out").run("output-before-exit")
    assert (result.verdict, result.sandbox, result.lab_clean) == ("pass", "docker", True)
    assert (tmp_path / "arguments").read_text().endswith("-l me -p 2222 -- engine.invalid docker system dial-stdio\n")


def test_an_ssh_engine_that_fails_says_why_and_never_falls_back(monkeypatch, tmp_path):
    use_ssh(monkeypatch, tmp_path, "echo 'Host key verification failed.' >&2; exit 255")
    with pytest.raises(LabError, match=r"ssh://me@engine.invalid:2222 doesn't answer: Host key verification failed\."):
        Lab(out=tmp_path / "out").run("output-before-exit")


def test_an_error_of_a_windows_pipe_is_a_failure_of_the_engine():
    # Like pywin32's own, this error is no OSError.
    code = """
import sys, types
sys.modules["pywintypes"] = types.SimpleNamespace(error=type("error", (Exception,), {"strerror": "The pipe ended."}))
from shellproof.sandbox.engine.client import engine_errors
with engine_errors("working"):
    raise sys.modules["pywintypes"].error(109)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr.endswith("LabError: Docker failed while working: The pipe ended.\n")
