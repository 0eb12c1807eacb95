import csv
import io
import json
import random

import msgspec
import pytest
from markdown_it import MarkdownIt

from helpers.browser import browser, page  # noqa: F401
from helpers.lab import ROOT
from shellproof.grading.records import RULES, AgentUsage, Grade, GradedTest, RunRecord, VersionPrice
from shellproof.grading.report.comparison import compare
from shellproof.grading.report.render import grade_report

HOSTILE = '=cmd|"/c calc"!A0;@SUM(1) <script>alert(1)</script> [x](http://x.invalid)\n# heading \x1b[31m'


def group(name, outcomes, **fields):
    """One word for each case and one letter for each repeat: y counts, n doesn't, ? is a lab failure."""
    grades = {
        "y": Grade(outcome="effective"),
        "n": Grade(outcome="failed", cause="import", decided_by=fields.pop("line", "ImportError")),
        "?": Grade(outcome="lab-failure"),
    }
    fields = {"fingerprints": {"snapshot": "s", "prompt": "p", "commands": "c"}} | fields
    return [
        (RunRecord(id=f"{name}.{case}.{repeat}", case=f"c{case}", case_file="", group=name, **fields), grades[letter])
        for case, word in enumerate(outcomes.split())
        for repeat, letter in enumerate(word)
    ]


def rendered(runs, suffix):
    return grade_report(compare(runs)).render(suffix)


def test_identical_groups_show_no_winner():
    [pair] = compare(group("a", "yn yy nn " * 20) + group("b", "yn yy nn " * 20)).pairs
    assert (pair.winner, pair.difference, pair.p, pair.too_small) == (None, 0, 1, False)
    assert pair.interval[0] < 0 < pair.interval[1]


def test_equal_agents_seldom_show_a_winner_though_repeats_agree():
    chance = random.Random(1)

    def luck(name):
        return group(name, " ".join(chance.choice("yn") * 4 for _ in range(15)))

    assert sum(compare(luck("a") + luck("b")).pairs[0].winner is not None for _ in range(200)) <= 10


def test_a_group_with_no_grades_leaves_the_winner_among_the_others():
    comparison = compare(group("current", "n " * 6) + group("graph", "y " * 6) + group("vector", "? " * 6))
    assert [pair.winner for pair in comparison.pairs] == ["graph"] and len(comparison.groups) == 3


@pytest.mark.parametrize("suffix", [".html", ".md"])
def test_a_page_shows_every_failing_test_and_the_patch_as_text(suffix):
    [(run, grade)] = group("a", "n", retrieved=0.25)
    tests = tuple(GradedTest(id=f"t::{name}", fixed="failed", problem=f"why{name}") for name in ("one", "two"))
    comparison = compare([(run, msgspec.structs.replace(grade, tests=tests))])
    text = grade_report(comparison, {run.id: f"+assert 1\n```\n{HOSTILE}"}).render(suffix)
    html = text if suffix == ".html" else MarkdownIt().render(text)
    assert all(each in html for each in ("t::one", "whytwo", "+assert 1", "25%")) and "<script>" not in html


def test_repeats_dont_stand_in_for_cases():
    many = compare(group("current", ("n" * 50 + " ") * 3) + group("graph", ("y" * 50 + " ") * 3))
    assert (many.pairs[0].winner, many.pairs[0].too_small, many.pairs[0].p) == (None, True, 0.25)
    assert "too small" in many.pairs[0].finding
    assert many.groups[1].interval == compare(group("graph", "y y y")).groups[0].interval
    assert compare(group("current", "n " * 6) + group("graph", "y " * 6)).pairs[0].winner == "graph"


def test_cases_weigh_the_same_and_faults_are_in_no_rate():
    [summary] = compare(group("a", "yyyy n? ??")).groups
    assert (summary.rate, summary.cases, summary.runs, summary.apart) == (0.5, 2, 5, 3)


def test_runs_that_differ_are_flagged_and_not_paired():
    other = {"snapshot": "s", "prompt": "reworded", "commands": "c"}
    comparison = compare(group("a", "y y") + group("b", "n", fingerprints=other))
    assert comparison.pairs[0].cases == 0
    assert "differ in their prompt" in comparison.warnings[0]


