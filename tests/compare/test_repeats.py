import itertools
import statistics

import pytest

from shellproof.compare.repeats import pass_at_k


@pytest.mark.parametrize("counts", [[(2, 5)], [(0, 4), (4, 4), (1, 3)]])
def test_the_estimates_are_the_means_over_every_choice_of_k_runs(counts):
    found = pass_at_k(counts)
    assert [each.k for each in found] == list(range(1, max(runs for _, runs in counts) + 1))
    for each in found:
        choices = [
            list(itertools.combinations([n < won for n in range(runs)], each.k))
            for won, runs in counts
            if runs >= each.k
        ]
        for value, (low, high), judge in (
            (each.pass_at_k, each.pass_at_k_interval, any),
            (each.pass_all_k, each.pass_all_k_interval, all),
        ):
            assert value == pytest.approx(statistics.mean(statistics.mean(map(judge, own)) for own in choices))
            assert 0 <= low <= value <= high <= 1 and low < high and each.cases == len(choices)


def test_no_judged_run_gives_no_estimate():
    assert pass_at_k([]) == []
