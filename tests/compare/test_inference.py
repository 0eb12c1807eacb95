import sys
from fractions import Fraction

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import DescrStatsW

from shellproof.compare import inference
from shellproof.errors import LabError


def paired(wins, losses, ties):
    return [Fraction(1)] * wins + [Fraction(-1)] * losses + [Fraction(0)] * ties


@pytest.mark.parametrize(("good", "cases"), [(0, 1), (3, 3), (7, 20), (81, 263), (0.5, 1), (2.25, 3)])
def test_the_interval_of_a_rate_is_wilsons(good, cases):
    # Its ends are the rates that the score test just fails to reject.
    rate, spread = good / cases, stats.norm.ppf(0.975) ** 2 / cases
    expected = sorted(numpy.roots([1 + spread, -(2 * rate + spread), rate**2]))
    assert inference.rate_interval(good / cases, cases) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(("wins", "losses", "ties"), [(9, 1, 10), (3, 3, 0), (0, 6, 2), (121, 59, 134)])
def test_single_runs_give_mcnemars_exact_test(wins, losses, ties):
    expected = mcnemar([[ties, wins], [losses, 0]], exact=True).pvalue
    assert inference.sign_flip_p(paired(wins, losses, ties)) == pytest.approx(expected)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(-4, 4), min_size=2, max_size=8))
def test_repeats_give_scipys_permutation_test(quarters):
    expected = stats.permutation_test((quarters,), numpy.sum, permutation_type="samples").pvalue
    assert inference.sign_flip_p([Fraction(each, 4) for each in quarters]) == pytest.approx(expected)


def test_the_sampled_test_is_near_the_exact_one(monkeypatch):
    exact = inference.sign_flip_p(paired(14, 6, 3))
    monkeypatch.setattr(inference, "_MOST_EXACT_STEPS", 0)
    assert inference.sign_flip_p(paired(14, 6, 3)) == pytest.approx(exact, abs=0.01)


def test_the_interval_of_a_difference_is_walds_with_half_a_case_in_each_cell():
    weighted = DescrStatsW(numpy.array([1, -1, 0]), weights=[9.5, 1.5, 11])
    expected = stats.norm.interval(0.95, weighted.mean, weighted.std / 22**0.5)
    assert inference.difference_interval(paired(9, 1, 10)) == pytest.approx(expected)


def test_holm():
    p_values = [0.04, 0.001, 0.03, 0.8, 0.03]
    assert inference.holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize("comparisons", [1, 3, 6])
def test_the_fewest_cases_that_can_show_a_winner(comparisons):
    needed = inference.fewest_cases(comparisons)
    best = [inference.sign_flip_p(paired(cases, 0, 0)) * comparisons for cases in (needed, needed - 1)]
    assert best[0] < 0.05 <= best[1]


def test_without_scipy_an_interval_is_missing_and_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    assert inference.rate_interval_if_possible(0.5, 4) is None
    with pytest.raises(LabError, match=r"pip install '\.\[compare\]'"):
        inference.rate_interval(0.5, 4)
