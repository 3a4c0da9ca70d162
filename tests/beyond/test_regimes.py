from itertools import product

import numpy as np
import pytest
from scipy.optimize import root
from scipy.special import softmax

import pggirl
from pggirl import HIQL, Panel
from pggirl.beyond.regimes.estimator import by_action
from pggirl.beyond.regimes.kernels import RIDGE
from pggirl.beyond.regimes.responses import Responses
from pggirl.core.bins import bin_edges, to_bins

ROUNDING, SOLVER = 1e-9, 1e-5
# Four sampling errors of the least certain estimate.
RECOVERED_WEIGHT, RECOVERED_PROBABILITY, RECOVERED_SLIP = 0.5, 0.05, 0.02


def with_gaps(panel):
    frame = panel.to_frame()
    return Panel(frame[np.arange(len(frame)) % 7 > 0])


class Pulls(Responses):
    """A taste for each action, and pulls to the others' and the own last bin."""

    SLIPS = 0.0

    def seen(self, panel, own, rows):
        return np.array([to_bins(panel.others, self.hiql.bins)[rows - 1], own[rows - 1]])

    def features(self, seen):
        pulls = seen[..., None] == np.arange(3)
        return np.dstack([by_action(np.ones((seen.shape[1], 1)), 3), *pulls])


def test_one_intention_is_a_conditional_logit(simulated, monkeypatch):
    monkeypatch.setattr(Responses, "SLIPS", 0.0)
    panel = with_gaps(simulated)
    decisions = HIQL().decisions(panel)
    seen = np.rint(100 * panel.lag(panel.others)[decisions.rows]) / 100
    bends = 0.05 * np.eye(5)[decisions.state][:, 1:]
    covariates = np.column_stack([np.ones(len(decisions)), bends, 4 * (seen - 0.5)])
    ours = Responses(HIQL(1, tol=1e-12)).fit(panel).forecast(panel)
    distance = np.linspace(0.1, 0.9, 5) - seen[:, None]
    near = np.dstack([np.exp(-(distance**2) / width**2) for width in (0.1, 0.2, 0.4)])

    def policy(weights):
        return softmax(covariates @ weights[3:].reshape(-1, 5) + near @ weights[:3], axis=1)

    def gradient(weights):
        errors = policy(weights) - np.eye(5)[decisions.action]
        by_nearness = np.einsum("na,naw->w", errors, near)
        return np.append(by_nearness, covariates.T @ errors) + RIDGE * weights

    best = root(gradient, np.zeros(3 + 5 * covariates.shape[1]), tol=1e-12).x
    np.testing.assert_allclose(ours, policy(best), atol=SOLVER)


@pytest.mark.parametrize(("switching", "slips"), [(True, 0.0), (False, 0.0), (True, 0.1)])
def test_the_likelihood_sums_over_every_path_through_gaps(switching, slips, monkeypatch):
    monkeypatch.setattr(Pulls, "SLIPS", slips)
    panel = with_gaps(pggirl.simulate(12, 6))
    fit = Pulls(HIQL(2, n_bins=3, switching=switching)).fit(panel)
    initial, transition = fit.initial_, fit.transition_
    assert np.array_equal(transition, np.eye(2)) != switching
    own, others = (panel.grid(to_bins(x, bin_edges(3))) for x in (panel.own, panel.others))
    tastes, actions = by_action(np.ones((1, 1)), 3)[0], np.arange(3)

    def chance(person, t, k):
        if np.isnan(own[person, t - 1 : t + 1]).any():
            return 1.0
        pulls = [actions == others[person, t - 1], actions == own[person, t - 1]]
        meant = softmax(np.column_stack([tastes, *pulls]) @ fit.weights_[k])
        return ((1 - fit.slips_.sum()) * meant + fit.slips_)[int(own[person, t])]

    def joint(person, path):
        prior = initial[path[0]] * transition[path[:-1], path[1:]].prod()
        return prior * np.prod([chance(person, t, k) for t, k in enumerate(path, 1)])

    paths = list(product(range(2), repeat=5))
    expected = sum(np.log(sum(joint(i, path) for path in paths)) for i in range(len(panel)))
    assert fit.log_likelihood_ == pytest.approx(expected, abs=ROUNDING)


def test_replays_give_back_the_pulls_and_the_chain():
    panel = with_gaps(pggirl.simulate(2000, 10))
    model = HIQL(2, n_bins=3, n_init=4)
    truth = Pulls(model).fit(panel)
    truth.weights_ = np.array([[0, 0, 3, 0], [1, -1, 0, 1.5]])
    truth.transition_ = np.array([[0.9, 0.1], [0.2, 0.8]])
    fit = Pulls(model).fit(truth.sample(panel))
    order = np.argsort(fit.weights_[:, -1])
    np.testing.assert_allclose(fit.weights_[order], truth.weights_, atol=RECOVERED_WEIGHT)
    found = fit.transition_[np.ix_(order, order)]
    np.testing.assert_allclose(found, truth.transition_, atol=RECOVERED_PROBABILITY)


@pytest.mark.parametrize("settings", [{}, {"own_lag": True}, {"first_round": "include"}], ids=str)
def test_the_tests_run_through_gaps(simulated, settings):
    panel, model = with_gaps(simulated), HIQL(1, n_init=2, **settings)
    assert len(Responses(model, trend=True).fit(panel).forecast(panel)) == panel.n_decisions.sum()
    table = pggirl.intention_tests(panel, model, n_simulations=2)
    plain = table.set_index("null").loc["fewer intentions"]
    assert plain["ratio"] > plain["high"]


def test_constant_play_shows_nothing():
    panel = Panel.from_arrays(np.zeros((8, 4)), np.zeros((8, 4)))
    assert pggirl.intention_tests(panel, n_simulations=19)["p"].min() > 0.05


def matchers(rng, people, noise, slips):
    """They give what the others gave, in whole tokens of 20, but slip into these five bins."""
    others = rng.random((people, 10))
    aim = np.roll(others, 1, axis=1) + rng.normal(0, noise, others.shape)
    slip = rng.choice([0.1, 0.3, 0.5, 0.7, 0.9, np.nan], others.shape, p=[*slips, 1 - sum(slips)])
    own = np.where(np.isnan(slip), np.rint(20 * aim.clip(0, 1)) / 20, slip)
    return Panel.from_arrays(own, others)


def test_slips_are_recovered(rng):
    slips = [0.15, 0, 0.05, 0, 0.02]
    fit = Responses(HIQL(1)).fit(matchers(rng, 1000, 0.05, slips))
    np.testing.assert_allclose(fit.slips_, slips, atol=RECOVERED_SLIP)


@pytest.mark.parametrize("noise", [0, 0.03, 0.1])
def test_slips_of_players_who_match_are_no_second_intention(rng, noise):
    nulls = ["fewer intentions", "fixed types"]
    table = pggirl.intention_tests(
        matchers(rng, 100, noise, [0.02] * 5), nulls=nulls, n_simulations=19
    )
    assert table["p"].min() > 0.05
