"""When the wait for survivors may end early."""

from pathlib import Path

import pytest

from helpers.lab import BROKEN, failed_checks
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.script.from_bundle import adapter_of, script_of

FIXTURE = """\
format: 1
name: left
level: strict
contract: Nothing outlives the harness.
steps:
  - {do: run, id: spawn, command: "{{hold}} child-{{nonce}} >/dev/null 2>&1 & %s"}
  - {do: look, id: up, alive: [child]}
  - {do: exit, id: exit}
  - {do: look, id: down, gone: [child]}
checks:
  - {check: gone, id: child-gone, step: down, workloads: [child]}
"""
# It stands for a watchdog that ends the child two seconds after the harness.
WATCHDOG = "(child=$!; while kill -0 $PPID; do sleep 0.1; done; sleep 2; kill $child) >/dev/null 2>&1 &"


@pytest.fixture
def run(lab, tmp_path):
    def run(rest):
        (path := tmp_path / "left.yaml").write_text(FIXTURE % rest)
        return lab.run(path, f"{BROKEN}+exits-without-cleanup")[0]

    return run


def test_a_survivor_that_nothing_can_end_is_not_waited_for(run):
    result = run("true")
    assert failed_checks(result) == {"child-gone"} and "nothing left that could end it" in result.reason
    bundle = verify_bundle(Path(result.bundle))
    assert "time.sleep(5)" in script_of(bundle, adapter_of(bundle, str(BROKEN))).text


def test_any_other_process_that_is_left_gets_the_whole_wait(run):
    assert run(WATCHDOG).verdict == "pass"
