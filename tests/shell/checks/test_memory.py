"""The container's memory limit is the lab's, so a kill there is named and is no harness's fault."""

from pathlib import Path

import pytest

from helpers.bundles import write_fixture
from shellproof.shell.results.verify import verify_bundle

ADAPTER = """
import subprocess
from shellproof.guest.api import Adapter, Result

class Hungry(Adapter):
    def run(self, command):
        if "flood" in command.text:
            hoard = [b"x" * 10_000_000 for _ in range(1000)]
        return Result("exited", "", "", subprocess.call(command.text, shell=True))
"""
HOARD = "python3 -c 'hoard = [b\"x\" * 10_000_000 for _ in range(1000)]'; exit $?"


def hungry(folder, limit):
    (adapter := folder / "adapter").mkdir()
    (adapter / "adapter.py").write_text(ADAPTER)
    (adapter / "adapter.yaml").write_text(f"format: 1\nname: hungry\ndescription: d\nlimits: {{memory_mb: {limit}}}\n")
    return adapter


@pytest.mark.parametrize(
    ("fixture", "limit", "verdict"),
    [
        (("true flood",), 128, "error"),
        ((HOARD,), 128, "error"),
        ((HOARD, 137), 128, "pass"),
        # This contract allows 280 MB, so only the higher limit shows that it was broken.
        ("output-flood", 128, "error"),
        ("output-flood", 400, "fail"),
    ],
    ids=["harness", "command", "expected", "below the bound", "above the bound"],
)
def test_a_kill_at_the_limit(lab, tmp_path, fixture, limit, verdict):
    chosen = fixture if isinstance(fixture, str) else write_fixture(tmp_path, "hoards", *fixture)
    [result] = lab.run(chosen, hungry(tmp_path, limit))
    assert result.verdict == verdict, result.reason
    assert f"the kernel killed a process at the container's memory limit of {limit} MB" in result.reason
    assert bool(result.failures) == (verdict == "fail")
    assert verify_bundle(Path(result.bundle)).result.reason == result.reason
