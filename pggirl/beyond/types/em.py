"""EM for response types, adding one type at a time, and then exchanging types for better ones."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import vq

from pggirl.baselines.lagged import Lagged
from pggirl.beyond.types.likelihood import REGRESSORS, Likelihood, Terms
from pggirl.core import Floats, Ints

_PSEUDOCOUNT = 0.05  # people in each cell, so that no opening rules a type out
_RANDOM_STARTS, _START_STEPS, _TRIAL_STEPS, _FINALISTS, _HALVINGS = 3, 2, 8, 3, 8
_COPIERS_SIGMA, _COPIERS_SHARE = 0.05, 0.1
# Gains per series at which EM stops: while types are being counted, and in the fit that is kept.
ROUGH, FINE = 3e-5, 1e-7
MOST_STEPS = 2000
_WORTH_EXCHANGING = 0.5  # a smaller gain in log-likelihood is the same peak, climbed further


class Fit(NamedTuple):
    """Where EM stands."""

    rules: Floats
    posterior: Floats
    cells: Floats = np.ones((1, 1))
    log_likelihood: float = -np.inf
    converged: bool = False
    terms: Terms | None = None  # of `rules`, if they are at hand

    @property
    def objective(self) -> float:
        """The log-likelihood with the prior."""
        of_cells = _PSEUDOCOUNT * np.log(self.cells).sum()
        return self.log_likelihood + _log_prior(self.rules).sum() + of_cells


def growing_fits(likelihood: Likelihood, rng: np.random.Generator) -> Iterator[Fit]:
    """The best fit found with one type, with two, and so on."""
    summaries = _summaries(likelihood.data)
    everyone = np.ones((len(summaries), 1))
    flat = np.array([[1.0, *np.zeros(likelihood.x.shape[1] - 1), 2.0]])
    pooled = best = improve(likelihood, Fit(flat, everyone), ROUGH)
    while True:
        yield best
        k = len(best.rules) + 1
        partitions = [np.argsort(np.argsort(summaries[:, 0], kind="stable")) * k // len(summaries)]
        partitions += [_nearest_of_spread(summaries, k, rng) for _ in range(_RANDOM_STARTS)]
        starts = [Fit(pooled.rules.repeat(k, axis=0), np.eye(k)[labels]) for labels in partitions]
        best = _best_of(likelihood, [*starts, *_additions(likelihood, best)])


def exchanged(likelihood: Likelihood, fit: Fit) -> Fit:
    """Add one type and drop another, for as long as that gains. It undoes poor early choices.

    Last, halve each type's σ in turn: a rare odd choice may be a tremble or wide noise, and EM
    does not cross from one account to the other.
    """
    if len(fit.rules) == 1:
        return fit
    gain = np.inf
    while gain > _WORTH_EXCHANGING:
        larger = _best_of(likelihood, _additions(likelihood, fit))
        rival = _best_of(likelihood, _drops(likelihood, larger))
        gain, fit = rival.objective - fit.objective, better(fit, rival)
    sharper = [fit.rules * (1 + one[:, None]) for one in np.eye(len(fit.rules))]
    return better(fit, _best_of(likelihood, (_start(likelihood, r, fit.cells) for r in sharper)))


def carried_over(likelihood: Likelihood, fit: Fit) -> Fit:
    """A fit to some of the people, improved on all of them."""
    return improve(likelihood, _start(likelihood, fit.rules, fit.cells), ROUGH)


def better(*fits: Fit) -> Fit:
    """The fit with the highest objective, and the first of any that tie."""
    return max(fits, key=lambda fit: fit.objective)


def improve(
    likelihood: Likelihood, fit: Fit, tolerance: float, most_steps: int = MOST_STEPS
) -> Fit:
    """Alternate a Newton step on each rule with a new posterior."""
    terms = fit.terms or likelihood.terms(fit.rules)
    for _ in range(most_steps):
        rules, terms = _newton(likelihood, fit.rules, terms, likelihood.weights(fit.posterior))
        counts = fit.posterior.T @ likelihood.opens + _PSEUDOCOUNT
        cells = counts / counts.sum()
        log_likelihood, posterior = likelihood.classify(terms, cells)
        last, fit = fit, Fit(rules, posterior, cells, log_likelihood)
        if fit.objective - last.objective < tolerance * len(posterior):
            return fit._replace(converged=True)
    return fit


def _best_of(likelihood: Likelihood, starts: Iterable[Fit]) -> Fit:
    """A few steps from each start, and more from the most promising."""
    trials = [_trial(likelihood, start) for start in starts]
    finalists = sorted(trials, key=lambda fit: -fit.objective)[:_FINALISTS]
    return better(*(improve(likelihood, fit, ROUGH) for fit in finalists))


def _trial(likelihood: Likelihood, start: Fit) -> Fit:
    rules, weights = start.rules, likelihood.weights(start.posterior)
    terms = start.terms or likelihood.terms(rules)
    for _ in range(_START_STEPS):
        rules, terms = _newton(likelihood, rules, terms, weights)
    return improve(likelihood, Fit(rules, start.posterior, terms=terms), ROUGH, _TRIAL_STEPS)


def _start(likelihood: Likelihood, rules: Floats, cells: Floats) -> Fit:
    terms = likelihood.terms(rules)
    return Fit(rules, likelihood.classify(terms, cells)[1], terms=terms)


def _newton(
    likelihood: Likelihood, rules: Floats, terms: Terms, weights: Floats
) -> tuple[Floats, Terms]:
    """One step for each rule, halved until it does no harm."""
    gradient, information = likelihood.derivatives(terms, weights)
    gradient -= rules @ _prior(rules.shape[1])
    gradient[:, -1] += 1 / rules[:, -1]
    information[:, -1, -1] += rules[:, -1] ** -2
    step = np.linalg.solve(information + _prior(rules.shape[1]), gradient[..., None])[..., 0]
    step /= np.maximum(1, -1.5 * step[:, -1:] / rules[:, -1:])  # σ stays positive
    before = (weights * terms.log_probability).sum(axis=1) + _log_prior(rules)
    for _ in range(_HALVINGS):
        moved = rules + step
        terms = likelihood.terms(moved)
        worse = (weights * terms.log_probability).sum(axis=1) + _log_prior(moved) < before - 1e-9
        if not worse.any():
            break
        step[worse] /= 2
    return moved, terms


@cache
def _prior(size: int) -> Floats:
    """A precision worth about one decision, which keeps the rule of a type that never varies finite.

    The prior is normal in each β / σ, about an aim of one half, and has the form of one residual
    of 0.1.
    """
    aim = np.eye(size - 1, size)
    aim[0, -1] = -0.5
    return 0.002 * aim.T @ aim + np.diag([0] * (size - 1) + [0.1**2])


def _log_prior(rules: Floats) -> Floats:
    return np.log(rules[:, -1]) - ((rules @ _prior(rules.shape[1])) * rules).sum(axis=1) / 2


def _summaries(data: Lagged) -> Floats:
    """Per series, standardised: level, restlessness, distance from the others, and extremeness."""
    own = data.own
    values = [own, np.abs(own - data.own_lag), np.abs(own - data.others_lag), own % 1 == 0]
    means = data.totals(np.column_stack(values)) / np.maximum(data.counts, 1)[:, None]
    return (means - means.mean(axis=0)) / (means.std(axis=0) + 1e-9)


def _nearest_of_spread(points: Floats, k: int, rng: np.random.Generator) -> Ints:
    """Each point's nearest among k drawn far apart, as in k-means++, but allowing duplicates."""
    centres = points[[rng.integers(len(points))]]
    for _ in range(k - 1):
        odds = vq(points, centres)[1] ** 2 + 1e-12
        centres = np.vstack([centres, rng.choice(points, p=odds / odds.sum())])
    return vq(points, centres)[0]


