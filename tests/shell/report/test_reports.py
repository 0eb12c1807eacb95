"""Merging, rates, diffs and the published matrix, from bundles alone."""

import json
import shutil
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from helpers.bundles import FAILING, PASSING, SAMPLES, result, variant
from helpers.causes import pass_in_part, sample
from shellproof.adapters.loading import load_adapter
from shellproof.errors import InputError
from shellproof.shell.fixtures.loading import select_fixtures
from shellproof.shell.report.documents import run_document
from shellproof.shell.report.issue import choose_subject
from shellproof.shell.report.timeline import timeline
from shellproof.shell.report.timeline_data import timeline_data_of
from shellproof.shell.results.baselines import read_baseline
from shellproof.shell.results.bundle import read_bundle
from shellproof.shell.results.merge import merge_results
from shellproof.shell.results.plan import Plan, Slot, parse_shard
from shellproof.shell.results.plans import read_plans, write_plan
from shellproof.shell.verdicts.changes import changes

ACME = {"adapter": "acme", "mode": None, "version": "1"}


def test_merging_names_what_is_missing_and_what_is_doubled(cli, tmp_path):
    first = variant(PASSING, tmp_path / "a", fixture={"name": "one"}, **ACME)
    variant(PASSING, tmp_path / "a", fixture={"name": "three"}, **ACME)
    variant(FAILING, tmp_path / "b", fixture={"name": "three"}, **ACME)
    shutil.copy(first, tmp_path / "b")
    slots = tuple(Slot(name, "acme", "1") for name in ("one", "two", "three"))
    (tmp_path / "c").mkdir()
    write_plan(tmp_path / "c", Plan(format=1, shards=2, slots=slots))

    done = cli("report", "a", tmp_path / "b", "c", "a", "--format", "json", "--complete")
    document = json.loads(done.stdout)
    assert done.returncode == 3 and "missing: two on acme 1, in shard 2/2" in done.stderr
    assert document["missing"] == ["two on acme 1, in shard 2/2"]
    assert [line.split(":")[0] for line in document["doubled"]] == ["one on acme 1", "three on acme 1"]
    assert document["doubled"][0].endswith(f": a/{first.name}, b/{first.name}")
    assert [each["fixture"] for each in document["results"]] == ["one", "three", "three"]
    assert cli("report", ".").stdout.startswith("# Missing or doubled results\n\n- Missing: two")


def test_the_kept_plan_opens_and_a_newer_one_is_refused(tmp_path):
    (plan,) = read_plans(SAMPLES)
    assert plan.slots[0].fixture == "timeout-process-tree"
    write_plan(tmp_path, Plan(format=2, shards=1, slots=()))
    with pytest.raises(InputError, match="may be newer"):
        merge_results([tmp_path])


@pytest.mark.parametrize("text", ["0/2", "3/2", "1", "1/0", "a/b", "1/2/3", "-1/2", "1/1001", ""])
def test_a_bad_shard(text):
    with pytest.raises(InputError, match="isn't a shard"):
        parse_shard(text)


def test_mixed_results_are_flaky_and_errors_count_toward_no_rate():
    runs = [
        result(a="pass"),
        result(a="fail"),
        result("two", a="pass"),
        result("two", a="error"),
        result("3", a="pass"),
    ]
    rates = json.loads(run_document(runs))["rates"]
    assert [(each["fixture"], each["pass"], each["fail"], each["error"], each["flaky"]) for each in rates] == [
        ("one", 1, 1, 0, True),
        ("two", 1, 0, 1, False),
    ]


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ({"a": "pass"}, {"a": "fail"}, "broke"),
        ({"a": "fail", "b": "pass"}, {"a": "pass", "b": "fail"}, "broke"),
        ({"a": "fail"}, {"a": "pass"}, "fixed"),
        ({"a": "fail"}, {"a": "unsupported"}, "unjudged"),
        ({"a": "pass", "b": "pass"}, {"a": "pass", "b": "unsupported"}, "unjudged"),
        ({"a": "fail"}, {"a": "error"}, "error"),
        ({"a": "error"}, {"a": "fail"}, "error"),
        ({"a": "fail"}, {"a": "fail"}, "same"),
    ],
)
def test_a_diff_goes_check_by_check(old, new, kind):
    assert [change.kind for change in changes([result(**old)], [result(version="2", **new)])] == [kind]


