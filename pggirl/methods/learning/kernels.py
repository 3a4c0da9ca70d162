"""Each rule's expected contribution in every round, from the rounds before it.

Contributions lie on a grid, so few situations occur. Transcendental functions are evaluated once
per distinct situation and looked up.
"""

import numpy as np
from numba import uint64

from pggirl.core.arrays import Floats, Ints
from pggirl.methods.compiling import kernel
from pggirl.methods.lanes import buffer, load, look_up, minimum, repeat, store

# Keeps the log-likelihood of an action that a rule calls impossible finite.
SUREST = 1e-9
_LARGEST_EXPONENT = 600.0


@kernel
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


@kernel
def aspiration(
    theta: Floats, payoffs: Floats, payoff: Ints, direction: Floats, block_starts: Ints, cells: Ints
) -> Floats:
    """Eq. S6 with `theta` = (β, βA, p₁), one player per lane. Inputs are packed by `Chains`.

    `direction` is +1 where an action counts as cooperating, −1 where it counts as defecting, and 0
    where nothing is learned. A satisfied player moves that way, a dissatisfied one the other.
    """
    stimulus = np.empty((len(payoffs), 1))
    for i in range(len(payoffs)):
        stimulus[i, 0] = 1 - 2 / (1 + np.exp(2 * (theta[0] * payoffs[i] - theta[1])))  # tanh
    packed = buffer(len(payoff), 1)
    for block in range(len(block_starts) - 1):
        p = repeat(theta[2])
        for row in range(block_starts[block], block_starts[block + 1]):
            store(packed, row, 0, p)
            push = load(direction, row, 0) * look_up(stimulus, payoff, row, 0)
            down = minimum(push, 0.0)
            p += down * p + (push - down) * (1.0 - p)
    flat, expected = packed.reshape(-1), np.empty(len(cells))
    for n in range(len(cells)):
        expected[n] = flat[uint64(cells[n])]
    return expected


@kernel
def attractions(
    phi: float, precision: float, reward: Floats, slot: Ints, n_tried: Ints, n_untried: Ints
) -> Floats:
    """λq before each row, where q ← (1 − φ) q + φ r for the level chosen.

    Levels never chosen all have q = 0, so a row lists only the `n_tried` others, in the order in
    which the player first chose them. `slot` is the place of the row's own choice in that order.
    """
    listed, current = np.empty(n_tried.sum()), np.empty(slot.max() + 1)
    position = uint64(0)
    for n in range(len(slot)):
        top = 0.0 if n_untried[n] else -np.inf
        for j in range(uint64(n_tried[n])):
            top = max(top, current[j])
        # A common shift keeps the exponentials in range, whatever the payoffs' size and sign. It
        # sets in only where the untried levels, which stay at 0, are absent or weigh nothing.
        shift = top - min(max(top, 0.0), _LARGEST_EXPONENT)
        for j in range(uint64(n_tried[n])):
            listed[position] = current[j] - shift
            current[j] *= 1 - phi
            position += uint64(1)
        earlier = current[uint64(slot[n])] if slot[n] < n_tried[n] else 0.0
        current[uint64(slot[n])] = earlier + precision * phi * reward[n]
    return listed


@kernel
def mean_level(
    weights: Floats, slot: Ints, n_tried: Ints, n_untried: Ints, level: Ints, n_levels: int
) -> Floats:
    """The mean share when the levels listed by `attractions` have these weights, and the rest 1."""
    expected, tried = np.empty(len(slot)), np.empty(n_levels)
    position = uint64(0)
    for n in range(len(slot)):
        total, weighted = float(n_tried[n] + n_untried[n]), n_levels * (n_levels - 1) / 2
        for j in range(uint64(n_tried[n])):
            excess = weights[position] - 1
            total += excess
            weighted += excess * tried[j]
            position += uint64(1)
        expected[n] = weighted / (total * (n_levels - 1))
        tried[uint64(slot[n])] = level[n]
    return expected


@kernel
def residuals(expected: Floats, own: Floats, scale: Floats, binary: bool) -> Floats:
    """Scaled errors; for binary choices their squares sum to −2 log L. Unscored rows have scale 0."""
    errors = np.empty(len(own))
    for n in range(len(own)):
        errors[n] = scale[n] * (own[n] - expected[n])
    for n in range(len(own) if binary else 0):
        miss = min(abs(own[n] - expected[n]), 1 - SUREST)
        errors[n] = scale[n] * np.copysign(np.sqrt(-2 * np.log1p(-miss)), errors[n])
    return errors
