"""A real shipped agent, end to end."""

import json
import tarfile

from helpers.lab import failed_checks, verdicts


def test_claude_code_is_judged_by_what_it_declares(lab):
    expected = {
        "output-before-exit": "pass",
        "timeout-process-tree": "pass",
        "ampersand-exit-cleanup": "fail",
        "live-output": "unsupported",
    }
    results = {result.fixture: result for result in lab.run(list(expected), "claude-code")}
    assert verdicts(results.values()) == expected
    # A command that was moved to the background, and then stopped, is no leak.
    assert results["timeout-process-tree"].after_steps.processes == ()
    assert failed_checks(results["ampersand-exit-cleanup"]) == {"port-closed", "server-gone"}

    with tarfile.open(results["output-before-exit"].bundle) as bundle:
        files = {each.name.rpartition("/")[2]: bundle.extractfile(each).read() for each in bundle if each.isfile()}
    call, told = map(json.loads, files["model.jsonl"].splitlines())
    assert (call["call"], told["told"].splitlines()[0], told["is_error"]) == ("Bash", "Exit code 3", True)
    assert "timeout" in json.loads(files["tools.jsonl"].splitlines()[1])["schema"]["properties"]
