import contextlib
import json
import re
import shutil
import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.bundles import SAMPLES, result, write_fixture
from shellproof.adapters.loading import load_adapter, shipped_adapters
from shellproof.api import InputError, baseline_surprises
from shellproof.shell.checks import RESPONSIVE
from shellproof.shell.fixtures.loading import added_since, load_fixture, shipped_fixtures
from shellproof.shell.report.junit import render_junit
from shellproof.shell.results.baselines import Baselines, hold_against, read_baseline, write_baseline
from shellproof.shell.verdicts.baseline import SUITE, Known
from shellproof.shell.verdicts.surprises import compare, updated

KNOWN = {"acme": Known(fails={"one": ("a",)}, flaky={"one": ("f",)})}


@pytest.mark.parametrize(
    ("results", "kinds", "status", "junit"),
    [
        ([result(a="fail", b="pass")], [], 0, ["skipped"]),
        ([result(a="fail", b="fail")], ["new"], 1, ["failure"]),
        ([result(a="pass", b="fail")], ["stale", "new"], 1, ["failure"]),
        ([result(a="pass")], ["stale"], 1, ["failure"]),
        ([result(a="unsupported")], ["stale", "unsupported"], 1, ["failure"]),
        ([result(a="fail", f="unsupported")], ["unsupported"], 1, ["failure"]),
        ([result(renamed="pass")], ["stale"], 1, ["failure"]),
        ([result(a="error")], ["error"], 3, ["error"]),
        ([result(a="error", f="fail")], ["error"], 3, ["error"]),
        ([result(a="fail", lab_clean=False)], ["error"], 3, ["error"]),
        ([result(a="fail"), result(verdict="error")], ["error"], 3, ["skipped", "error"]),
        ([result(a="fail"), result(a="pass")], ["stale"], 1, ["skipped", "failure"]),
        ([result(a="fail", f="pass"), result(a="fail", f="fail")], [], 0, ["skipped", "skipped"]),
        ([result("other", a="pass")], [], 0, ["system-out"]),
        ([result("other", a="fail")], ["new"], 1, ["failure"]),
        ([result(adapter="acme+mode", a="fail")], ["new"], 1, ["failure"]),
    ],
)
def test_only_exactly_the_known_failures_are_excused(results, kinds, status, junit):
    comparison = compare(results, KNOWN)
    assert [surprise.kind for surprise in comparison.surprises] == kinds
    assert comparison.exit_status == status
    assert [case[0].tag for case in ET.fromstring(render_junit(results, comparison)).iter("testcase")] == junit


@pytest.mark.parametrize(
    ("fixture", "failing", "suite", "new", "added"),
    [
        ("job-status", ["says-ended", RESPONSIVE], 1, [], [RESPONSIVE, "says-ended"]),
        ("timeout-process-tree", ["fires-on-time", "tree-gone"], 1, ["tree-gone"], ["fires-on-time"]),
        ("timeout-process-tree", [RESPONSIVE], 1, [RESPONSIVE], []),
        ("timeout-process-tree", ["fires-on-time"], SUITE, ["fires-on-time"], []),
        ("my-own", ["anything"], 1, ["anything"], []),
    ],
)
def test_a_check_that_is_newer_than_the_baseline_is_named_so_and_not_excused(fixture, failing, suite, new, added):
    results = [result(fixture, **dict.fromkeys(failing, "fail"))]
    comparison = compare(results, {"acme": Known(suite=suite)}, added_since)
    assert [each.check for each in comparison.surprises if each.kind == "new"] == new
    assert [each.check for each in comparison.added] == added
    assert comparison.exit_status == 1
    assert ET.fromstring(render_junit(results, comparison)).get("failures") == "1"


PASSES = result("other", a="pass")


