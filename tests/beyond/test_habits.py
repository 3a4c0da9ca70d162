from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax
from sklearn.base import clone

import pggirl
from pggirl import Panel
from pggirl.beyond.regimes.estimator import by_action
from pggirl.beyond.regimes.habits import Habits, switching_test
from pggirl.beyond.regimes.look_alikes import LookAlikes
from pggirl.core.bins import bin_edges, to_bins
from pggirl.core.errors import DataError, ParameterError
from pggirl.replication import calibration

ROUNDING = 1e-9
# In log-odds, for 3,000 people.
RECOVERED_PULL = 0.25
# 4 false alarms in 10 tests at 5% have a chance of one in a thousand.
MOST_FALSE_ALARMS = 0.3
SCALE = 0.2


def with_gaps(panel):
    frame = panel.to_frame()
    return Panel(frame[np.arange(len(frame)) % 7 > 0])


def test_scores_sum_over_every_path_through_gaps():
    fit = Habits(2, switching=True, memory=True, n_bins=3).fit(pggirl.simulate(40, 5))
    panel = with_gaps(pggirl.simulate(12, 5, seed=1))
    own, others = (panel.grid(to_bins(x, bin_edges(3)) / 2) for x in (panel.own, panel.others))
    initial, transition = fit.initial_, fit.transition_
    action = np.arange(3) / 2

    def chance(i, t, k):
        if np.isnan(own[i, max(t - 1, 0) : t + 1]).any():
            return 1.0
        pulls = np.zeros((7, 3))
        if t:
            last, seen, past = own[i, t - 1], others[i, t - 1], np.nanmean(own[i, :t])
            pulls[:3] = action == last, abs(action - last), action == seen
            pulls[3:5] = np.maximum([action - seen, seen - action], 0)
            pulls[5:] = 2 * action * (t / 5 - 0.5), abs(action - np.rint(10 * past) / 10)
        values = np.hstack([by_action(np.array([[t > 0, t == 0]]), 3)[0], pulls.T])
        return softmax(SCALE * values @ fit.weights_[k])[int(2 * own[i, t])]

    def joint(i, path):
        prior = initial[path[0]] * transition[path[:-1], path[1:]].prod()
        return prior * np.prod([chance(i, t, k) for t, k in enumerate(path)])

    expected = sum(
        np.log(sum(joint(i, path) for path in product(range(2), repeat=5)))
        - np.log(sum(initial[k] * chance(i, 0, k) for k in range(2)))
        for i in range(len(panel))
    )
    assert fit.score_samples(panel).sum() == pytest.approx(expected, abs=ROUNDING)


def test_a_fading_memory_weighs_each_round_a_share_of_the_next():
    panel = Panel.from_arrays([[1, 0, 0, 1]], [[0, 0, 0, 0]])
    own = to_bins(panel.own, bin_edges(5))
    *_, whole, fading = Habits(memory=True, fading=0.5).seen(panel, own, np.arange(4))
    # In tenths: 1, 1/2 and 1/3; and 1, 0.5/1.5 and 0.25/1.75.
    assert (list(whole), list(fading)) == ([0, 10, 5, 3], [0, 10, 3, 1])


def test_replays_give_back_habit_and_memory():
    panel, model = with_gaps(pggirl.simulate(3000, 10)), Habits(1, memory=True, n_bins=3)
    truth = model.fit(panel)
    pulls = np.array([1, 0, 0.5, 0, 0, -1, -2])
    truth.weights_[0] = np.append(np.zeros(4), pulls / SCALE)
    found = clone(model).fit(truth.sample(panel)).weights_[0, 4:]
    np.testing.assert_allclose(SCALE * found, pulls, atol=RECOVERED_PULL)


@pytest.mark.parametrize(("stay", "helps"), [(0.8, True), (1.0, False)])
def test_switching_predicts_better_only_where_people_switch(stay, helps):
    panel = calibration.players(stay, 1000, 10, 0)
    models = {"fixed": Habits(2, n_init=2), "switching": Habits(2, n_init=2, switching=True)}
    scores = pggirl.held_out_contest(panel, models, n_folds=2).scores
    assert ((scores["switching"] - scores["fixed"]).mean() > 0.001) == helps


