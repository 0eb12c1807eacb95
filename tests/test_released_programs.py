"""Programs from the user docs of earlier releases run unchanged."""

from helpers.frameworks import files_in_docs, write_files
from helpers.lab import verdicts


def test_an_adapter_from_the_released_docs_runs_outside_the_checkout(lab, tmp_path):
    files = files_in_docs("A whole example", "tests/data/released-adapter.md")
    promised = {"timeout-process-tree": "fail", "output-before-exit": "pass", "cancel-running": "unsupported"}
    assert verdicts(lab.run(list(promised), write_files(tmp_path / "toy", files))) == promised
