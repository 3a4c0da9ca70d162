"""Contributions in bins, and counts as probabilities."""

import numpy as np

from pggirl.core.arrays import Floats, Ints

# A share that misses an edge by rounding error alone, such as 0.1 + 0.7, is on the edge.
_EDGE_GUARD = 1e-9


def bin_edges(n_bins: int) -> Floats:
    """The edges of equal bins, from 0 to 1."""
    return np.arange(n_bins + 1) / n_bins


def to_bins(shares: Floats, edges: Floats) -> Ints:
    """Bins are closed on the left, and the last on both sides.

    >>> to_bins(np.array([0.0, 0.19, 0.6, 1.0]), bin_edges(5))
    array([0, 0, 3, 4])
    """
    return np.searchsorted(edges[1:-1], shares + _EDGE_GUARD, side="right")


def centres(edges: Floats) -> Floats:
    """The middle of each bin."""
    return (edges[:-1] + edges[1:]) / 2


def normalised(counts: Floats) -> Floats:
    """Scale the last axis to sum to 1. A row without counts becomes uniform."""
    totals = counts.sum(axis=-1, keepdims=True)
    if not totals.all():
        return normalised(np.where(totals > 0, counts, 1.0))
    return counts / totals
