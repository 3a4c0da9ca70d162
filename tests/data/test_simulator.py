import numpy as np
import pandas as pd
import pytest

import pggirl

ROUNDING = 1e-12
STAY_SAMPLING_ERROR = 0.03


def test_default_design_is_table_s1():
    panel = pggirl.simulate()
    assert (len(panel), panel.n_observations) == (2938, 50390)
    assert pd.Series(panel.lengths).value_counts().to_dict() == {7: 1110, 10: 362, 20: 498, 30: 968}
    assert panel.simulated


def test_others_are_the_partners(simulated):
    frame = simulated.to_frame()
    totals = frame.groupby(["group", "round"])["own"].transform("sum")
    np.testing.assert_allclose(frame["others"], (totals - frame["own"]) / 3, atol=ROUNDING)


def test_types_follow_their_chains():
    frame = pggirl.simulate(4000, 10).to_frame()
    frame["next"] = frame.groupby("participant")["true_intention"].shift(-1)
    frame = frame.dropna()
    stays = (frame["next"] == frame["true_intention"]).groupby(
        [frame["true_type"], frame["true_intention"]]
    )
    assert abs(stays.mean()["threshold switcher", "give"] - 0.8) < STAY_SAMPLING_ERROR
    assert abs(stays.mean()["volatile switcher", "keep"] - 0.5) < STAY_SAMPLING_ERROR
    assert stays.mean()["threshold switcher", "keep"] == 1


def test_the_seed_decides():
    first, again, other = (pggirl.simulate(9, 4, seed=seed).own for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def head_count(people, types):
    first_rounds = pggirl.simulate(people, 1, types=types).to_frame()
    return first_rounds["true_type"].value_counts().to_dict()


@pytest.mark.parametrize(
    ("people", "shares", "counts"),
    [(50, (0.9, 0.1, 0), (45, 5)), (8, (3, 1, 0), (6, 2)), (11, (0.6, 0.25, 0.15), (6, 3, 2))],
)
def test_shares_are_met_to_the_nearest_person(people, shares, counts):
    names = ("free rider", "conditional cooperator", "inertial")
    given = dict(zip(names, shares, strict=True))
    assert head_count(people, given) == dict(zip(names, counts, strict=False))


def test_a_list_draws_by_the_usual_shares_and_a_name_is_one_type():
    drawn = np.random.default_rng(0).choice(2, 400, p=[0.3, 0.7])
    names = ["free rider", "conditional cooperator"]
    assert head_count(400, names) == dict(zip(names, np.bincount(drawn), strict=True))
    assert head_count(8, "inertial") == {"inertial": 8}


@pytest.mark.parametrize(
    ("types", "message"),
    [
        (["inertial", "inertial", "free rider"], "repeats"),
        ({"freerider": 1}, "must be one of"),
        ({"inertial": 0.3}, "sum to 0.3"),
        ({}, "sum to 0"),
        ({"inertial": -1, "free rider": 2}, "at least 0"),
        ({"inertial": np.nan}, "at least 0"),
    ],
)
def test_unclear_shares_are_refused(types, message):
    with pytest.raises(pggirl.ParameterError, match=message):
        pggirl.simulate(8, 2, types=types)


@pytest.mark.parametrize("random_start", [False, True])
@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"sgima": 0.1}, "no 'sgima'"),
        ({"phi": 0.1}, "no 'phi'"),
        ({"X": 4}, "between 0 and 1"),
        ({"A": np.nan}, "finite"),
    ],
)
def test_learners_refuse_unknown_and_impossible_parameters(extra, message, random_start):
    params = {"beta": 0.4, "A": 0.9, "p1": 0.5} | extra
    with pytest.raises(pggirl.ParameterError, match=message):
        pggirl.simulate_learners("bm", params, random_start=random_start)


def test_a_group_size_is_not_ignored():
    with pytest.raises(pggirl.ParameterError, match="its own group sizes"):
        pggirl.simulate(group_size=8)
