import numpy as np
import pandas as pd
import pytest

import pggirl
from pggirl import HIQL, Panel
from pggirl.beyond.experience_likelihood import ExperienceLikelihood, Weights
from pggirl.beyond.regimes.replays import rejected_nulls
from pggirl.beyond.regimes.responses import NULLS, null_model, statistics_against
from pggirl.core import inference
from pggirl.hiql import labels
from pggirl.replication import calibration

LEVEL = 0.05
ROUNDING = 1e-9
FINITE_DIFFERENCE = 1e-5
# Over 60 tests of a true null; the nominal 5% plus three sampling errors.
MOST_FALSE_ALARMS = 0.135
# So that one bad test cannot hide in the mean: 4 of 10 has a chance of one in a thousand.
MOST_FALSE_ALARMS_OF_ONE = 0.3
LEAST_POWER = 0.7
RECOVERY = 0.05


def test_tests_hold_their_size_and_have_power():
    size = calibration.rejection_rates(10, cases=["size"])["size"]
    assert size.mean() <= MOST_FALSE_ALARMS
    assert size.max() <= MOST_FALSE_ALARMS_OF_ONE
    power = calibration.rejection_rates(10, cases=["power"], nulls=["fewer intentions"])["power"]
    assert power.item() >= LEAST_POWER


def test_the_rates_count_the_decisions_of_the_whole_tests():
    panel, model = calibration.players(0.8, 100, 10, 0), HIQL(1, n_init=2, tol=1e-5)
    table = pggirl.intention_tests(panel, model, n_simulations=19, random_state=1)
    settled = [
        rejected_nulls(statistic, panel, {null: null_model(null, model)}, 1)[null]
        for null in NULLS
        for statistic in statistics_against(null, model).values()
    ]
    assert settled == (table["p"] <= LEVEL).tolist()
    assert set(settled) == {True, False}


def test_matching_the_others_is_no_second_intention():
    """Tables of bins rejected nearly every panel of this size."""
    p = [
        pggirl.intention_tests(
            pggirl.simulate(300, 10, seed=seed, types=["conditional cooperator"]),
            nulls=["fewer intentions"],
            n_simulations=19,
        )["p"].item()
        for seed in range(10)
    ]
    assert np.mean(np.array(p) <= LEVEL) <= MOST_FALSE_ALARMS_OF_ONE


@pytest.mark.parametrize("decoy", ["inertial", "trend follower"])
def test_decoys_fool_the_plain_test(decoy):
    table = pggirl.intention_tests(
        pggirl.simulate(200, 10, types=[decoy]), nulls=["fewer intentions"], n_simulations=19
    )
    assert table["p"].item() == 0.05


def test_only_the_exact_protocol_recovers_a_high_stay_probability():
    table = pggirl.protocol_recovery([0.9], [20], participants=400, n_panels=1).set_index(
        "protocol"
    )["estimate"]
    assert table["exact"] == pytest.approx(0.9, abs=RECOVERY)
    assert table["paper"] < 0.9 - RECOVERY


def test_a_tied_first_round_reveals_the_intention(simulated):
    model = HIQL(2, first_round="tied").fit(simulated)
    first = model.predict_proba(simulated)[simulated.steps == 0, 0]
    np.testing.assert_allclose(first, simulated.first("own") >= 0.6, atol=ROUNDING)
    assert np.diff(model.objective_).min() > -ROUNDING
    assert model.sample(simulated).n_observations == simulated.n_observations


def test_variations_that_should_change_nothing(simulated):
    variants = {
        "edges": {"edges": np.linspace(0, 1, 6)},
        "discount": {"discount": 0},
        "start": {"init": "levels"},
    }
    table = pggirl.vary_intentions(simulated, variants).set_index("variant")
    assert table["score"]["edges"] == table["score"]["discount"]
    assert table["agreement"].min() > 1 - RECOVERY
    assert table["reward_change"]["discount"] > 0
    with pytest.raises(pggirl.ParameterError, match="edges"):
        HIQL(edges=[0, 0.7, 0.5, 1]).fit(simulated)


def test_the_experience_models_gradient_and_probabilities(rng):
    likelihood = ExperienceLikelihood(pggirl.simulate(20, 5), 3)
    flat = rng.normal(0, 0.5, Weights.size(2, 3))
    numeric = inference.jacobian(
        lambda x: np.array([likelihood.evaluate(Weights.of(x, 2, 3))[0]]), flat
    )[0]
    np.testing.assert_allclose(
        likelihood.evaluate(Weights.of(flat, 2, 3))[1], numeric, atol=FINITE_DIFFERENCE
    )
    every_path = np.insert(np.indices((3, 3, 3)).reshape(3, -1).T / 2, 0, 1.0, axis=1)
    smoothed = ExperienceLikelihood(Panel.from_arrays(every_path, 0 * every_path + 0.4), 3).smooth(
        Weights.of(flat, 2, 3)
    )[0]
    assert smoothed.predictive.reshape(-1, 3).prod(axis=1).sum() == pytest.approx(1)


def test_the_curve_has_every_combination(simulated):
    curve = pggirl.specification_curve(
        simulated, n_clusters=[3, 500], n_bins=[3], seeds=[0], n_init=1, n_folds=2
    )
    assert len(curve) == 4
    assert set(curve["n_clusters"]) == {3}
    gains = curve.groupby("protocol")["gain_without"].mean()
    assert gains["paper"] > 0.2 > gains["exact"]
    pd.testing.assert_series_equal(
        curve["smallest"].groupby(curve["bandwidth"]).nunique(),
        pd.Series(1, ["median", "std"]),
        check_names=False,
    )


def test_a_variant_in_the_number_of_bins_replaces_given_edges(simulated):
    variants, unequal = {"three": {"n_bins": 3}}, pggirl.HIQL(1, edges=[0, 0.1, 0.9, 1])
    found, expected = (
        pggirl.vary_intentions(simulated, variants, model, n_folds=2)["score"].item()
        for model in (unequal, pggirl.HIQL(1))
    )
    assert found == expected


def test_a_single_choice_is_asked_for_as_a_list(simulated):
    with pytest.raises(pggirl.ParameterError, match="as a list"):
        pggirl.specification_curve(simulated, protocols="exact")


def test_a_variant_that_only_renumbers_the_intentions_agrees(simulated, monkeypatch):
    usual, sample = labels.order_by_action, simulated[:40]
    monkeypatch.setattr(labels, "order_by_peaks", lambda *each: usual(*each))
    model, variants = HIQL(n_init=2), {"paper": {"protocol": "paper"}}
    in_order = pggirl.vary_intentions(sample, variants, model, n_folds=2)
    monkeypatch.setattr(labels, "order_by_peaks", lambda *each: usual(*each)[::-1])
    swapped = pggirl.vary_intentions(sample, variants, model, n_folds=2)
    compared = ["stay", "agreement", "reward_change"]
    pd.testing.assert_frame_equal(swapped[compared], in_order[compared])
