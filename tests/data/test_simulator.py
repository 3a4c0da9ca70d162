import numpy as np
import pandas as pd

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
