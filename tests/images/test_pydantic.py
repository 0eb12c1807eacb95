from helpers.lab import failed_checks, verdicts


def test_core_suite(lab):
    found = verdicts(lab.run(adapters="pydantic"))
    assert found.pop("windows-tree-termination") == "unsupported"
    assert "output-after-kill" in found
    assert found == dict.fromkeys(found, "pass")


def test_an_old_release_loses_the_output_before_a_timeout(lab):
    [result] = lab.run("output-after-kill", "pydantic@0.4.0")
    assert result.verdict == "fail"
    assert "stdout-before-timeout" in failed_checks(result)


def test_new_sessions_escape_and_events_arrive(lab):
    expected = {"stop-detached-server": "fail", "timeout-setsid-child": "fail", "live-output": "pass"}
    assert verdicts(lab.run(list(expected), "pydantic")) == expected
