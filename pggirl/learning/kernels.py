"""Each rule's expected contribution in every round, from the rounds before it.

Contributions lie on a grid, so few situations occur. Transcendental functions are evaluated once
per distinct situation and looked up.
"""

import numpy as np
from numba import uint64

from pggirl.compiled.cache import kernel
from pggirl.compiled.functions import exponentiate
from pggirl.compiled.lanes import LANES, buffer, load, look_up, maximum, minimum, repeat, store
from pggirl.core import Floats, Ints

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
    return _unpacked(packed, cells)


@kernel
def roth_erev(
    theta: Floats, choices: Floats, slot: Ints, n_levels: int, block_starts: Ints, cells: Ints
) -> Floats:
    """The mean share with `theta` = (φ, λ), one player per lane. Inputs are packed by `Chains`.

    `choices` holds each row's share and payoff. Levels never chosen all have q = 0 and weigh 1, so
    only the others are kept, in the order in which the player first chose them: by their `slot`.
    """
    scores, shares, weights = buffer(n_levels, 1), buffer(n_levels, 1), buffer(n_levels, 1)
    flat_weights, packed = weights.reshape(-1), buffer(len(slot), 1)
    for block in range(len(block_starts) - 1):
        scores[:], shares[:], in_use = 0.0, 0.0, 0
        for row in range(block_starts[block], block_starts[block + 1]):
            top = repeat(0.0 if in_use < n_levels else -np.inf)
            for j in range(in_use):
                top = maximum(load(scores, j, 0), top)
            # A common shift keeps the exponentials in range, whatever the payoffs' size and sign.
            # It sets in only where the untried levels are absent or weigh nothing.
            shift = top - minimum(maximum(top, 0.0), _LARGEST_EXPONENT)
            for j in range(in_use):
                store(weights, j, 0, load(scores, j, 0) - shift)
                store(scores, j, 0, load(scores, j, 0) * (1 - theta[0]))
            for lane in range(LANES):
                chosen = uint64(slot[row, lane])
                scores[chosen, 0, lane] += theta[0] * theta[1] * choices[row, 1, lane]
                shares[chosen, 0, lane] = choices[row, 0, lane]
            exponentiate(flat_weights, in_use * LANES)
            total, weighted = repeat(n_levels), repeat(n_levels / 2)
            for j in range(in_use):
                excess = load(weights, j, 0) - 1.0
                total += excess
                weighted += excess * load(shares, j, 0)
            store(packed, row, 0, weighted / total)
            for lane in range(LANES):
                in_use = max(in_use, slot[row, lane] + 1)
    return _unpacked(packed, cells)


@kernel
def _unpacked(packed: Floats, cells: Ints) -> Floats:
    flat, values = packed.reshape(-1), np.empty(len(cells))
    for n in range(len(cells)):
        values[n] = flat[uint64(cells[n])]
    return values


@kernel
def residuals(expected: Floats, rows: Ints, own: Floats, scale: Floats, binary: bool) -> Floats:
    """Scaled errors of these rows; for binary choices their squares sum to −2 log L."""
    errors = np.empty(len(rows))
    for n in range(len(rows)):
        errors[n] = own[n] - expected[uint64(rows[n])]
    for n in range(len(rows) if binary else 0):
        chance = max(1 - abs(errors[n]), SUREST)
        errors[n] = np.copysign(np.sqrt(abs(2 * np.log(chance))), errors[n])
    for n in range(len(rows)):
        errors[n] *= scale[n]
    return errors
