"""The held-out contest."""

import time

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.base import clone
from statsmodels.miscmodels.ordinal_model import OrderedModel

import pggirl
from pggirl import HIQL, ExperienceHIQL, Panel
from pggirl.beyond.contest.ceiling import stacking_weights
from pggirl.beyond.contest.entrants import (
    CEILING,
    DESIGN_TABLE,
    EXPERIENCE,
    FREQUENCIES,
    LOGIT,
    TABLE,
    entrants,
)
from pggirl.beyond.contest.history import DESIGN
from pggirl.beyond.forecasts import actions, fitted, of_chosen
from pggirl.core.errors import DataError, ParameterError
from pggirl.core.payoffs import round_payoffs

ROUNDING = 1e-9
SAME_OPTIMUM = 2e-3
# Of a probability estimated from some thousand decisions.
RECOVERY = 0.03


ENTRANTS = entrants(HIQL(n_init=1), ExperienceHIQL(2, 1.0), 3, 0)


def chances(name, panel):
    panel = panel.assign(**{DESIGN: 0})
    return fitted(ENTRANTS[name], panel).forecast(panel)


def groups_of_four(own):
    others = (own.reshape(-1, 4, own.shape[1]).sum(axis=1).repeat(4, axis=0) - own) / 3
    group = np.arange(own.size) // (4 * own.shape[1])
    return Panel.from_arrays(own, others.clip(0, 1)).assign(group=group, group_size=4, mpcr=0.4)


@pytest.fixture(scope="module")
def patchy():
    frame = pggirl.simulate(60, 6, seed=2).to_frame()
    return Panel(frame[np.random.default_rng(1).random(len(frame)) > 0.2])


@pytest.mark.parametrize("name", ENTRANTS)
def test_a_forecast_reads_neither_later_rounds_nor_other_people(patchy, name, rng):
    patchy = patchy.assign(**{DESIGN: 0})
    forecast = fitted(ENTRANTS[name], patchy).forecast
    changed = (patchy.steps >= 3) | (patchy.owner % 2 == 0)
    noise = {
        c: np.where(changed, rng.random(len(changed)), patchy.column(c)) for c in ("own", "others")
    }
    before, after = forecast(patchy), forecast(patchy.assign(**noise))
    safe = ((patchy.steps <= 3) & (patchy.owner % 2 == 1))[patchy.streak > 0]
    np.testing.assert_allclose(before.sum(axis=1), 1, atol=ROUNDING)
    np.testing.assert_allclose(before[safe], after[safe], atol=ROUNDING)
    assert (before > 0).all()
    assert name == FREQUENCIES or not np.allclose(before, after)


def test_a_held_out_person_changes_no_choice_in_training(patchy):
    """Reversing a series keeps its mean, and so the folds."""
    own, mine = (
        patchy.own.copy(),
        patchy.owner == np.argmax(patchy.totals(np.abs(patchy.own - np.roll(patchy.own, 1)))),
    )
    own[mine] = own[mine][::-1]
    first, second = (
        pggirl.held_out_contest(each, [LOGIT, CEILING], n_folds=2)
        for each in (patchy, patchy.assign(own=own))
    )
    mine = mine[patchy.streak > 0]
    mates = (first.units == first.units[mine][0]) & ~mine
    assert mates.any()
    pd.testing.assert_frame_equal(first.scores[mates], second.scores[mates], check_exact=True)
    assert not np.allclose(first.scores[mine], second.scores[mine])


def test_filtering_agrees_with_forward_backward_across_gaps(patchy):
    hiql = HIQL(3, n_init=1).fit(patchy, warn=False)
    ours = of_chosen(hiql.forecast(patchy), actions(patchy, 5))
    np.testing.assert_allclose(np.log(ours), hiql.score_samples(patchy), atol=ROUNDING)
    richer = ExperienceHIQL(2, 1.0).fit(patchy, warn=False)
    assert richer.score_samples(patchy).sum() == pytest.approx(richer.log_likelihood_, abs=ROUNDING)


