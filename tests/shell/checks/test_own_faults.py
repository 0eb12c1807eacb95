"""Situations in which the lab itself could give a wrong verdict, on real sandboxes."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from helpers.lab import BROKEN, ROOT, eventually, failed_checks
from shellproof.errors import InputError
from shellproof.sandbox.engine.ownership import OWNER_LABEL, lab_containers
from shellproof.shell.fixtures.loading import load_fixture
from shellproof.shell.results.bundle import read_members
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.run.replay import replay_job

INPUTS = ROOT / "tests" / "data" / "verdicts"
HEAD = "format: 1\nname: mine\nlevel: core\ncontract: None.\n"


def fixture_file(tmp_path, body):
    (path := tmp_path / "mine.yaml").write_text(HEAD + body)
    return path


def adapter_folder(tmp_path, body, capabilities="{}"):
    """`body` follows a `run` method that works."""
    (folder := tmp_path / "adapter").mkdir()
    (folder / "adapter.yaml").write_text(f"format: 1\nname: mine\ndescription: d\ncapabilities: {capabilities}\n")
    source = (INPUTS / "crash-at-exit" / "adapter.py").read_text().partition("    def close")[0]
    (folder / "adapter.py").write_text(f"import atexit, time\n{source}{body}")
    return folder


@pytest.mark.parametrize(
    ("fixture", "adapter", "verdict", "reason"),
    [
        (INPUTS / "new-title.yaml", "pydantic", "fail", "child-gone: still alive"),
        (INPUTS / "new-title.yaml", "reference", "pass", ""),
        (INPUTS / "cancel-unsaid.yaml", INPUTS / "closed-stdin", "unsupported", "no way to cancel"),
        (INPUTS / "parallel-unsaid.yaml", INPUTS / "closed-stdin", "unsupported", "one command at a time"),
        (INPUTS / "parallel-unsaid.yaml", "reference", "pass", ""),
        (INPUTS / "placeholder-in-file.yaml", "reference", "pass", ""),
        ("output-before-exit", INPUTS / "crash-at-exit", "fail", "killed by SIGSEGV"),
        ("stdin-eof", INPUTS / "closed-stdin", "fail", "Bad file descriptor"),
    ],
    ids=lambda value: Path(value).stem[:20],
)
def test_an_input_that_was_misjudged(lab, fixture, adapter, verdict, reason):
    [result] = lab.run(fixture, adapter)
    assert (result.verdict, reason in result.reason) == (verdict, True), result.reason
    assert verify_bundle(Path(result.bundle)).result.verdict == verdict


@pytest.mark.heavy
def test_steps_that_real_frameworks_cannot_do(lab):
    results = lab.run(INPUTS / "cancel-unsaid.yaml", "deepagents") + lab.run(
        INPUTS / "parallel-unsaid.yaml", "langchain"
    )
    assert [result.verdict for result in results] == ["unsupported", "unsupported"]


def test_a_marker_in_the_command_of_a_job_is_refused_but_the_file_still_loads(cli):
    done = cli("run", INPUTS / "marker-in-start.yaml", "-a", "reference")
    assert (done.returncode, "marker-in-start.yaml:11: 'literal-marker' stands in" in done.stderr) == (2, True)
    assert load_fixture(INPUTS / "marker-in-start.yaml").name == "marker-in-start"


def test_output_is_judged_before_the_home_path_is_taken_out(lab, tmp_path, monkeypatch):
    lab.run("output-before-exit")
    monkeypatch.setattr(Path, "home", lambda: Path("/root"))
    assert lab.run(INPUTS / "home-path.yaml")[0].verdict == "pass"
    body = """
steps:
  - {do: launch, id: launch, live: "on"}
  - {do: run, id: print, command: "printf '/%s/notes %s-ok' root is"}
checks:
  - {check: output-lacks, id: lacks-path, step: print, text: /root/notes, proof: is-ok}
  - {check: output-has, id: has-tilde, step: print, text: ~/notes}
  - {check: output-has, id: has-part, step: print, text: oot/notes}
  - {check: live-output, id: live-path, step: print, text: /root/notes}
