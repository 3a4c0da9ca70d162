"""Gaps and drop-outs: nothing is lost, no lag crosses a gap, and neither makes an effect."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split

import pggirl
from pggirl import Panel
from pggirl.core.rounds import expected_paths
from pggirl.lab.outcomes import starters

ROUNDING = 1e-9


def with_blanks(frame, kind, rng):
    person = frame["participant"].astype(int)
    if kind == "gaps":
        return frame[rng.random(len(frame)) > 0.15]
    leaves = rng.integers(3, 16, person.max() + 1)
    return frame[frame["round"] <= leaves[person]]


@pytest.fixture(scope="module")
def patchy():
    frame = pggirl.simulate(60, 6, seed=2).to_frame()
    return Panel(with_blanks(frame, "gaps", np.random.default_rng(1)))


def test_no_lag_crosses_a_gap_or_a_person():
    rounds, own = [1, 2, 4, 5, 6, 2, 3], np.arange(7) / 10
    panel = Panel(
        pd.DataFrame({"participant": list("aaaaabb"), "round": rounds, "own": own, "others": 0})
    )
    assert list(panel.streak) == [0, 1, 0, 1, 2, 0, 1]
    assert list(panel.steps) == [0, 1, 3, 4, 5, 1, 2]
    np.testing.assert_array_equal(panel.lag(own), [np.nan, 0, np.nan, 0.2, 0.3, np.nan, 0.5])
    assert list(panel.take([1]).horizons) == [6]
    assert list(starters(panel)["count"]) == [1, 0, 0]


@pytest.mark.parametrize("kind", ["gaps", "drop-outs"])
def test_absences_make_no_horizon_even_where_groups_are_unknown(kind, rng):
    frame = pggirl.simulate(200, 10).to_frame()[["participant", "round", "own", "others"]]
    assert set(Panel(with_blanks(frame, kind, rng)).horizons) == {10}


@pytest.mark.parametrize("lengths", [(9, 10), (7, 8, 9, 12), (5, 20)])
def test_games_of_several_lengths_keep_them(lengths):
    rows = [(i, t, 0, 0) for i, length in enumerate(np.repeat(lengths, 16)) for t in range(length)]
    panel = Panel(pd.DataFrame(rows, columns=["participant", "round", "own", "others"]))
    assert list(panel.horizons) == list(panel.lengths)
    assert "game_end" not in panel.columns


def test_expected_paths_are_those_of_a_regression_on_person_and_round(patchy):
    fit = smf.ols("own ~ C(participant) + C(round)", patchy.to_frame()).fit()
    cells = pd.DataFrame(
        product(patchy.participants, range(1, 7)), columns=["participant", "round"]
    )
    missing = np.isnan(patchy.grid(patchy.own))
    np.testing.assert_allclose(
        expected_paths(patchy, patchy.own)[missing],
        fit.predict(cells).to_numpy().reshape(-1, 6)[missing],
        atol=ROUNDING,
    )


@pytest.mark.parametrize("kind", ["gaps", "drop-outs"])
def test_twin_arms_do_not_differ_when_one_has_blanks(kind, rng):
    whole = pggirl.simulate(200, 10, types=["trend follower"]).to_frame()
    twin = with_blanks(whole, kind, rng)
    twin = twin.assign(**{c: "B" + twin[c] for c in ("participant", "group", "matching_group")})
    panel = Panel(pd.concat([whole.assign(arm="A"), twin.assign(arm="B")]))
    model = pggirl.HIQL(2, n_init=2).fit(panel, warn=False)
    test = pggirl.compare_treatments(panel, panel.first("arm"), np.zeros(len(panel), int), model)
    sampling_error = 0.012  # plain means of the drop-outs are 0.05 too high
    means = test.means.loc["Mean contribution"]
    assert means["B"] == pytest.approx(means["A"], abs=sampling_error)
    assert test.p_values["p"].min() > 0.2


def test_the_chain_of_intentions_runs_through_a_gap_as_enumeration_says(patchy):
    model = pggirl.HIQL(2, n_init=2).fit(patchy, warn=False)
    own, others = (
        np.minimum(patchy.grid(x) * 5 + ROUNDING, 4) // 1 for x in (patchy.own, patchy.others)
    )
    paths = np.array(list(product(range(2), repeat=5)))
    prior = model.initial_[paths[:, 0]] * model.transition_[paths[:, :-1], paths[:, 1:]].prod(
        axis=1
    )
    total, posterior, best = 0.0, [], []
    for actions, states in zip(own[:, 1:], others[:, :-1], strict=True):
        seen = np.flatnonzero(np.isfinite(actions + states))
        evidence = model.policy_[
            paths[:, seen], states[seen].astype(int), actions[seen].astype(int)
        ]
        joint = prior * evidence.prod(axis=1)
        total += np.log(joint.sum())
        posterior += list(joint @ paths[:, seen] / joint.sum())
        best += list(paths[joint.argmax(), seen])
    assert model.log_likelihood_ == pytest.approx(total, abs=ROUNDING)
    np.testing.assert_allclose(model.predict_proba(patchy)[:, 1], posterior, atol=ROUNDING)
    assert list(model.predict(patchy)) == best


def test_transitions_are_recovered_through_gaps(rng):
    from pggirl.replication.calibration import known_model

    frame = with_blanks(pggirl.simulate(3000, 10).to_frame(), "gaps", rng)
    panel = known_model(0.8).sample(Panel(frame), 1)
    fit = pggirl.HIQL(2, n_init=2, pseudocount=0, tol=1e-8).fit(panel)
    two_sampling_errors = 0.025  # closing the gaps up would give about 0.75
    assert np.diag(fit.transition_).mean() == pytest.approx(0.8, abs=two_sampling_errors)


def test_every_model_of_the_contest_scores_the_same_decisions(patchy):
    contest = pggirl.held_out_contest(patchy, n_clusters=2, n_folds=2)
    assert len(contest.scores) == patchy.n_decisions.sum()
    assert np.isfinite(contest.scores[contest.streak >= 2]).all(axis=None)
    assert len(contest.to_frame()) == contest.scores.shape[1]


def test_scikit_learn_splits_and_searches_a_panel(simulated):
    train, test, train_ids, _ = train_test_split(simulated, simulated.participants, random_state=0)
    assert list(train.participants) == list(train_ids)
    assert set(train.participants) | set(test.participants) == set(simulated.participants)
    model, last_third = pggirl.HIQL(1), np.arange(120) >= 80
    by_hand = model.fit(simulated.take(~last_third)).score(simulated.take(last_third))
    assert cross_val_score(model, simulated, cv=3)[-1] == pytest.approx(by_hand)
    search = GridSearchCV(pggirl.HIQL(n_init=2), {"n_intentions": [1, 2]}, cv=3).fit(simulated)
    assert search.best_params_ == {"n_intentions": 2}
