"""Inference in a hidden Markov chain. Nothing here knows of games, policies or rewards.

A step's evidence is its likelihood under each hidden state, so any coding of the observations
will do. Sequences may differ in length, and the transition matrix may differ by step.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import uint64
from numpy.typing import ArrayLike

from pggirl.compiled.cache import kernel
from pggirl.compiled.chains import Chains
from pggirl.compiled.lanes import buffer, load, look_up, minimum, repeat, store
from pggirl.core import DataError, Flags, Floats, Ints

# Added to divisors: an impossible step then has probability zero instead of NaN.
_TINY = 1e-300


@dataclass(frozen=True)
class Smoothed:
    """The result of forward–backward. Its fields are packed; its properties are in step order."""

    chains: Chains
    packed_posterior: Floats  # (rows, K, LANES), zero where a lane is idle
    packed_moves: Floats  # (1 or rows, K * K, LANES)
    packed_predictive: Floats  # (rows, 1, LANES), one where a lane is idle

    @property
    def posterior(self) -> Floats:
        """Probability of each hidden state at each step, shape (steps, K)."""
        return self.chains.unpack(self.packed_posterior)

    @property
    def predictive(self) -> Floats:
        """Probability of each step's observation given those before it, shape (steps,)."""
        return self.packed_predictive.take(self.chains.cells)

    @property
    def moves(self) -> Floats:
        """Expected transitions: (K, K) in all, or (steps, K, K) if matrices differ by step."""
        k = self.packed_posterior.shape[1]
        if len(self.packed_moves) == 1:
            return self.packed_moves.sum(axis=2).reshape(k, k)
        return self.chains.unpack(self.packed_moves).reshape(-1, k, k)

    @property
    def log_likelihood(self) -> float:
        """Summed over all steps."""
        return float(np.log(self.packed_predictive).sum())


def forward_backward(
    likelihood: ArrayLike,
    initial: ArrayLike,
    transition: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    count_twice: bool = False,
) -> Smoothed:
    """Posterior probabilities of the hidden states, given whole sequences.

    Parameters
    ----------
    likelihood : array of shape (steps, K)
        Probability of each step's observation under each hidden state.
    initial : array of shape (K,)
    transition : array of shape (K, K) or (steps, K, K)
        Rows are the state left. With one matrix per step, each leads into its step.
    lengths : array of int, optional
        Of the sequences, laid end to end. By default there is one.
    count_twice : bool
        Weigh each step after the first by its own likelihood a second time, as the paper's
        protocol does. The result is then not a posterior; `predictive` is unaffected.

    Examples
    --------
    >>> evidence = [[0.8, 0.3], [0.2, 0.7], [0.2, 0.7]]
    >>> forward_backward(evidence, [0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]]).posterior[:, 0].round(4)
    array([0.4014, 0.2249, 0.2136])
    """
    table, chains, first, moves = _checked(likelihood, initial, transition, lengths)
    codes = chains.pack_codes(np.arange(len(table)), idle=len(table))
    result = smooth(table, codes, chains, first, moves, count_twice)
    _require_possible(result.predictive > 0)
    return result


def viterbi(
    likelihood: ArrayLike,
    initial: ArrayLike,
    transition: ArrayLike,
    lengths: ArrayLike | None = None,
) -> Ints:
    """The most probable path of hidden states. Arguments as in `forward_backward`.

    Ties go to the lower state.

    Examples
    --------
    >>> viterbi([[0.8, 0.3], [0.2, 0.7], [0.2, 0.7]], [0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]])
    array([1, 1, 1])
    """
    table, chains, first, moves = _checked(likelihood, initial, transition, lengths)
    with np.errstate(divide="ignore"):
        path = _viterbi(np.log(table), chains.lengths, np.log(first), np.log(moves))
    _require_possible(path >= 0)
    return path


