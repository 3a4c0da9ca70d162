"""What the public functions make of arguments that are nearly right."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import pggirl
from pggirl import HIQL, ExperienceHIQL

UNEQUAL_BINS = HIQL(edges=[0, 0.05, 0.3, 0.7, 0.95, 1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: pggirl.cross_validate(ExperienceHIQL(), p), "takes HIQL, not ExperienceHIQL"),
        (lambda p: pggirl.bootstrap_intentions(ExperienceHIQL(), p), "takes HIQL"),
        (lambda p: pggirl.fit_by_cluster(ExperienceHIQL(), p, p.units % 2), "takes HIQL"),
        (lambda p: pggirl.intention_tests(p, ExperienceHIQL()), "takes HIQL"),
        (lambda p: pggirl.vary_intentions(p, {}, ExperienceHIQL()), "takes HIQL"),
        (lambda p: pggirl.compare_rules(p, []), "takes Mapping"),
        (lambda p: pggirl.cluster_profiles(p, pggirl.lcp_types(p)), "from 0"),
        (lambda p: pggirl.fit_by_cluster(HIQL(), p, [0, 1]), "one label for each"),
        (lambda p: pggirl.fit_by_cluster(HIQL(), p, p.units % 2 + 1), "Tables count from 1"),
        (lambda p: pggirl.ResponseTypes(by=p.units % 2).fit(p), "names of columns"),
        (lambda p: p.take(p.participants[:3]), "np.isin"),
        (lambda p: pggirl.compare_treatments(p, p.units % 2, pggirl.lcp_types(p)), "from 0"),
        (lambda p: pggirl.held_out_contest(p, {"mine": UNEQUAL_BINS}), "equal bins"),
        (lambda p: pggirl.held_out_contest(p, ["History logit"], hiql=UNEQUAL_BINS), "equal bins"),
        (lambda p: pggirl.held_out_contest(p, HIQL()), "a list of names"),
        (lambda p: pggirl.held_out_contest(p, {"mine": HIQL}), "an instance"),
        (lambda p: pggirl.held_out_contest(p, hiql=ExperienceHIQL()), "takes HIQL"),
        (lambda p: pggirl.held_out_contest(p, n_clusters=0), "at least 1"),
        (lambda p: pggirl.splits(p.to_frame()), "Expected a Panel"),
    ],
)
def test_the_wrong_kind_is_named(simulated, call, message):
    with pytest.raises(pggirl.PggirlError, match=message):
        call(simulated)


def test_labels_may_be_a_list(simulated):
    labels = simulated.units % 3
    profiles = (pggirl.cluster_profiles(simulated, each) for each in (labels, list(1.0 * labels)))
    pd.testing.assert_frame_equal(*profiles)


def test_slopes_have_a_constant_whether_or_not_it_is_given(rng):
    x, units = pd.DataFrame({"x": rng.random(200)}), rng.integers(20, size=200)
    y = 0.5 + rng.normal(0, 0.1, 200)
    slope = sm.OLS(y, sm.add_constant(x)).fit().params["x"]
    for columns in (x, x.to_numpy(), x.assign(one=1)):
        first, _ = pggirl.jackknife_regression(y, columns, units).values()
        assert first.value == pytest.approx(slope)


def test_one_channel_needs_no_list(simulated):
    named, listed = (pggirl.DTWClustering(2, channels=c).fit(simulated) for c in ("own", ["own"]))
    assert list(named.labels_) == list(listed.labels_)


def test_rows_in_different_orders_are_refused(rng):
    rows = pd.DataFrame({"y": rng.random(40), "x": rng.random(40), "unit": range(40)})
    with pytest.raises(pggirl.DataError, match="different orders"):
        pggirl.jackknife_regression(rows["y"], rows.sort_values("x")[["x"]], rows["unit"])


@pytest.mark.parametrize("names", [[f"cc{i}" for i in range(21)], np.linspace(0, 1, 5)])
def test_a_pivoted_strategy_table_is_read_from_low_to_high(names):
    long = pd.DataFrame({"who": 1, "entry": names, "give": range(len(names))})
    table = long.pivot(index="who", columns="entry", values="give")
    assert list(pggirl.strategy_types(table)) == ["conditional cooperator"]
