import numpy as np
import pytest
from scipy import stats

import pggirl
from pggirl.core import describe


def test_equal_groups_give_the_t_interval_of_their_means(rng):
    values = rng.normal(size=(12, 4))
    estimate = describe.clustered_mean(values.ravel(), np.repeat(np.arange(12), 4))
    expected = stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected))


def test_a_difference_of_lopsided_estimates_takes_the_margins_that_face_each_other():
    first, second = describe.Estimate(10, 7, 15), describe.Estimate(2, -10, 6)
    assert first.minus(second) == (8, 8 - 5, 8 + 13)  # 3 with 4, and 5 with 12
    assert second.minus(first) == (-8, -8 - 13, -8 + 5)


def test_one_unit_gives_no_interval():
    assert f"{describe.clustered_mean(np.ones(3), np.zeros(3, int)):.1f}" == "1.0 (no interval)"


def test_a_mean_refuses_units_by_series(simulated):
    with pytest.raises(pggirl.DataError, match="a unit for each value"):
        pggirl.clustered_mean(simulated.own, simulated.units)


def test_a_mean_refuses_a_missing_unit():
    with pytest.raises(pggirl.DataError, match="a unit for each value"):
        pggirl.clustered_mean([1, 2, 3], [1, np.nan, 2])


@pytest.mark.parametrize(
    ("shares", "endowment", "levels"),
    [
        ([0, 0.3, 1], 10, 11),
        ([0, 0.33, 0.67], 3, 4),
        ([0, 1, 1], 1, 2),
        ([0, 1] * 50 + [0.5], 3, 4),
        ([0, 0.35, 1], 1, 21),
        ([0, 0.35, 1], 2, 21),
    ],
)
def test_only_whole_tokens_are_levels(shares, endowment, levels):
    panel = pggirl.Panel.from_arrays([shares], [shares]).assign(endowment=endowment)
    assert describe.contribution_levels(panel) == levels


@pytest.mark.parametrize("sizes", [[24, 24, 4, 4, 4, 4], [24, 8, 8, 4], [40] + [4] * 15])
def test_intervals_cover_with_unequal_groups(rng, sizes):
    units, draws = np.repeat(range(len(sizes)), sizes), 1000
    values = rng.normal(0, 0.15, (draws, len(sizes)))[:, units] + rng.normal(
        0, 0.2, (draws, len(units))
    )
    _, low, high = np.transpose([describe.clustered_mean(each, units) for each in values])
    three_errors = 3 * np.sqrt(0.95 * 0.05 / draws)
    assert np.mean((low < 0) & (high > 0)) == pytest.approx(0.95, abs=three_errors)
