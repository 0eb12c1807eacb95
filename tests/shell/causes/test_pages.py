"""The pages in docs/causes/ are true: their examples pass the fixtures that they name."""

import re
import shutil

import pytest
import yaml
from bench.runner_variants import jobs_of, run_all

from helpers.lab import ROOT
from shellproof.adapters.causes import CAUSES

FOLDER = ROOT / "docs" / "causes"
ALL_PAGES = {path.stem: path.read_text() for path in sorted(FOLDER.glob("[a-z]*.md"))}
PAGES = {name: text for name, text in ALL_PAGES.items() if "```" in text}
# People copy the examples, so these hold for all of them, whatever a page is about.
SAFE_TO_COPY = ["model-key-hidden", "output-whole"]


def fixtures_of(page):
    return re.findall(r"`([a-z0-9-]+)`", re.search(r"(?m)^Fixtures: .*", PAGES[page])[0])


def assert_examples_pass(lab, tmp_path, chosen):
    folder = shutil.copytree(ROOT / "tests" / "runners" / "cause_examples", tmp_path / "adapter")
    modes = {}
    for page, text in PAGES.items():
        for language, suffix in (("python", "py"), ("js", "mjs")):
            (folder / f"{page}.{suffix}").write_text(re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1])
            modes[f"{page}-{suffix}"] = {"capabilities": {"own_process": suffix == "mjs"}}
    with (folder / "adapter.yaml").open("a") as file:
        yaml.dump({"modes": modes}, file)
    jobs = [job for mode in modes for job in jobs_of(chosen(mode.rpartition("-")[0]), f"{folder}+{mode}")]
    results = run_all(jobs, lab.out, 3)
    assert [(each.fixture, each.adapter, each.reason) for each in results if each.verdict != "pass"] == []


def test_each_example_passes_its_pages_first_fixture(lab, tmp_path):
    assert_examples_pass(lab, tmp_path, lambda page: fixtures_of(page)[:1])


def test_each_example_keeps_the_harnesss_keys_and_announces_a_cut(lab, tmp_path):
    assert_examples_pass(lab, tmp_path, lambda page: SAFE_TO_COPY)


@pytest.mark.parametrize("page", PAGES)
def test_a_go_example_that_makes_a_process_gives_it_an_environment_of_its_own(page):
    code = re.search(r"```go\n(.*?)```", PAGES[page], re.DOTALL)[1]
    assert "os.Environ()" not in code
    assert re.findall(r"(\w+) := exec\.Command", code) == re.findall(r"(\w+)\.Env = \[\]string", code)


@pytest.mark.heavy
def test_each_example_passes_its_pages_other_fixtures(lab, tmp_path):
    assert_examples_pass(lab, tmp_path, lambda page: fixtures_of(page)[1:])


def test_every_cause_is_listed_with_its_page():
    listed = dict(re.findall(r"(?m)^\| `([a-z-]+)` \|.*\]\(([a-z-]+)\.md\) \|$", (FOLDER / "README.md").read_text()))
    assert listed == {name: kind.page for name, kind in CAUSES.items()}
    assert set(listed.values()) == set(ALL_PAGES)


def test_show_prints_a_causes_page(cli):
    assert cli("show", "setsid").stdout.strip() == PAGES["escaped-processes"].strip()