def smooth(
    table: Floats,
    codes: Ints,
    chains: Chains,
    initial: Floats,
    transition: Floats,
    count_twice: bool = False,
) -> Smoothed:
    """`forward_backward` without checks. A step has likelihood `table[its code]`.

    `codes` are packed, with `len(table)` in idle lanes.
    """
    k = len(initial)
    matrices = transition.reshape(-1, k * k)
    work = workspace(chains.block_starts, len(table), k, len(matrices) > 1)
    work.table[:, :-1] = table.T
    work.moves[:] = chains.pack(matrices, 1 / k) if len(matrices) > 1 else matrices[:, :, None]
    smooth_packed(codes, chains.block_starts, chains.live, initial, work, count_twice)
    return Smoothed(chains, work.posterior, work.counted, work.predictive)


def _require_possible(steps: Flags) -> None:
    if not steps.all():
        raise DataError(
            f"Step {np.argmin(steps)} has probability zero under this model, so no path of hidden "
            "states explains it. Give every observation some probability."
        )


def _checked(
    likelihood: ArrayLike, initial: ArrayLike, transition: ArrayLike, lengths: ArrayLike | None
) -> tuple[Floats, Chains, Floats, Floats]:
    table = np.array(likelihood, dtype=np.float64, order="C")
    first = np.array(initial, dtype=np.float64)
    moves = np.array(transition, dtype=np.float64, order="C", ndmin=3)
    k = first.size
    if first.ndim != 1 or table.shape[1:] != (k,) or not len(table):
        raise DataError("likelihood must have shape (steps, K) and initial shape (K,).")
    if moves.shape not in ((1, k, k), (len(table), k, k)):
        raise DataError(f"transition must have shape ({k}, {k}) or ({len(table)}, {k}, {k}).")
    if not (np.isfinite(table).all() and (table >= 0).all()):
        raise DataError("likelihood must be finite and not negative. Pass probabilities, not logs.")
    for name, rows in (("initial", first), ("transition", moves)):
        if not ((rows >= 0).all() and np.allclose(rows.sum(axis=-1), 1)):
            raise DataError(f"{name} must hold probabilities that sum to 1 in each row.")
    sizes = np.asarray([len(table)] if lengths is None else lengths)
    if sizes.ndim != 1 or sizes.dtype.kind not in "iu" or sizes.min() < 0:
        raise DataError("lengths must be a list of whole numbers, one per sequence.")
    if sizes.sum() != len(table):
        raise DataError(f"lengths sum to {sizes.sum()}, but there are {len(table)} steps.")
    return table, Chains.of(sizes), first, moves


class Workspace(NamedTuple):
    """What `smooth_packed` reads and writes. EM allocates it once for all its iterations."""

    table: Floats  # (K, codes + 1): likelihoods, and 1 for idle lanes
    moves: Floats  # (1 or rows, K * K, LANES): transition probabilities
    posterior: Floats  # this and the next two are as in `Smoothed`
    counted: Floats
    predictive: Floats
    evidence: Floats  # of one block
    back: Floats  # what the backward pass carries from step to step


@kernel
def workspace(block_starts: Ints, n_codes: int, k: int, by_step: bool) -> Workspace:
    """Room for K hidden states. `table` and `moves` are yet to be filled."""
    rows = block_starts[-1]
    matrices = rows if by_step else 1
    return Workspace(
        np.ones((k, n_codes + 1)),
        buffer(matrices, k * k),
        buffer(rows, k),
        buffer(matrices, k * k),
        buffer(rows, 1),
        buffer(block_starts[1], k),
        buffer(3, k),
    )


@kernel
def smooth_packed(
    codes: Ints, block_starts: Ints, live: Floats, initial: Floats, work: Workspace, twice: bool
) -> None:
    """Run `LANES` sequences at a time. An idle lane sees likelihood 1 and counts nothing."""
    k, by_step = len(initial), len(work.moves) > 1
    # In each copy that knows K, the compiler unrolls the loops over the hidden states.
    rest = (codes, block_starts, live, initial, work, twice)
    if by_step or not 2 <= k <= 5:
        _smooth(k, by_step, *rest)
    elif k == 2:
        _smooth(np.int64(2), by_step, *rest)
    elif k == 3:
        _smooth(np.int64(3), by_step, *rest)
    elif k == 4:
        _smooth(np.int64(4), by_step, *rest)
    else:
        _smooth(np.int64(5), by_step, *rest)


