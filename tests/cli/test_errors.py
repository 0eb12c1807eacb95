"""Each mistake gets a short message and the documented exit status."""

import http.server
import json
import shutil
import socketserver
import tempfile
import threading
from pathlib import Path

import pytest

from helpers.lab import BROKEN, NO_ENGINE


def assert_refused(done, status, *words):
    assert done.returncode == status, done.stderr
    assert done.stdout == ""
    assert len(done.stderr.splitlines()) <= 16
    for word in words:
        assert word in done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "timeout-child-pip", "-a", "reference"], ["Did you mean 'timeout-child-pipe'?"]),
        (["run", "-a", "pydantc"], ["Did you mean 'pydantic'?"]),
        (["run", "-a", "reference@1.0"], ["installs no package"]),
        (["run", "-a", "pydantic@--index-url=x"], ["isn't a version"]),
        (["run", "missing.yaml", "-a", "reference"], ["missing.yaml: no such fixture file"]),
        (["run", "bad.yaml", "-a", "reference"], ["bad.yaml:3:", "bad YAML"]),
        (["run", "-a", "reference", "--out", "bad.yaml/results"], ["Can't write results to bad.yaml/results"]),
        (["probe", "-a", "reference", "--timeout", "0", "true"], ["timeout must be above 0"]),
        (["probe", "-a", "reference", "--save", "bad.yaml", "true"], ["exists already"]),
        (["show", "refrence"], ["Did you mean 'reference'?"]),
        (["verify", "bad.yaml"], ["not a whole .tar.gz"]),
    ],
)
def test_bad_input_is_status_2(cli, tmp_path, arguments, words):
    (tmp_path / "bad.yaml").write_text("format: 1\nname: x\n\tlevel: core\n")
    assert_refused(cli(*arguments, env=NO_ENGINE), 2, *words)
    assert not (tmp_path / "results").exists()


def test_a_version_that_does_not_exist(engine, cli):
    assert_refused(cli("run", "-a", "pydantic@999.0.0"), 2, "has no version 999.0.0")


@pytest.mark.parametrize("arguments", [["-a", "reference", "--sandbox", "docker"], ["-a", "reference"], ["-a", "acp"]])
def test_an_engine_that_is_down_is_no_reason_to_leave_docker(cli, arguments):
    assert_refused(cli("run", *arguments, env=NO_ENGINE), 3, "doesn't answer", "correct DOCKER_HOST")


def test_an_engine_that_refuses_us(cli):
    class Refuse(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b'HTTP/1.0 403 Forbidden\r\n\r\n{"message": "authorization denied"}')

    # A socket's path is limited to about 100 bytes.
    with tempfile.TemporaryDirectory() as folder, socketserver.UnixStreamServer(f"{folder}/s", Refuse) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        done = cli("run", "-a", "reference", env={"DOCKER_HOST": f"unix://{folder}/s"})
        server.shutdown()
    assert_refused(done, 3, "refuses us", "authorization denied")


def copy_of_broken(folder):
    return Path(shutil.copytree(BROKEN, folder / "mine"))


def test_a_failed_build_shows_its_last_lines(engine, cli, tmp_path):
    dockerfile = "ARG BASE\nFROM ${BASE}\nRUN echo the-compiler-$((1+1))-is-missing && false\n"
    (copy_of_broken(tmp_path) / "Dockerfile").write_text(dockerfile)
    assert_refused(cli("run", "-a", "mine"), 3, "Building broken failed", "the-compiler-2-is-missing")


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("import no_such_package", "No module named 'no_such_package'"),
        ("class A(Adapter):\n def run(self, c): raise UnknownResult('<new format>')", "<new format>"),
        ("class A(Adapter):\n def run(self, c): return Result('hung', '')", "has the outcome 'hung'"),
        ("class A(Adapter):\n def run(self, c): return Result('refused', 'not allowed')", "not allowed"),
    ],
)
def test_an_adapter_that_breaks_is_an_error_and_never_a_verdict(cli, tmp_path, code, reason):
    (copy_of_broken(tmp_path) / "adapter.py").write_text(f"from shellproof.guest.api import *\n{code}\n")
    done = cli("run", "output-before-exit", "-a", "mine", "--sandbox", "local", "--json")
    [result] = json.loads(done.stdout)["results"]
    assert (done.returncode, result["verdict"]) == (3, "error")
    assert reason in result["reason"]
    assert {check["verdict"] for check in result["checks"]} == {"error"}


def test_lists_and_show(cli):
    fixtures = json.loads(cli("list", "fixtures", "--json").stdout)
    assert fixtures["format"] == 1
    assert sum(each["level"] == "core" for each in fixtures["fixtures"]) == 9
    adapters = json.loads(cli("list", "adapters", "--json").stdout)["adapters"]
    assert {each["name"]: each["version"] for each in adapters}["pydantic"] == "0.81.0"
    assert "openai/codex#4337" in cli("show", "timeout-child-pipe").stdout
    assert "timeout: kill" in cli("show", "reference").stdout
