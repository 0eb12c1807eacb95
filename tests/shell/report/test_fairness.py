"""A pass in part, a flaky cell and a harness's distinct faults, in the terminal and in Markdown."""

import io
from pathlib import Path

import pytest
from msgspec.structs import replace

from helpers.bundles import result
from helpers.causes import sample
from shellproof.adapters.causes import Cause, UserSymptom
from shellproof.adapters.loading import load_adapter, shipped_adapters
from shellproof.cli.progress import Progress
from shellproof.shell.report.matrix import matrix_of
from shellproof.shell.report.summary import render_summary
from shellproof.shell.results.baselines import OWN_BASELINE, own_baseline, read_baseline
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.verdicts.baseline import Known
from shellproof.shell.verdicts.surprises import compare

LISTED = {"acme": Known(flaky={"one": ("a",)})}


def terminal(*results):
    progress = Progress(len(results), stream := io.StringIO())
    for each in results:
        progress.show(each)
    progress.sum_up(results, Path("out"))
    return stream.getvalue()


def failure(fixture, harm, cause=None, level="extended", **more):
    failed = result(fixture, a="fail")
    check = replace(
        failed.checks[0], symptom=UserSymptom(f"It {fixture}", harm), cause=cause and Cause(cause, "."), **more
    )
    return replace(failed, level=level, checks=(check,))


def test_a_pass_in_part_differs_from_a_full_one():
    results = [result(a="pass", b="unsupported", c="unsupported"), result("two", a="pass")]
    shown = terminal(*results)
    assert "PASS (in part) one on" in shown and "PASS two on" in shown and "not judged:   2 of 3 checks" in shown
    assert "\n2 pass, 0 fail" in shown and "1 passed only in part" in shown
    assert "| acme 1.0 | 2 (1 in part) | 0 |" in render_summary(results)


@pytest.mark.parametrize(
    ("runs", "look", "rate"),
    [
        ([{"a": "pass"}] * 3, "flaky", "3 of 3 passed, flaky in the baseline"),
        ([{"a": "fail"}], "flaky", "0 of 1 passed, flaky in the baseline"),
        ([{"a": "pass"}, {"a": "fail"}], "flaky", "1 of 2 passed"),
        ([{"a": "pass", "b": "fail"}], "fail", "0 of 1 passed"),
        ([{"a": "error"}], "error", "1 error"),
    ],
)
def test_a_cell_that_the_baseline_lists_is_flaky_unless_another_check_fails(runs, look, rate):
    results = [result(**each) for each in runs]
    [cell] = matrix_of(results, LISTED).cells
    assert (cell.look, cell.rate) == (look, rate)
    assert (f"≈ flaky ({rate})" in render_summary(results, compare(results, LISTED))) == (look == "flaky")


def test_a_shipped_baseline_speaks_only_of_its_own_version():
    paths = (adapter.folder / OWN_BASELINE for adapter in shipped_adapters())
    listed = ((label, known) for path in paths if path.exists() for label, known in read_baseline(path).items())
    label, known = next((label, known) for label, known in listed if known.flaky)
    fixture, checks = next(iter(known.flaky.items()))
    shown = terminal(*(result(fixture, label, each, **{checks[0]: "pass"}) for each in (known.version, "0.0.1")))
    assert f"FLAKY {fixture} on {label} {known.version}: 1 of 1 passed, flaky in the baseline" in shown
    assert shown.count("FLAKY") == 1


def test_a_summary_counts_faults_and_has_the_worst_first():
    results = [
        failure("is-chosen", "stuck", by_design=True, why="So.", source="Here"),
        failure("is-also-chosen", "stuck", by_design=True, why="So.", source="Here"),
        failure("is-strict", "stuck", level="strict"),
        *(failure(f"leaks-{number}", "left", "only-shell-signalled") for number in range(12)),
        failure("drops-lines", "wrong", "output-lost"),
        failure("drops-stderr", "wrong", "output-lost"),
        failure("hangs", "stuck", "pipe-held"),
    ]
    assert terminal(*results).partition("number of fixtures:\n")[2].partition("\n\n")[0].splitlines() == [
        "   1  A command hangs while a leftover process holds its output open (pipe-held)",
        "   1  It drops-lines (output-lost)",
        "   1  It drops-stderr (output-lost)",
        "  12  Child processes keep running after their command is ended (only-shell-signalled)",
        "   1  It is-strict",
        "   2  It is-chosen (by design)",
    ]
    assert "- Child processes keep running after their command is ended (12 fixtures)" in render_summary(results)


def test_checks_that_fail_as_a_consequence_are_no_further_fault():
    failed = verify_bundle(sample("cancel-running")).result
    [column] = matrix_of([failed]).columns
    assert any(not check.cause for check in failed.failures)
    assert [fault.title for fault in column.faults] == ["A command keeps running after it is reported as ended"]


def test_every_failure_in_a_shipped_baseline_is_confirmed_or_by_design():
    unconfirmed = []
    for folder in (adapter.folder for adapter in shipped_adapters()):
        for label, known in own_baseline(folder).items():
            adapter = load_adapter(label)
            shown = {name for each in adapter.known_faults(known.version) if each.confirmed for name in each.fixtures}
            chosen = {each.fixture for each in adapter.by_design(known.version)}
            unconfirmed += [f"{name} on {label}" for name in known.fails.keys() - shown - chosen]
    assert unconfirmed == []
