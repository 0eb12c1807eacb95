import pytest

from helpers.engines import PODMAN, mock_engine
from helpers.lab import NO_ENGINE
from helpers.tasks import closed_port
from shellproof.sandbox.doctor.diagnosis import diagnose
from shellproof.sandbox.images.build import CA_VARIABLES
from shellproof.sandbox.images.chain import base_recipe, ensure_image

HAS_DEBIAN = {"/distribution/debian:trixie-slim/json": {}}


def findings_on(monkeypatch, answers=HAS_DEBIAN, **engine):
    monkeypatch.delenv("SHELLPROOF_BASE_IMAGE", raising=False)
    with mock_engine(monkeypatch, answers=answers, **engine):
        return {each.what: each for each in diagnose()}


def test_doctor_tells_a_working_machine_from_one_with_no_engine(engine, cli):
    ensure_image(engine, base_recipe(), print)
    done = cli("doctor")
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("reachable from a build") >= 2
    done = cli("doctor", env=NO_ENGINE)
    assert (done.returncode, "PROBLEM" in done.stdout) == (3, True)


@pytest.mark.heavy
def test_doctor_finds_a_dead_proxy(engine, cli):
    ensure_image(engine, base_recipe(), print)
    proxy = f"http://127.0.0.1:{closed_port()}"
    done = cli("doctor", env={"http_proxy": proxy, "https_proxy": proxy})
    problems = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("PROBLEM")]
    assert (done.returncode, problems[:2]) == (3, ["Debian", "PyPI"]), done.stdout


@pytest.mark.parametrize(
    ("engine", "what", "good", "words"),
    [
        ({"version": PODMAN}, "engine", True, "Podman 5.4.2 at"),
        ({"info": {"OSType": "windows"}}, "engine", False, "Switch it to Linux containers"),
        ({"info": {"MemoryLimit": False, "CgroupVersion": "1"}}, "limits", False, "needs cgroup v2"),
        ({"version": {"Arch": "arm64"}}, "architecture", True, "reference-windows"),
        ({"info": {"MemTotal": 1 << 30}}, "memory", False, "colima start --memory"),
        ({"info": {"MemTotal": 2 << 30}}, "memory", True, "colima start --memory"),
        ({"answers": {}}, "registry", False, "SHELLPROOF_BASE_IMAGE"),
        ({}, "registry", True, "the first run pulls"),
    ],
)
def test_each_finding_comes_with_its_fix(monkeypatch, engine, what, good, words):
    finding = findings_on(monkeypatch, **engine)[what]
    assert (finding.good, words in finding.found + finding.fix) == (good, True)


@pytest.mark.parametrize(("name", "words"), [("absent.pem", "is no file"), ("text.pem", "no PEM certificate")])
def test_a_bad_ca_bundle_is_a_problem(monkeypatch, tmp_path, name, words):
    (tmp_path / "text.pem").write_text("hello")
    for variable in CA_VARIABLES:
        monkeypatch.setenv(variable, str(tmp_path / name))
    finding = findings_on(monkeypatch)["CA bundle"]
    assert (finding.good, words in finding.found) == (False, True)
