"""DTW barycentre averaging (DBA)."""

import numpy as np
from numpy.typing import ArrayLike

from pggirl.core import Floats, require
from pggirl.warping import kernels
from pggirl.warping.series import SeriesLike, SeriesSet


def dba(
    series: SeriesLike | SeriesSet,
    *,
    init: ArrayLike | None = None,
    band: int | None = None,
    max_iter: int = 30,
    tol: float = 1e-5,
) -> Floats:
    """A series that locally minimises the mean squared DTW distance to all of `series`.

    Each iteration aligns every series with the current barycentre, and moves each round of the
    barycentre to the mean of the points aligned with it. A series that missed rounds is aligned
    with the barycentre's other rounds. A round that all of them missed is interpolated.

    Parameters
    ----------
    series : Panel, array of shape (n, T, d) or (n, T), or list of (T_i, d) arrays
    init : array of shape (T, d), optional
        The start. By default it is the median participant by mean of the first channel, as in
        the paper: position ``n // 2`` in rising order, with ties in the order given. Where
        rounds are missing, it is the median of those who were seen in most of their game.
    band : int, optional
        See `dtw`.
    max_iter, tol
        Stop after `max_iter` iterations, or once the cost falls by less than `tol`.

    Returns
    -------
    array of shape (T, d), as long as the start, or as the median participant's game

    Examples
    --------
    >>> dba([[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0]]).ravel()
    array([1., 1., 0., 0.])
    """
    require.integer("max_iter", max_iter, 1)
    require.number("tol", tol, 0)
    members = SeriesSet.of(series)
    best = members.take(members.coverage == members.coverage.max())
    median = np.argsort(best.means, kind="stable")[len(best) // 2]
    start = best.take([median]) if init is None else SeriesSet.of([init])
    members.require_channels_of(start)
    radius, channels = members.radius(band, start), members.channels
    whole, partial = members.take(members.complete), members.take(~members.complete)
    blocks = whole.blocks(band) if len(whole) else None
    centre, previous_cost = _bridged(start[0]), np.inf
    for _ in range(max_iter):
        sums, counts, cost = np.zeros(centre.shape), np.zeros((len(centre), 1)), 0.0
        if blocks:
            (sums,), (counts,), _nearest, costs = kernels.sum_aligned(
                centre[None], start.lengths, blocks, radius, channels
            )
            cost = costs.sum()
        if len(partial):
            cost += kernels.add_shared_aligned(
                centre, partial.values, partial.lengths, radius, channels, sums, counts
            )
        centre, cost = _bridged(sums / np.where(counts, counts, np.nan)), cost / len(members)
        if abs(previous_cost - cost) < tol:
            break
        previous_cost = cost
    return centre


def _bridged(path: Floats) -> Floats:
    known = np.flatnonzero(~np.isnan(path[:, 0]))
    if len(known) == len(path):
        return path
    return np.column_stack([np.interp(range(len(path)), known, each) for each in path[known].T])
