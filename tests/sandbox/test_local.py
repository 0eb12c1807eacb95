import json
import os
import subprocess

import psutil
import pytest

from helpers.frameworks import write_files
from shellproof.adapters.loading import load_adapter
from shellproof.sandbox.local import belongs
from shellproof.sandbox.local_env import install_locally


@pytest.fixture
def sleepers():
    """Starts a process with no environment, which is all that macOS shows of /bin/sleep."""
    started = []

    def start(orphan, **options):
        if orphan:
            pid = int(subprocess.check_output(["sh", "-c", "sleep 60 >/dev/null & echo $!"], env={}, **options))
        else:
            pid = subprocess.Popen(["sleep", "60"], env={}, **options).pid
        started.append(psutil.Process(pid))
        return started[-1]

    yield start
    for process in started:
        process.kill()


def test_an_orphan_with_no_environment_is_known_by_its_session(sleepers, tmp_path):
    owned = {sleepers(orphan=False)}
    assert belongs(sleepers(orphan=True), owned, str(tmp_path))
    assert not belongs(sleepers(orphan=True, start_new_session=True), owned, str(tmp_path))


def test_only_an_orphan_is_known_by_its_folder(sleepers, tmp_path):
    users_shell = sleepers(orphan=False, start_new_session=True, cwd=tmp_path)
    assert not belongs(users_shell, set(), str(tmp_path))
    daemon = sleepers(orphan=True, start_new_session=True, cwd=tmp_path)
    if daemon.ppid() != 1:
        pytest.skip("A subreaper adopts orphans here, which macOS doesn't have.")
    assert belongs(daemon, set(), str(tmp_path))


@pytest.mark.heavy
@pytest.mark.parametrize("wanted", [True, False])
def test_npm_12_runs_the_install_scripts_that_an_adapter_needs(monkeypatch, tmp_path, wanted):
    subprocess.run(["npm", "install", "--silent", "--prefix", tmp_path, "node@22", "npm@12"], check=True)
    monkeypatch.setenv("PATH", f"{tmp_path}/node_modules/.bin:{os.environ['PATH']}")
    monkeypatch.setenv("SHELLPROOF_CACHE", str(tmp_path / "cache"))
    assert subprocess.check_output(["npm", "--version"]).startswith(b"12.")
    package = {"name": "shellproof-toy", "version": "1.0.0"}
    source = {"package.json": json.dumps(package | {"scripts": {"postinstall": "touch built"}})}
    declared = {"format": 1, "name": "toy", "description": "A toy.", "base": "node"}
    declared["package"] = package | {"registry": "npm", "install_scripts": wanted}
    folder = write_files(tmp_path / "toy", {"adapter.yaml": json.dumps(declared), "adapter.py": ""})
    install_locally(load_adapter(str(folder), write_files(tmp_path / "source", source)), print)
    assert any(tmp_path.glob("cache/harnesses/*/node_modules/shellproof-toy/built")) == wanted
