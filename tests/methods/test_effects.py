import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower

import pggirl
from pggirl.methods import effects

DRAWS = 300
THREE_SAMPLING_ERRORS = 0.038


def test_between_groups_it_is_welch_and_mann_whitney_on_the_groups_means(rng):
    values, units = rng.normal(size=48), np.arange(48) // 4
    row = effects.contrasts(values, pd.Categorical(np.where(units < 5, "a", "b")), units).iloc[0]
    a, b = np.split(values.reshape(-1, 4).mean(axis=1), [5])
    welch = stats.ttest_ind(b, a, equal_var=False)
    expected = [b.mean() - a.mean(), *welch.confidence_interval(), welch.pvalue]
    assert list(row[2:]) == pytest.approx([*expected, stats.mannwhitneyu(a, b).pvalue])


def test_within_groups_it_is_the_paired_t_test_and_wilcoxon(rng):
    values, rich = rng.normal(size=(9, 4)), np.tile([0, 0, 0, 1], 9)
    row = effects.contrasts(values.ravel(), pd.Categorical(rich), np.arange(36) // 4).iloc[0]
    gaps = values[:, 3] - values[:, :3].mean(axis=1)
    paired = stats.ttest_1samp(gaps, 0)
    expected = [gaps.mean(), *paired.confidence_interval(), paired.pvalue]
    assert list(row[2:]) == pytest.approx([*expected, stats.wilcoxon(gaps).pvalue])


def test_intervals_cover_with_five_groups_an_arm_of_unequal_size(rng):
    units = np.repeat(np.arange(10), [4, 8, 12, 4, 16, 4, 4, 8, 20, 12])
    arms, covered = pd.Categorical(units >= 5), []
    for _ in range(DRAWS):
        values = rng.beta(2, 4, 10)[units] + rng.normal(0, 0.2, len(units)) + 0.1 * (units >= 5)
        row = effects.contrasts(values, arms, units).iloc[0]
        covered.append(row["low"] < 0.1 < row["high"])
    assert np.mean(covered) == pytest.approx(0.95, abs=THREE_SAMPLING_ERRORS)


def test_an_arm_of_one_group_has_a_difference_and_no_test():
    units = np.arange(5)
    table = effects.contrasts(np.array([1.0, 2, 4, 6, 9]), pd.Categorical(list("aabbc")), units)
    assert list(table["difference"]) == [3.5, 7.5, 4]
    assert list(table["p"].notna()) == [True, False, False]


def test_regression_errors_are_the_cluster_sandwich_and_twins_are_not_identified(rng):
    x, y, units = rng.normal(size=60), rng.normal(size=60), np.arange(60) // 6
    table = effects.regression(y, pd.DataFrame({"x": x, "twin": 2 * x}), units).set_index("term")
    centred = x - x.mean()
    slope = centred @ y / (centred @ centred)
    scores = np.bincount(units, centred * (y - y.mean() - slope * centred))
    error = np.sqrt(scores @ scores * 10 / 9 * 59 / 58) / (centred @ centred)
    assert list(table.loc["x", ["estimate", "standard_error"]]) == pytest.approx([slope, error])
    assert np.isnan(table.loc["twin", "estimate"])


def test_power_agrees_with_the_t_test_and_ignores_the_pilots_own_effect():
    panel = pggirl.simulate(240, 6)
    spread = pd.Series(panel.mean_own).groupby(panel.units).mean().std()
    exact = [TTestIndPower().power(0.1 / spread, n, 0.05) for n in (10, 20, 40)]
    resampling_error = 0.025
    assert list(pggirl.power(panel, 0.1)["power"]) == pytest.approx(exact, abs=resampling_error)
    arm = panel.units[panel.owner] % 2
    shifted = panel.assign(own=(panel.own + arm) / 2, arm=arm)
    assert list(pggirl.power(shifted, 0.05, by="arm")["power"]) == pytest.approx(
        exact, abs=resampling_error
    )
    assert pggirl.power(panel, 0, [20])["power"].item() == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize(
    ("people", "options", "message"),
    [
        (16, {}, "at least 5 matching groups"),
        (40, {"effect": 2}, "effect"),
        (40, {"groups": [1]}, "groups"),
    ],
)
def test_power_refuses(people, options, message):
    with pytest.raises(pggirl.PggirlError, match=message):
        pggirl.power(pggirl.simulate(people, 3), **({"effect": 0.1} | options))