@kernel(forceinline=True)
def _smooth(
    k: int,
    by_step: bool,
    codes: Ints,
    block_starts: Ints,
    live: Floats,
    initial: Floats,
    work: Workspace,
    count_twice: bool,
) -> None:
    _, moves, alpha, counted, scale, evidence, back = work
    table = work.table.T
    beta, message, again = 0, 1, 2  # rows of `back`; `again` counts the evidence a second time
    for row in range(len(moves)):
        for cell in range(k * k):
            store(counted, row, cell, 0.0)

    for block in range(len(block_starts) - 1):
        start, stop = block_starts[block], block_starts[block + 1]
        # Forward: `alpha` sums to the step's predictive probability. The next step's evidence is
        # divided by that sum, so that nothing else waits for the division.
        inverse = repeat(1.0)
        for row in range(start, stop):
            total = repeat(0.0)
            for j in range(k):
                prior = repeat(initial[j])
                if row > start:
                    prior = load(alpha, row - 1, 0) * _move(moves, by_step, row, j)
                    for i in range(1, k):
                        prior += load(alpha, row - 1, i) * _move(moves, by_step, row, i * k + j)
                likelihood = look_up(table, codes, row, j) * inverse
                store(evidence, row - start, j, likelihood)
                store(alpha, row, j, prior * likelihood)
                total += prior * likelihood
            store(scale, row, 0, total)
            inverse = 1.0 / (total + _TINY)

        # Backward: turn `alpha` into the posterior, and count the moves into each step.
        for j in range(k):
            store(back, beta, j, inverse)
        for row in range(stop - 1, start - 1, -1):
            for j in range(k):
                later = load(back, beta, j)
                store(alpha, row, j, load(alpha, row, j) * later * load(live, row, 0))
                # It would overflow for a state that `alpha` has ruled out.
                store(back, message, j, minimum(later * load(evidence, row - start, j), 1 / _TINY))
            if row == start:
                break
            if count_twice:
                total = repeat(_TINY)
                for j in range(k):
                    total += load(alpha, row, j) * load(evidence, row - start, j)
                inverse = load(live, row, 0) / total
                for j in range(k):
                    store(back, again, j, load(evidence, row - start, j) * inverse)
                    store(alpha, row, j, load(alpha, row, j) * load(back, again, j))
            at = row if by_step else 0
            for i in range(k):
                earlier, before = repeat(0.0), load(alpha, row - 1, i) * load(live, row, 0)
                for j in range(k):
                    onward = _move(moves, by_step, row, i * k + j) * load(back, message, j)
                    earlier += onward
                    pair = before * onward
                    if count_twice:
                        pair *= load(back, again, j)
                    store(counted, at, i * k + j, load(counted, at, i * k + j) + pair)
                store(back, beta, i, earlier)


@kernel(forceinline=True)
def _move(moves: Floats, by_step: bool, row: int, cell: int) -> Any:
    return load(moves, row, cell) if by_step else repeat(moves[0, uint64(cell), 0])


@kernel
def _viterbi(log_table: Floats, lengths: Ints, log_initial: Floats, log_moves: Floats) -> Ints:
    """The path, or else -1 at the first step that no path reaches."""
    k = len(log_initial)
    path = np.zeros(len(log_table), dtype=np.int64)
    best = np.empty((lengths.max(), k))
    source = np.zeros((lengths.max(), k), dtype=np.int64)
    start = 0
    for length in lengths[lengths > 0]:
        for t in range(length):
            m = start + t if len(log_moves) > 1 else 0
            for j in range(k):
                top, source[t, j] = log_initial[j] if t == 0 else -np.inf, 0
                for i in range(k if t > 0 else 0):
                    if best[t - 1, i] + log_moves[m, i, j] > top:
                        top, source[t, j] = best[t - 1, i] + log_moves[m, i, j], i
                best[t, j] = top + log_table[start + t, j]
            if best[t].max() == -np.inf:
                path[start + t] = -1
                return path
        state = np.argmax(best[length - 1])
        for t in range(length - 1, -1, -1):
            path[start + t] = state
            state = source[t, state]
        start += length
    return path
