"""The likelihood of a mixture of interval Tobits with a tremble.

A type's rule is held as (β / σ, 1 / σ), in which a Tobit's log-likelihood is concave (Olsen 1978).
`cells` are the shares of people by type and by opening: a first contribution that is low, middling
or high. No partner has shaped it, and it helps to tell staying low from staying high.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from pggirl.baselines import tobit
from pggirl.baselines.lagged import Lagged
from pggirl.compiled.cache import kernel
from pggirl.core import Floats, Panel

REGRESSORS = ("constant", "others' lag", "own lag", "share of game")
BACKDROP = "backdrop"  # a fifth regressor, where arms are named
TREMBLE = 0.01
N_OPENINGS = 3
_LEAST_MASS = 1e-12  # below this, a difference of two probabilities is rounding error


class Terms(NamedTuple):
    """Each rule in each situation. The last two axes are (rules, situations)."""

    log_probability: Floats
    meant: Floats  # the probability that the choice was no tremble
    z: Floats  # the interval's two ends
    hazard: Floats  # the density at each end, over the interval's mass


class Likelihood:
    """A panel's decisions, with those in the same situation computed once."""

    def __init__(self, panel: Panel, n_levels: int, backdrop: Floats | None = None) -> None:
        self.data = data = Lagged.of(panel, least_rounds=1)
        passed = data.step / (panel.horizons[data.series] - 1)
        regressors = [data.regressors(passed), *([] if backdrop is None else [backdrop])]
        rows = np.column_stack([*regressors, np.rint(data.own * (n_levels - 1))])
        distinct, _, self.occurs = tobit.situations(rows, data.series, len(panel))
        self.n_levels, self.level = n_levels, distinct[:, -1].copy()
        self.x, self.edges = distinct[:, :-1].copy(), tobit.edges(self.level, n_levels)
        self._squares = (self.x[:, :, None] * self.x[:, None, :]).reshape(-1, self.x.shape[1] ** 2)
        self.opening = np.digitize(panel.first("own"), [0.25, 0.75 + 1e-9])
        self.opens = np.eye(N_OPENINGS)[self.opening]
        self._met_by = self.occurs.T.tocsr()

    def terms(self, rules: Floats) -> Terms:
        """What the likelihood and its derivatives need."""
        sigma = 1 / rules[:, -1:]
        mean = (sigma * rules[:, :-1]) @ self.x.T
        mass, z, density = tobit.interval(self.level, self.n_levels, mean, sigma)
        mass = np.maximum(mass, _LEAST_MASS)
        probability = with_tremble(mass, self.n_levels)
        return Terms(np.log(probability), (1 - TREMBLE) * mass / probability, z, density / mass)

    def classify(self, terms: Terms, cells: Floats) -> tuple[float, Floats]:
        """The log-likelihood given the openings, and each series' posterior."""
        joint = np.ascontiguousarray((self.occurs @ terms.log_probability.T).T)
        joint += np.log(cells / cells.sum(axis=0))[:, self.opening]
        best = joint.max(axis=0)
        odds = np.exp(np.maximum(joint - best, -200))
        total = odds.sum(axis=0)
        return float((best + np.log(total)).sum()), (odds / total).T

    def weights(self, posterior: Floats) -> Floats:
        """How often each type is expected to have met each situation."""
        return np.ascontiguousarray((self._met_by @ posterior).T)

    def derivatives(self, terms: Terms, weights: Floats) -> tuple[Floats, Floats]:
        """Each rule's gradient and information, given the weights and which choices were meant."""
        by_mean, by_scale, of_mean, mixed, of_scale = _weighted_slopes(terms, self.edges, weights)
        p = self.x.shape[1]
        information = np.empty((len(weights), p + 1, p + 1))
        information[:, :p, :p] = (of_mean @ self._squares).reshape(-1, p, p)
        information[:, p, :p] = information[:, :p, p] = mixed @ self.x
        information[:, p, p] = of_scale.sum(axis=1)
        return np.column_stack([by_mean @ self.x, by_scale.sum(axis=1)]), information

    def rule_scores(self, terms: Terms) -> Floats:
        """Each series' gradient under each rule, shape (series, rules, parameters)."""
        unweighted = _weighted_slopes(terms, self.edges, np.ones(terms.meant.shape))
        by_mean, by_scale = (each.T[..., None] for each in unweighted[:2])
        slopes = np.concatenate([by_mean * self.x[:, None], by_scale], axis=2)
        return (self.occurs @ slopes.reshape(len(slopes), -1)).reshape(-1, *slopes.shape[1:])

    def scores(self, vector: Floats) -> Floats:
        """Each series' gradient at a vector made by `pack`."""
        rules, cells = self.unpack(vector)
        terms = self.terms(rules)
        posterior = self.classify(terms, cells)[1]
        by_rule = posterior[..., None] * self.rule_scores(terms)
        by_cell, n = posterior[..., None] * self.opens[:, None] - cells, len(posterior)
        return np.column_stack([by_rule.reshape(n, -1), by_cell.reshape(n, -1)])

    def gradient(self, vector: Floats) -> Floats:
        """The sum of `scores`, without an array for every series."""
        rules, cells = self.unpack(vector)
        terms = self.terms(rules)
        posterior = self.classify(terms, cells)[1]
        by_rule = self.derivatives(terms, self.weights(posterior))[0]
        return np.append(by_rule, posterior.T @ self.opens - len(posterior) * cells)

    def unpack(self, vector: Floats) -> tuple[Floats, Floats]:
        """The rules and the cells."""
        size = self.x.shape[1] + 1
        end = size * len(vector) // (size + N_OPENINGS)
        return vector[:end].reshape(-1, size), softmax(vector[end:]).reshape(-1, N_OPENINGS)


@kernel
def _weighted_slopes(terms: Terms, edges: Floats, weights: Floats) -> Floats:
    """In each situation: the slopes by the aim and by 1 / σ, and the three curvatures, negated."""
    found, z, hazard = np.empty((5, *weights.shape)), terms.z, terms.hazard
    for k in range(weights.shape[0]):
        for s in range(weights.shape[1]):
            weight, low, high = weights[k, s] * terms.meant[k, s], edges[0, s], edges[1, s]
            below, above = hazard[0, k, s], hazard[1, k, s]
            bend_below, bend_above = z[0, k, s] * below, z[1, k, s] * above
            by_mean, by_scale = below - above, high * above - low * below
            found[0, k, s], found[1, k, s] = weight * by_mean, weight * by_scale
            found[2, k, s] = weight * (by_mean**2 + bend_above - bend_below)
            found[3, k, s] = weight * (by_mean * by_scale + low * bend_below - high * bend_above)
            found[4, k, s] = weight * (by_scale**2 + high**2 * bend_above - low**2 * bend_below)
    return found


def with_tremble(mass: Floats, n_levels: int) -> Floats:
    """A level's probability, for someone who now and then picks any level alike."""
    return (1 - TREMBLE) * mass + TREMBLE / n_levels


def pack(rules: Floats, cells: Floats) -> Floats:
    """All parameters in one vector, with the cells as logits."""
    return np.append(rules, np.log(cells))
