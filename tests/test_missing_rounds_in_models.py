"""Regressions and learning rules on panels in which rounds are missing."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit, softmax

import pggirl
from pggirl import BayesianTypes, CLasso, FiniteMixture, Panel, fit_learning_model
from pggirl.baselines.lagged import Lagged

ROUNDING = 1e-10
MONTE_CARLO = 0.02
# Series with no decision, at both ends of the panel, and with one.
ROUNDS_SEEN = {0: [2, 4, 6], 119: [9], 50: [5, 6]}


@pytest.fixture(scope="module")
def gappy(simulated):
    keep = np.random.default_rng(0).random(simulated.n_observations) > 0.2
    for series, rounds in ROUNDS_SEEN.items():
        rows = simulated.owner == series
        keep[rows] = np.isin(simulated.rounds[rows], rounds)
    return Panel(simulated.to_frame()[keep])


def with_earlier_rounds(panel, count):
    """The rows whose last `count` rounds are there, by joining on the round's number."""
    rows = joined = panel.to_frame()[["participant", "round", "own", "others", "matching_group"]]
    for lag in range(1, count + 1):
        earlier = rows.assign(round=rows["round"] + lag)
        joined = joined.merge(earlier, on=["participant", "round"], suffixes=("", f"_{lag}"))
    return joined


def test_a_decision_follows_an_observed_round(gappy):
    data, rows = Lagged.of(gappy), with_earlier_rounds(gappy, 1)
    np.testing.assert_array_equal(
        np.column_stack([data.own, data.own_lag, data.others_lag, data.step + 1]),
        rows[["own", "own_1", "others_1", "round"]],
    )
    sums = rows.groupby("participant")["own"].sum().reindex(gappy.participants, fill_value=0)
    np.testing.assert_allclose(data.totals(data.own), sums)


def test_one_classo_group_is_the_fixed_effects_regression(gappy):
    with pytest.warns(pggirl.PggirlWarning, match="too few rounds in a row"):
        model = CLasso(1).fit(gappy)
    theirs = smf.ols("own ~ others_1 + round + C(participant)", with_earlier_rounds(gappy, 1)).fit()
    np.testing.assert_allclose(model.coef_[0], theirs.params[["others_1", "round"]])
    table = CLasso(3).fit(gappy, warn=False).to_frame()
    assert np.array_equal(table["classified"], gappy.n_decisions > 1)
    assert not table.loc[list(ROUNDS_SEEN), "constant"].any()


@pytest.mark.parametrize(
    ("model", "tolerance"),
    [(FiniteMixture(n_init=1), ROUNDING), (BayesianTypes(2, n_draws=50, n_burn=0), MONTE_CARLO)],
)
def test_without_decisions_the_posterior_is_the_prior(gappy, model, tolerance):
    model.fit(gappy, warn=False)
    np.testing.assert_allclose(model.posterior_[[0, -1]], [model.shares_] * 2, atol=tolerance)
    assert "no two rounds in a row" in model.flags_[0]
    assert not pd.concat([model.to_frame().isna().any(), model.estimates().isna().any()]).any()


def test_the_mixtures_forecasts_multiply_to_its_likelihood(gappy):
    model = FiniteMixture(n_init=1).fit(gappy, warn=False)
    levels = np.rint(with_earlier_rounds(gappy, 1)["own"] * 20).astype(int)
    forecast = np.log(model.predict_levels(gappy)[np.arange(len(levels)), levels])
    assert (forecast.sum(), forecast.mean()) == pytest.approx(
        (model.log_likelihood_, model.score(gappy))
    )
    np.testing.assert_allclose(model.predict_proba(gappy[[0]]), [model.shares_])


def by_loop(model, params, panel):
    """Predictions for the rounds that follow two observed ones, one person at a time."""
    expected = []
    for _, rows in panel.to_frame().groupby("participant", sort=False):
        seen = {row.round: (row.own, row.others) for row in rows.itertuples()}
        aim, scores = params.get("p1"), np.zeros(21)
        for t, (own, others) in seen.items():
            if model == "re":
                aim = softmax(params["lambda"] * scores) @ np.linspace(0, 1, 21)
            if model == "mcc" and t - 1 in seen:
                a, k = seen[t - 1]
                aim = expit(np.dot([params[f"alpha{i}"] for i in (1, 2, 3, 4)], [k, 1, a, a * k]))
            if t - 1 in seen and t - 2 in seen:
                expected.append(aim)
            reward = 1 - own + 0.4 * (own + 3 * others)
            if model == "re":
                scores *= 1 - params["phi"]
                scores[round(20 * own)] += params["phi"] * reward
            if model == "bm" or (model == "directional" and t - 1 in seen):
                up = own >= (params["X"] if model == "bm" else seen[t - 1][0])
                push = np.tanh(params["beta"] * (reward - params["A"])) * (1 if up else -1)
                aim += push * (1 - aim if push > 0 else aim)
    return np.array(expected)


@pytest.mark.parametrize("model", ["mcc", "bm", "re", "directional"])
def test_rules_equal_a_plain_loop(gappy, model):
    fit = fit_learning_model(gappy, model, n_init=1, n_bootstrap=5, warn=False)
    expected, own = by_loop(model, fit.params, gappy), with_earlier_rounds(gappy, 2)["own"]
    np.testing.assert_allclose(fit.predict(gappy), expected, atol=ROUNDING)
    assert (fit.mse, fit.score(gappy)) == pytest.approx([np.mean((own - expected) ** 2)] * 2)
    assert len(fit.held_out_errors) == fit.n_decisions == len(own)


def test_the_response_slope_has_the_jackknifes_interval(gappy):
    rows = with_earlier_rounds(gappy, 2)
    groups = rows["matching_group"]
    slope = np.polyfit(rows["others_1"], rows["own"], 1)[0]
    without = [
        np.polyfit(*rows.loc[groups != g, ["others_1", "own"]].T.values, 1)[0] for g in set(groups)
    ]
    t_29 = 2.0452296
    margin = t_29 * np.sqrt(29 * np.mean((without - slope) ** 2))
    x = rows[["others_1"]].assign(constant=1)
    ours, alone = (
        pggirl.jackknife_regression(rows["own"], x, g) for g in (groups, np.zeros(len(rows)))
    )
    assert ours["others_1"] == pytest.approx((slope, slope - margin, slope + margin))
    assert alone["others_1"].high == np.inf


@pytest.mark.parametrize(
    "fit",
    [
        CLasso(2).fit,
        FiniteMixture().fit,
        BayesianTypes().fit,
        lambda p: fit_learning_model(p, "cc"),
    ],
)
def test_a_panel_without_two_rounds_in_a_row_is_refused(simulated, fit):
    with pytest.raises(pggirl.DataError):
        fit(Panel(simulated.to_frame().query("round % 2 == 1")))