def test_grades_by_different_rules_are_flagged_and_not_paired():
    newer = [(run, Grade(outcome="failed", cause="import", rules=RULES)) for run, _ in group("b", "n")]
    comparison = compare(group("a", "y") + newer)
    assert comparison.pairs[0].cases == 0
    assert any("different rules: a.0.0" in warning and "--again" in warning for warning in comparison.warnings)
    assert not any("rules" in warning for warning in compare(newer).warnings)


def test_cost_includes_failed_runs_and_is_unknown_with_gaps():
    spent = {"usage": AgentUsage(input_tokens=1000, cached_tokens=500, output_tokens=100, seconds=10)}
    priced = group("a", "y n n y", price=VersionPrice(input=2, cached=1, output=10), **spent)
    whole, gappy = compare(priced + group("b", "y", **spent) + group("b", "n")).groups
    assert (whole.tokens_per_effective, whole.seconds_per_effective) == (2200, 20)
    assert whole.cost_per_effective == pytest.approx(0.005)
    assert gappy.tokens_per_effective is None


@pytest.mark.parametrize(
    ("padded", "size", "explanation"),
    [
        ("n " * 20, 1050, "structure"),
        ("y " * 20, 950, "volume"),
        ("y n " * 3, 1000, "unknown"),
        ("n", 300, "unmatched"),
    ],
)
def test_the_control_tells_structure_from_volume(padded, size, explanation):
    runs = group("current", "n " * 20, context_bytes=10) + group("graph", "y " * 20, context_bytes=1000)
    [control] = compare(runs + group("padded", padded, context_bytes=size, control_for="graph")).controls
    assert control.explanation == explanation


@pytest.mark.parametrize("text", [HOSTILE, "+1", "-1", "@a", " =1", "\t=1", "\r=1", "a;=1"])
def test_csv_cells_are_never_formulas(text):
    written = rendered(group(text, "n", line=text), ".csv")
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(written), delimiter=delimiter) for cell in row]
        assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in cells)
    assert next(csv.DictReader(io.StringIO(written)))["cause"] == "import"


def test_text_stays_text_in_markdown():
    markdown = rendered(group(HOSTILE, "n y", line=HOSTILE) + group("b", "y ?", demonstration=True), ".md")
    html = MarkdownIt("commonmark").enable("table").render(markdown)
    assert (html.count("<table>"), html.count("<h1>")) == (6, 1)
    assert "<script" not in html and "<a " not in html and "\x1b" not in html
    assert "not findings about any agent" in html


def test_html_is_escaped():
    html = rendered(group(HOSTILE, "n y", line=HOSTILE) + group("b", "y ?"), ".html")
    assert "<script" not in html and "&lt;script&gt;" in html


@pytest.mark.heavy
def test_the_drawing_puts_each_rate_where_it_belongs(page):  # noqa: F811
    page.set_content(rendered(group("a", "y n n n") + group("b", "y y y n"), ".html"))
    for plot, rate in zip(page.locator("#rates .plot").all(), (0.25, 0.75), strict=True):
        axis, dot = plot.bounding_box(), plot.locator(".dot").bounding_box()
        assert (dot["x"] + dot["width"] / 2 - axis["x"]) / axis["width"] == pytest.approx(rate, abs=0.01)


def test_a_stored_run_of_format_1_is_still_read(cli, tmp_path):
    done = cli("tests", "compare", "--runs-dir", ROOT / "tests/data/grading/runs-v1", "--output", "out.json")
    assert done.returncode == 0, done.stderr
    document = json.loads((tmp_path / "out.json").read_text())
    assert [(each["name"], each["rate"]) for each in document["groups"]] == [("graph", 1)]
    assert document["format"] == 1


def test_a_stored_baseline_of_format_1_is_still_read():
    from shellproof.grading.measures.baseline import Baseline

    baseline = msgspec.json.decode((ROOT / "tests/data/grading/baseline-v1.json").read_bytes(), type=Baseline)
    assert set(baseline.mutants.values()) == {"killed", "missed"}
