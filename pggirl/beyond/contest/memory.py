"""What a forecast is, and two ways to carry a person's past forward."""

from collections.abc import Callable, Iterator

import numpy as np

from pggirl.core import Floats, Ints, Panel
from pggirl.core.bins import bin_edges, normalised, to_bins

# From a panel and a design per series, the probability of each bin at each decision, shape
# (decisions, bins). A row depends only on that person's earlier rounds.
Forecast = Callable[[Panel, Ints], Floats]


def actions(panel: Panel, n_bins: int) -> Ints:
    """The bin chosen at each decision."""
    return to_bins(panel.own[panel.streak > 0], bin_edges(n_bins))


def of_chosen(probabilities: Floats, chosen: Ints) -> Floats:
    """Each row's entry for the bin chosen, along the last axis."""
    return probabilities[np.arange(len(chosen)), ..., chosen]


def discounted(values: Floats, lengths: Ints, keep: float) -> Floats:
    """Running sums within each series, in which the past is multiplied by `keep` at every row.

    >>> discounted(np.ones(5), np.array([3, 2]), 0.5).tolist()
    [1.0, 1.5, 1.75, 1.0, 1.5]
    """
    sums = values.astype(float)
    for rows in _later_rows(lengths):
        sums[rows] += keep * sums[rows - 1]
    return sums


def beliefs(evidence: Floats, lengths: Ints, initial: Floats, moves: Floats) -> Floats:
    """The probability of each hidden state before a step's evidence is seen, shape (steps, K).

    `initial` is one prior, or one per series. `moves` is one matrix, or one leading into each step.
    """
    n_steps, k = evidence.shape
    belief = np.repeat(np.broadcast_to(initial, (len(lengths), k)), lengths, axis=0)
    moves = np.broadcast_to(moves, (n_steps, k, k))
    for rows in _later_rows(lengths):
        seen = normalised(belief[rows - 1] * evidence[rows - 1])
        belief[rows] = np.einsum("ni,nij->nj", seen, moves[rows])
    return belief


def _later_rows(lengths: Ints) -> Iterator[Ints]:
    starts = np.cumsum(lengths) - lengths
    return (starts[lengths > place] + place for place in range(1, lengths.max()))
