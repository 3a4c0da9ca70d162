import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import pggirl

SIX_DIGITS = 1e-6


@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (1995, 1), (1e6, 1), (0, 1e6), (0, 1e-6)])
def test_intervals_are_those_of_refits_whatever_a_columns_origin_and_unit(rng, origin, unit):
    units, x = np.arange(120) // 10, pd.DataFrame(rng.normal(size=(120, 2)), columns=["a", "b"])
    y, design = x["a"] + x["b"] + rng.normal(size=120), sm.add_constant(x)
    slopes = sm.OLS(y, design).fit().params
    refits = pd.DataFrame(sm.OLS(y[units != u], design[units != u]).fit().params for u in range(12))
    ends = slopes + stats.t.ppf(0.975, 11) * np.sqrt(((refits - slopes) ** 2).sum() * 11 / 12)
    found = pggirl.jackknife_regression(y, x.assign(b=origin + unit * x["b"]), units)
    assert [found["a"].high, found["b"].high * unit] == pytest.approx(list(ends[1:]), SIX_DIGITS)


def test_twins_and_what_rests_on_one_unit_have_no_interval(rng):
    units, (y, a, b) = np.arange(120) // 10, rng.normal(size=(3, 120))
    x = pd.DataFrame({"a": a, "b": b, "twin": 2 * b, "lone": units == 0, "never": 0})
    found = pggirl.jackknife_regression(y, x, units)
    assert [name for name in x if np.isfinite(found[name].high)] == ["a"]
    against_one = pggirl.jackknife_regression(y, pd.DataFrame({"treated": units > 0}), units)
    assert against_one["treated"].high == np.inf


def test_a_regression_refuses_a_missing_regressor_and_units_by_series(simulated):
    lagged, units = pd.DataFrame({"x": simulated.lag(simulated.others)}), simulated.units
    for x, by in [(lagged, units[simulated.owner]), (lagged.fillna(0), units)]:
        with pytest.raises(pggirl.DataError, match="the same rows"):
            pggirl.jackknife_regression(simulated.own, x, by)


def test_rounded_shares_stand_for_the_constant(rng):
    shares = pd.DataFrame(rng.dirichlet([1, 1, 1], 120)).round(6)
    assert list(pggirl.jackknife_regression(rng.random(120), shares, np.arange(120))) == [0, 1, 2]