@pytest.mark.parametrize(
    ("results", "unsupported", "kinds"),
    [
        ([result(a="unsupported")], {"one": "all"}, []),
        ([result(a="unsupported")], None, ["unsupported"]),
        ([result(a="unsupported"), PASSES], {}, ["unsupported"]),
        ([result(a="unsupported"), PASSES], None, []),
        ([result(a="pass", b="unsupported")], {"one": ("b",)}, []),
        ([result(a="pass", b="unsupported")], {}, ["unsupported"]),
        ([result(a="unsupported", b="unsupported")], {"one": ("b",)}, ["unsupported"]),
        ([result(a="pass", b="pass")], {"one": ("b",)}, ["supported"]),
        ([result(a="pass")], {"one": "all"}, ["supported"]),
    ],
)
def test_only_what_the_baseline_lists_may_be_unsupported(results, unsupported, kinds):
    comparison = compare(results, {"acme": Known(unsupported=unsupported)})
    assert [each.kind for each in comparison.surprises] == kinds
    assert ET.fromstring(render_junit(results, comparison)).get("failures") == str(len(kinds))
    assert comparison.unrecorded == (unsupported is None and not kinds)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("fails:\n      timeout-deamon: [daemon-gone]", "b.yaml:5: .*no fixture.*Did you mean 'timeout-daemon'"),
        ("flaky:\n      timeout-daemon:\n      - deamon-gone", "b.yaml:6: .*no check.*Did you mean 'daemon-gone'"),
        ("unsupported:\n      absent: all", "b.yaml:5: .*own_fixtures"),
        ("fails:\n      mine: [staus]", "b.yaml:5: mine has no check"),
        ("fails: {mine: [status, harness-responds], absent: [a]}\n    own_fixtures: [absent]", None),
        ("fails: {}\n  other:\n    fails: {absent: [a]}", None),
    ],
)
def test_a_baseline_names_only_fixtures_and_checks_that_exist(tmp_path, entry, message):
    (tmp_path / "b.yaml").write_text(f"format: 1\nadapters:\n  reference:\n    {entry}\n")
    fixtures = [load_fixture(write_fixture(tmp_path, "mine", "true"))]
    with pytest.raises(InputError, match=message) if message else contextlib.nullcontext():
        Baselines(tmp_path / "b.yaml", [load_adapter("reference")], fixtures=fixtures)
    if message and "mine" not in entry:
        with pytest.raises(InputError, match=message):
            hold_against(tmp_path / "b.yaml", [result(adapter="reference", a="pass")])


def test_an_update_keeps_comments_and_remembers_the_users_own_fixtures(tmp_path):
    (path := tmp_path / "b.yaml").write_text(
        "# Ask Kim.\nformat: 1\nadapters:\n  reference:\n    fails:\n"
        "      # Reported upstream.\n      timeout-daemon: [daemon-gone]  # since 0.1\n"
        "      pager: [no-wait]  # soon fixed\n# The end.\n"
    )
    results = [result("mine", "reference", a="fail"), result("pager", "reference", a="pass")]
    for _ in range(2):
        Baselines(path, [load_adapter("reference")], updating=True).update(results)
    text = path.read_text()
    assert "      # Reported upstream.\n      timeout-daemon: [daemon-gone]  # since 0.1\n" in text
    assert [text.count(each) for each in ("# Ask Kim.", "# The end.", "# Known", "# soon")] == [1, 1, 1, 0]
    assert read_baseline(path, ["reference"])["reference"].own_fixtures == ("mine",)


def test_an_update_keeps_what_it_learned_nothing_about():
    before = Known(version="0.9", fails={"one": ("a",), "absent": ("a",), "broken": ("a",)}, flaky={"one": ("f",)})
    after = updated(before, [result(a="pass", b="fail", f="pass"), result("broken", a="error")])
    assert after == Known(
        version="1.0",
        suite=SUITE,
        fails={"absent": ("a",), "broken": ("a",), "one": ("b",)},
        flaky={"one": ("f",)},
        unsupported={},
    )


VERDICTS = st.sampled_from(["pass", "fail", "unsupported"])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.builds(result, st.sampled_from(["one", "two"]), a=VERDICTS, b=VERDICTS, f=VERDICTS), max_size=6))
def test_a_run_matches_the_baseline_made_from_it(results):
    assert compare(results, {"acme": updated(KNOWN["acme"], results)}).surprises == []


