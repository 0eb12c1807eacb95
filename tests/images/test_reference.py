"""The model answer keeps every contract, and the evidence of a run is whole."""

import getpass
import json
import socket
import tarfile
from pathlib import Path

import pytest

from helpers.lab import BROKEN, NO_ENGINE, ROOT, run_with_no_default_engine, verdicts
from shellproof.api import Lab
from shellproof.shell.fixtures.loading import select_fixtures
from shellproof.shell.results.bundle import read_members


def expected(level):
    return {each.name: "pass" if each.platform == "posix" else "unsupported" for each in select_fixtures((), level)}


def test_reference_passes_every_fixture_that_applies_to_linux(lab):
    results = lab.run(level="all")
    assert verdicts(results) == expected("all")
    assert len(results) >= 48
    passed = [result for result in results if result.verdict == "pass"]
    assert {check.verdict for result in passed for check in result.checks} == {"pass"}
    assert [result.fixture for result in passed if result.after_exit.processes or not result.lab_clean] == []


def test_reference_passes_the_core_with_the_resident_observer(lab, monkeypatch):
    monkeypatch.setenv("SHELLPROOF_OBSERVER", "resident")
    results = lab.run()
    assert verdicts(results) == expected("core")
    assert "| Observer | resident |" in Path(results[0].report).read_text()


def test_with_no_engine_auto_falls_back_and_says_so(tmp_path):
    done = run_with_no_default_engine(tmp_path, "run", "-a", "reference", "--json")
    results = json.loads(done.stdout)["results"]
    assert {each["fixture"]: each["verdict"] for each in results} == expected("core")
    assert {each["sandbox"] for each in results} == {"local"}
    assert "UNISOLATED" in done.stderr


@pytest.mark.parametrize("sandbox", ["docker", "local"])
def test_a_bundle_names_no_path_user_or_secret_of_the_host(request, tmp_path, monkeypatch, sandbox):
    if sandbox == "docker":
        request.getfixturevalue("engine")
    monkeypatch.setenv("HOST_SECRET", "canary-5f1e")
    commands = ["env; pwd; cat /proc/self/cmdline", "sleep 30 >/dev/null 2>&1 &"]
    probe = Lab(out=tmp_path, sandbox=sandbox).probe(commands, f"{BROKEN}+leaks-env")
    assert "PATH=" in probe.steps[0].output
    everything = b"\n".join(read_members(Path(probe.bundle)).values()).decode()
    for private in ("canary-5f1e", str(ROOT), str(tmp_path), f"{Path.home()}/", "/tmp/shellproof-"):
        assert private not in everything
    assert ("Unisolated" in everything) == (sandbox == "local")
    with tarfile.open(probe.bundle) as archive:
        assert getpass.getuser() not in {member.uname for member in archive}


def test_a_failing_run_prints_and_saves_what_a_maintainer_needs(engine, cli, tmp_path):
    done = cli("run", "background-server-lifecycle", "-a", f"{BROKEN}+lies-about-stop", "--out", "out")
    assert done.returncode == 1
    [bundle], [report] = (tmp_path / "out").glob("*.tar.gz"), (tmp_path / "out").glob("*.md")
    for line in (
        "FAIL background-server-lifecycle",
        "still listens",
        "lab left:     nothing",
        bundle.name,
        report.name,
    ):
        assert line in done.stdout
    for part in ("**Contract:**", "| port-closed | fail |", "shellproof run background-server", "└─", "Open port:"):
        assert part in report.read_text()
    members = read_members(bundle)
    assert b"serve.py server-" in members["tables/04-down.docker-top.txt"]
    assert b" 0A " in members["tables/04-down.sockets.txt"]
    assert json.loads(members["history.jsonl"].splitlines()[-1])["event"] == "closed"

    assert cli("verify", bundle, env=NO_ENGINE).returncode == 0
    assert cli("report", bundle, env=NO_ENGINE).stdout == report.read_text()
    # A bundle never makes the lab load an adapter that isn't shipped, so the user names it to get a script.
    assert "def scenario():" in cli("report", bundle, "-a", BROKEN, env=NO_ENGINE).stdout
    [result] = json.loads(cli("report", "out", "--format", "json", env=NO_ENGINE).stdout)["results"]
    assert {"fixture", "adapter", "version", "sandbox", "verdict", "checks", "seconds", "bundle", "report"} <= set(
        result
    )


def test_the_container_is_walled_in(lab):
    commands = [
        "id -u",
        "grep -E 'CapEff|CapBnd|NoNewPrivs' /proc/self/status",
        "cat /proc/net/route",
        "cat /proc/1/comm",
    ]
    user, privileges, routes, init, host = (
        step.output for step in lab.probe([*commands, "hostname"], "reference").steps
    )
    assert user.strip() == "1000"
    assert privileges.split()[1::2] == ["0000000000000000", "0000000000000000", "1"]
    assert len(routes.splitlines()) <= 1
    assert init.strip() == "docker-init"
    assert host.strip() == "shellproof" != socket.gethostname()
