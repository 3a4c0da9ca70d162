"""How the methods behave where the truth is known. Everything here is simulated."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from pggirl.beyond.forecasts import fitted
from pggirl.beyond.regimes import habits
from pggirl.beyond.regimes.replays import rejected_nulls
from pggirl.beyond.regimes.responses import null_model, statistics_against
from pggirl.beyond.uncertainty import bootstrap_intentions
from pggirl.core import Floats, Panel, map_tasks, spawn_seeds
from pggirl.data.simulator import simulate
from pggirl.hiql.estimator import HIQL

# One intention mostly gives and one mostly keeps, in every state. They overlap, as fitted ones do.
GIVING = np.array([0.05, 0.05, 0.15, 0.25, 0.5])
# Two actions of each intention are so rare that many of their cells stay empty.
RARELY_KEEPING = np.array([0.005, 0.015, 0.18, 0.3, 0.5])
# Each null, and players like it: a stay probability, or a type of the simulator.
TRUTHS: dict[str, float | str] = {
    "fewer intentions": "conditional cooperator",
    "fixed types": 1.0,
    "inertia": "inertial",
    "trend": "trend follower",
}
ALTERNATIVE_STAY = 0.8
_TEACHERS = 2000
# Players for the test of switching. Only the last do.
SWITCHING_TRUTHS: dict[str, float | str] = {
    "inertial": "inertial",
    "fixed types": 1.0,
    "matching": "conditional cooperator",
    "drifting": "trend follower",
    "switching": ALTERNATIVE_STAY,
}


def known_model(stay: float, giving: Floats = GIVING) -> HIQL:
    """Two intentions with the policies `giving` and its reverse."""
    model = HIQL(2)
    model.policy_ = np.repeat(np.array([giving, giving[::-1]])[:, None], len(giving), axis=1)
    model.initial_, model.transition_ = np.full(2, 0.5), np.where(np.eye(2), stay, 1 - stay)
    return model


def players(truth: float | str, participants: int, rounds: int, seed: int) -> Panel:
    """Agents of one simulated type, or who follow `known_model` with this stay probability."""
    if isinstance(truth, str):
        return simulate(participants, rounds, seed=seed, types=[truth])
    return known_model(truth).sample(simulate(participants, rounds, seed=seed), seed + 1)


def followers(null: str, participants: int, rounds: int, seed: int) -> Panel:
    """Players of whom the null is exactly true: they replay it, as fitted to many who are like it.

    The simulator's own agents are only near it, since they add normal noise to an aim.
    """
    many = players(TRUTHS[null], max(_TEACHERS, participants), rounds, seed)
    truth = fitted(null_model(null, HIQL(1, n_init=2, random_state=seed)), many)
    return truth.sample(many, seed + 3).take(np.arange(participants))


def protocol_recovery(
    stays: Sequence[float] = (0.5, 0.7, 0.9),
    horizons: Sequence[int] = (7, 10, 20, 30),
    *,
    participants: int = 150,
    n_panels: int = 5,
    random_state: int = 0,
) -> pd.DataFrame:
    """The stay probability that each protocol estimates: one row per simulated panel and protocol."""

    def estimate(task: tuple[float, int, int]) -> list[tuple[float, int, str, float]]:
        stay, rounds, seed = task
        panel = players(stay, participants, rounds, seed)
        fits = (
            HIQL(2, protocol, n_init=3, random_state=seed).fit(panel, warn=False)
            for protocol in ("paper", "exact")
        )
        return [(stay, rounds, fit.protocol, fit.giving_stay_) for fit in fits]

    results = map_tasks(estimate, product(stays, horizons, spawn_seeds(random_state, n_panels)))
    return pd.DataFrame(
        (row for rows in results for row in rows),
        columns=["truth", "rounds", "protocol", "estimate"],
    )


def rejection_rates(
    n_panels: int,
    participants: int = 100,
    rounds: int = 10,
    random_state: int = 0,
    cases: Sequence[str] = ("size", "near", "power"),
    nulls: Sequence[str] = tuple(TRUTHS),
) -> pd.DataFrame:
    """How often each of `intention_tests` rejects at 5%.

    `size` is where its null is exactly true, `near` among the simulator's agents who resemble the
    null, and `power` under switching.
    """

    def test(task: tuple[str, str, int]) -> pd.DataFrame:
        null, case, seed = task
        if case == "size":
            panel = followers(null, participants, rounds, seed)
        else:
            truth = TRUTHS[null] if case == "near" else ALTERNATIVE_STAY
            panel = players(truth, participants, rounds, seed)
        model = HIQL(1, n_init=2, tol=1e-5, random_state=seed)
        unfitted = {null: null_model(null, model)}
        return pd.DataFrame(
            (question, null, case, rejected_nulls(statistic, panel, unfitted, seed + 2)[null])
            for question, statistic in statistics_against(null, model).items()
        ).set_axis(["question", "null", "case", "rejects"], axis=1)

    tasks = product(nulls, cases, spawn_seeds(random_state, n_panels))
    return (
        pd.concat(map_tasks(test, tasks))
        .pivot_table("rejects", ["question", "null"], "case")
        .reset_index()
    )


def switching_rates(
    n_panels: int,
    participants: int = 100,
    n_types: int = 3,
    truths: Sequence[str] = tuple(SWITCHING_TRUTHS),
    random_state: int = 0,
) -> pd.DataFrame:
    """How often `switching_test` rejects each null at 5% in 10 rounds, the first two, and all."""

    def rejections(task: tuple[str, int]) -> dict[str, object]:
        truth, seed = task
        panel = players(SWITCHING_TRUTHS[truth], participants, 10, seed)
        model = habits.Habits(n_types, n_init=habits.STARTS_IN_A_TEST, random_state=seed)
        nulls = {name: model.null(name) for name in habits.USUAL_NULLS}
        row = rejected_nulls(model.switching_ratio, panel, nulls, seed + 2)
        both = row["habit"] and row["fixed types"]
        return {"players": truth, **row, "both": both, "all": all(row.values())}

    rows = map_tasks(rejections, product(truths, spawn_seeds(random_state, n_panels)))
    return pd.DataFrame(rows).groupby("players", as_index=False, sort=False).mean()


def coverage(
    n_panels: int,
    participants: int = 300,
    rounds: int = 10,
    n_resamples: int = 99,
    random_state: int = 0,
    giving: Floats = GIVING,
) -> pd.DataFrame:
    """How often 95% bootstrap intervals cover the truth, with the Monte Carlo error of that share.

    People play in matching groups of four.
    """
    truth = known_model(ALTERNATIVE_STAY, giving)
    # The others do not react in a replay, so a true reward is just the centred log-policy.
    rewards = np.log(truth.policy_) - np.log(truth.policy_).mean(axis=2, keepdims=True)
    values = np.concatenate(
        [part.ravel() for part in (truth.initial_, truth.transition_, truth.policy_, rewards)]
    )

    def covers(seed: int) -> pd.Series:
        panel = truth.sample(simulate(participants, rounds, seed=seed), seed + 1)
        table = bootstrap_intentions(
            HIQL(2, n_init=3, random_state=seed).fit(panel, warn=False), panel, n_resamples, seed
        )
        return (
            ((table["low"] <= values) & (values <= table["high"])).groupby(table["quantity"]).mean()
        )

    shares = pd.DataFrame(map_tasks(covers, spawn_seeds(random_state, n_panels)))
    return pd.DataFrame({"coverage": shares.mean(), "error": shares.sem()}).reset_index()
