"""Which overlapping runs an agent can make in one answer of its model."""

import pytest

from shellproof.adapters.capabilities import Capabilities
from shellproof.shell.steps import Cancel, Look, Run, Start, Wait
from shellproof.shell.steps.order import group_sizes, skipped_steps

AGENT = Capabilities(concurrent=True, calls_in_turns=True, cancel=True, background=True)
LIBRARY = Capabilities(concurrent=True, cancel=True, background=True)
STEPS = {
    "a&": Run(id="a", command="x", wait=False),
    "b&": Run(id="b", command="x", wait=False),
    "c": Run(id="c", command="x"),
    "job": Start(id="job", command="x"),
    "look": Look(id="look"),
    **{f"wait-{run}": Wait(id=f"wait-{run}", run=run) for run in "ab"},
    **{f"cancel-{run}": Cancel(id=f"cancel-{run}", run=run) for run in "ab"},
}


@pytest.mark.parametrize(
    ("script", "first_impossible"),
    [
        ("a& b& look wait-a wait-b c", None),
        ("a& b& cancel-a cancel-b wait-a look wait-b", None),
        ("a& c wait-a", None),
        ("a& look b& wait-a wait-b", "b"),
        ("a& b& wait-a look wait-b", "wait-a"),
        ("a& b& cancel-a wait-a wait-b", "cancel-a"),
        ("a& c look wait-a", "c"),
        ("a& job wait-a", "job"),
    ],
)
def test_an_agent_does_only_what_fits_one_answer(script, first_impossible):
    steps = [STEPS[word] for word in script.split()]
    assert next(iter(skipped_steps(steps, AGENT)), None) == first_impossible
    assert skipped_steps(steps, LIBRARY) == {}


def test_runs_go_together_only_when_nothing_stands_between_them():
    assert group_sizes(STEPS[word] for word in ("a&", "b&", "c")) == {"a": 3, "b": 3, "c": 3}
    assert group_sizes(STEPS[word] for word in ("c", "a&", "look", "b&")) == {"a": 1, "b": 1, "c": 1}
