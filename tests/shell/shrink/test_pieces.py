"""The parts of the shrinker that need no sandbox."""

from hypothesis import given, settings
from hypothesis import strategies as st

from shellproof.adapters.loading import load_adapter
from shellproof.shell import steps
from shellproof.shell.explore.generator.programs import generate
from shellproof.shell.fixtures.rules import problems
from shellproof.shell.probes.program import probe_fixture
from shellproof.shell.probes.standing import LAST_LOOK
from shellproof.shell.shrink import text
from shellproof.shell.shrink.lists import minimise
from shellproof.shell.shrink.repair import with_steps


@given(st.sets(st.integers(0, 49), max_size=4))
def test_just_the_needed_items_are_kept(needed):
    def first_failing(candidates):
        return next((position for position, each in enumerate(candidates) if needed <= set(each)), None)

    assert minimise(range(50), first_failing) == sorted(needed)


@given(st.text("ab ;&|>'\"\\\n", max_size=30))
def test_splitting_a_command_loses_nothing(command):
    for split in text.SPLITS:
        assert "".join(split(command)).rstrip() == command.rstrip()


def test_an_operator_in_quotes_or_in_a_redirection_splits_nothing():
    assert text.simple_commands("echo 'a;b' 2>&1 | cat && x &") == ["echo 'a;b' 2>&1 | ", "cat && ", "x &"]
    assert text.joined(["echo a | ", "cat && "]) == "echo a | cat"


def test_a_command_takes_its_steps_and_checks_with_it():
    fixture = probe_fixture(["echo a", "echo b"], 10, parallel=True)
    shrunk = with_steps(fixture, [step for step in fixture.steps if step.id != "command-1"])
    assert [(step.id, step.wait) for step in shrunk.steps if isinstance(step, steps.Run)] == [("command-2", True)]
    assert not [each.id for each in (*shrunk.steps, *shrunk.checks) if "command-1" in each.id]
    assert with_steps(fixture, fixture.steps[4:]) is None


@given(st.integers(0, 15), st.randoms(use_true_random=False), st.floats(0, 1))
@settings(derandomize=True, deadline=None, max_examples=25)
def test_any_choice_of_a_programs_steps_gives_a_valid_fixture_or_none(number, chooser, share):
    fixture = generate(1, number, load_adapter("reference").file.capabilities, weight=8).fixture()
    last_look = [step for step in fixture.steps if step.id == LAST_LOOK]
    for wanted in (
        [step for step in fixture.steps if chooser.random() < share],
        [*last_look, steps.Run(id="a", command="true")],
    ):
        repaired = with_steps(fixture, wanted)
        assert repaired is None or not list(problems(repaired))
