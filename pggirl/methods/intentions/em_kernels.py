"""The iterations of the two protocols. Both use the same forward–backward kernel."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from pggirl.core.arrays import Floats, Ints
from pggirl.methods.compiling import kernel
from pggirl.methods.intentions.hmm import smooth_packed, spread
from pggirl.methods.lanes import LANES, buffer, less, load, maximum, repeat, store, sum_of_logs

# What the paper's protocol adds to each action frequency before taking logarithms.
PAPER_FLOOR = 1e-6
# Without a pseudocount probabilities decay towards zero; this keeps scores and rewards finite.
SMALLEST_PROBABILITY = 1e-30

# numba compiles a function again for each literal True or False that it is called with.
_YES: Any = np.True_
_NO: Any = np.False_


class Packed(NamedTuple):
    """Decisions in the layout of `Chains`."""

    codes: Ints
    block_starts: Ints
    live: Floats
    n_actions: int
    n_free: int  # rows of the table of policies that are estimated


@kernel
def exact(
    data: Packed,
    table: Floats,
    initial: Floats,
    transition: Floats,
    max_iter: int,
    least_gain: float,
    pseudocount: float,
    switching: bool,
) -> tuple[Floats, float, bool]:
    """Textbook EM. Returns each iteration's objective, the log-likelihood, and convergence.

    The objective is the log-likelihood plus `pseudocount` times the log of every probability.
    """
    objective = np.empty(max_iter)
    posterior, moves, log_likelihood = _expect(data, table, initial, transition, _NO)
    for n in range(max_iter):
        _tally(data, posterior, table)
        prior = _normalise_actions(table[: data.n_free], data.n_actions, pseudocount)
        prior += _update_chain(data, posterior, moves, initial, transition, pseudocount, switching)
        posterior, moves, log_likelihood = _expect(data, table, initial, transition, _NO)
        objective[n] = log_likelihood + pseudocount * prior
        if least_gain > 0 and n > 0 and objective[n] - objective[n - 1] < least_gain:
            return objective[: n + 1], log_likelihood, True
    return objective, log_likelihood, False


@kernel
def paper(
    data: Packed,
    table: Floats,
    initial: Floats,
    transition: Floats,
    max_iter: int,
    may_stop: bool,
    rng: np.random.Generator,
) -> tuple[Floats, float, bool]:
    """The procedure of Zhu et al.'s public code. Returns the same as `exact`.

    It has no objective that must rise, so the true log-likelihood is recorded instead.
    """
    objective, n, converged = np.empty(max_iter), 0, False
    posterior = _expect(data, table, initial, transition, _YES)[0]
    labels = np.zeros_like(data.live)
    _relabel(posterior, labels)
    while n < max_iter and not converged:
        _toss_coins(posterior, rng)
        _tally(data, posterior, table)
        _normalise_actions(table[: data.n_free], data.n_actions, 0.0)
        _normalise_actions(table[: data.n_free], data.n_actions, PAPER_FLOOR)
        # The chain is updated after the policies, from a posterior that already uses them.
        posterior, moves, objective[n] = _expect(data, table, initial, transition, _YES)
        _update_chain(data, posterior, moves, initial, transition, 0.0, _YES)
        converged = _relabel(posterior, labels) == 0 and may_stop
        n += 1
    return objective[:n], _expect(data, table, initial, transition, _NO)[2], converged


@kernel
def _expect(
    data: Packed, table: Floats, initial: Floats, transition: Floats, count_twice: bool
) -> tuple[Floats, Floats, float]:
    posterior, moves, predictive = smooth_packed(
        table, data.codes, data.block_starts, data.live, initial, spread(transition), count_twice
    )
    return posterior, moves, sum_of_logs(predictive)


@kernel
def _tally(data: Packed, weights: Floats, table: Floats) -> None:
    """Overwrite `table` with the weights summed by state and action."""
    codes, k = data.codes, table.shape[1]
    # Four copies, so that neighbouring lanes with the same code need not wait for each other.
    counts = np.zeros((k, len(table) + 1, 4))
    for row in range(len(codes)):
        for j in range(k):
            for lane in range(LANES):
                counts[j, uint64(codes[row, lane]), lane % 4] += weights[row, j, lane]
    for code in range(data.n_free):
        for j in range(k):
            copies = counts[j, code]
            table[code, j] = copies[0] + copies[1] + copies[2] + copies[3]


@kernel
def _normalise(counts: Floats, pseudocount: float) -> float:
    """Counts to probabilities, in place; uniform if there are none. Returns their summed logs."""
    total, logs = counts.sum() + pseudocount * len(counts), 0.0
    for i in range(len(counts)):
        share = (counts[i] + pseudocount) / total if total > 0 else 1 / len(counts)
        counts[i] = max(share, SMALLEST_PROBABILITY)
        logs += np.log(counts[i])
    return logs


@kernel
def _normalise_actions(table: Floats, n_actions: int, pseudocount: float) -> float:
    logs = 0.0
    for first in range(0, len(table), n_actions):
        for j in range(table.shape[1]):
            logs += _normalise(table[first : first + n_actions, j], pseudocount)
    return logs


@kernel
def _update_chain(
    data: Packed,
    posterior: Floats,
    moves: Floats,
    initial: Floats,
    transition: Floats,
    pseudocount: float,
    switching: bool,
) -> float:
    k = len(initial)
    initial[:] = 0.0
    for row in data.block_starts[:-1]:
        for j in range(k):
            for lane in range(LANES):
                initial[j] += posterior[row, j, lane]
    logs = _normalise(initial, pseudocount)
    for i in range(k if switching else 0):
        for j in range(k):
            transition[i, j] = moves[0, i * k + j].sum()
        logs += _normalise(transition[i], pseudocount)
    return logs


@kernel
def _toss_coins(posterior: Floats, rng: np.random.Generator) -> None:
    """Replace each probability by 1 or 0, independently."""
    flat = posterior.reshape(-1)
    for i in range(len(flat)):
        flat[i] = rng.random() < flat[i]


@kernel
def _relabel(posterior: Floats, labels: Floats) -> int:
    """Set packed `labels` to the most likely intentions, and return how many changed."""
    changed = repeat(0.0)
    for row in range(len(labels)):
        best, top = repeat(0.0), load(posterior, row, 0)
        for j in range(1, posterior.shape[1]):
            best += less(top, load(posterior, row, j)) * (j - best)
            top = maximum(top, load(posterior, row, j))
        before = load(labels, row, 0)
        changed += less(before, best) + less(best, before)
        store(labels, row, 0, best)
    count = buffer(1, 1)
    store(count, 0, 0, changed)
    return int(count.sum())
