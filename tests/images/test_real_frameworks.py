"""The six frameworks, really installed. Each failure here was confirmed from the process table or the raw answer."""

import pytest

from helpers.frameworks import leftovers

pytestmark = pytest.mark.heavy

CORE_FAILURES = {
    "mini-swe-agent": set(),
    "swe-rex": {"timeout-process-tree", "output-after-kill"},
    "swe-rex+session": set(),
    "deepagents": {"timeout-process-tree", "output-after-kill"},
    "langchain": {"output-after-kill"},
    "openhands": set(),
    "openhands+tmux": set(),
    "desktop-commander": set(),
}


@pytest.mark.parametrize("adapter", CORE_FAILURES)
def test_the_core_suite_in_a_lean_image(lab, engine, adapter):
    results = lab.run(adapters=adapter)
    found = {result.fixture: result.verdict for result in results if result.verdict in ("fail", "error")}
    assert found == dict.fromkeys(CORE_FAILURES[adapter], "fail")
    assert {result.adapter for result in results} == {adapter}
    assert sum(result.verdict == "pass" for result in results) >= 4
    assert leftovers(engine, results[0].bundle) == []


def test_another_version_is_installed_and_named(lab):
    (result,) = lab.run("output-before-exit", "swe-rex+session@1.3.0")
    assert (result.verdict, result.adapter, result.version) == ("pass", "swe-rex+session", "1.3.0")


def test_the_newest_release_gets_the_companion_that_was_released_with_it(lab):
    assert lab.run("output-before-exit", "openhands@latest")[0].verdict == "pass"
