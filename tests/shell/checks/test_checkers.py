"""Checkers on histories that are written by hand."""

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.lab import ROOT
from shellproof.adapters.capabilities import Capabilities
from shellproof.files.types import RULES
from shellproof.sandbox.processes import Process
from shellproof.shell.fixtures.loading import load_fixture, select_fixtures
from shellproof.shell.fixtures.support import unsupported_checks, unsupported_reason
from shellproof.shell.history import Answered, Asked, Closed, Opened, Paused, Snapshot
from shellproof.shell.presence import Lineage
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.session.text_search import TextSearch
from shellproof.shell.verdicts.judge import judge

DATA = ROOT / "tests" / "data"
SETUP = verify_bundle(DATA / "format-1" / "tree-pass.tar.gz").manifest.setup
OPENED = Opened(format=1, nonce="n", attempt=1, scale=1, supervisor=2, workdir="/w", ports={})
SEEDED = settings(derandomize=True, deadline=None, database=None)


def process(pid, ppid, *argv, pgid=0):
    return Process(pid, pid, ppid, pgid, 0, "S", argv)


def judged(check, *events, rules=RULES, first_look=None, **capabilities):
    step = "{do: run, id: go, command: 'x job-{{nonce}}', timeout: 3, spawns: [job]}"
    text = f"format: 1\nname: f\nlevel: core\ncontract: c\nsteps: [{step}]\nchecks: [{{id: c, step: go, {check}}}]"
    declared = Capabilities(timeout="kill", **capabilities)
    setup = msgspec.structs.replace(SETUP, rules=rules, capabilities=declared)
    asked = Asked(step="go", request=1, action="run", timeout=3, limit=13)
    seen = Snapshot(**first_look or {"t": 0.1}, processes=(process(9, 1, "job-n"),), listeners=())
    return judge(load_fixture("f", text), setup, [OPENED, asked, seen, *events, Closed(clean=True, detail="")])


def answer(outcome="exited", **fields):
    return Answered(step="go", request=1, action="run", outcome=outcome, **fields)


def judged_timeout(ended, answered, starved, **options):
    gone = Snapshot(t=ended, previous_look=ended - 0.1, starved=starved, processes=(), listeners=())
    return judged("check: on-time", gone, answer("timed-out", t=answered, starved=starved), **options)


@pytest.mark.parametrize(
    ("ended", "answered", "starved", "grace", "verdict"),
    [
        (3.1, 3.2, 0, 0, "pass"),
        (3.1, 5.2, 0, 0, "pass"),
        (5.2, 5.2, 0, 0, "fail"),
        (5.2, 5.2, 0, 10, "fail"),
        (5.25, 5.2, 0, 0, "fail"),
        (3.25, 3.2, 0, 0, "pass"),
        (9.0, 3.2, 0, 10, "pass"),
        (3.1, 8.2, 0, 0, "fail"),
        (3.1, 8.2, 0, 5, "pass"),
        (1.0, 3.2, 0, 0, "fail"),
        (1.0, 1.0, 0, 0, "fail"),
        (6.2, 6.2, 2, 0, "error"),
    ],
)
def test_a_timeout_is_on_time(ended, answered, starved, grace, verdict):
    result = judged_timeout(ended, answered, starved, grace=grace)
    assert (result.verdict, result.inconclusive) == (verdict, verdict == "error")


@pytest.mark.parametrize(
    ("starved", "previous_look", "ended", "answered", "verdict"),
    [
        (2.3, 2.3, 6.3, 6.4, "error"),
        (0, 0.1, 6.3, 6.4, "error"),
        (2.3, 2.3, 3.2, 7.0, "error"),
        (2.3, 2.3, 3.2, 3.3, "pass"),
        (0, 2.3, 5.5, 5.6, "pass"),
        (2.3, 2.3, 8.0, 8.1, "fail"),
    ],
)
def test_a_command_that_was_held_back_hides_no_late_timeout(starved, previous_look, ended, answered, verdict):
    first_look = {"t": 2.4, "previous_look": previous_look, "starved": starved}
    result = judged_timeout(ended, answered, starved, first_look=first_look)
    assert (result.verdict, result.inconclusive) == (verdict, verdict == "error")


def test_a_look_that_came_late_does_not_make_the_timeout_late():
    gone = Snapshot(t=5.2, previous_look=3, processes=(), listeners=())
    assert judged("check: on-time", gone, answer("timed-out", t=5.3)).verdict == "pass"


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [
        *(({"exit_code": code}, "pass") for code in (137, -9, -1, 1, None)),
        *(({"signal": name}, "pass") for name in ("SIGKILL", "9", "Killed")),
        *(({"exit_code": code}, "fail") for code in (143, -15)),
        *(({"signal": name, "exit_code": 137}, "fail") for name in ("SIGTERM", "SIGUSR1", "15")),
        ({"outcome": "timed-out", "t": 0.2}, "fail"),
    ],
)
def test_a_signal_may_go_unnamed_but_not_misnamed(fields, verdict):
    assert judged("check: names-signal, signal: KILL", answer(**fields)).verdict == verdict


def numbered(*numbers, prefix=""):
    return "".join(f"{prefix}#{number:05}{'=' * 42}#\r\n" for number in numbers)


