"""The iterations of the two protocols. Both use the same forward–backward kernel."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from pggirl.compiled.cache import kernel
from pggirl.compiled.lanes import (
    LANES,
    add_up,
    buffer,
    less,
    load,
    maximum,
    repeat,
    store,
    sum_of_logs,
)
from pggirl.core import Floats, Ints
from pggirl.hiql.hmm import Workspace, smooth_packed, workspace

# What the paper's protocol adds to each action frequency before taking logarithms.
PAPER_FLOOR = 1e-6
# Without a pseudocount probabilities decay towards zero; this keeps scores and rewards finite.
SMALLEST_PROBABILITY = 1e-30

# numba compiles a function again for each literal True or False that it is called with.
_YES: Any = np.True_
NO: Any = np.False_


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
    objective, work = np.empty(max_iter), workspace(data.block_starts, len(table), len(initial), NO)
    log_likelihood = expect(data, table, initial, transition, work, NO)
    for n in range(max_iter):
        tally(data, work.posterior, table)
        _normalise(table[: data.n_free], data.n_actions, pseudocount)
        update_chain(data, work, initial, transition, pseudocount, switching)
        prior = sum_of_logs(table[: data.n_free].ravel()) + sum_of_logs(initial)
        prior += sum_of_logs(transition.ravel()) if switching else 0.0
        log_likelihood = expect(data, table, initial, transition, work, NO)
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
    work = workspace(data.block_starts, len(table), len(initial), NO)
    expect(data, table, initial, transition, work, _YES)
    posterior, labels = work.posterior, np.zeros_like(data.live)
    _relabel(posterior, labels)
    while n < max_iter and not converged:
        _toss_coins(posterior, rng)
        tally(data, posterior, table)
        _normalise(table[: data.n_free], data.n_actions, 0.0)
        _normalise(table[: data.n_free], data.n_actions, PAPER_FLOOR)
        # The chain is updated after the policies, from a posterior that already uses them.
        objective[n] = expect(data, table, initial, transition, work, _YES)
        update_chain(data, work, initial, transition, 0.0, _YES)
        converged = _relabel(posterior, labels) == 0 and may_stop
        n += 1
    return objective[:n], expect(data, table, initial, transition, work, NO), converged


@kernel
def expect(
    data: Packed,
    table: Floats,
    initial: Floats,
    transition: Floats,
    work: Workspace,
    count_twice: bool,
) -> float:
    """Forward–backward into `work`. Returns the log-likelihood, which uses up `work.predictive`."""
    k, predictive = len(initial), work.predictive
    for j in range(k):
        for code in range(len(table)):
            work.table[j, code] = table[code, j]
        for i in range(k):
            store(work.moves, 0, i * k + j, transition[i, j])
    smooth_packed(data.codes, data.block_starts, data.live, initial, work, count_twice)
    # No probability is below 1e-30, so a product of ten cannot underflow.
    for first in range(0, len(predictive), 10):
        product = repeat(1.0)
        for row in range(first, min(first + 10, len(predictive))):
            product *= load(predictive, row, 0)
        store(predictive, first // 10, 0, product)
    return sum_of_logs(predictive[: (len(predictive) + 9) // 10].ravel())


@kernel
def tally(data: Packed, weights: Floats, table: Floats) -> None:
    """Overwrite `table` with the weights summed by state and action."""
    codes, k = data.codes, table.shape[1]
    # Each lane counts for itself, so that lanes with the same code need not wait for each other.
    counts = buffer(k, len(table) + 1)
    flat = counts.reshape(k, -1)
    for j in range(k):
        for code in range(len(table) + 1):
            store(counts, j, code, 0.0)
    for row in range(len(codes)):
        for j in range(k):
            for lane in range(LANES):
                flat[j, uint64(codes[row, lane] * LANES + lane)] += weights[row, j, lane]
    for j in range(k):
        for code in range(data.n_free):
            table[code, j] = add_up(load(counts, j, code))


@kernel(error_model="numpy")
def _normalise(counts: Floats, size: int, pseudocount: float) -> None:
    """Each `size` rows of a column become probabilities; uniform if they have no counts."""
    for first in range(0, len(counts), size):
        for j in range(counts.shape[1]):
            total = 0.0
            for i in range(size):
                total += counts[uint64(first + i), j]
            total += pseudocount * size
            for i in range(size):
                share = (
                    (counts[uint64(first + i), j] + pseudocount) / total if total > 0 else 1 / size
                )
                counts[uint64(first + i), j] = max(share, SMALLEST_PROBABILITY)


@kernel
def update_chain(
    data: Packed,
    work: Workspace,
    initial: Floats,
    transition: Floats,
    pseudocount: float,
    switching: bool,
) -> None:
    """Overwrite Π, and Λ if `switching`, with their estimates from `work`."""
    k = len(initial)
    for j in range(k):
        first = repeat(0.0)
        for block in range(len(data.block_starts) - 1):
            first += load(work.posterior, data.block_starts[block], j)
        initial[j] = add_up(first)
    _normalise(initial.reshape(k, 1), k, pseudocount)
    if switching:
        for i in range(k):
            for j in range(k):
                transition[i, j] = add_up(load(work.counted, 0, i * k + j))
        _normalise(transition.reshape(k * k, 1), k, pseudocount)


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
    return int(add_up(changed))
