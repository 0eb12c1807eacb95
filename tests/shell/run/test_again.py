"""Running less: only what failed, all but some, and only what has changed."""

import json
from pathlib import Path

import pytest

from helpers.frameworks import files_in_docs, write_files
from shellproof.api import InputError, Lab
from shellproof.shell.fixtures.loading import select_fixtures
from shellproof.shell.results.merge import merge_results
from shellproof.shell.results.plan import Gaps
from shellproof.shell.run.pool import least_seconds

PASSES, FAILS = "output-before-exit", "stdin-eof"


@pytest.fixture
def toy(tmp_path):
    return write_files(tmp_path / "toy", files_in_docs("A whole example"))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_only_what_failed_runs_again_and_a_fix_is_named(cli, engine, toy):
    assert cli("run", PASSES, FAILS, "-a", toy, "--out", "first").returncode == 1
    refused = cli("run", "--failed", "first")
    assert refused.returncode == 2 and "-a FOLDER" in refused.stderr
    edit(toy / "toy.py", "shell=True,", "shell=True, stdin=subprocess.DEVNULL,")
    done = cli("run", "--failed", "first", "-a", toy, "--out", "first", "--json")
    assert [(each["fixture"], each["verdict"]) for each in json.loads(done.stdout)["results"]] == [(FAILS, "pass")]
    assert done.returncode == 0 and f"Fixed: 1\n    {FAILS} on toy" in done.stderr
    done = cli("run", "--failed", "first", "-a", toy)
    assert done.returncode == 0 and "Nothing to run" in done.stdout


def test_excluded_fixtures_are_left_out_and_a_misspelt_glob_is_refused(lab):
    assert [each.fixture for each in lab.run([PASSES, "timeout-*"], exclude="timeout-*")] == [PASSES]
    for glob, words in (("timeuot-*", "matches no fixture"), ("*", "leaves no fixture")):
        with pytest.raises(InputError, match=words):
            lab.run(exclude=[glob])


def test_a_result_is_reused_only_while_all_that_bears_on_it_is_the_same(engine, toy, tmp_path):
    def reused(fixtures=(PASSES,), **options):
        out = tmp_path / "results" / str(len(list(tmp_path.glob("results/*"))))
        results = Lab(out=out, sandbox="docker").run(fixtures, toy, reuse=out.parent, **options)
        assert merge_results([out]).gaps == Gaps() and {Path(each.bundle).parent for each in results} == {out}
        return [each.reused for each in results]

    assert reused() == [False]
    assert reused([PASSES, FAILS]) == [True, False]
    assert reused(repeat=2) == [False, False]
    (toy / "baseline.yaml").write_text(f"format: 1\nadapters:\n  toy:\n    flaky:\n      {PASSES}: [returns]\n")
    assert reused([PASSES, FAILS]) == [False, True]
    (toy / "baseline.yaml").unlink()
    edit(toy / "adapter.yaml", "capabilities:", "settings: {colour: red}\ncapabilities:")
    assert reused() == [False]
    edit(toy / "toy.py", "import subprocess", "import subprocess  # Edited.")
    assert reused() + reused() == [False, True]


@pytest.mark.parametrize(("setting", "seconds"), [("false", 900), ("true", 2)])
def test_a_long_wait_is_known_and_told_before_it_begins(engine, toy, tmp_path, setting, seconds):
    edit(
        toy / "adapter.yaml",
        "timeout: kill",
        f"timeout: kill\n  default_timeout: 900\n  default_timeout_setting: {setting}",
    )

    def stop_at_the_news(news):
        if "waits" in news:
            raise KeyboardInterrupt(news)

    lab = Lab(out=tmp_path / "out", sandbox="docker", announce=stop_at_the_news)
    (job,) = lab._jobs(select_fixtures(["timeout-default"]), toy, None)
    assert least_seconds(job) == seconds
    if seconds == 900:
        with pytest.raises(KeyboardInterrupt, match=r"timeout-default on toy .* about 900 s"):
            lab.run("timeout-default", toy)
