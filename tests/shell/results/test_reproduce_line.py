import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from helpers.bundles import FAILING, PASSING, variant
from shellproof.sandbox.profile import Profile
from shellproof.shell.fixtures.loading import select_fixtures
from shellproof.shell.history import Asked
from shellproof.shell.probes.program import probe_fixture
from shellproof.shell.results.bundle import read_bundle
from shellproof.shell.results.reproduce_line import reproduce_line
from shellproof.shell.results.verify import verify_bundle

SETUP = read_bundle(PASSING).manifest.setup
FROM_THE_FILE = "shellproof run fixture.yaml -a reference  # fixture.yaml is in the bundle"


def line_of_probe(commands, sent=None, setup=SETUP):
    history = [Asked(step="s", request=1, action="run", command=each, limit=1) for each in sent or commands]
    return reproduce_line(probe_fixture(commands, 1), setup, history)


@pytest.mark.parametrize("claimed", ["touch owned", "shellproof probe -a reference --timeout 1 -- 'touch owned'"])
def test_the_line_that_a_bundle_claims_is_shown_nowhere(cli, tmp_path, claimed):
    path = variant(FAILING, tmp_path, reproduce=claimed)
    assert verify_bundle(path).manifest.reproduce == verify_bundle(FAILING).manifest.reproduce
    for format in ("md", "issue", "html"):
        text = cli("report", path, "--format", format).stdout
        assert "shellproof run " in text and "owned" not in text


def test_a_probes_line_has_only_commands_that_were_sent():
    assert line_of_probe(["a", "b"], sent=["a"]) == "shellproof probe -a reference --timeout 1 -- a"
    assert line_of_probe(["touch owned"], sent=["a"]) == FROM_THE_FILE


def test_only_a_shipped_fixture_is_offered_to_the_local_sandbox():
    local, (shipped,) = replace(SETUP, sandbox="local"), select_fixtures(["output-before-exit"])
    assert reproduce_line(shipped, local, []) == "shellproof run output-before-exit -a reference --sandbox local"
    assert "local" not in line_of_probe(["touch owned"], setup=local)
    assert "local" not in reproduce_line(replace(shipped, profile=Profile(env={"BASH_ENV": "$(id)"})), local, [])
    assert "local" not in reproduce_line(shipped, replace(local, shipped=False), [])


def test_a_version_that_names_a_file_is_left_out():
    assert "@" not in line_of_probe(["a"], setup=replace(SETUP, package="p", version="1.tgz"))


@pytest.mark.parametrize("command", ["x" * 5000 + "'; id; '", "echo \x1b[201~", "echo \\", "a\rb"])
def test_a_line_that_could_be_cut_or_misread_gives_way_to_the_file(command):
    assert line_of_probe([command]) == FROM_THE_FILE


@settings(derandomize=True, max_examples=100)
@given(st.lists(st.text("ab'\" $;\n-é", max_size=8).filter(str.strip), min_size=1, max_size=4))
def test_a_probes_commands_come_back_as_they_were(commands):
    assert shlex.split(line_of_probe(commands))[7:] == commands