def _drops(likelihood: Likelihood, fit: Fit) -> Iterator[Fit]:
    """Each type left out, with its members handed to the rest."""
    for kept in ~np.eye(len(fit.rules), dtype=bool):
        yield _start(likelihood, fit.rules[kept], fit.cells[kept])


def _additions(likelihood: Likelihood, fit: Fit) -> Iterator[Fit]:
    """The `_splits`, and a new type that copies the others' last mean, or the own last choice.

    People often do so exactly. Those peaks are too narrow to be reached from a blend of rules.
    """
    yield from _splits(likelihood, fit)
    cells = np.vstack([(1 - _COPIERS_SHARE) * fit.cells, _COPIERS_SHARE * fit.cells.sum(axis=0)])
    unit = np.eye(fit.rules.shape[1])
    for lag in map(REGRESSORS.index, ("others' lag", "own lag")):
        copier = (unit[lag] + unit[-1]) / _COPIERS_SIGMA
        yield _start(likelihood, np.vstack([fit.rules, copier]), cells)


def _splits(likelihood: Likelihood, fit: Fit) -> Iterator[Fit]:
    """Each type cut in two, in the direction in which its members pull its rule apart most."""
    terms = likelihood.terms(fit.rules)
    scores = likelihood.rule_scores(terms)
    information = likelihood.derivatives(terms, likelihood.weights(fit.posterior))[1]
    information += _prior(fit.rules.shape[1])
    for k, members in enumerate(fit.posterior.T):
        pulls = scores[:, k] @ np.linalg.inv(np.linalg.cholesky(information[k])).T
        leaves = pulls @ np.linalg.eigh((members * pulls.T) @ pulls)[1][:, -1] > 0
        posterior = np.column_stack([fit.posterior, members * leaves])
        posterior[:, k] *= ~leaves
        yield Fit(np.vstack([fit.rules, fit.rules[k]]), posterior)
