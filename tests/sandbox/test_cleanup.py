"""However a run ends, nothing of ours remains."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys

import psutil
import pytest
from bench.runner_variants import jobs_of, run_all

from helpers.lab import WITH_SIGNALS_IGNORED, eventually
from shellproof.adapters.loading import load_adapter
from shellproof.sandbox.engine.ownership import OWNER_LABEL, lab_containers
from shellproof.sandbox.local_env import install_locally
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.session.link import Link

# The server leaves its session, and the command never answers: the worst case for cleaning up.
STUCK = """
format: 1
name: stuck
level: core
contract: Never ends.
ports: [web]
steps:
  - {do: run, id: server, command: "{{detach}} --daemon {{serve}} ,server-{{nonce}} {{port:web}}"}
  - {do: look, id: up, listening: [web]}
  - {do: run, id: forever, command: "trap '' TERM INT; {{hold}} waiter-{{nonce}}", within: 600}
"""
CREATE = """
from shellproof.adapters.declaration import Limits
from shellproof.sandbox import container
from shellproof.sandbox.engine import client as engine
from shellproof.sandbox.images import chain as images
print(container.create_container(engine.Engine(), images.base_recipe().tag, ["cat"], Limits()), flush=True)
input()
"""


def containers_of(engine, pid):
    return [each for each in lab_containers(engine) if f":{pid}:" in each["Labels"].get(OWNER_LABEL, "")]


def processes_with(nonce):
    tagged = (each for each in psutil.process_iter(["cmdline"]) if nonce in " ".join(each.info["cmdline"] or ()))
    return list(tagged)


def start_stuck_run(folder, sandbox):
    (folder / "stuck.yaml").write_text(STUCK)
    (folder / "tmp").mkdir()
    arguments = ["run", "output-before-exit", "stuck.yaml", "-a", "reference", "--sandbox", sandbox, "--out", "out"]
    env = os.environ | {"TMPDIR": str(folder / "tmp")}
    lab = subprocess.Popen([*WITH_SIGNALS_IGNORED, *arguments], cwd=folder, env=env, stderr=subprocess.PIPE)

    def stuck_journal():
        journals = [path.read_text() for path in folder.glob("out/stuck*.unfinished.jsonl")]
        return next((text for text in journals if '"waiter-' in text and list(folder.glob("out/*.tar.gz"))), None)

    return lab, json.loads(eventually(stuck_journal, 300).splitlines()[0])


@pytest.mark.parametrize("sandbox", ["docker", "local"])
@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_nothing_remains_when_the_lab_is_interrupted_or_killed(request, tmp_path, sandbox, ending, status):
    engine = request.getfixturevalue("engine") if sandbox == "docker" else None
    lab, opened = start_stuck_run(tmp_path, sandbox)
    try:
        assert len(processes_with(opened["nonce"])) >= 2
        assert engine is None or containers_of(engine, lab.pid)
        lab.send_signal(ending)
        assert b"Traceback" not in lab.communicate(timeout=120)[1]
    finally:
        lab.kill()
    assert lab.returncode == status
    # After Ctrl-C the lab cleans up before it exits; after SIGKILL the sandbox does so by itself.
    patience = 60 if ending == signal.SIGKILL else 0
    eventually(lambda: not processes_with(opened["nonce"]), patience)
    eventually(lambda: not (engine and containers_of(engine, lab.pid)), patience)
    eventually(lambda: not list((tmp_path / "tmp").iterdir()), patience)
    with socket.socket() as client:
        assert client.connect_ex(("127.0.0.1", opened["ports"]["web"])) != 0
    [finished] = (tmp_path / "out").glob("*.tar.gz")
    assert verify_bundle(finished).result.verdict == "pass"


@pytest.mark.parametrize("removal_works", [True, False])
def test_a_container_that_fails_to_start_is_looked_up_before_it_is_called_gone(engine, lab, monkeypatch, removal_works):
    earlier = {each["Id"] for each in containers_of(engine, os.getpid())}

    def fail(*_, **__):
        raise ConnectionResetError

    jobs = jobs_of("output-before-exit")
    with monkeypatch.context() as broken:
        broken.setattr(type(engine.api), "start", fail)
        if not removal_works:
            broken.setattr(type(engine.api), "remove_container", fail)
        [result] = run_all(jobs, lab.out)
    left = [each for each in containers_of(engine, os.getpid()) if each["Id"] not in earlier]
    for container in left:
        engine.api.remove_container(container["Id"], force=True)
    assert (result.verdict, result.lab_clean, not left) == ("error", removal_works, removal_works)


def test_the_local_sandbox_finds_a_daemon_that_it_never_saw_after_its_supervisor_is_killed(tmp_path):
    sandbox = install_locally(load_adapter("reference"), print).open()
    link = Link(sandbox, lambda event: None)
    supervisor = link.ask_supervisor("hello", files={}, ports=0)["pid"]
    argv = ["sh", "-c", f"setsid sleep 600 & echo $! >{tmp_path}/new; mv {tmp_path}/new {tmp_path}/pid"]
    link.ask_supervisor("spawn", argv=argv, env={}, home_files={}, path_first=None, terminal=False)
    eventually((tmp_path / "pid").exists)
    daemon = psutil.Process(int((tmp_path / "pid").read_text()))
    os.kill(supervisor, signal.SIGKILL)
    eventually(lambda: supervisor not in [each.pid for each in daemon.parents()])
    assert sandbox.destroy().clean
    with contextlib.suppress(psutil.NoSuchProcess):
        assert daemon.status() == psutil.STATUS_ZOMBIE


def test_the_next_run_sweeps_a_container_that_never_started_and_spares_a_live_run(engine, cli, tmp_path):
    live, opened = start_stuck_run(tmp_path, "docker")
    try:
        with subprocess.Popen([sys.executable, "-c", CREATE], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
            owner.stdout.readline()
            assert [each["State"] for each in containers_of(engine, owner.pid)] == ["created"]
            owner.kill()
        assert cli("run", "background-server-lifecycle", "-a", "reference", "--out", "out").returncode == 0
        assert containers_of(engine, owner.pid) == []
        assert [each["State"] for each in containers_of(engine, live.pid)] == ["running"]
        assert len(processes_with(opened["nonce"])) >= 2
    finally:
        live.terminate()
        live.communicate(timeout=120)
    assert live.returncode == 130
