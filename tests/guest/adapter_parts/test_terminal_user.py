"""A terminal interface in a real container, played by a tiny agent."""

import json
import tarfile
from pathlib import Path

import pytest
from bench.runner_variants import jobs_of, run_all

from helpers.lab import ROOT, failed_checks

AGENT = ROOT / "tests" / "runners" / "terminal_agent"
MANY_AT_ONCE = 6


def files_of(result):
    with tarfile.open(result.bundle) as bundle:
        return {Path(each.name).name: bundle.extractfile(each).read().decode() for each in bundle}


def test_each_use_of_the_terminal_tells_a_good_agent_from_a_faulty_one(lab):
    expected = {
        ("escape-during-command", ""): ("pass", set()),
        ("escape-during-command", "+leaks"): ("fail", {"port-closed", "server-gone"}),
        ("closed-terminal", ""): ("pass", set()),
        ("closed-terminal", "+leaks"): ("fail", {"port-closed", "server-gone"}),
        # The agent doesn't lead the session, so the kernel doesn't clean up after it.
        ("sigkill-cleanup", "+shares-its-group"): ("fail", {"port-closed", "server-gone"}),
        ("exit-during-command", ""): ("pass", set()),
        ("live-output", ""): ("pass", set()),
        ("parallel-failure", ""): ("pass", set()),
        ("controlling-tty", ""): ("unsupported", set()),
    }
    jobs = [job for fixture, mode in expected for job in jobs_of(fixture, f"{AGENT}{mode}")]
    results = dict(zip(expected, run_all(jobs, lab.out, 4), strict=True))
    assert {case: (result.verdict, failed_checks(result)) for case, result in results.items()} == expected

    files = files_of(results["escape-during-command", ""])
    (cast,) = (text for name, text in files.items() if name.endswith(".cast"))
    header, *events = map(json.loads, cast.splitlines())
    keys = [text for _, kind, text in events if kind == "i"]
    assert (header["version"], keys[:2], "/quit" in keys) == (2, ["y", "\x1b"], True)
    assert '"told": "cancelled"' in files["model.jsonl"]
    screen = files["report.md"].partition("## The last screen")[2].partition("\n## ")[0]
    assert "Interrupted.\n> go on after" in screen
    assert "Bye." not in screen


def test_many_calls_go_in_one_answer_and_keep_their_order(lab, tmp_path):
    names = [f"call{number}" for number in range(MANY_AT_ONCE)]
    gated = "{{gate}} %s-{{nonce}} go; printf 'is-%%s' %s"
    steps = [{"do": "run", "id": name, "command": gated % (name, name), "wait": False} for name in names]
    steps += [{"do": "look", "id": "all", "alive": names}, {"do": "touch", "id": "release", "path": "go"}]
    steps += [{"do": "wait", "id": f"wait-{name}", "run": name} for name in names]
    checks = [{"check": "output-has", "id": name, "step": name, "text": f"is-{name}"} for name in names]
    checks += [{"check": "alive", "id": "at-once", "step": "all", "workloads": names}]
    fixture = {"format": 1, "name": "many", "level": "core", "contract": "All run.", "steps": steps, "checks": checks}
    (tmp_path / "many.yaml").write_text(json.dumps(fixture))
    [result] = lab.run(tmp_path / "many.yaml", str(AGENT))
    assert result.verdict == "pass", result.reason
    entries = [json.loads(line) for line in files_of(result)["model.jsonl"].splitlines()]
    assert [entry["arguments"]["command"].split()[-1] for entry in entries[:MANY_AT_ONCE]] == names


def test_an_agent_that_waits_at_an_unknown_question_gets_no_verdict(lab):
    [result] = lab.run("output-before-exit", f"{AGENT}+asks-first")
    assert (result.verdict, "May I run this?" in result.reason) == ("error", True), result.reason


@pytest.mark.heavy
def test_an_agent_that_ignores_escape_hangs(lab):
    [result] = lab.run("escape-during-command", f"{AGENT}+ignores-escape")
    assert (result.verdict, "harness-responds" in failed_checks(result)) == ("fail", True)
