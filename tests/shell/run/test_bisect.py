import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.bundles import result
from shellproof.errors import InputError, LabError
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.run.bisect import Trial, bisect, trial_of, versions_between


def search(verdicts):
    tried = []

    def attempt(version):
        tried.append(version)
        return Trial(version, verdicts[int(version)], "")

    return bisect([str(number) for number in range(len(verdicts))], attempt), tried


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["pass", "fail", "skipped"]), min_size=2, max_size=30))
def test_the_sides_differ_and_only_skipped_versions_lie_between(verdicts):
    running = [verdict for verdict in verdicts if verdict != "skipped"]
    if len(running) < 2:
        with pytest.raises(LabError, match="Fewer than two"):
            search(verdicts)
        return
    found, tried = search(verdicts)
    assert len(tried) == len(set(tried))
    assert (found.before.verdict, found.after.verdict) == (running[0], running[-1])
    if found.change != "none":
        between = range(int(found.before.version) + 1, int(found.after.version))
        assert found.undecided == tuple(map(str, between))
        assert all(verdicts[position] == "skipped" for position in between)


@pytest.mark.parametrize("turn", [1, 37, 999])
def test_a_thousand_versions_take_a_dozen_builds(turn):
    found, tried = search(["pass"] * turn + ["fail"] * (1000 - turn))
    assert (found.change, found.after.version, found.undecided) == ("broke", str(turn), ()) and len(tried) <= 12


def test_versions_go_by_number_and_the_ends_in_either_order():
    published = ["0.10.0", "0.9.0", "1.0.0", "0.2.0", "1.0.0-next.10", "1.0.0-next.9"]
    assert versions_between(published, "latest", "0.9") == ["0.9.0", "0.10.0", "1.0.0-next.9", "1.0.0-next.10", "1.0.0"]
    with pytest.raises(InputError, match="isn't among the published"):
        versions_between(published, "0.3.0", "1.0.0")


def test_a_fixture_that_no_version_supports_is_bad_usage():
    with pytest.raises(InputError, match="Nothing was judged"):
        bisect(["1", "2"], lambda version: trial_of(version, [result(a="unsupported")], None))


def test_an_error_is_neither_good_nor_bad():
    assert trial_of("1", [result(a="error")], None).verdict == "skipped"
    assert trial_of("1", [result(a="unsupported")], None).verdict == "skipped"
    assert trial_of("1", [result(a="pass"), result(a="fail")], None).verdict == "fail"
    assert trial_of("1", [result(a="pass", b="fail")], "a").verdict == "pass"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["output-after-kill", "-a", "reference"], "no versions to search"),
        (["output-*", "-a", "pydantic"], "a search follows one"),
        (["output-after-kill", "-a", "pydantic", "--check", "bonded"], "Did you mean 'bounded'"),
    ],
)
def test_bad_usage_is_refused_before_any_build(cli, arguments, message):
    done = cli("bisect", *arguments, "--from", "1", "--to", "2")
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.heavy
def test_the_release_that_fixed_output_after_kill(engine, cli, tmp_path):
    done = cli(
        *("bisect", "output-after-kill", "-a", "pydantic", "--from", "0.4.0", "--to", "0.81.0", "--json", "--out", "b"),
        timeout=3600,
    )
    found = json.loads(done.stdout)
    assert (done.returncode, found["change"], found["undecided"]) == (0, "fixed", [])
    # A mirror may list more or fewer of the releases between these two.
    before, after = (int(found[side]["version"].split(".")[1]) for side in ("before", "after"))
    assert 36 <= before < after <= 52
    sides = [verify_bundle(tmp_path / found[side]["bundle"]).result.verdict for side in ("before", "after")]
    assert sides == ["fail", "pass"]
    replayed = cli("replay", found["before"]["bundle"])
    assert f"pydantic {found['before']['version']}" in replayed.stdout and "The verdict repeats" in replayed.stdout


@pytest.mark.heavy
def test_a_version_that_doesnt_install_widens_the_range(engine, cli):
    listed = ("--versions", "0.36.0,0.36.999,0.52.0", "--from", "0.36.0", "--to", "0.52.0")
    done = cli("bisect", "output-after-kill", "-a", "pydantic", *listed, timeout=3600)
    assert done.returncode == 0 and "SKIPPED 0.36.999: doesn't install" in done.stdout
    assert "Fixed after 0.36.0, and in 0.52.0 at the latest" in done.stdout


@pytest.mark.parametrize(
    "ordered",
    [
        ["1.0.55-3", "1.0.55-10", "1.0.55", "1.0.56-0", "1.0.56"],
        ["2026.3.22", "2026.3.23-beta.1", "2026.3.23", "2026.3.23-2", "2026.3.23-10", "2026.3.24"],
    ],
)
def test_a_numbered_build_leads_up_to_its_release_but_corrects_a_dated_one(ordered):
    assert versions_between(ordered[::-1], ordered[0], "latest") == ordered
