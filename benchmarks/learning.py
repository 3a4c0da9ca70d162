"""Each learner's likelihood against NumPy, vectorised over people."""

from collections.abc import Iterator

import numpy as np

import pggirl
from benchmarks.harness import Comparison, race
from pggirl.core.arrays import Floats
from pggirl.core.payoffs import round_payoffs
from pggirl.learning import kernels
from pggirl.learning.history import History
from pggirl.learning.rules import RULES, Rule

PEOPLE, ROUNDS, LEVELS, CALLS = 160, 20, 21, 200
PARAMS = {"beta": 0.19, "A": 0.8, "p1": 0.56, "phi": 0.28, "lambda": 5.0}
ROUNDING = 1e-9


def aspiration(own: np.ndarray, reward: np.ndarray, direction: np.ndarray) -> float:
    """The sum of squared errors, which is all that the likelihood depends on."""
    push = direction * np.tanh(PARAMS["beta"] * (reward - PARAMS["A"]))
    keep, add = 1 - np.abs(push), np.maximum(push, 0)
    expected = np.full_like(own, PARAMS["p1"])
    for t in range(ROUNDS - 1):
        expected[t + 1] = expected[t] * keep[t] + add[t]
    return ((own - expected)[2:] ** 2).sum()


def roth_erev(own: np.ndarray, reward: np.ndarray, level: np.ndarray) -> float:
    """The same for Roth–Erev."""
    scores, expected = np.zeros((PEOPLE, LEVELS)), np.empty_like(own)
    people, shares = np.arange(PEOPLE), np.linspace(0, 1, LEVELS)
    for t in range(ROUNDS):
        weights = np.exp(PARAMS["lambda"] * scores)
        expected[t] = weights @ shares / weights.sum(axis=1)
        scores *= 1 - PARAMS["phi"]
        scores[people, level[t]] += PARAMS["phi"] * reward[t]
    return ((own - expected)[2:] ** 2).sum()


def likelihoods() -> Iterator[Comparison]:
    """Both sides prepare whatever does not depend on the parameters beforehand."""
    panel = pggirl.simulate(PEOPLE, ROUNDS)
    history = History.of(panel, False, LEVELS, round_payoffs(panel))
    arrays = (
        history.own,
        history.rewards,
        history.levels,
        history.direction(0.5).take(history.chains.cells),
        history.direction(None).take(history.chains.cells),
    )
    own, reward, level, above, rising = (each.reshape(PEOPLE, ROUNDS).T.copy() for each in arrays)
    peers = {
        "bm": lambda: aspiration(own, reward, above),
        "re": lambda: roth_erev(own, reward, level),
        "directional": lambda: aspiration(own, reward, rising),
    }
    scored = history.scored, history.own[history.scored], np.ones(len(history.scored))
    for name, peer in peers.items():
        rule = RULES[name]
        theta = rule.theta(PARAMS)

        def loss(rule: Rule = rule, theta: Floats = theta) -> float:
            errors = kernels.residuals(rule.predict(theta, history, 0.5), *scored, False)
            return errors @ errors

        times, results = race(*(lambda f=f: [f() for _ in range(CALLS)][-1] for f in (loss, peer)))
        np.testing.assert_allclose(*results, rtol=ROUNDING)
        yield Comparison(
            f"{rule.title} likelihood, {PEOPLE} × {ROUNDS}",
            "NumPy",
            *(t / CALLS for t in times),
        )
