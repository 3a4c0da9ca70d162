"""Spectral clustering of a distance matrix."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.cluster import spectral_clustering
from sklearn.exceptions import ConvergenceWarning

from pggirl.core import Floats, Ints, require

Affinity = Callable[[Floats], Floats]

# Keeps a far outlier attached to the graph where its affinities would underflow to zero.
_SMALLEST_AFFINITY = 1e-100
# A series' local scale is its distance to the nearest tenth of the sample, or to this many.
_FEWEST_NEIGHBOURS = 7
AFFINITIES = ("paper", "local")
TUTORIAL_RESTARTS = 10
_MOST_RESTARTS, _RESTARTS_TIMES_SERIES = 500, 250_000


def restarts(kind: str, n_series: int) -> int:
    """Starts of k-means on the embedding. The tutorial's ten often miss the best partition."""
    affordable = np.clip(_RESTARTS_TIMES_SERIES // n_series, TUTORIAL_RESTARTS, _MOST_RESTARTS)
    return int(affordable) if kind == "local" else TUTORIAL_RESTARTS


def kernel_width(distances: Floats, bandwidth: str | float) -> float:
    """The σ of the affinity exp(−D² / 2σ²)."""
    if not isinstance(bandwidth, str):
        require.number("bandwidth", bandwidth, np.finfo(float).eps)
        return float(bandwidth)
    require.choice("bandwidth", bandwidth, ("std", "median"))
    return float(distances.std() if bandwidth == "std" else np.median(distances[distances > 0]))


def local_scales(distances: Floats) -> Floats:
    """Each row's distance to its max(7, n/10)-th neighbour that is no duplicate, or to its last."""
    rank = min(max(_FEWEST_NEIGHBOURS, distances.shape[1] // 10), distances.shape[1]) - 1
    apart = np.where(distances > 0, distances, np.inf)
    apart.partition(rank, axis=1)
    scales = np.minimum(apart[:, rank], distances.max(axis=1))
    return np.where(scales > 0, scales, 1.0)


def affinity_to(among: Floats, kind: str, bandwidth: str | float) -> Affinity:
    """What turns rows of distances to the series of `among` into similarities between 0 and 1."""
    scales = local_scales(among) if kind == "local" else kernel_width(among, bandwidth)

    def affinity(distances: Floats) -> Floats:
        spread = np.outer(local_scales(distances), scales) if kind == "local" else 2 * scales**2
        return np.maximum(np.exp(-(distances**2) / spread), _SMALLEST_AFFINITY)

    return affinity


def spectral_labels(
    distances: Floats, n_clusters: int, affinity: Affinity, n_init: int, seed: int | None
) -> Ints:
    """Labels from k-means on the leading eigenvectors of the normalised affinity graph."""
    graph = affinity(distances)
    with warnings.catch_warnings():
        # Too few clusters are refused by the caller, with a remedy.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return spectral_clustering(graph, n_clusters=n_clusters, n_init=n_init, random_state=seed)
