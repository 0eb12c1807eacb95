import csv
import io
import json
import shutil
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace
from statsmodels.stats.proportion import proportion_confint

from helpers.lab import ROOT
from shellproof.errors import InputError
from shellproof.tasks.record import StalledCall, Verification
from shellproof.tasks.report.comparison import compare_runs
from shellproof.tasks.report.loading import SavedRun, find_runs, open_run
from shellproof.tasks.report.render import as_table, task_report

RELEASED = ROOT / "tests/data/tasks"
SAMPLE = open_run(RELEASED / "run-format-1-with-flows")


def run(agent, task, solved, **fields):
    judged = {"agent": agent, "test_id": task, "solved": solved, "verification": Verification(reason="Because.")}
    return SavedRun(SAMPLE.folder, replace(SAMPLE.record, **judged | fields), SAMPLE.turns)


def test_released_runs_compare_with_no_verdict(cli, tmp_path):
    done = cli("task", "compare", RELEASED, SAMPLE.folder, "--json", "--output", "a.html", "--output", "new/a.csv")
    comparison = json.loads(done.stdout)
    assert [(row["solved"], row["turns"], row["cost"]) for row in comparison["runs"]] == [
        (None, None, None),
        (None, 3, None),
    ]
    assert [(group["rate"], group["processes_left"]) for group in comparison["groups"]] == [(None, 1)] * 2
    page = (tmp_path / "a.html").read_text()
    assert "echo hello | tee a.txt" in page and "<h3>Plan</h3>" in page and "$0" not in page
    assert [row["cost"] for row in csv.DictReader((tmp_path / "new/a.csv").open())] == ["", ""]


def test_each_task_weighs_the_same_and_a_run_without_a_verdict_is_in_no_rate():
    runs = [*(run("a", "one", True, cost=1) for _ in range(3)), run("a", "two", False, cost=3)]
    comparison = compare_runs([*runs, run("a", "two", None, cost=0.5, seconds=0), run("b", "one", True)])
    best, group = comparison.groups
    assert (best.name, best.cost, best.cost_per_solved) == ("b", None, None)
    assert (group.rate, group.solved, group.judged, group.runs) == (0.5, 3, 4, 5)
    assert group.interval == pytest.approx(proportion_confint(1, 2, method="wilson"))
    assert (group.cost, group.cost_per_solved, group.total_cost) == (1.5, 2, 6.5)
    assert group.seconds == pytest.approx(SAMPLE.record.seconds)
    assert "b has no verdict on two, so its rate is over other tasks." in comparison.warnings
    assert "unknown" in as_table(comparison)[1]


def test_with_one_task_the_interval_is_over_its_runs():
    [group] = compare_runs([run("a", "one", number < 7) for number in range(10)]).groups
    assert group.interval == pytest.approx(proportion_confint(7, 10, method="wilson"))


def test_a_winner_needs_tasks_that_are_the_same_for_both():
    runs = [run(agent, f"t{number}", agent == "good") for agent in ("bad", "good") for number in range(6)]
    assert compare_runs(runs).pairs[0].finding == "good beats bad by 100 points on 6 tasks (p = 0.031)."
    changed = compare_runs([*runs[1:], run("bad", "t0", False, task_fingerprint="another")])
    assert changed.pairs[0].winner is None and "Runs of t0 differ" in changed.warnings[0]


def test_models_and_live_runs_make_groups_of_their_own():
    runs = [run("a", "t", True, chosen_model="x"), run("a", "t", True), run("b", "t", True, chosen_model="x")]
    assert [group.name for group in compare_runs(runs).groups] == ["a (its default model)", "a (x)", "b"]


def test_runs_of_one_agent_with_other_settings_get_a_warning():
    def warnings(task):
        runs = [run("a", "t", True, agent_fingerprint="x"), run("a", task, True, agent_fingerprint="y")]
        return " ".join(compare_runs(runs).warnings)

    assert "a mixes runs with different settings" in warnings("t") and "mixes" not in warnings("another")


def test_a_record_that_was_saved_as_utf_16_opens(tmp_path):
    path = shutil.copytree(SAMPLE.folder, tmp_path / "run") / "run.json"
    path.write_text(path.read_text(), encoding="utf-16")
    assert open_run(path).record == SAMPLE.record


def test_text_from_a_run_stays_text():
    text = '=1+<img src=x onerror="alert(1)">\x1b'
    turn = replace(SAMPLE.turns[0], text=text, model=text, calls=[replace(SAMPLE.turns[0].calls[0], name=text)])
    runs = [SavedRun(SAMPLE.folder, run(text, text, False, notes=[text]).record, [turn])]
    report = task_report(compare_runs(runs), runs)
    assert "<img" not in (page := report.render(".html")) and "\x1b" not in page and "&amp;lt;" not in page
    assert next(csv.DictReader(io.StringIO(report.render(".csv"))))["task"].startswith("'=1+")


def test_without_the_extra_it_still_compares_and_says_what_is_missing(monkeypatch):
    for name in ("scipy", "genai_prices"):
        monkeypatch.setitem(sys.modules, name, None)
    comparison = compare_runs([run("a", "t", True)])
    assert (comparison.groups[0].rate, comparison.groups[0].interval) == (1, None)
    assert sum("pip install '.[compare]'" in warning for warning in comparison.warnings) == 2


def test_a_changed_run_or_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no task run"):
        find_runs([tmp_path])
    Path(shutil.copytree(SAMPLE.folder, tmp_path / "run"), "changes.diff").write_text("")
    with pytest.raises(InputError, match="doesn't match its checksum"):
        find_runs([tmp_path])


def test_verdicts_of_different_rules_are_named_and_not_paired():
    comparison = compare_runs([run("a", "one", True), run("b", "one", False, rules=2)])
    assert (comparison.rules, [row.rules for row in comparison.runs], comparison.pairs[0].cases) == ([1, 2], [1, 2], 0)
    assert "made by different rules: editions 1 and 2" in comparison.warnings[0]
    assert not [each for each in compare_runs([run("a", "one", True)] * 2).warnings if "rules" in each]


def test_repeats_and_hung_calls_are_in_every_output():
    hung = [StalledCall(kind="hung", command="serve <now>", seconds=120, number=1)]
    runs = [run("a", task, solved, stalled_calls=hung) for task in "xy" for solved in (True, task == "x")]
    report = task_report(compare_runs(runs), runs)
    assert "a: pass@2 100% (34% to 100%), pass^2 50% (9% to 91%)" in report.legend
    assert "a lost 8.0 min to 4 hung call(s), in 4 run(s)." in report.legend
    assert json.loads(report.render(".json"))["groups"][0]["repeats"][1]["pass_all_k"] == 0.5
    assert 'id="repeats"' in (page := report.render(".html")) and "hung, 2.0 min: serve &lt;now&gt;" in page


def test_the_page_shows_quoted_file_names_as_letters_and_backticks_as_code(tmp_path):
    name = r"caf\303\251 \\303 \342\200\256<b>.txt"
    (tmp_path / "changes.diff").write_text(f'diff --git "a/{name}" "b/{name}"\n+++ "b/{name}"\n+printf "\\303\\251"\n')
    saved = run("a", "t", False, checksums={"changes.diff": ""}, verification=Verification(reason="See `<i>` here."))
    runs = [SavedRun(tmp_path, saved.record, saved.turns)]
    page = task_report(compare_runs(runs), runs).render(".html")
    assert page.count(r"café \\303 \u202e&lt;b&gt;.txt") == 3 and r"printf &#34;\303\251" in page
    assert "See <code>&lt;i&gt;</code> here." in page