@pytest.mark.parametrize(
    ("output", "raw", "verdict"),
    [
        (numbered(1, 2, 3, 4), "", "pass"),
        (numbered(1, 2) + "（略）" + numbered(4), "", "pass"),
        (numbered(3, 4), '{"truncated": true}', "pass"),
        (numbered(3, 4), '{"truncated": false}', "fail"),
        (numbered(1, 2, 4, prefix="[stderr] "), "", "fail"),
        (numbered(1, 2, 3)[:-9], "", "fail"),
        (numbered(1, 2, 2, 3, 4), "truncated", "fail"),
        (numbered(1, 3, 2, 4), "truncated", "fail"),
        ("", "", "fail"),
        (numbered(1, 2, 3, 4) + "[0 lines omitted]", "", "fail"),
        ("lab@box:/sandbox/work$ \n" + numbered(3, 4), "", "fail"),
        ("(venv) [me@box work]$ count 4\r\n" + numbered(3, 4), "", "fail"),
        (numbered(1, 2) + "bash-5.2# ", "", "fail"),
        ("$ count 4\n# 2 lines hidden\n" + numbered(3, 4), "", "pass"),
    ],
    ids=range(14),
)
def test_lines_come_whole_or_with_a_notice(output, raw, verdict):
    assert judged("check: output-whole, lines: 4", answer(output=output, raw=raw)).verdict == verdict


def test_a_pause_voids_a_pass_and_a_fail_alike():
    for outcome in ("exited", "hung"):
        result = judged("check: returns", answer(outcome), Paused(where="host", seconds=20))
        assert (result.verdict, result.inconclusive) == ("error", True)


@pytest.mark.parametrize(
    ("check", "answered", "stall", "verdict"),
    [
        ("on-time", 3.2, 0.5, "pass"),
        ("on-time", 3.2, 5, "error"),
        ("on-time", 6.0, 0, "fail"),
        ("on-time", 6.0, 0.8, "error"),
        ("on-time", 9.0, 0.8, "fail"),
        ("on-time", 2.6, 0.8, "error"),
        ("times-out", 2.6, 0, "pass"),
        ("times-out", 2.6, 0.8, "error"),
    ],
)
def test_what_a_slow_link_could_explain_or_hide_decides_nothing(check, answered, stall, verdict):
    result = judged(f"check: {check}", answer("timed-out", t=answered), Paused(where="link", seconds=stall))
    assert (result.verdict, result.inconclusive) == (verdict, verdict == "error")
    assert ("link to the engine" in result.reason) == (verdict == "error")
    assert "busy" not in result.reason and "CPU" not in result.reason


def test_an_attempt_that_left_something_behind_is_not_replaced_by_another():
    result = judged("check: returns", Paused(where="link", seconds=5), Closed(clean=False, detail="it stays"))
    assert (result.verdict, result.lab_clean, result.inconclusive) == ("error", False, False)


def test_a_crash_at_the_end_counts_only_under_the_rules_that_know_it():
    asked = Asked(step="lab:exit", request=2, action="exit", limit=3)
    crashed = Answered(step="lab:exit", request=2, action="exit", outcome="crashed")
    assert [judged("check: returns", answer(), asked, crashed, rules=rules).verdict for rules in (1, 2)] == [
        "pass",
        "fail",
    ]


def test_a_reason_quotes_the_harness_and_marks_the_adapters_word_as_a_reading():
    reason = judged("check: times-out", answer(raw="(no output)", t=3)).reason
    assert "the harness answered '(no output)' (read as exited)" in reason


def test_a_workload_keeps_its_name_and_passes_it_on():
    lineage = Lineage("n")
    lineage.learn([process(5, 1, "sh"), process(6, 5, "npm", "job-n")])
    lineage.learn(
        [process(5, 1, "sh"), process(6, 5, "npm run dev"), process(7, 6, "node"), process(8, 1, "d", pgid=6)]
    )
    reused_pid = Process(6, 99, 1, 0, 0, "S", ("other",))
    later = [process(5, 1, "sh"), reused_pid, process(7, 1, "node"), process(8, 1, "d")]
    lineage.learn(later)
    assert [each.pid for each in lineage.members("job", later)] == [7, 8]
    assert lineage.heads("job", later) == []


@SEEDED
@given(st.lists(st.text("abc", max_size=5), max_size=8))
def test_a_text_is_counted_however_the_output_is_split(pieces):
    search = TextSearch({"long": "abcc", "short": "a"})
    counts = [search.add(piece) for piece in pieces]
    whole = "".join(pieces)
    assert [sum(each.get(key, 0) for each in counts) for key in ("long", "short")] == [
        whole.count("abcc"),
        whole.count("a"),
    ]


def test_a_step_that_cannot_be_done_rules_out_the_fixture_unless_the_author_planned_for_it():
    text = """
format: 1
name: f
level: core
contract: c
steps:
  - {do: run, id: first, command: x}
  - {do: run, id: doomed, command: x, wait: false}
  - {do: cancel, id: cancel, run: doomed NEEDS}
  - {do: wait, id: collect, run: doomed}
checks: [{check: returns, id: first, step: first}, {check: returns, id: doomed, step: doomed}]
"""
    unsaid, said = (load_fixture("f", text.replace("NEEDS", needs)) for needs in ("", ", needs: [cancel]"))
    assert "no way to cancel" in unsupported_reason(unsaid, Capabilities())
    assert unsupported_reason(unsaid, Capabilities(), rules=1) is None
    assert list(unsupported_checks(said, Capabilities())) == ["doomed"]


def test_a_released_fixture_still_runs_in_part_on_a_harness_with_no_stop():
    declared = Capabilities(background=True)
    for fixture in (load_fixture(DATA / "format-1" / "fixture.yaml"), *select_fixtures(["background-*"])):
        assert unsupported_reason(fixture, declared) is None
