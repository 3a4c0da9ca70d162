"""Inference in a hidden Markov chain. Nothing here knows of games, policies or rewards.

A step's evidence is its likelihood under each hidden state, so any coding of the observations
will do. Sequences may differ in length, and the transition matrix may differ by step.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from pggirl.core.arrays import Floats, Ints
from pggirl.core.errors import DataError
from pggirl.methods.lanes import LANES, buffer, load, repeat, store

# Added to divisors: an impossible step then has probability zero instead of NaN.
_TINY = 1e-300


class Chains(NamedTuple):
    """Sequences laid end to end."""

    starts: Ints  # first step of each sequence, longest sequence first
    lengths: Ints  # in the same order

    @classmethod
    def of(cls, lengths: ArrayLike) -> "Chains":
        """The layout of consecutive sequences with these lengths. Empty ones are skipped."""
        sizes = np.asarray(lengths, dtype=np.int64)
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        return cls((np.cumsum(sizes) - sizes)[order], sizes[order])


class Smoothed(NamedTuple):
    """The result of forward–backward."""

    posterior: Floats  # (steps, K)
    moves: Floats  # expected transitions: (1, K, K) in all, or (steps, K, K) into each step
    predictive: Floats  # (steps,) probability of each step, given the steps before it

    @property
    def log_likelihood(self) -> float:
        """Summed over all steps."""
        with np.errstate(divide="ignore"):
            return float(np.log(self.predictive).sum())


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
    result = smooth(table, np.arange(len(table)), chains, first, moves, count_twice)
    if not result.predictive.all():
        raise DataError(
            f"Step {np.argmin(result.predictive)} has probability zero under this model, so there "
            "is no posterior. Give every observation some probability."
        )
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
        return _viterbi(np.log(table), chains, np.log(first), np.log(moves))


def smooth(
    table: Floats, codes: Ints, chains: Chains, initial: Floats, moves: Floats, count_twice: bool
) -> Smoothed:
    """`forward_backward` without checks, for EM. Step n has likelihood `table[codes[n]]`."""
    return Smoothed(*_smooth(table, codes, chains, initial, moves, count_twice))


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


@njit(cache=True, nogil=True)
def _smooth(
    table: Floats, codes: Ints, chains: Chains, initial: Floats, moves: Floats, count_twice: bool
) -> tuple[Floats, Floats, Floats]:
    """Run `LANES` sequences at a time. One that has ended sees likelihood 1 and counts nothing."""
    k, longest = len(initial), chains.lengths[0]
    varying = len(moves) > 1
    evidence, alpha = buffer(longest, k), buffer(longest, k)
    live, scale, work = buffer(longest, 1), buffer(longest, 1), buffer(3, k)
    # Row t * k + j belongs to the move from state j into step t; constant matrices need only one.
    stride = k if varying else 0
    step, counted = buffer(k + stride * longest, k), buffer(k + stride * longest, k)
    for row in range(len(step)):
        for j in range(k):
            store(step, row, j, moves[0, row % k, j])
    posterior, predictive = np.empty((len(codes), k)), np.empty(len(codes))
    expected = np.zeros(moves.shape)

    for first in range(0, len(chains.lengths), LANES):
        n_lanes, length = min(LANES, len(chains.lengths) - first), chains.lengths[first]
        for t in range(length):
            store(live, t, 0, 0.0)
            for j in range(k):
                store(evidence, t, j, 1.0)
        for lane in range(n_lanes):
            for t in range(chains.lengths[first + lane]):
                n = chains.starts[first + lane] + t
                live[t, 0, lane] = 1.0
                for j in range(k):
                    evidence[t, j, lane] = table[codes[n], j]
                for i in range(stride):
                    for j in range(k):
                        step[t * k + i, j, lane] = moves[n, i, j]

        _forward(evidence, initial, step, stride, length, alpha, scale)
        _backward(evidence, step, stride, length, live, scale, count_twice, work, alpha, counted)

        for lane in range(n_lanes):
            for t in range(chains.lengths[first + lane]):
                n = chains.starts[first + lane] + t
                predictive[n] = scale[t, 0, lane]
                for j in range(k):
                    posterior[n, j] = alpha[t, j, lane]
                for i in range(stride):
                    for j in range(k):
                        expected[n, i, j] = counted[t * k + i, j, lane]
        if varying:
            counted[:] = 0.0
    if not varying:
        for i in range(k):
            for j in range(k):
                expected[0, i, j] = counted[i, j].sum()
    return posterior, expected, predictive


@njit(cache=True, nogil=True, inline="always")
def _forward(
    evidence: Floats,
    initial: Floats,
    step: Floats,
    stride: int,
    length: int,
    alpha: Floats,
    scale: Floats,
) -> None:
    """Filtered probabilities `alpha`, and each step's predictive probability `scale`."""
    k = len(initial)
    for t in range(length):
        total = repeat(0.0)
        for j in range(k):
            prior = repeat(initial[j] if t == 0 else 0.0)
            for i in range(k if t > 0 else 0):
                prior += load(alpha, t - 1, i) * load(step, t * stride + i, j)
            joint = prior * load(evidence, t, j)
            store(alpha, t, j, joint)
            total += joint
        store(scale, t, 0, total)
        inverse = 1.0 / (total + _TINY)
        for j in range(k):
            store(alpha, t, j, load(alpha, t, j) * inverse)