"""
    [result] = lab.run(fixture_file(tmp_path, body))
    bundle = verify_bundle(Path(result.bundle))
    assert failed_checks(result) == failed_checks(bundle.result) == {"lacks-path", "has-tilde"}
    assert b"/root/" not in b"".join(read_members(Path(result.bundle)).values())
    with pytest.raises(InputError, match="private paths were taken out"):
        replay_job(bundle, None, None, print)


def test_the_untagged_child_of_a_workload_counts_as_that_workload(lab, tmp_path):
    body = """
steps:
  - {do: run, id: go, command: "sh -c 'setsid sleep 600 & sleep 600' job-{{nonce}}", timeout: 2, spawns: [job]}
  - {do: look, id: afterwards, gone: [job], within: 1}
checks:
  - {check: gone, id: job-gone, step: afterwards, workloads: [job]}
"""
    results = lab.run(fixture_file(tmp_path, body), ["reference", f"{BROKEN}+group-kill"])
    assert [result.verdict for result in results] == ["pass", "fail"]


def test_files_get_workloads_too_and_an_unknown_placeholder_is_pointed_out(lab, tmp_path):
    body = """
files: {go.sh: "#!/bin/sh\\n{{count}} 3 # {{cuont}}\\n"}
steps: [{do: run, id: go, command: ./go.sh}]
checks: [{check: output-whole, id: counted, step: go, lines: 3}]
"""
    [result] = lab.run(fixture_file(tmp_path, body))
    assert result.verdict == "pass"
    assert "cuont" in Path(result.report).read_text().partition("go.sh keeps")[2]


@pytest.mark.parametrize(
    ("close", "verdict"),
    [
        ("atexit.register(os.abort)", "fail"),
        ("os._exit(1)", "fail"),
        ("os._exit(0)", "pass"),
        ("time.sleep(60)", "pass"),
    ],
)
def test_only_a_crash_counts_when_the_lab_closes_the_harness(lab, tmp_path, close, verdict):
    [result] = lab.run("output-before-exit", adapter_folder(tmp_path, f"    def close(self):\n        {close}\n"))
    assert result.verdict == verdict


def test_exit_handlers_run_when_the_harness_exits_during_a_command(lab, tmp_path):
    methods = """
    def run(self, command):
        child = subprocess.Popen(command.text, shell=True, start_new_session=True)
        atexit.register(os.killpg, child.pid, signal.SIGKILL)
        time.sleep(600)
"""
    [result] = lab.run("exit-during-command", adapter_folder(tmp_path, methods, "{cancel: true}"))
    assert result.verdict == "pass"


def test_an_early_timeout_does_not_pass_because_it_was_collected_late(lab, tmp_path):
    methods = """
    def run(self, command):
        subprocess.Popen(command.text, shell=True)
        time.sleep(0.3)
        return Result("timed-out", "timed out")
"""
    body = """
steps:
  - {do: run, id: go, command: "{{hold}} job-{{nonce}}", timeout: 4, wait: false}
  - {do: look, id: idle, gone: [job], within: 4}
  - {do: wait, id: collect, run: go}
checks: [{check: times-out, id: times-out, step: go}, {check: returns, id: says-so, step: go, outcome: [timed-out]}]
"""
    [result] = lab.run(fixture_file(tmp_path, body), adapter_folder(tmp_path, methods, "{timeout: kill}"))
    assert failed_checks(result) == {"times-out"}


@pytest.mark.parametrize("where", ["host", "sandbox"])
def test_a_pause_gives_another_attempt_with_the_same_timeouts(engine, tmp_path, where):
    argv = ["run", "timeout-deadline", "-a", "reference", "--out", tmp_path, "--json"]
    with subprocess.Popen([sys.executable, "-m", "shellproof", *argv], stdout=subprocess.PIPE) as run:
        eventually(lambda: any(b"waiter-" in each.read_bytes() for each in tmp_path.glob("*.jsonl")), 300)
        [own] = [each["Id"] for each in lab_containers(engine) if f":{run.pid}:" in each["Labels"][OWNER_LABEL]]
        run.send_signal(signal.SIGSTOP) if where == "host" else engine.api.pause(own)
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(2)
        run.send_signal(signal.SIGCONT) if where == "host" else engine.api.unpause(own)
        [result] = json.load(run.stdout)["results"]
    opened = next(event for event in verify_bundle(Path(result["bundle"])).history if hasattr(event, "attempt"))
    assert (result["verdict"], opened.attempt > 1, opened.scale) == ("pass", True, 1)
