import numpy as np
import pandas as pd
import pytest

import pggirl

STAY_TOLERANCE = 0.05  # about three standard errors with 1,500 transitions each
SMOOTHED_OVER = 0.05  # a lone switch may pass for noise; rows out of order would miss half
ROUNDING = 1e-9


def two_chains(stays, rng, people=150, rounds=21):
    """Interleaved clusters whose members give all or nothing, and keep that with their `stay`."""
    labels = np.arange(people * len(stays)) % len(stays)
    flips = rng.random((len(labels), rounds)) > np.array(stays)[labels, None]
    own = (flips.cumsum(axis=1) + rng.integers(2, size=(len(labels), 1))) % 2
    return pggirl.Panel.from_arrays(own, np.full(own.shape, 0.5)), labels


def test_each_cluster_gets_its_own_stay_and_rows_keep_the_panels_order(rng):
    panel, labels = two_chains([0.95, 0.75], rng)
    fits = pggirl.fit_by_cluster(pggirl.HIQL(n_bins=2).fit(panel), panel, labels)
    assert fits.to_frame()["stay"].tolist() == pytest.approx([0.95, 0.75], abs=STAY_TOLERANCE)
    assert np.array_equal(fits.posteriors["cluster"], labels[panel.owner] + 1)
    assert np.mean(fits.giving[:, 1:].round() != panel.grid(panel.own)[:, 1:]) < SMOOTHED_OVER
    assert np.isnan(fits.giving[:, 0]).all()


@pytest.mark.parametrize("protocol", ["paper", "exact"])
def test_only_the_papers_protocol_reports_a_fold(protocol, rng):
    panel, labels = two_chains([0.9, 0.7], rng, people=20, rounds=6)
    start = pggirl.HIQL(2, protocol, n_init=2).fit(panel, warn=False)
    fits = pggirl.fit_by_cluster(start, panel, labels, n_folds=4, n_repeats=2)
    people = 15 if protocol == "paper" else 20
    assert [model.n_decisions_ for model in fits.models] == [5 * people] * 2
    alone = pggirl.cross_validate(
        start, panel.take(labels == 1), n_folds=4, n_repeats=2, by="participant", start=start
    )
    row = fits.to_frame().iloc[1]
    assert row["best_score"] == pytest.approx(alone.scores.max(), abs=ROUNDING)
    assert row["score"] == pytest.approx(alone.mean, abs=ROUNDING)


def test_a_cluster_of_one_has_no_score_and_one_without_decisions_keeps_the_start(rng):
    frame = two_chains([0.8], rng, people=8, rounds=5)[0].to_frame()
    last = frame["participant"] == frame["participant"].iloc[-1]
    panel = pggirl.Panel(pd.DataFrame(frame[~last | (frame["round"] % 2 == 1)]))
    start = pggirl.HIQL(2, "paper", n_init=2).fit(panel, warn=False)
    fits = pggirl.fit_by_cluster(start, panel, np.array([0, 1, 1, 1, 1, 1, 1, 2]), n_folds=2)
    assert fits.to_frame()["score"].notna().tolist() == [False, True, False]
    assert fits.models[0].n_decisions_ == 4
    assert fits.models[2] is start
    assert np.isnan(fits.giving[-1]).all()
    assert fits.barycentres().groupby("cluster")["round"].agg(list).to_dict() == {
        1: [2, 3, 4, 5],
        2: [2, 3, 4, 5],
    }


def test_a_barycentre_has_round_one_if_the_model_does(simulated):
    start = pggirl.HIQL(2, first_round="include", n_init=1).fit(simulated, warn=False)
    fits = pggirl.fit_by_cluster(start, simulated, np.zeros(len(simulated)))
    paths = fits.models[0].predict_proba(simulated).reshape(len(simulated), -1, 2)
    found = fits.barycentres()
    assert list(found["round"]) == list(range(1, 11))
    assert found.filter(like="intention").to_numpy() == pytest.approx(pggirl.dba(paths))


def test_a_tied_model_is_tied_from_any_start(simulated):
    free = pggirl.HIQL(2, first_round="include", n_init=1).fit(simulated, warn=False)
    tied = pggirl.HIQL(2, first_round="tied").fit(simulated, start=free, warn=False)
    afresh = pggirl.HIQL(2, first_round="tied", n_init=1).fit(simulated, warn=False)
    assert tied.policy_[:, -1] == pytest.approx(afresh.policy_[:, -1])


@pytest.mark.parametrize("k", [1, 2, 3])
def test_tying_round_one_gains_nothing_on_it_and_nothing_leads_back_to_it(simulated, k):
    model = pggirl.HIQL(k, first_round="tied", n_init=1).fit(simulated, warn=False)
    first = np.bincount(model.decisions(simulated).action[::10]) / len(simulated)
    half_counts = 0.02
    assert model.initial_ @ model.policy_[:, -1] == pytest.approx(first, abs=half_counts)
    assert not model.dynamics_[..., -1].any()
    assert model.n_parameters_ == k * 5 * 4 + k * (k - 1) + 4


def test_a_barycentre_skips_the_rounds_that_all_its_members_missed(simulated):
    panel = pggirl.Panel(simulated.to_frame().query("round != 4"))
    fits = pggirl.fit_by_cluster(pggirl.HIQL(1).fit(panel), panel, np.zeros(len(panel)))
    assert list(fits.barycentres()["round"]) == [2, 3, 6, 7, 8, 9, 10]
