"""A harness's forked child ends as it would in any program, and has no part in the worker's channel."""

import pytest

from helpers.lab import ROOT
from shellproof.api import Lab

FORKING = ROOT / "tests" / "data" / "defaults" / "forking-harness"
ADAPTER = """
import os, stat, sys
from shellproof.guest.api import Adapter, Result, calling_harness

def pipes():
    found = set()
    for number in range(3, 64):
        try:
            if stat.S_ISFIFO(os.fstat(number).st_mode):
                found.add(number)
        except OSError:
            pass
    return found

class Forking(Adapter):
    def run(self, command):
        with calling_harness():
            before = pipes()
            if (pid := os.fork()) == 0:
                exec(command.text)
                return Result("exited", "the child answered", "", 99)
            return Result("exited", "", "", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
"""
ENDINGS = {
    "sys.exit(7)": 7,
    "sys.exit()": 0,
    "sys.exit('bad')": 1,
    "os.execv('/no/such/program', ['x'])": 1,
    "raise KeyboardInterrupt": 1,
    "pass": 0,
    # The two ends of the control channel are no longer pipes.
    "sys.exit(len(before - pipes()))": 2,
}


def test_a_harness_whose_child_exits_with_the_commands_status(lab):
    [result] = lab.run("output-before-exit", FORKING)
    assert result.verdict == "pass", result.reason


@pytest.mark.parametrize("parallel", [False, True])
def test_every_way_out_of_the_child(tmp_path, parallel):
    (folder := tmp_path / "adapter").mkdir()
    (folder / "adapter.py").write_text(ADAPTER)
    (folder / "adapter.yaml").write_text("format: 1\nname: f\ndescription: d\ncapabilities: {concurrent: true}\n")
    probe = Lab(out=tmp_path / "out", sandbox="local").probe(list(ENDINGS), folder, parallel=parallel)
    assert [step.exit_code for step in probe.steps] == list(ENDINGS.values())
    assert probe.result.verdict == "pass" and not probe.result.after_exit.processes
