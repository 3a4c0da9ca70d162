"""EM for a hidden chain of conditional logits. The expectation step is that of HIQL."""

import numpy as np

from pggirl.compiled.cache import kernel
from pggirl.compiled.functions import exponentiate
from pggirl.core import Floats
from pggirl.hiql.em_kernels import NO, SMALLEST_PROBABILITY, Packed, expect, tally, update_chain
from pggirl.hiql.hmm import workspace

# Every weight has a normal prior with this precision, so that an unseen action has a finite one.
RIDGE = 0.01
# Curvature costs more than the rest of an iteration, and soon changes little.
_CURVATURE_LASTS = 16
_HALVINGS = 20


@kernel
def climb(
    data: Packed,
    design: Floats,
    weights: Floats,
    initial: Floats,
    transition: Floats,
    max_iter: int,
    least_gain: float,
    switching: bool,
) -> tuple[float, float]:
    """Update the parameters in place, by one Newton step on each policy per iteration.

    `design` has shape (features, situations * actions) and `weights` (K, features). Returns the
    log-likelihood less the ridge, and the log-likelihood.
    """
    k, n_features = weights.shape
    n_cells, n_actions = design.shape[1], data.n_actions
    policy, logs = np.empty((k, n_cells)), np.empty((k, n_cells))
    counts, inverse = np.empty((n_cells, k)), np.empty((k, n_features, n_features))
    work = workspace(data.block_starts, n_cells, k, NO)
    for j in range(k):
        _softmax(design, weights[j], n_actions, policy[j], logs[j])
    log_likelihood, objective, refresh_at = 0.0, -np.inf, 0
    for n in range(max_iter + 1):
        log_likelihood = expect(data, policy.T.copy(), initial, transition, work, NO)
        before, objective = objective, log_likelihood - RIDGE / 2 * (weights * weights).sum()
        if objective - before < least_gain or n == max_iter:
            break
        tally(data, work.posterior, counts)
        update_chain(data, work, initial, transition, 0.0, switching)
        refresh = n >= refresh_at
        if refresh:
            refresh_at = n + min(1 + n // 2, _CURVATURE_LASTS)
        for j in range(k):
            seen = counts[:, j].copy()
            if _newton(
                design, n_actions, seen, weights[j], policy[j], logs[j], inverse[j], refresh
            ):
                refresh_at = 0
    return objective, log_likelihood


@kernel
def _newton(
    design: Floats,
    n_actions: int,
    seen: Floats,
    weights: Floats,
    policy: Floats,
    logs: Floats,
    inverse: Floats,
    refresh: bool,
) -> bool:
    """One step in place, halved until it gains. Returns whether it had to be halved."""
    expected = np.empty(len(seen))
    for first in range(0, len(seen), n_actions):
        total = 0.0
        for cell in range(first, first + n_actions):
            total += seen[cell]
        for cell in range(first, first + n_actions):
            expected[cell] = total * policy[cell]
    if refresh:
        centred = np.empty_like(design)
        root = np.sqrt(expected)
        for feature in range(len(design)):
            for first in range(0, len(seen), n_actions):
                mean = 0.0
                for cell in range(first, first + n_actions):
                    mean += policy[cell] * design[feature, cell]
                for cell in range(first, first + n_actions):
                    centred[feature, cell] = root[cell] * (design[feature, cell] - mean)
        inverse[:] = np.linalg.inv(centred @ centred.T + RIDGE * np.eye(len(design)))
    step = inverse @ (design @ (seen - expected) - RIDGE * weights)
    before = seen @ logs - RIDGE / 2 * (weights @ weights)
    weights += step
    for halvings in range(_HALVINGS):
        _softmax(design, weights, n_actions, policy, logs)
        if seen @ logs - RIDGE / 2 * (weights @ weights) >= before - 1e-9:
            return halvings > 0
        step /= 2
        weights -= step
    _softmax(design, weights, n_actions, policy, logs)
    return True


@kernel
def _softmax(design: Floats, weights: Floats, n_actions: int, policy: Floats, logs: Floats) -> None:
    utility = weights @ design
    for first in range(0, len(utility), n_actions):
        top = utility[first]
        for cell in range(first + 1, first + n_actions):
            top = max(top, utility[cell])
        for cell in range(first, first + n_actions):
            policy[cell] = logs[cell] = utility[cell] - top
    exponentiate(policy, len(policy))
    for first in range(0, len(utility), n_actions):
        total = 0.0
        for cell in range(first, first + n_actions):
            total += policy[cell]
        log_total = np.log(total)
        for cell in range(first, first + n_actions):
            policy[cell] = max(policy[cell] / total, SMALLEST_PROBABILITY)
            logs[cell] -= log_total