def test_names_that_yaml_would_take_for_other_things_survive(tmp_path):
    adapters = {"no+on": Known(version="1.10", fails={"null": ("true", "007", "1_0", "1e3")})}
    write_baseline(tmp_path / "new" / "b.yaml", adapters)
    assert read_baseline(tmp_path / "new" / "b.yaml") == adapters


def test_the_kept_sample_opens_however_it_was_saved(tmp_path):
    text = (SAMPLES / "baseline-1.yaml").read_text()
    (tmp_path / "b.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_baseline(tmp_path / "b.yaml")["acme"].version == "1.10"
    assert baseline_surprises([result(a="fail", b="fail"), result("two", a="fail", b="fail")], tmp_path / "b.yaml") == [
        "new failure: one on acme 1.0, check b: b is fail"
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format: 2\n", "b.yaml:1: format 2"),
        ("format: 1\nadapters:\n  acme:\n    fail: {}\n", "b.yaml:4: unknown key 'fail'. Did you mean 'fails'"),
        ("format: 1\nadapters:\n  acme:\n    fails:\n      one: [a]\n      one: [b]\n", "b.yaml:6: .*twice"),
    ],
)
def test_a_bad_file_is_refused_before_a_run_and_not_overwritten(tmp_path, text, message):
    (tmp_path / "b.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        Baselines(tmp_path / "b.yaml", [load_adapter("reference")], updating=True)


def test_shipped_baselines_name_real_checks_at_the_pinned_versions():
    checks = {fixture.name: {RESPONSIVE, *(each.id for each in fixture.checks)} for fixture in shipped_fixtures()}
    for adapter in shipped_adapters():
        path = adapter.folder / "baseline.yaml"
        for label, known in read_baseline(path).items() if path.exists() else ():
            assert (label.partition("+")[0], load_adapter(label).label) == (adapter.label, label)
            assert adapter.wanted_version in (None, known.version), label
            for fixture, ids in (*known.fails.items(), *known.flaky.items()):
                assert set(ids) <= checks[fixture], (label, fixture)


def test_an_adapters_own_baseline_from_first_failure_to_fix(engine, cli, root, tmp_path):
    shutil.copytree(root / "images" / "reference", tmp_path / "mine", ignore=shutil.ignore_patterns("baseline.yaml"))
    fixture = write_fixture(tmp_path, "ends", "exit 4")
    missing = cli("run", fixture, "--baseline", "-a", "mine")
    assert missing.returncode == 2 and "--update-baseline" in missing.stderr

    written = cli("run", fixture, "-a", "mine", "--update-baseline", "--json", "--junit", "x/j.xml", "--summary", "s")
    assert written.returncode == 0, written.stderr
    assert json.loads(written.stdout)["baseline"] == {"known": 1, "surprises": []}
    assert read_baseline(tmp_path / "mine" / "baseline.yaml")["reference"].fails == {"ends": ("status",)}
    assert ET.parse(tmp_path / "x" / "j.xml").getroot().attrib["skipped"] == "1"

    write_fixture(tmp_path, "ends", "exit 0")
    fixed = cli("run", fixture, "-a", "mine", "--summary", "s", "--baseline")
    assert fixed.returncode == 1 and "no longer fails: ends on reference" in fixed.stdout
    summary = (tmp_path / "s").read_text()
    assert summary.index("matches the baseline") < summary.index("differs from the baseline")


def test_the_examples_in_the_docs(engine, root, tmp_path):
    page = (root / "docs" / "ci.md").read_text()
    (tmp_path / "known.yaml").write_text(re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)[0])
    (tmp_path / "test_example.py").write_text(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0])
    argv = [sys.executable, "-m", "pytest", "-q", "--basetemp", "scratch", "test_example.py"]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
    assert "3 passed" in done.stdout, done.stdout