def test_inertia_is_not_taken_for_switching():
    rates = calibration.switching_rates(10, 60, 2, truths=["inertial"])
    assert rates["both"].item() <= MOST_FALSE_ALARMS


@pytest.fixture(scope="module")
def table_followers():
    """Identical players whose next bin follows from the last round's two, by no simple pull."""
    players = pggirl.HIQL(1, own_lag=True).fit(seats := pggirl.simulate(160, 20), warn=False)
    players.policy_ = np.random.default_rng(0).dirichlet(np.full(5, 0.3), players.policy_.shape[:2])
    return players.sample(seats)


def test_followers_of_a_table_are_not_taken_for_switchers(table_followers):
    p = switching_test(table_followers, n_simulations=19).set_index("null")["p"]
    assert p["longer memory"] == 0.05 < p["inertia"]


def test_with_tables_their_followers_gain_little_from_switching(table_followers):
    plain, with_tables = (Habits(tables=t).switching_ratio(table_followers) for t in (False, True))
    assert with_tables < stats.chi2.ppf(0.999, 6) < plain / 10


def test_tables_are_smoothed_counts_and_survive_saving(tmp_path):
    panel = Panel.from_arrays([[0, 0, 1, 1], [0, 1, 1, 0]], [[0, 0, 0, 0], [1, 1, 1, 1]])
    pggirl.save_model(fit := Habits(1, tables=True, n_bins=2).fit(panel), tmp_path / "m.json")
    by_others, by_time = np.exp(fit.tables_[..., 1])
    np.testing.assert_allclose(by_others[:, :2], [[1.5 / 3, 1.5 / 2], [1.5 / 2, 1.5 / 3]])
    np.testing.assert_allclose(by_time[:, [2, 5, 8]], [[0.5, 0.75, 0.5], [0.5, 0.75, 0.5]])
    assert np.array_equal(
        pggirl.load_model(tmp_path / "m.json").forecast(panel), fit.forecast(panel)
    )


def test_look_alikes_copy_what_followed_the_same_situation_through_gaps():
    own = np.tile([[0, 1, 0, 1, 0, 1], [1, 0, 1, 0, 1, 0]], (70, 1))
    panel = with_gaps(Panel.from_arrays(own, np.zeros(own.shape)))
    blank = panel.assign(own=np.where(panel.streak > 0, 0.5, panel.own))
    replay = LookAlikes(5).fit(panel).sample(blank)
    assert (replay.simulated, list(replay.own)) == (True, list(panel.own))


def test_switching_is_found_in_the_design_that_has_it():
    moving, staying = (calibration.players(stay, 400, 10, 0) for stay in (0.8, 1.0))
    own, others = (
        np.vstack([each.grid(each.column(name)) for each in (moving, staying)])
        for name in ("own", "others")
    )
    table = switching_test(
        Panel.from_arrays(own, others),
        2,
        designs=["moving"] * 400 + ["staying"] * 400,
        nulls=["habit", "fixed types"],
        n_simulations=19,
    )
    largest_p, ratio = (table.groupby("design")[name].max() for name in ("p", "ratio"))
    assert largest_p["moving"] == 0.05 < largest_p["staying"]
    assert ratio["all"] == pytest.approx(ratio["moving"] + ratio["staying"])


def test_bad_input_is_refused():
    panel = pggirl.simulate(8, 4)
    with pytest.raises(DataError, match="label for each"):
        switching_test(panel, designs=[0, 1])
    with pytest.raises(ParameterError, match="n_types"):
        switching_test(panel, 1)
    with pytest.raises(ParameterError, match="null"):
        switching_test(panel, nulls=["chance"])
    with pytest.raises(DataError, match="three rounds"):
        switching_test(pggirl.simulate(40, 2))


@pytest.mark.parametrize("other", [{"n_types": 2}, {"n_types": 1, "memory": True}])
def test_a_start_of_another_shape_is_refused(simulated, other):
    with pytest.raises(pggirl.ParameterError, match="start must have"):
        pggirl.Habits(**other).fit(simulated, start=pggirl.Habits(1).fit(simulated))
