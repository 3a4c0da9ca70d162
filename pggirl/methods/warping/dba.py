"""DTW barycentre averaging (DBA)."""

import numpy as np
from numpy.typing import ArrayLike

from pggirl.core.arrays import Floats
from pggirl.core.errors import require_integer, require_number
from pggirl.methods.warping import kernels
from pggirl.methods.warping.series import SeriesLike, SeriesSet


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
    barycentre to the mean of the points aligned with it.

    Parameters
    ----------
    series : Panel, array of shape (n, T, d) or (n, T), or list of (T_i, d) arrays
    init : array of shape (T, d), optional
        The start. By default it is the median participant by mean of the first channel, as in
        the paper: position ``n // 2`` in rising order, with ties in the order given.
    band : int, optional
        See `dtw`.
    max_iter, tol
        Stop after `max_iter` iterations, or once the cost falls by less than `tol`.

    Returns
    -------
    array of shape (T, d), as long as the start

    Examples
    --------
    >>> dba([[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0]]).ravel()
    array([1., 1., 0., 0.])
    """
    require_integer("max_iter", max_iter, 1)
    require_number("tol", tol, 0)
    members = SeriesSet.of(series)
    median = np.argsort(members.means, kind="stable")[len(members) // 2]
    start = members.take([median]) if init is None else SeriesSet.of([init])
    members.require_channels_of(start)
    radius, blocks = members.radius(band, start), members.blocks(band)
    centre, previous_cost = start.values, np.inf
    for _ in range(max_iter):
        sums, counts, _nearest, costs = kernels.sum_aligned(
            centre, start.lengths, blocks, radius, members.channels
        )
        centre, cost = sums / np.maximum(counts, 1), costs.sum() / len(costs)
        if abs(previous_cost - cost) < tol:
            break
        previous_cost = cost
    return centre[0, : start.lengths[0]]