class Constant:
    def __init__(self, row):
        self.row = row

    def fit(self, panel):
        self.seen = set(panel.participants)

    def forecast(self, panel):
        assert not self.seen & set(panel.participants)
        return [self.row] * panel.n_decisions.sum()


def test_a_users_model_is_scored_beside_ours(simulated):
    models = {"Blind": Constant([0.2] * 5), "Theirs": "HIQL pooled", "Same": HIQL(screen_iter=20)}
    scores = pggirl.held_out_contest(simulated, models, n_folds=2).scores
    np.testing.assert_allclose(scores["Blind"], np.log(0.2), atol=ROUNDING)
    assert scores["Theirs"].equals(scores["Same"])


@pytest.mark.parametrize("model", [Constant([1] * 5), Constant([0.5] * 2), object()])
def test_a_model_that_gives_no_probabilities_is_refused(simulated, model):
    with pytest.raises(ParameterError, match="Mine"):
        pggirl.held_out_contest(simulated, {"Mine": model}, n_folds=2)


def test_the_contests_table_is_the_cross_validated_one(simulated):
    result = pggirl.held_out_contest(simulated, [FREQUENCIES], n_folds=30)
    table, units = HIQL(1, own_lag=True), simulated.units
    by_hand = [
        clone(table).fit(simulated.take(units != u)).score(simulated.take(units == u))
        for u in range(30)
    ]
    scores = result.to_frame(from_round=2).set_index("model")
    assert scores["score"][TABLE] == pytest.approx(np.mean(by_hand))
    assert scores["lead"][FREQUENCIES] < 0


def test_leads_and_completeness(simulated):
    result = pggirl.held_out_contest(simulated, [FREQUENCIES, LOGIT], n_folds=2)
    table, later = result.to_frame().set_index("model"), result.streak >= 2
    gain = table["score"] - table["score"][FREQUENCIES]
    np.testing.assert_allclose(table["completeness"], gain / gain.max(), atol=ROUNDING)
    alone = pggirl.held_out_contest(simulated, [LOGIT], n_folds=2).to_frame()
    np.testing.assert_allclose(alone["completeness"], table["completeness"][alone["model"]])
    ahead = (result.scores[LOGIT] - result.scores[FREQUENCIES])[later].to_numpy()
    fit = sm.OLS(ahead, np.ones(len(ahead))).fit(
        cov_type="cluster", cov_kwds={"groups": result.units[later]}, use_t=True
    )
    assert result.lead(LOGIT, FREQUENCIES) == pytest.approx((*fit.params, *fit.conf_int()[0]))
    with pytest.raises(ParameterError, match="over"):
        result.lead(LOGIT, CEILING)
    with pytest.raises(ParameterError, match="at most 10"):
        result.to_frame(from_round=11)


def test_designs_help_where_they_differ(rng):
    designs = np.arange(200) // 4 % 2
    own = np.where(rng.random((200, 3)) < 0.7, 0.1 + 0.8 * designs[:, None], rng.random((200, 3)))
    panel = groups_of_four(own)
    blind = pggirl.held_out_contest(panel, [LOGIT], n_folds=2)
    told = pggirl.held_out_contest(panel, [LOGIT, DESIGN_TABLE], designs=designs, n_folds=2)
    assert told.scores[LOGIT].mean() > blind.scores[LOGIT].mean()
    assert told.lead(DESIGN_TABLE, from_round=2).value > 0
    with pytest.raises(DataError, match="each of the 200 series"):
        pggirl.held_out_contest(panel, designs=designs[1:])


@pytest.mark.parametrize("own", [[[0, 0.5, 1], [1, 1, 0]], [[1, 1, 0.9]] * 4, [[0, 1, 1, 0]] * 3])
def test_tiny_panels_get_finite_scores(own):
    panel = Panel.from_arrays(own, own).assign(mpcr=0.4, group_size=4)
    scores = pggirl.held_out_contest(panel, designs=np.arange(len(panel)), n_folds=2).scores
    assert set(scores) == set(ENTRANTS)
    assert np.isfinite(scores).all(axis=None)


