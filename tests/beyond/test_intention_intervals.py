import numpy as np
import pytest
from scipy import stats

import pggirl
from pggirl import HIQL, Panel
from pggirl.beyond.uncertainty import moves_are_identified
from pggirl.replication import calibration

# The nominal 95% less three sampling errors of 30 panels.
LEAST_COVERAGE = 0.83
# Half a count in each of a thousand moves, and where EM stops.
HALF_COUNTS = 0.003
TAIL_OF_399_DRAWS = 0.3
# Switches are hidden, so 800 moves cannot rule out a few in a hundred.
FEW_SWITCHES = 0.05


@pytest.mark.parametrize(
    ("participants", "giving"),
    [(20, calibration.GIVING), (100, calibration.RARELY_KEEPING)],
    ids=["five groups", "rare actions"],
)
def test_intervals_cover(participants, giving):
    table = calibration.coverage(30, participants, n_resamples=59, giving=giving)
    assert table["coverage"].min() >= LEAST_COVERAGE


def test_transitions_are_those_of_maximum_likelihood():
    panel = calibration.players(0.8, 300, 10, 0)
    model = HIQL(2).fit(panel)
    best = HIQL(2, pseudocount=0, tol=1e-10, max_iter=20_000).fit(panel, start=model)
    table = pggirl.bootstrap_intentions(model, panel, 2).query("quantity == 'transition'")
    np.testing.assert_allclose(table["estimate"], best.transition_.ravel(), atol=HALF_COUNTS)


def test_an_unseen_action_gets_jeffreys_interval():
    panel = Panel.from_arrays(np.zeros((50, 3)), np.zeros((50, 3)))
    table = pggirl.bootstrap_intentions(HIQL(1, n_bins=2).fit(panel), panel, 399)
    cell = table.query("quantity == 'policy' and state == 1 and action == 2")
    assert cell["high"].item() == pytest.approx(
        stats.beta.ppf(0.975, 0.5, 100.5), rel=TAIL_OF_399_DRAWS
    )


@pytest.mark.parametrize(
    "settings",
    [{}, {"switching": False}, {"first_round": "tied"}, {"protocol": "paper"}, {"n_intentions": 3}],
    ids=str,
)
def test_intervals_hold_their_estimates_and_respect_bounds(settings):
    frame = pggirl.simulate(20, 10).to_frame()
    panel = Panel(frame[np.arange(len(frame)) % 7 > 0])
    model = HIQL(**settings).fit(panel, warn=False)
    table = pggirl.bootstrap_intentions(model, panel, 19)
    values = table[["low", "estimate", "high"]]
    assert np.isfinite(values).all(axis=None)
    assert (np.diff(values) >= 0).all()
    assert values[table["quantity"] != "reward"].stack().between(0, 1).all()


def stay_intervals(stay, participants, seed):
    panel = calibration.players(stay, participants, 10, seed)
    table = pggirl.bootstrap_intentions(HIQL(2).fit(panel, warn=False), panel, 59)
    return table.query("quantity == 'transition' and intention == to")


@pytest.mark.parametrize("seed", [0, 12])
def test_switching_that_leaves_no_trace_is_not_taken_for_staying(seed):
    stays = stay_intervals(0.6, 100, seed)
    assert stays["estimate"].min() > 0.9  # EM has fitted noise
    assert stays[["low", "high"]].to_numpy().tolist() == [[0, 1], [0, 1]]


def test_staying_is_pinned_down_if_nobody_switches():
    lows = [stay_intervals(1.0, 100, seed)["low"] for seed in range(0, 10, 2)]
    assert np.median(lows) > 1 - FEW_SWITCHES


@pytest.mark.parametrize(("rounds", "expected"), [(4, False), (5, True)])
def test_moves_need_four_decisions_a_person(rounds, expected):
    panel = calibration.players(0.9, 400, rounds, 0)
    model = HIQL(2).fit(panel, warn=False)
    assert model.aic(panel) < HIQL(1).fit(panel).aic(panel)
    assert moves_are_identified(model, panel) == expected


@pytest.mark.parametrize(("n_long", "expected"), [(4, False), (100, True)])
def test_with_several_lengths_most_decisions_must_be_in_long_games(n_long, expected):
    frame = calibration.players(0.9, 400, 20, 0).to_frame()
    panel = Panel(frame[(frame["participant"].astype(int) <= n_long) | (frame["round"] <= 3)])
    assert moves_are_identified(HIQL(2).fit(panel, warn=False), panel) == expected


def test_a_tied_first_round_is_as_uncertain_as_a_free_one(simulated):
    tied, free = (
        pggirl.bootstrap_intentions(HIQL(1, first_round=each).fit(simulated), simulated, 39)
        .query("quantity == 'policy' and state == 6")[["low", "high"]]
        .to_numpy()
        for each in ("tied", "include")
    )
    draws_from_the_prior = 0.03
    assert tied == pytest.approx(free, abs=draws_from_the_prior)


def test_a_leaders_fresh_draws_are_no_lasting_intentions(rng):
    def is_identified():
        leader = rng.random((20, 1, 10))
        own = np.hstack([leader, rng.normal(0.8 * leader, 0.1, (20, 3, 10)).clip(0, 1)])
        others = (own.sum(axis=1, keepdims=True) - own) / 3
        panel = Panel.from_arrays(own.reshape(80, 10), others.reshape(80, 10))
        panel = panel.assign(group=panel.owner // 4)
        return moves_are_identified(HIQL(2).fit(panel, warn=False), panel)

    assert sum(is_identified() for _ in range(40)) <= 2  # one in twenty


def test_moves_that_are_not_identified_have_no_interval_under_the_papers_protocol_either():
    panel = pggirl.simulate(60, 10, types="conditional cooperator")
    table = pggirl.bootstrap_intentions(HIQL(2, "paper", n_init=2).fit(panel), panel, 5)
    moves = table.query("quantity == 'transition'")
    assert (set(moves["low"]), set(moves["high"])) == ({0}, {1})
