from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import pggirl
from pggirl import Panel, compare_treatments
from pggirl.beyond.treatments import OMNIBUS, cluster_moves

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


def test_the_primary_outcome_stands_alone_and_two_shares_are_one_test(simulated):
    arms, labels = simulated.units % 2, (simulated.mean_own > 0.5).astype(int)
    model = pggirl.HIQL(2).fit(simulated)
    table = compare_treatments(simulated, arms, labels, model, n_permutations=99).p_values
    assert table["p_holm"][MEAN] == table["p"][MEAN]
    firsts = ["Share in cluster 1", "Share of decisions with intention 1"]
    expected = multipletests(table["p"][firsts], method="holm")[1]
    assert list(table["p_holm"][1:-1]) == pytest.approx(np.repeat(expected, 2))


def test_an_arm_of_one_group_is_shown_and_does_not_silence_the_others():
    panel = pggirl.simulate(44, 4)
    arms = np.array(list("AAAAABBBBBC"))[panel.units]
    panel = panel.assign(own=(panel.own + (arms != "A")[panel.owner]) / 2)
    test = compare_treatments(panel, arms, np.zeros(44, int))
    assert test.p_values["p"][MEAN] == pytest.approx(2 / 252)
    assert test.means["C"][MEAN] == pytest.approx(panel.mean_own[-4:].mean())
    assert test.p_values.drop(MEAN).isna().all(axis=None)  # one cluster has no shares to compare
    untested = compare_treatments(panel, arms == "C", np.arange(44) % 2)
    assert untested.p_values.isna().all(axis=None)
    assert untested.design.startswith("No test was run")


def test_a_factor_within_groups_is_permuted_within_them():
    panel = pggirl.simulate(24, 4)
    rich = np.arange(24) % 2
    test = compare_treatments(panel.assign(own=(panel.own + rich[panel.owner]) / 2), rich, 0 * rich)
    assert test.paired
    assert test.p_values["p"][MEAN] == pytest.approx(2 / 2**6)


def test_one_person_is_no_evidence_where_the_arms_differ_in_group_size():
    panel = pggirl.simulate(120, 2)
    large = panel.units >= 10
    merged = np.where(large, panel.units // 2 + 10, panel.units)
    test = compare_treatments(
        panel.assign(matching_group=merged[panel.owner]), large, 1 * (np.arange(120) == 0)
    )
    assert test.p_values["p"][OMNIBUS] == 1


def test_the_shares_are_of_everybody_though_the_paired_test_is_not():
    panel, person = pggirl.simulate(24, 2), np.arange(24)
    arms, labels = (person < 12) & (person % 4 == 0), 1 * (person >= 12)
    test = compare_treatments(panel, arms, labels)
    assert test.units_per_arm == {"False": 3, "True": 3}
    assert list(test.means.loc["Share in cluster 2"]) == [12 / 21, 0]


def test_a_few_small_groups_without_a_rare_label_are_no_evidence(rng):
    panel, person = pggirl.simulate(144, 2, group_size=2), np.arange(144)
    large = person >= 16
    panel = panel.assign(matching_group=np.where(large, 8 + person // 8, person // 2)[panel.owner])
    labels = (1 * (rng.random(144) < 0.1) for _ in range(200))
    p = [
        compare_treatments(panel, large, each, n_permutations=99).p_values["p"][OMNIBUS]
        for each in labels
    ]
    three_sampling_errors = 0.046
    assert np.mean(np.array(p) <= 0.05) < 0.05 + three_sampling_errors


def test_an_arm_that_changes_within_a_game_is_not_read_from_its_first_round(simulated):
    crossover = simulated.assign(arm=(simulated.rounds > 5) ^ (simulated.owner % 2 == 0))
    with pytest.raises(pggirl.DataError, match="arm changes within a series"):
        pggirl.compare_treatments(crossover, "arm", np.zeros(len(crossover)))


def test_free_riders_who_leave_are_not_taken_to_give_less_than_nothing():
    # In each arm, half give all and then half, and half nothing. Those leave one arm after round 1.
    rows = [(who, step, who % 2 / step) for who in range(16) for step in (1, 2)]
    frame = pd.DataFrame(rows, columns=["participant", "round", "own"]).assign(others=0)
    panel = Panel(frame.query("participant < 8 or own > 0 or round == 1"))
    test = compare_treatments(panel, np.arange(16) < 8, np.zeros(16, int))
    assert list(test.means.loc[MEAN]) == pytest.approx([0.375, 0.375])


@pytest.mark.parametrize(
    ("second_round", "stays"),
    [(0, "participant < 1100"), (0.5, "participant < 1000 or own > 0")],
    ids=["anybody leaves, and all end at nothing", "free riders leave"],
)
def test_arms_that_differ_only_in_who_leaves_do_not_differ(second_round, stays):
    rows = [(who, 1, who % 2) for who in range(2000)]
    rows += [(who, 2, who % 2 * second_round) for who in range(2000)]
    frame = pd.DataFrame(rows, columns=["participant", "round", "own"]).assign(others=0)
    panel = Panel(frame.query(f"{stays} or round == 1").assign(game_start=1, game_end=2))
    test = compare_treatments(panel, np.arange(2000) < 1000, np.zeros(2000, int), n_permutations=99)
    assert test.p_values["p"][MEAN] == 1
