"""EM for a hidden chain of conditional logits. The expectation step is that of HIQL."""

import numpy as np
from numba import uint64

from pggirl.compiled.cache import kernel
from pggirl.compiled.functions import exponentiate
from pggirl.compiled.lanes import LANES
from pggirl.core import Floats, Ints
from pggirl.hiql.em_kernels import NO, SMALLEST_PROBABILITY, Packed, expect, update_chain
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
    slips: Floats,
    max_iter: int,
    least_gain: float,
    switching: bool,
) -> tuple[float, float]:
    """Update the parameters in place, by one Newton step on each policy per iteration.

    `design` has shape (features, actions, situations), so that the inner loops are long enough to
    be vectorised. `weights` has shape (K, features). `slips` has the chance of each action being
    chosen whatever the policy; if all are 0, they stay so. Returns the log-likelihood less the ridge,
    and the log-likelihood.
    """
    k, (n_features, n_actions, n_situations) = len(weights), design.shape
    policy = np.empty((k, n_actions, n_situations))
    logs, seen = np.empty_like(policy), np.empty_like(policy)
    table, inverse = np.empty((policy[0].size, k)), np.empty((k, n_features, n_features))
    work = workspace(data.block_starts, len(table), k, NO)
    for j in range(k):
        _softmax(design, weights[j], policy[j], logs[j])
    log_likelihood, objective, refresh_at = 0.0, -np.inf, 0
    for n in range(max_iter + 1):
        chosen = (1 - slips.sum()) * policy + slips.reshape(1, -1, 1) if slips.any() else policy
        _transpose(chosen, table.reshape(n_situations, n_actions, k))
        log_likelihood = expect(data, table, initial, transition, work, NO)
        before, objective = objective, log_likelihood - RIDGE / 2 * (weights * weights).sum()
        if objective - before < least_gain or n == max_iter:
            break
        _tally(data.codes, work.posterior, table)
        _transpose(table.reshape(n_situations, n_actions, k), seen)
        if slips.any():
            meant = seen * ((1 - slips.sum()) * policy / chosen)
            slips *= (seen / chosen).sum(axis=2).sum(axis=0) / seen.sum()
            seen[:] = meant
        update_chain(data, work, initial, transition, 0.0, switching)
        refresh = n >= refresh_at
        if refresh:
            refresh_at = n + min(1 + n // 2, _CURVATURE_LASTS)
        for j in range(k):
            if _newton(design, seen[j], weights[j], policy[j], logs[j], inverse[j], refresh):
                refresh_at = 0
    return objective, log_likelihood


@kernel
def _tally(codes: Ints, weights: Floats, table: Floats) -> None:
    """Like HIQL's, but in one table: situations are too many to clear one for each lane."""
    table[:] = 0.0
    for row in range(len(codes)):
        for lane in range(LANES):
            code = codes[row, lane]
            if code < len(table):  # or the lane is idle
                for j in range(table.shape[1]):
                    table[uint64(code), j] += weights[row, j, lane]


@kernel
def _transpose(source: Floats, target: Floats) -> None:
    for i in range(source.shape[0]):
        for j in range(source.shape[1]):
            for k in range(source.shape[2]):
                target[k, j, i] = source[i, j, k]


@kernel
def _newton(
    design: Floats,
    seen: Floats,
    weights: Floats,
    policy: Floats,
    logs: Floats,
    inverse: Floats,
    refresh: bool,
) -> bool:
    """One step in place, halved until it gains. Returns whether it had to be halved."""
    totals, expected = _over_actions(seen), np.empty_like(seen)
    for action in range(len(seen)):
        for situation in range(len(totals)):
            expected[action, situation] = totals[situation] * policy[action, situation]
    if refresh:
        inverse[:] = np.linalg.inv(_curvature(design, policy, expected))
    slope = design.reshape(len(design), -1) @ (seen.ravel() - expected.ravel())
    step = inverse @ (slope - RIDGE * weights)
    before = seen.ravel() @ logs.ravel() - RIDGE / 2 * (weights @ weights)
    weights += step
    for halvings in range(_HALVINGS):
        _softmax(design, weights, policy, logs)
        if seen.ravel() @ logs.ravel() - RIDGE / 2 * (weights @ weights) >= before - 1e-9:
            return halvings > 0
        step /= 2
        weights -= step
    _softmax(design, weights, policy, logs)
    return True


@kernel
def _curvature(design: Floats, policy: Floats, expected: Floats) -> Floats:
    """The features' covariance within situations, weighted by the counts, plus the ridge."""
    centred, root, mean = np.empty_like(design), np.sqrt(expected), np.empty(design.shape[2])
    for feature in range(len(design)):
        values = design[feature]
        mean[:] = 0.0
        for action in range(len(values)):
            for situation in range(len(mean)):
                mean[situation] += policy[action, situation] * values[action, situation]
        for action in range(len(values)):
            for situation in range(len(mean)):
                spread = values[action, situation] - mean[situation]
                centred[feature, action, situation] = root[action, situation] * spread
    rows, products = centred.reshape(len(design), -1), np.empty((len(design), len(design)))
    for i in range(len(rows)):  # a product of the matrices would work out both triangles
        products[i, : i + 1] = products[: i + 1, i] = rows[: i + 1] @ rows[i]
    return products + RIDGE * np.eye(len(design))


@kernel(error_model="numpy")
def _softmax(design: Floats, weights: Floats, policy: Floats, logs: Floats) -> None:
    utility = (weights @ design.reshape(len(design), -1)).reshape(policy.shape)
    top = utility[0].copy()
    for action in range(1, len(utility)):
        for situation in range(len(top)):
            top[situation] = max(top[situation], utility[action, situation])
    for action in range(len(utility)):
        for situation in range(len(top)):
            below = utility[action, situation] - top[situation]
            policy[action, situation] = logs[action, situation] = below
    exponentiate(policy.ravel(), policy.size)
    totals = _over_actions(policy)
    log_totals = np.log(totals)
    for action in range(len(utility)):
        for situation in range(len(top)):
            share = policy[action, situation] / totals[situation]
            policy[action, situation] = max(share, SMALLEST_PROBABILITY)
            logs[action, situation] -= log_totals[situation]


@kernel
def _over_actions(values: Floats) -> Floats:
    totals = np.zeros(values.shape[1])
    for action in range(len(values)):
        for situation in range(len(totals)):
            totals[situation] += values[action, situation]
    return totals
