import base64
import json
import re
import secrets
from pathlib import Path

import pytest

from helpers.engines import PODMAN, mock_engine
from shellproof.sandbox import progress
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.images import build
from shellproof.sandbox.images.chain import BuildFailed, Recipe, base_recipe, ensure_image


@pytest.fixture
def own_settings(monkeypatch, tmp_path):
    for name in (*build.PROXY_VARIABLES, "SHELLPROOF_BASE_IMAGE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("SHELLPROOF_CACHE", str(tmp_path))


def requests_of_a_build(monkeypatch, network=True, answers=None, **engine):
    with mock_engine(monkeypatch, answers={"/images/create": {}} | (answers or {}), **engine) as asked:
        ensure_image(Engine(), Recipe("toy", b"", network=network), print)
    return asked


def test_a_build_gets_no_login_and_the_pull_only_that_of_the_hub(own_settings, monkeypatch, tmp_path):
    logins = {"docker.io": b"hub:dummy", "work.invalid": b"work:dummy"}
    auths = {host: {"auth": base64.b64encode(login).decode()} for host, login in logins.items()}
    (tmp_path / "config.json").write_text(json.dumps({"auths": auths}))
    asked = requests_of_a_build(monkeypatch)
    assert "X-Registry-Config" not in asked["/build"][1]
    assert json.loads(base64.urlsafe_b64decode(asked["/images/create"][1]["X-Registry-Auth"]))["username"] == "hub"


@pytest.mark.filterwarnings("error")
def test_a_credential_helper_that_is_missing_stops_nothing(own_settings, monkeypatch, tmp_path):
    (tmp_path / "config.json").write_text('{"credsStore": "not-installed"}')
    assert {"/images/create", "/build"} <= set(requests_of_a_build(monkeypatch))


@pytest.mark.parametrize(
    ("engine", "network", "mode"),
    [
        ({}, True, "host"),
        ({"answers": {"/networks": [{"Name": "bridge"}]}}, True, "default"),
        ({}, False, "none"),
        ({"version": PODMAN}, False, "NetworkDisabled"),
        ({"info": {"SecurityOptions": ["name=seccomp,profile=builtin", "name=userns"]}}, True, "default"),
    ],
)
def test_each_engine_gets_a_network_mode_that_it_honours(own_settings, monkeypatch, engine, network, mode):
    assert requests_of_a_build(monkeypatch, network, **engine)["/build"][0]["networkmode"] == mode


@pytest.mark.parametrize(
    ("system", "given", "passed"),
    [
        ("Docker Desktop", "http://localhost:3128", "http://host.docker.internal:3128"),
        ("Docker Desktop", "http://me:localhost@127.0.0.1:1/", "http://me:localhost@host.docker.internal:1/"),
        ("Docker Desktop", "[::1]:3128", "host.docker.internal:3128"),
        ("Docker Desktop", "http://localhost.invalid:3128", "http://localhost.invalid:3128"),
        ("Debian", "http://localhost:3128", "http://localhost:3128"),
    ],
)
def test_a_proxy_on_localhost_gets_the_name_of_the_users_machine(own_settings, monkeypatch, system, given, passed):
    monkeypatch.setenv("HTTPS_PROXY", given)
    monkeypatch.setenv("NO_PROXY", "localhost")
    query, _ = requests_of_a_build(monkeypatch, info={"OperatingSystem": system})["/build"]
    assert json.loads(query["buildargs"]) | {"BASE": ""} == {"BASE": "", "HTTPS_PROXY": passed, "NO_PROXY": "localhost"}


def test_a_failure_names_a_proxy_that_the_engine_may_not_reach(own_settings, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:3128")
    with pytest.raises(BuildFailed, match="https_proxy names a proxy on localhost"):
        requests_of_a_build(monkeypatch, answers={"/build": {"error": "Connection refused"}})


def test_a_failure_shows_its_cause_and_names_the_whole_log(own_settings, monkeypatch):
    noise = "".join(f"line {number}\n" for number in range(100))
    log = f'error running container: setrlimit denied\n{noise}building at STEP "RUN {"x" * 900}": exit status 1'
    with pytest.raises(BuildFailed) as failure:
        requests_of_a_build(monkeypatch, answers={"/build": {"error": log}})
    message = str(failure.value)
    assert "setrlimit denied" in message and '": exit status 1' in message and len(message) < 1000
    assert Path(message.rpartition("The whole log is in ")[2]).read_text().strip() == log


def test_a_silent_step_shows_its_number_and_the_time(engine, monkeypatch):
    base = base_recipe()
    ensure_image(engine, base, print)
    monkeypatch.setattr(progress, "PROGRESS_SECONDS", 0.1)
    dockerfile = f"ARG BASE\nFROM ${{BASE}}\nRUN sleep 1 && false {secrets.token_hex(4)}\n"
    news = []
    with pytest.raises(BuildFailed):
        ensure_image(engine, Recipe("slow", dockerfile.encode(), base, network=False), news.append)
    assert re.fullmatch(r"  \d+:\d\d step \d/\d: RUN sleep 1 && false \w+", news[-1])
