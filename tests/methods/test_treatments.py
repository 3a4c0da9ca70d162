from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import pggirl
from pggirl import Panel, compare_treatments
from pggirl.methods.treatments import OMNIBUS, cluster_moves

MEAN = "Mean contribution"


def test_between_groups_equals_enumeration():
    panel = pggirl.simulate(32, 4)
    test = compare_treatments(panel, panel.units < 4, np.zeros(32, int))
    means = pd.Series(panel.mean_own).groupby(panel.units).mean().to_numpy()
    gaps = np.array([abs(means[list(c)].mean() - means.mean()) for c in combinations(range(8), 4)])
    assert test.p_values["p"][MEAN] == pytest.approx(np.mean(gaps >= gaps[0] - 1e-9))
    assert (test.smallest_p, test.units_per_arm) == (pytest.approx(2 / 70), {"False": 4, "True": 4})


def test_phases_are_paired_and_moves_are_counted():
    first = pggirl.simulate(24, 4).to_frame().assign(phase="1")
    panel = Panel(pd.concat([first, first.assign(phase="2", own=first["own"] / 2)]))
    labels = (panel.phase == "1").astype(int)
    test = compare_treatments(panel, panel.phase, labels)
    assert test.paired
    assert test.p_values["p"][MEAN] == test.p_values["p"][OMNIBUS] == pytest.approx(2 / 2**6)
    assert test.smallest_p == pytest.approx(2 / 2**6)
    assert cluster_moves(panel, labels).values.tolist() == [["1", "2", 2, 1, 24]]


def test_the_size_is_nominal_although_group_mates_are_alike(rng):
    panel = pggirl.simulate(160, 3)
    labels = rng.integers(3, size=40)[panel.units]
    arms = (rng.permutation(40)[panel.units] % 2 for _ in range(200))
    p = [
        compare_treatments(panel, each, labels, n_permutations=99).p_values["p"][OMNIBUS]
        for each in arms
    ]
    three_sampling_errors = 0.046
    assert np.mean(np.array(p) <= 0.05) == pytest.approx(0.05, abs=three_sampling_errors)


def test_expected_moves_add_up_and_enter_the_tests(simulated):
    model = pggirl.HIQL(2).fit(simulated)
    np.testing.assert_allclose(
        model.expected_moves(simulated).sum(axis=(1, 2)), simulated.lengths - 2
    )
    test = compare_treatments(
        simulated, simulated.units % 3, np.zeros(120, int), model, n_permutations=99
    )
    assert test.means.loc["Probability of keeping intention 1"].between(0, 1).all()


def test_a_treatment_within_groups_is_refused(simulated):
    with pytest.raises(pggirl.DataError, match="different treatments"):
        compare_treatments(simulated, np.arange(120) % 2, np.zeros(120, int))
