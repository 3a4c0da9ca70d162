"""The estimator, against SciPy and statsmodels on each kind of design."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.regression.linear_model import OLS, WLS

import pggirl
from pggirl.lab.effects import estimate, group_means, t_test
from pggirl.lab.outcomes import starters
from pggirl.lab.regression import regression

PAIR = np.array([-1.0, 1.0])


def between(*arms):
    """Each group in one cell."""
    cells = np.repeat(range(len(arms)), [len(arm) for arm in arms])
    return group_means(np.concatenate(arms), np.arange(len(cells)), cells, len(arms))


def numbers(effect):
    return [effect.low, effect.high, effect.p]


def of_scipy(test, scale=1):
    return [*(scale * np.array(test.confidence_interval())), test.pvalue]


def test_a_group_counts_once_however_large():
    means = group_means(
        np.array([1, 2, 6, np.nan, 9.0]), np.array([0, 0, 0, 1, 1]), np.zeros(5, int), 1
    )
    assert estimate(means, np.ones(1)).difference == 6


@pytest.mark.parametrize(
    ("sizes", "ranks"), [((5, 7), "exact"), ((2, 2), "exact"), ((60, 50), "asymptotic")]
)
def test_between_groups_it_is_welch_and_mann_whitney(rng, sizes, ranks):
    a, b = rng.normal(size=sizes[0]), rng.normal(1, 3, sizes[1])
    effect = estimate(between(a, b), PAIR, [PAIR])
    assert numbers(effect) == pytest.approx(of_scipy(stats.ttest_ind(b, a, equal_var=False)))
    assert effect.p_rank == pytest.approx(stats.mannwhitneyu(a, b, method=ranks).pvalue)
    assert "Welch" in effect.test


def test_within_groups_it_is_the_paired_test_on_those_that_have_both(rng):
    means = rng.normal(size=(12, 2))
    means[:2, 0] = means[2, 1] = np.nan
    effect = estimate(means, PAIR, [PAIR])
    assert numbers(effect) == pytest.approx(of_scipy(stats.ttest_rel(means[3:, 1], means[3:, 0])))
    assert effect.p_rank == pytest.approx(stats.wilcoxon(means[3:, 1], means[3:, 0]).pvalue)
    assert (effect.groups, effect.unpaired, effect.test) == (9, 3, "the paired t test")


@pytest.mark.parametrize("scale", [1, 0.5], ids=["difference in differences", "crossover"])
def test_two_sets_of_groups_with_two_cells_each_is_welch_on_their_changes(rng, scale):
    first, second = rng.normal(size=(11, 2)), rng.normal(size=(6, 2))
    means = np.full((17, 4), np.nan)
    means[:11, :2], means[11:, 2:] = first, second
    effect = estimate(means, scale * np.array([1, -1, -1, 1]))
    welch = stats.ttest_ind(second @ PAIR, first @ PAIR, equal_var=False)
    assert numbers(effect) == pytest.approx(of_scipy(welch, scale))


def test_a_two_by_two_has_the_errors_of_a_centred_regression_with_hc2(rng):
    sizes = [4, 9, 6, 13]
    cells = [rng.normal(0, spread, size) for spread, size in enumerate(sizes, start=1)]
    a, b = np.array([-0.5, -0.5, 0.5, 0.5]), np.array([-0.5, 0.5, -0.5, 0.5])
    x = np.repeat(np.column_stack([a, b, a * b, np.ones(4)]), sizes, axis=0)
    fit = OLS(np.concatenate(cells), x).fit(cov_type="HC2")
    for term, weights in enumerate([a, b, 4 * a * b]):
        effect = estimate(between(*cells), weights)
        assert effect[:2] == pytest.approx((fit.params[term], fit.bse[term]))


def test_rank_tests_with_ties_are_exact(rng):
    everything = stats.PermutationMethod(n_resamples=np.inf)
    for _ in range(5):
        a, b = rng.integers(4, size=6) / 10, rng.integers(1, 5, size=6) / 10
        expected = stats.mannwhitneyu(a, b, method=everything).pvalue
        assert estimate(between(a, b), PAIR).p_rank == pytest.approx(expected)
        expected = stats.wilcoxon((b - a).round(9), method=everything).pvalue
        assert estimate(np.column_stack([a, b]), PAIR).p_rank == pytest.approx(expected)


def test_arms_that_do_not_vary_have_a_rank_test_and_no_t_test():
    effect = estimate(between(np.zeros(7), np.full(7, 0.1) * 3), PAIR)
    assert effect.p_rank == pytest.approx(2 / 3432)
    assert np.isnan(numbers(effect)).all()


def test_an_arm_of_two_has_one_degree_of_freedom_and_an_arm_of_one_no_test(rng):
    effect = estimate(between([0, 0.01], rng.normal(size=10)), PAIR)
    assert effect.high - effect.difference == pytest.approx(
        stats.t.ppf(0.975, 1) * effect.standard_error
    )
    lone = estimate(between([1.0], [2.0, 6.0]), PAIR)
    assert lone.difference == 3
    assert np.isnan([*numbers(lone), lone.p_rank]).all()


def test_slopes_are_those_with_a_dummy_per_cell_and_round_and_twins_are_not_identified(rng):
    rows = pggirl.simulate(40, 3).to_frame()
    panel = pggirl.Panel(rows.assign(matching_group=rows["group"].replace("1", "2")))
    cell, units = panel.units % 2, panel.units[panel.owner]
    x, y = rng.normal(size=(2, 120)) + panel.rounds * cell[panel.owner]
    terms = pd.DataFrame({"x": x, "twin": 2 * x, "round": panel.rounds})
    table = regression(y, terms, panel, cell).set_index("term")
    dummies = pd.get_dummies(10 * cell[panel.owner] + panel.rounds, dtype=float).assign(x=x)
    fit = WLS(y, dummies, 1 / np.bincount(units)[units]).fit(
        cov_type="cluster", cov_kwds={"groups": units}, use_t=True
    )
    rest = WLS(x, dummies.drop(columns="x"), fit.model.weights).fit().wresid
    shares = np.bincount(units, rest**2) / np.sum(rest**2)
    slope, error, freedom = fit.params["x"], fit.bse["x"], 1 / np.sum(shares**2) - 1
    interval = stats.t.interval(0.95, freedom, slope, error)
    expected = [slope, error, *interval, 2 * stats.t.sf(abs(slope / error), freedom)]
    assert list(table.loc["x", "estimate":"p"]) == pytest.approx(expected)
    assert table.loc[["twin", "round"], "estimate"].isna().all()


@pytest.mark.parametrize("share", [0.005, 0.02])
def test_a_slope_on_a_few_events_is_seldom_significant_by_chance(rng, share):
    panel, n_panels, three_errors = pggirl.simulate(48, 10), 100, 0.065
    events = (pd.DataFrame({"x": rng.random(480) < share}) for _ in range(n_panels))
    p = [regression(rng.normal(size=480), x, panel, 0 * panel.units)["p"][0] for x in events]
    assert np.mean(np.less(p, 0.05)) < 0.05 + three_errors


def test_first_round_thresholds_are_inclusive():
    alone = [pggirl.Panel.from_arrays([[own]], [[own]]) for own in (0.1, 0.15, 0.85, 0.3 * 3)]
    assert [starters(each)["count"].argmax() for each in alone] == [0, 1, 1, 2]


def test_a_cell_of_two_among_several_leaves_the_freedom_of_equal_variances():
    sizes = np.array([2, 3, 3, 3])
    freedom = t_test(1.0, np.array([0.25, 1 / 3, 1 / 3, 1 / 3]), sizes, 2)[1]
    assert freedom == pytest.approx((1 / 2 + 1) ** 2 / (1 / 4 + 3 / 18))
