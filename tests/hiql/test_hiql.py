import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.signal import find_peaks
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import pggirl
from pggirl import HIQL, Panel
from pggirl.beyond import selection
from pggirl.core.bins import bin_edges, to_bins
from pggirl.hiql.decisions import Decisions

ROUNDING = 1e-9
RECOVERY = 0.04
PRINTED_DIGIT = 0.01
PAPER_GAIN, EXACT_GAIN = 0.07, 0.02
PROTOCOLS = ["exact", "paper"]


def test_bins_are_closed_on_the_left_despite_rounding():
    for n_bins in range(2, 22):
        tokens = np.arange(61)
        expected = np.minimum(tokens * n_bins // 60, n_bins - 1)
        assert np.array_equal(to_bins(tokens / 3 / 20, bin_edges(n_bins)), expected)


def test_the_state_is_the_round_before():
    panel = Panel.from_arrays([[0, 0.5, 1], [1, 0]], [[0.3, 0.7, 0.9], [0.1, 0.5]])
    decisions = Decisions.of(panel, bin_edges(5))
    assert list(decisions.state) == [1, 3, 0]
    assert list(decisions.action) == [2, 4, 0]
    assert list(decisions.next_state) == [3, 4, 2]


def test_one_intention_is_the_table_of_frequencies(simulated):
    decisions = Decisions.of(simulated, bin_edges(5))
    counts = pd.crosstab(decisions.state, decisions.action).to_numpy() + 0.1
    model = HIQL(1).fit(simulated)
    np.testing.assert_allclose(
        model.policy_[0], counts / counts.sum(1, keepdims=True), atol=ROUNDING
    )
    log_likelihood = np.log(model.policy_[0, decisions.state, decisions.action]).sum()
    assert model.log_likelihood_ == pytest.approx(log_likelihood)
    assert model.aic(simulated) == pytest.approx(40 - 2 * log_likelihood)
    assert model.bic(simulated) == pytest.approx(20 * np.log(len(decisions)) - 2 * log_likelihood)


@pytest.mark.parametrize("switching", [True, False])
@pytest.mark.parametrize("pseudocount", [0, 0.1, 5])
@pytest.mark.parametrize("k", [2, 4])
def test_the_exact_objective_never_falls(simulated, k, pseudocount, switching):
    model = HIQL(k, pseudocount=pseudocount, switching=switching, n_init=1, tol=0, max_iter=200)
    model.fit(simulated, warn=False)
    assert model.n_iter_ == 200
    assert np.diff(model.objective_).min() > -ROUNDING
    assert model.log_likelihood_ == pytest.approx(model.score_samples(simulated).sum())
    estimated = [model.policy_, model.initial_, *[model.transition_] * switching]
    prior = pseudocount * sum(np.log(each).sum() for each in estimated)
    assert model.objective_[-1] == pytest.approx(model.log_likelihood_ + prior, abs=ROUNDING)


def test_known_intentions_are_recovered_from_simulated_play():
    everyone = pggirl.simulate(4000, 12, seed=3)
    panel = everyone.take(everyone.first("true_type") == "threshold switcher")
    model = HIQL(2).fit(panel)
    np.testing.assert_allclose(model.transition_, [[0.8, 0.2], [0, 1]], atol=RECOVERY)
    keeps = panel.column("true_intention")[panel.steps > 0] == "keep"
    assert np.mean(model.predict(panel) == keeps) > 1 - RECOVERY
    assert np.mean(model.predict_proba(panel).argmax(1) == keeps) > 1 - RECOVERY


@pytest.mark.parametrize("own_lag", [False, True])
def test_a_model_is_recovered_from_its_own_samples(own_lag):
    panel = pggirl.simulate(3000, 20)
    truth = HIQL(1 if own_lag else 2, n_bins=3, own_lag=own_lag, n_init=3).fit(panel)
    replay = truth.sample(panel, 1)
    again = clone(truth).fit(replay)
    often = again.state_counts_ > 3000
    assert replay.simulated
    np.testing.assert_allclose(again.policy_[:, often], truth.policy_[:, often], atol=RECOVERY)
    np.testing.assert_allclose(again.transition_, truth.transition_, atol=RECOVERY)


def test_the_papers_first_intention_peaks_with_the_action(simulated):
    model = HIQL(3, "paper").fit(simulated, warn=False)
    actions = Decisions.of(simulated, bin_edges(5)).action.reshape(len(simulated), -1)
    posterior = model.predict_proba(simulated).round(9).reshape(*actions.shape, 3)
    hits = [
        sum(
            len(set(find_peaks(a)[0]) & set(find_peaks(w)[0]))
            for a, w in zip(actions, posterior[..., k], strict=True)
        )
        for k in range(3)
    ]
    assert hits[0] == max(hits) > 0


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_threads_cloning_and_pickling_change_nothing(simulated, protocol):
    model = HIQL(3, protocol).fit(simulated, warn=False)
    other = clone(model).set_params(n_jobs=2).fit(simulated, warn=False)
    assert np.array_equal(model.policy_, other.policy_)
    assert str(pickle.loads(pickle.dumps(model))) == model.summary()


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("rounds", [2, 6])
def test_constant_play_gives_flagged_finite_parameters(protocol, rounds):
    zeros = Panel.from_arrays(np.zeros((20, rounds)), np.zeros((20, rounds)))
    with pytest.warns(pggirl.PggirlWarning, match="Unused"):
        model = HIQL(3, protocol).fit(zeros)
    assert model.unused_.sum() == 2
    assert np.isfinite(model.rewards_).all()
    for rows in (model.policy_, model.transition_, model.initial_):
        np.testing.assert_allclose(rows.sum(-1), 1, atol=ROUNDING)
    assert np.isfinite(model.score(Panel.from_arrays(np.ones((2, 3)), np.zeros((2, 3)))))


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_cap_is_not_convergence(simulated, protocol):
    with pytest.warns(ConvergenceWarning):
        model = HIQL(2, protocol, max_iter=2, n_init=1).fit(simulated)
    assert not model.converged_


@pytest.mark.parametrize(
    "wrong", [{"n_intentions": 0}, {"protocol": "x"}, {"discount": 1}, {"n_bins": 1}, {"tol": -1}]
)
def test_impossible_settings(simulated, wrong):
    with pytest.raises(pggirl.ParameterError, match=next(iter(wrong))):
        HIQL(**wrong).fit(simulated)


def test_a_start_of_another_shape_and_one_round_games_are_refused(simulated):
    with pytest.raises(pggirl.ParameterError, match="n_bins"):
        HIQL().fit(simulated, start=HIQL(n_bins=3).fit(simulated))
    with pytest.raises(pggirl.DataError, match="two rounds"):
        HIQL().fit(Panel.from_arrays([[1]], [[1]]))


def test_folds_keep_groups_whole_and_strata_balanced(simulated):
    by_group = np.argmax(pggirl.splits(simulated), axis=0)
    assert (pd.Series(by_group).groupby(simulated.units).nunique() == 1).all()
    tercile = np.argsort(np.argsort(simulated.mean_own.round(12), kind="stable")) // 40
    assert (
        (pd.crosstab(np.argmax(pggirl.splits(simulated, by="participant"), axis=0), tercile) == 8)
        .all()
        .all()
    )


def test_only_the_papers_score_finds_a_second_intention_where_there_is_none():
    panel = pggirl.simulate(400, 10)
    one = HIQL(1).fit(panel).sample(panel)
    exact, paper = (
        selection.score_by_k(HIQL(protocol=p, n_init=3), one, [1, 2]) for p in PROTOCOLS
    )
    assert selection.one_standard_error_choice(exact) == 1
    assert selection.one_standard_error_choice(paper) == 2


def test_published_counts_and_likelihoods(published):
    decisions = Decisions.of(published, bin_edges(5))
    assert list(np.bincount(decisions.state)) == [980, 974, 718, 586]
    assert list(np.bincount(decisions.action)) == [1320, 231, 636, 269, 802]
    models = [
        HIQL(k, switching=s, tol=1e-9, pseudocount=0) for k, s in [(1, True), (2, False), (2, True)]
    ]
    fits = [model.fit(published).log_likelihood_ for model in models]
    np.testing.assert_allclose(fits, [-4064.01, -3770.72, -3672.88], atol=PRINTED_DIGIT)


@pytest.mark.parametrize(
    ("protocol", "gains", "tolerance"),
    [
        ("paper", [0.60, 0.31, 0.15, 0.14], PAPER_GAIN),
        ("exact", [0.11, 0.03, 0.03, 0.04], EXACT_GAIN),
    ],
)
def test_published_gains(published, protocol, gains, tolerance):
    model = HIQL(protocol=protocol)
    scores = [
        selection.score_by_k(model, published, range(1, 6), by="participant", random_state=seed)
        for seed in range(3)
    ]
    ours = np.mean([np.diff(each["score"]) for each in scores], axis=0)
    np.testing.assert_allclose(ours, gains, atol=tolerance)


def test_a_replay_earns_what_its_own_choices_pay(simulated):
    paid = simulated.assign(payoff_tokens=1.0)
    replay = HIQL(1).fit(paid).sample(paid)
    linear = 1 - replay.own + replay.mpcr * (replay.own + (replay.group_size - 1) * replay.others)
    assert pggirl.round_payoffs(replay) == pytest.approx(linear)