@njit(cache=True, nogil=True, inline="always")
def _backward(
    evidence: Floats,
    step: Floats,
    stride: int,
    length: int,
    live: Floats,
    scale: Floats,
    count_twice: bool,
    work: Floats,
    alpha: Floats,
    counted: Floats,
) -> None:
    """Turn `alpha` into the posterior, and add the expected moves to `counted`."""
    k = alpha.shape[1]
    beta, weight, message = 0, 1, 2  # rows of `work`
    for j in range(k):
        store(work, beta, j, 1.0)
    for t in range(length - 1, -1, -1):
        total, carried = repeat(_TINY), repeat(_TINY)
        for j in range(k):
            seen = load(work, beta, j) * load(evidence, t, j)
            store(work, message, j, seen)
            store(work, weight, j, seen if count_twice and t > 0 else load(work, beta, j))
            total += load(alpha, t, j) * load(work, weight, j)
            carried += seen
        inverse = 1.0 / total
        for j in range(k):
            store(alpha, t, j, load(alpha, t, j) * load(work, weight, j) * inverse)
        if t == 0:
            break
        share = load(live, t, 0) / (total * load(scale, t, 0) + _TINY)
        for j in range(k):
            store(work, weight, j, load(work, weight, j) * load(evidence, t, j) * share)
        # beta is rescaled by its own sum: the forward scale can overflow it when moves are rare.
        inverse = 1.0 / carried
        for i in range(k):
            earlier, row = repeat(0.0), t * stride + i
            for j in range(k):
                move = load(step, row, j)
                earlier += move * load(work, message, j)
                pair = load(alpha, t - 1, i) * move * load(work, weight, j)
                store(counted, row, j, load(counted, row, j) + pair)
            store(work, beta, i, earlier * inverse)


@njit(cache=True, nogil=True)
def _viterbi(log_table: Floats, chains: Chains, log_initial: Floats, log_moves: Floats) -> Ints:
    k = len(log_initial)
    path = np.empty(len(log_table), dtype=np.int64)
    best = np.empty((chains.lengths[0], k))
    source = np.zeros((chains.lengths[0], k), dtype=np.int64)
    for sequence in range(len(chains.lengths)):
        start, length = chains.starts[sequence], chains.lengths[sequence]
        for t in range(length):
            m = start + t if len(log_moves) > 1 else 0
            for j in range(k):
                top, source[t, j] = log_initial[j] if t == 0 else -np.inf, 0
                for i in range(k if t > 0 else 0):
                    if best[t - 1, i] + log_moves[m, i, j] > top:
                        top, source[t, j] = best[t - 1, i] + log_moves[m, i, j], i
                best[t, j] = top + log_table[start + t, j]
        state = np.argmax(best[length - 1])
        for t in range(length - 1, -1, -1):
            path[start + t] = state
            state = source[t, state]
    return path
