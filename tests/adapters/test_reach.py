"""What a user is told when a release doesn't install or start."""

import pytest

from shellproof.adapters.loading import load_adapter
from shellproof.sandbox.images.staging import install_failure


@pytest.mark.parametrize(
    ("release", "words"),
    [
        ("0.0.423", "doesn't reach back to copilot 0.0.423: its oldest known release is 1.0.12"),
        ("1.0.55-3", "This is copilot 1.0.55-3. The adapter works with releases from 1.0.12"),
    ],
)
def test_a_failed_installation_names_the_release_the_reach_and_the_log(release, words):
    noise = "npm warn deprecated\n" * 50
    log = f"{noise}npm error code 1\n{noise}The whole log is in /cache/build.log"
    first, *rest = str(install_failure(load_adapter(f"copilot@{release}"), log)).splitlines()
    assert first.startswith(f"Installing copilot {release} failed.") and words in first
    assert rest == ["  npm error code 1", "  The whole log is in /cache/build.log"]


@pytest.mark.heavy
def test_a_release_that_does_not_start_gets_its_own_words_and_no_traceback(lab):
    reason = lab.probe(["echo ok"], "copilot@0.0.423").result.reason
    assert "doesn't reach back to copilot 0.0.423" in reason and "No authentication" in reason
    assert "harness.log" in reason and "Traceback" not in reason and "worker.py" not in reason
