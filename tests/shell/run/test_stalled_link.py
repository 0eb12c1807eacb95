"""A link to the engine that stalls neither makes a fault nor hides one."""

import contextlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from bench.runner_variants import jobs_of

from helpers.lab import ROOT, eventually
from shellproof.sandbox.engine.client import STANDARD_SOCKET, endpoint

RELAY = ROOT / "tests" / "data" / "defaults" / "relay.py"
HEAD = "format: 1\nname: mine\nlevel: core\ncontract: None.\n"
# The answer comes during the stall. By its end, the watchdog would have given up, or the answer would be late.
HELD_BACK = {
    "hang": """
steps: [{do: run, id: nap, command: sleep 3, within: 5}]
checks: [{check: returns, id: returns, step: nap}]
""",
    "late": """
steps: [{do: run, id: go, command: "{{hold}} job-{{nonce}}", timeout: 3, spawns: [job]}]
checks: [{check: on-time, id: fires-on-time, step: go}]
""",
}


@contextlib.contextmanager
def stalling_link(lab, at, seconds):
    """Yields the variable that sends a run through the relay."""
    if endpoint().replace("http+", "") != STANDARD_SOCKET:
        pytest.skip("the relay needs the engine on its standard socket")
    jobs_of("output-before-exit", "reference")
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "link.sock")
        with subprocess.Popen([sys.executable, RELAY, socket, str(at), str(seconds)]) as relay:
            try:
                eventually(socket.exists)
                yield {"DOCKER_HOST": f"unix://{socket}"}
            finally:
                relay.kill()


@pytest.mark.parametrize(("observer", "at", "seconds"), [("auto", 1.0, 5), ("resident", 1.0, 5), ("auto", 1.4, 0.7)])
def test_the_reference_runner_passes(lab, cli, observer, at, seconds):
    with stalling_link(lab, at, seconds) as env:
        arguments = ("run", "timeout-process-tree", "-a", "reference", "-j", "2", "--repeat", "4", "--json")
        done = cli(*arguments, env=env | {"SHELLPROOF_OBSERVER": observer})
    assert [each["verdict"] for each in json.loads(done.stdout)["results"]] == ["pass"] * 4, done.stderr


@pytest.mark.parametrize("seeming", HELD_BACK)
def test_an_answer_that_the_link_holds_back_is_no_fault(lab, cli, tmp_path, seeming):
    (tmp_path / "mine.yaml").write_text(HEAD + HELD_BACK[seeming])
    with stalling_link(lab, 2.5, 6) as env:
        done = cli("run", "mine.yaml", "-a", "reference", env=env)
    assert done.returncode == 0, done.stdout


def test_a_survivor_that_ends_during_the_stall_is_not_missed(lab, cli, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"""{HEAD}
steps:
  - {{do: run, id: go, command: "sh -c 'sleep 8; true' job-{{{{nonce}}}} >/dev/null 2>&1 &"}}
  - {{do: look, id: seen, alive: [job]}}
  - {{do: look, id: afterwards, gone: [job], within: 4}}
checks: [{{check: gone, id: job-gone, step: afterwards, workloads: [job]}}]
""")
    with stalling_link(lab, 2.5, 9) as env:
        done = cli("run", "mine.yaml", "-a", "reference", env=env | {"SHELLPROOF_OBSERVER": "resident"})
    assert done.returncode == 1 and "job-gone: still alive" in done.stdout, done.stdout


def test_a_server_that_keeps_the_supervisor_waiting_is_no_stall(lab, tmp_path):
    listen = "import socket, time; s = socket.create_server(('127.0.0.1', {{port:web}})); c = s.accept(); time.sleep(3)"
    (tmp_path / "mine.yaml").write_text(f"""{HEAD}
ports: [web]
steps:
  - {{do: run, id: go, command: "python3 -c \\"{listen}\\" >/dev/null 2>&1 &"}}
  - {{do: look, id: up, listening: [web]}}
  - {{do: fetch, id: fetch, port: web}}
checks: [{{check: serves, id: serves, step: fetch}}]
""")
    [result] = lab.run(tmp_path / "mine.yaml")
    assert result.verdict == "fail" and "didn't answer" in result.reason
