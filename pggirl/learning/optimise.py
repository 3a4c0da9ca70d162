"""Maximum likelihood for one rule, as least squares on weighted decisions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import leastsq

from pggirl.core import Floats
from pggirl.learning import kernels
from pggirl.learning.history import History
from pggirl.learning.rules import Rule

TIGHT, LOOSE = 1e-13, 1e-6
_STEEP = 2.0  # a β of five times Ezaki et al.'s


class Optimum(NamedTuple):
    """The end of one search."""

    loss: float
    theta: Floats
    threshold: float
    converged: bool


def descend(
    rule: Rule, history: History, weights: Floats, start: Floats, threshold: float, tol: float
) -> Optimum:
    """Levenberg–Marquardt from one start. `weights` has one entry per scored decision."""
    low, high = np.array(rule.bounds).T
    bounded = np.isfinite(low)
    low, width = np.where(bounded, low, 0), np.where(bounded, high - low, 1)
    if not rule.needs_payoffs:  # such a rule sees only the last round, so like decisions merge
        weights = np.bincount(history.first_alike, weights).astype(float)
    # Decisions without weight are skipped, but the solver wants one for every parameter.
    used = np.append(np.flatnonzero(weights), np.zeros(len(start), int))
    rows, scale = history.scored[used], np.sqrt(weights[used])
    own, scale[-len(start) :] = history.own[rows], 0.0

    def to_theta(free: Floats) -> Floats:
        # A sine keeps a parameter within its bounds and, unlike a logit, lets it reach them.
        return low + width * np.where(bounded, np.sin(free) ** 2, free)

    def errors(free: Floats) -> Floats:
        expected = rule.predict(to_theta(free), history, threshold)
        return kernels.residuals(expected, rows, own, scale, history.binary)

    inside = np.arcsin(np.sqrt(np.clip((start - low) / width, 1e-4, 1 - 1e-4)))
    with np.errstate(over="ignore", invalid="ignore"):  # in the covariance, which is not used
        free, _, info, _, status = leastsq(
            errors,
            np.where(bounded, inside, start),
            full_output=True,
            ftol=tol,
            xtol=tol,
            factor=1.0,
        )
    return Optimum(float(info["fvec"] @ info["fvec"]), to_theta(free), threshold, status != 5)


def search(
    rule: Rule,
    history: History,
    weights: Floats,
    thresholds: Sequence[float],
    n_init: int,
    seed: int,
) -> list[Optimum]:
    """The best of `n_init` starts at each threshold, best first. The winner is then polished."""
    rng, centre = np.random.default_rng(seed), np.array(rule.start)
    starts = [centre, *(centre * rng.uniform(0.2, 1.9, len(centre)) for _ in range(n_init - 1))]
    if "A" in rule.names:  # no gentle start finds players who stay on a win and shift on a loss
        starts.append(np.array([_STEEP, _STEEP * np.median(history.rewards), centre[-1]]))
    runs = ([descend(rule, history, weights, s, x, LOOSE) for s in starts] for x in thresholds)
    best = sorted((min(each, key=lambda o: o.loss) for each in runs), key=lambda o: o.loss)
    polished = descend(rule, history, weights, best[0].theta, best[0].threshold, TIGHT)
    return [polished._replace(converged=polished.converged or best[0].converged), *best[1:]]
