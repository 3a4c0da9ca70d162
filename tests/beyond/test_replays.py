"""The replay test, with statistics of a user's own."""

import numpy as np
import pytest

import pggirl
from pggirl import HIQL, Habits, Panel

# Of 20 tests of a true null at 5%, five or more reject with a chance of 0.003.
MOST_REJECTIONS = 4


@pytest.mark.parametrize("null", [HIQL(1), Habits(1)], ids=["HIQL", "Habits"])
def test_a_statistic_of_amounts_does_not_reject_a_null_for_its_bins(rng, null):
    def p(own):
        panel = Panel.from_arrays(own, rng.random(own.shape))
        nulls = {"one": null}
        return pggirl.replay_test(lambda each: each.own.std(), panel, nulls, n_simulations=19)["p"]

    found = [p(rng.choice([0, 0.25, 0.5, 1], (40, 6))).item() for _ in range(20)]
    assert sum(each <= 0.05 for each in found) <= MOST_REJECTIONS


def test_lasting_differences_between_people_are_found(simulated):
    table = pggirl.replay_test(
        lambda each: each.mean_own.std(), simulated, {"one": HIQL(1)}, n_simulations=19
    )
    assert table["p"].item() == 0.05


@pytest.mark.parametrize(
    ("statistic", "nulls", "message"),
    [
        (lambda each: np.mean(each.lag(each.own)), {"one": HIQL(1)}, "is NaN"),
        (len, [HIQL(1)], "nulls takes Mapping, not list"),
        (len, {"mixture": pggirl.FiniteMixture()}, "mixture cannot replay"),
    ],
)
def test_mistakes(simulated, statistic, nulls, message):
    with pytest.raises(pggirl.PggirlError, match=message):
        pggirl.replay_test(statistic, simulated, nulls, n_simulations=2)


def test_recorded_payoffs_give_the_real_panel_no_lead_over_its_replays(simulated):
    plain, with_bonus = (
        pggirl.replay_test(
            lambda each: pggirl.round_payoffs(each).mean(), panel, {"one": HIQL(1)}, n_simulations=5
        )
        for panel in (simulated, simulated.assign(payoff_tokens=99.0))
    )
    assert with_bonus.equals(plain)