def test_a_diff_pairs_each_adapter_with_itself():
    old = [result(adapter="x", a="pass"), result(adapter="y", a="fail"), result(adapter="gone", a="pass")]
    new = [result(adapter="y", version="2", a="pass"), result(adapter="x", a="pass"), result("2", "x", a="fail")]
    assert [(each.kind, each.old_harness, each.new_harness) for each in changes(old, new)] == [
        ("fixed", "y 1.0", "y 2"),
        ("added", None, "x 1.0"),
        ("removed", "gone 1.0", None),
        ("same", "x 1.0", "x 1.0"),
    ]


def test_the_diff_command_fails_on_a_regression_alone(cli):
    worse, better = cli("diff", PASSING, FAILING), cli("diff", FAILING, PASSING, "--json")
    assert worse.returncode == 1 and "pass -> fail" in worse.stdout and "+tree-gone" in worse.stdout
    assert better.returncode == 0 and json.loads(better.stdout)["changes"][0]["no_longer_failing"] == ["tree-gone"]


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        ({"0.9": "pass", "0.10": "pass", "0.11": "fail", "0.20": "fail"}, ("0.11", "0.10", None)),
        ({"0.4": "fail", "0.36": "fail", "0.52": "pass", "0.81": "pass"}, ("0.36", None, "0.52")),
        ({"1": "fail", "2": "error", "3": "fail"}, ("3", None, None)),
        ({"1": "pass", "2": "pass"}, ("1", None, None)),
    ],
)
def test_an_issue_is_about_the_failure_next_to_a_good_version(verdicts, expected):
    subject = choose_subject([result(version=version, a=verdict) for version, verdict in verdicts.items()])
    assert (subject.result.version, subject.last_good, subject.fixed_in) == expected


def test_publishing_takes_only_pinned_versions_and_todays_fixtures(root, tmp_path):
    (fixture,) = select_fixtures(["timeout-process-tree"])
    today = {name: getattr(fixture, name) for name in fixture.__struct_fields__}
    pinned = {"adapter": "pydantic", "mode": None, "shipped": True, "version": load_adapter("pydantic").wanted_version}
    variant(FAILING, tmp_path / "in", fixture=today, **pinned)
    variant(PASSING, tmp_path / "in", fixture=today, **pinned | {"version": "0.4.0"})
    variant(PASSING, tmp_path / "in", fixture=today | {"contract": "Another."}, repeat=2, **pinned)
    script = [sys.executable, root / "scripts" / "publish_matrix.py", tmp_path / "in", "--root", tmp_path]
    done = subprocess.run(script, capture_output=True, text=True)
    assert done.returncode == 0 and done.stderr.count("left out:") == 2, done.stderr
    known = read_baseline(tmp_path / "images" / "pydantic" / "baseline.yaml")["pydantic"]
    assert "tree-gone" in known.fails["timeout-process-tree"] and not known.flaky
    html = MarkdownIt("commonmark").enable("table").render((tmp_path / "docs" / "matrix.md").read_text())
    assert html.count("<table>") == 4 and "<strong>✗ fail</strong>" in html and ">0/1<" in html

    # A column that these results lack keeps its known failures on the page.
    (other := tmp_path / "images" / "pi").mkdir()
    (other / "baseline.yaml").write_text("format: 1\nadapters: {pi+tui: {version: '1.10', fails: {old: [gone]}}}\n")
    subprocess.run(script, check=True, capture_output=True)
    assert "| pi+tui | 1.10 | old |  |" in (tmp_path / "docs" / "matrix.md").read_text()


