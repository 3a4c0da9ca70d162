"""Dynamic time warping: one path for all channels, with squared Euclidean local cost."""

import numpy as np
import psutil
from numpy.typing import ArrayLike

from pggirl.core import DataError, Floats, Ints
from pggirl.core.parallel import map_threads, thread_count
from pggirl.warping import kernels
from pggirl.warping.series import SeriesLike, SeriesSet


def dtw(x: ArrayLike, y: ArrayLike, *, band: int | None = None) -> float:
    """The DTW distance between two series of shape (T,) or (T, d).

    It is the square root of the last cell of ``C(i, j) = |x_i - y_j|² + min(C(i-1, j-1),
    C(i-1, j), C(i, j-1))``. With `band`, rounds more than `band` apart are never matched; the
    band widens by any difference in length, as in tslearn.

    Examples
    --------
    >>> round(dtw([32, 5, 1, 3], [1, 10, 5, 1]) ** 2)
    990
    """
    return float(dtw_matrix([x], [y], band=band, n_jobs=1)[0, 0])


def dtw_path(x: ArrayLike, y: ArrayLike, *, band: int | None = None) -> tuple[Ints, float]:
    """The matched rounds (counted from 0) as a (steps, 2) array, and the distance.

    Where paths tie, tracing back prefers the diagonal, then a step in `x`, as tslearn does.

    Examples
    --------
    >>> path, distance = dtw_path([1, 0, 0], [1, 1, 0])
    >>> path.tolist(), distance
    ([[0, 0], [0, 1], [1, 2], [2, 2]], 0.0)
    """
    first, second = SeriesSet.of([x]), SeriesSet.of([y])
    first.require_channels_of(second)
    radius = first.radius(band, second)
    path, cost = kernels.best_path(first[0], second.blocks(band), radius, first.channels)
    return path.copy(), float(np.sqrt(cost))


def dtw_matrix(
    series: SeriesLike | SeriesSet,
    other: SeriesLike | SeriesSet | None = None,
    *,
    band: int | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """DTW distances between all pairs of `series`, or from each of `series` to each of `other`.

    A round that either series of a panel missed is dropped from both, and the squared distance is
    scaled up by the longer game's length over the longer of what is left. Two series with no
    round in common are compared on their own rounds.

    Parameters
    ----------
    series, other : Panel, array of shape (n, T, d) or (n, T), or list of (T_i, d) arrays
    band : int, optional
        See `dtw`.
    n_jobs : int, optional
        Threads; by default one per core. The result does not depend on it.

    Returns
    -------
    array of shape (n, n) or (n, len(other))

    Examples
    --------
    >>> dtw_matrix([[1, 0, 0], [1, 1, 0], [1, 1]])
    array([[0.        , 0.        , 1.41421356],
           [0.        , 0.        , 1.        ],
           [1.41421356, 1.        , 0.        ]])
    """
    rows = SeriesSet.of(series)
    columns = rows if other is None else SeriesSet.of(other)
    rows.require_channels_of(columns)
    require_memory(len(rows), len(columns))
    radius, blocks = rows.radius(band, columns), columns.blocks(band)
    out = np.empty((len(rows), len(columns)))

    def fill(chosen: Ints) -> None:
        kernels.fill_distances(
            rows.values, rows.lengths, blocks, chosen, radius, rows.channels, other is None, out
        )

    # Later blocks have more work, so deal the blocks out like cards.
    n_blocks = len(blocks.starts) - 1
    n_threads = min(thread_count(n_jobs), n_blocks)
    hands = [np.arange(first, n_blocks, n_threads) for first in range(n_threads)]
    map_threads(fill, hands, n_threads)
    if not (rows.complete.all() and columns.complete.all()):
        sides = [(each.values, each.lengths, each.complete) for each in (rows, columns)]
        n_threads = thread_count(n_jobs)
        map_threads(
            lambda chosen: kernels.fill_shared_distances(
                *sides, chosen, radius, rows.channels, other is None, out
            ),
            [np.arange(first, len(rows), n_threads) for first in range(n_threads)],
            n_threads,
        )
    return out


def require_memory(n_rows: int, n_columns: int, copies: int = 1) -> None:
    """Refuse, before allocating, distance matrices that would not fit in the free memory."""
    needed, free = 8 * n_rows * n_columns * copies, psutil.virtual_memory().available
    if needed > free:
        raise DataError(
            f"Distances between {n_rows:,} and {n_columns:,} series need {needed / 1e9:,.1f} GB, "
            f"and {free / 1e9:,.1f} GB are free. Use landmarks: "
            "DTWClustering(algorithm='spectral', n_landmarks=1000), or dtw_matrix(series, sample)."
        )