def test_stacking_finds_the_penalised_maximum(rng):
    held_out = rng.random((300, 2))
    best = minimize_scalar(
        lambda w: -np.log(held_out @ [w, 1 - w]).sum() - 20 * np.log(w), bounds=(1e-6, 1)
    )
    assert stacking_weights(held_out, 20)[0] == pytest.approx(best.x, abs=SAME_OPTIMUM)


def test_the_ceiling_finds_an_interaction_that_the_logit_cannot(rng):
    own, others = rng.integers(2, size=(2, 120, 8))
    for t in range(1, 8):
        own[:, t] = own[:, t - 1] ^ others[:, t - 1] ^ (rng.random(120) < 0.1)
    panel = Panel.from_arrays(0.3 + 0.4 * own, 0.02 + 0.1 * others)
    result = pggirl.held_out_contest(panel, [LOGIT, CEILING], n_folds=2)
    assert result.lead(CEILING, LOGIT).low > 0


def test_conditional_cooperation_fits_as_well_as_an_ordered_logit(simulated):
    chosen, seen = actions(simulated, 5), simulated.lag(simulated.others)[simulated.streak > 0]
    reference = OrderedModel(chosen, seen[:, None], distr="logit").fit(method="bfgs", disp=False)
    ours = np.log(of_chosen(chances("Conditional cooperation", simulated), chosen)).mean()
    assert ours >= reference.llf / len(chosen) - SAME_OPTIMUM


def test_roth_erev_recovers_its_own_choice_probabilities(rng):
    phi, precision, n = 0.4, 3.0, 400
    own, truth, attraction = np.zeros((n, 10)), np.zeros((n, 10, 3)), np.zeros((n, 3))
    for t in range(10):
        truth[:, t] = softmax(precision * attraction, axis=1)
        choice = rng.multinomial(1, truth[:, t])
        own[:, t] = choice.argmax(axis=1) / 2
        payoff = round_payoffs(groups_of_four(own))[t::10]
        attraction = (1 - phi) * attraction + phi * payoff[:, None] * choice
    found = chances("Roth–Erev", groups_of_four(own))
    np.testing.assert_allclose(found[:, ::2], truth[:, 1:].reshape(-1, 3), atol=RECOVERY)


def test_the_flexible_models_beat_the_table_on_the_published_panel(published):
    result = pggirl.held_out_contest(published, [EXPERIENCE, LOGIT, CEILING])
    assert result.lead(EXPERIENCE, from_round=2).value >= 0.05
    assert result.lead(CEILING, LOGIT, from_round=2).low > 0


@pytest.mark.parametrize("rival", [HIQL(protocol="paper"), HIQL(pseudocount=0)])
def test_the_yardsticks_do_not_move_with_a_rival(patchy, rival):
    usual, other = (pggirl.held_out_contest(patchy, [TABLE], hiql=each) for each in (None, rival))
    pd.testing.assert_frame_equal(usual.to_frame(), other.to_frame())
    np.testing.assert_array_equal(usual.baseline, other.baseline)


class SharesItsMemory:
    """Like a model whose learner is an attribute of its class, which copies have in common."""

    seen = None

    def fit(self, panel):
        type(self).seen = set(panel.participants)
        time.sleep(0.02)

    def forecast(self, panel):
        assert self.seen.isdisjoint(panel.participants)
        return np.full((panel.n_decisions.sum(), 5), 0.2)


def test_no_fold_sees_another_through_a_users_model(patchy):
    scores = pggirl.held_out_contest(patchy, {"Mine": SharesItsMemory()}).scores
    np.testing.assert_allclose(scores["Mine"], np.log(0.2), atol=ROUNDING)
