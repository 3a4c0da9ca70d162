"""Each rule's expected contribution in every round, from the rounds before it.

Contributions lie on a grid, so few situations occur. Transcendental functions are evaluated once
per distinct situation and looked up.
"""

import numpy as np
from numba import njit

from pggirl.core.arrays import Floats, Ints

# Keeps the log-likelihood of an action that a rule calls impossible finite.
SUREST = 1e-9


@njit(cache=True, nogil=True)
def conditional(alpha: Floats, situations: Floats, situation: Ints) -> Floats:
    """logistic(α₁K + α₂ + α₃a + α₄aK). A row's `situation` is its last round's (a, K)."""
    table = np.empty(len(situations))
    for i in range(len(table)):
        own, others = situations[i, 0], situations[i, 1]
        index = alpha[0] * others + alpha[1] + alpha[2] * own + alpha[3] * own * others
        table[i] = 1 / (1 + np.exp(-index))
    expected = np.empty(len(situation))
    for n in range(len(situation)):
        expected[n] = table[situation[n]]
    return expected


@njit(cache=True, nogil=True)
def aspiration(
    beta: float,
    offset: float,
    first: float,
    payoffs: Floats,
    payoff: Ints,
    direction: Floats,
    steps: Ints,
) -> Floats:
    """Eq. S6, with the stimulus tanh(β r − offset).

    `direction` is +1 where a row's action counts as cooperating, −1 where it counts as defecting,
    and 0 where nothing is learned. A satisfied player moves that way, a dissatisfied one the other.
    """
    stimulus = np.empty(len(payoffs))
    for i in range(len(payoffs)):
        stimulus[i] = np.tanh(beta * payoffs[i] - offset)
    expected, p = np.empty(len(steps)), first
    for n in range(len(steps)):
        p = first if steps[n] == 0 else p
        expected[n] = p
        push = direction[n] * stimulus[payoff[n]]
        # Towards 1 by a share of 1 − p if the push is positive, towards 0 by a share of p if not.
        p = p * (1 - abs(push)) + max(push, 0.0)
    return expected


@njit(cache=True, nogil=True)
def roth_erev(
    phi: float, precision: float, reward: Floats, level: Ints, steps: Ints, n_levels: int
) -> Floats:
    """The mean level under softmax(λq), where q ← (1 − φ) q + φ r for the level chosen.

    Levels never chosen all have q = 0, so only those that a player has tried need an exponential.
    """
    expected = np.empty(len(steps))
    attraction, tried = np.empty(n_levels), np.empty(n_levels, dtype=np.int64)
    n_tried, untried_sum = 0, 0
    for n in range(len(steps)):
        if steps[n] == 0:
            n_tried, untried_sum = 0, n_levels * (n_levels - 1) // 2
        total, weighted, slot = float(n_levels - n_tried), float(untried_sum), n_tried
        for j in range(n_tried):
            # The cap is far beyond where one level takes all, and prevents overflow.
            weight = np.exp(min(attraction[j], 700.0))
            total += weight
            weighted += weight * tried[j]
            attraction[j] *= 1 - phi
            slot = j if tried[j] == level[n] else slot
        expected[n] = weighted / (total * (n_levels - 1))
        if slot == n_tried:
            attraction[slot], tried[slot] = 0.0, level[n]
            n_tried, untried_sum = n_tried + 1, untried_sum - level[n]
        attraction[slot] += precision * phi * reward[n]
    return expected


@njit(cache=True, nogil=True)
def residuals(expected: Floats, own: Floats, rows: Ints, scale: Floats, binary: bool) -> Floats:
    """Scaled errors in `rows`; for binary choices their squares sum to −2 log L."""
    out = np.empty(len(rows))
    for i in range(len(rows)):
        error = own[rows[i]] - expected[rows[i]]
        if binary:
            error = np.copysign(np.sqrt(-2 * np.log1p(-min(abs(error), 1 - SUREST))), error)
        out[i] = scale[i] * error
    return out
