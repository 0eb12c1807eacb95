from helpers.lab import verdicts


def test_core_suite_with_cancel_and_deltas(lab):
    results = lab.run(["cancel-running", "live-output"], "codex-app-server") + lab.run(adapters="codex-app-server")
    found = verdicts(results)
    assert found.pop("windows-tree-termination") == "unsupported"
    assert found == dict.fromkeys(found, "pass")


def test_a_commands_own_124_is_no_timeout_and_a_dead_server_is_a_crash(lab):
    probe = lab.probe(["exit 124", "kill -9 $PPID; sleep 5"], "codex-app-server")
    assert [(step.outcome, step.exit_code) for step in probe.steps] == [("exited", 124), ("crashed", None)]
