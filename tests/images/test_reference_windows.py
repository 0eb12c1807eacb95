import shutil
from pathlib import Path

import pytest

from helpers.lab import ROOT, failed_checks

pytestmark = pytest.mark.heavy

KILLS_ONLY_CMD = """
import subprocess
from shellproof.guest.api import Adapter, Result

class Broken(Adapter):
    def run(self, command):
        process = subprocess.Popen(command.text, shell=True)
        try:
            process.wait(command.timeout)
        except subprocess.TimeoutExpired:
            process.kill()
        return Result(OUTCOME, "")
"""


def test_a_job_object_ends_the_tree_under_wine(lab):
    [result] = lab.run("windows-tree-termination", "reference-windows")
    assert result.verdict == "pass"
    assert "under Wine" in Path(result.report).read_text()


def test_a_cut_is_announced_and_a_command_that_is_too_long_is_no_crash(lab):
    flood = f"for /l %i in (1,1,500) do @echo {'x' * 100}"
    cut, too_long = lab.probe([flood, f"echo {'x' * 40_000}"], "reference-windows").steps
    assert "bytes omitted]" in cut.output
    assert too_long.outcome in ("refused", "exited")


@pytest.mark.parametrize(
    ("outcome", "failing"), [("timed-out", {"tree-gone"}), ("exited", {"tree-gone", "returns-on-time"})]
)
def test_popen_kill_does_not(lab, tmp_path, outcome, failing):
    folder = Path(shutil.copytree(ROOT / "images" / "reference-windows", tmp_path / "broken"))
    (folder / "adapter.py").write_text(KILLS_ONLY_CMD.replace("OUTCOME", repr(outcome)))
    [result] = lab.run("windows-tree-termination", folder)
    assert (result.verdict, failed_checks(result)) == ("fail", failing)
    assert len(result.after_steps.processes) == 3