def test_the_published_matrix_shows_passes_in_part_flaky_cells_and_later_choices(root, tmp_path):
    def as_shipped(name, adapter):
        (fixture,) = select_fixtures([name])
        fields = {key: getattr(fixture, key) for key in fixture.__struct_fields__}
        pinned = {"adapter": adapter, "mode": None, "shipped": True, "version": load_adapter(adapter).wanted_version}
        return pinned | {"fixture": fields}

    variant(sample("sigkill-cleanup"), tmp_path / "in", **as_shipped("sigkill-cleanup", "pi"))
    chosen = as_shipped("ampersand-exit-cleanup", "pydantic")
    variant(sample("ampersand-exit-cleanup"), tmp_path / "in", by_design=(), **chosen)
    pass_in_part(tmp_path / "in", **as_shipped("cwd-deleted", "codex"))
    (folder := tmp_path / "images" / "pi").mkdir(parents=True)
    (folder / "baseline.yaml").write_text(
        "format: 1\nadapters: {pi: {flaky: {sigkill-cleanup: [port-closed, server-gone]}}}\n"
    )
    subprocess.run(
        [sys.executable, root / "scripts/publish_matrix.py", tmp_path / "in", "--root", tmp_path], check=True
    )
    page = (tmp_path / "docs" / "matrix.md").read_text()
    assert "| sigkill-cleanup | not run | **≈ flaky 0/1** | not run |" in page
    assert "| ampersand-exit-cleanup | not run | not run | ◇ by design |" in page
    assert "| By design | Why | Source |\n|---|---|---|\n| ampersand-exit-cleanup | " in page
    assert "| cwd-deleted | ◐ 2/4 | not run | not run |" in page and "1/1 (1 ◐)" in page


def test_running_only_a_failure_keeps_the_passes_that_the_baseline_records(root, tmp_path):
    (fixture,) = select_fixtures(["timeout-process-tree"])
    today = {name: getattr(fixture, name) for name in fixture.__struct_fields__}
    version = load_adapter("pydantic").wanted_version
    variant(FAILING, tmp_path / "in", fixture=today, adapter="pydantic", mode=None, shipped=True, version=version)
    (folder := tmp_path / "images" / "pydantic").mkdir(parents=True)
    known = "suite: 2, fails: {stdin-eof: [harness-responds]}"
    (folder / "baseline.yaml").write_text(f"format: 1\nadapters: {{pydantic: {{version: {version}, {known}}}}}\n")
    script = [sys.executable, root / "scripts/publish_matrix.py", tmp_path / "in", "--root", tmp_path]
    subprocess.run(script, check=True)
    page = (tmp_path / "docs" / "matrix.md").read_text()
    for row in ("| exit-status | (✓) |", "| windows-tree-termination | \u2013 |"):
        assert row in page
    # One fails in the baseline, and the other is newer than it.
    assert "stdin-eof" not in page and "output-crlf" not in page
    assert " timeout-process-tree **unconfirmed** |" in page


def test_a_process_first_seen_before_its_exec_ends_up_under_its_own_name(tmp_path):
    def with_a_look_between_fork_and_exec(history):
        first = next(
            e for e in history if any(p.argv[-1].startswith("grandchild") for p in getattr(e, "processes", ()))
        )
        parent, child = first.processes[-2:]
        early = replace(first, processes=(*first.processes[:-1], replace(child, argv=parent.argv)))
        return (*history[: history.index(first)], early, *history[history.index(first) :])

    bundle = read_bundle(variant(FAILING, tmp_path, history=with_a_look_between_fork_and_exec))
    assert any(": grandchild-" in moment.what for moment in timeline(bundle))
    assert [bar.label.split()[0] for bar in timeline_data_of(bundle).bars if bar.survivor] == ["child", "grandchild"]


def test_a_workload_that_is_followed_by_its_pid_is_still_named_by_its_tag():
    bundle = read_bundle(sample("stop-detached-server"))
    assert any(": server-" in moment.what for moment in timeline(bundle))
    assert [bar.label.split()[0] for bar in timeline_data_of(bundle).bars if bar.survivor] == ["server", "port"]
