"""Spectral clustering of a distance matrix."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg.blas import dspmv
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.cluster import k_means, spectral_clustering
from sklearn.exceptions import ConvergenceWarning

from pggirl.core import Floats, Ints, require

Affinity = Callable[[Floats], Floats]

# Keeps a far outlier attached to the graph where its affinities would underflow to zero.
_SMALLEST_AFFINITY = 1e-100
# A series' local scale is its distance to the nearest tenth of the sample, or to this many.
_FEWEST_NEIGHBOURS = 7
# Matrices are worked on in strips of so many rows, so that no temporary is as large as they are.
_STRIP = 32
# Above this, the copies that scikit-learn makes to factorise the graph take most of the memory.
_FACTORISED_UP_TO = 1000
AFFINITIES = ("paper", "local")
_MOST_RESTARTS, _RESTARTS_TIMES_SERIES = 500, 250_000


def restarts(kind: str, n_series: int, n_init: int) -> int:
    """Starts of k-means on the embedding. The tutorial's ten often miss the best partition."""
    affordable = min(_RESTARTS_TIMES_SERIES // n_series, _MOST_RESTARTS)
    return max(affordable, n_init) if kind == "local" else n_init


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
    scales: Any = (
        _by_strips(local_scales, among) if kind == "local" else kernel_width(among, bandwidth)
    )

    def affinity(distances: Floats) -> Floats:
        spread = np.outer(local_scales(distances), scales) if kind == "local" else 2 * scales**2
        return np.maximum(np.exp(-(distances**2) / spread), _SMALLEST_AFFINITY)

    return partial(_by_strips, affinity)


def spectral_labels(
    distances: Floats, kind: str, bandwidth: str | float, k: int, n_init: int, seed: int | None
) -> Ints:
    """Labels from k-means on the k leading eigenvectors of the normalised graph."""
    affinity, draws = affinity_to(distances, kind, bandwidth), np.random.RandomState(seed)
    # Too few clusters are refused by the caller, with a remedy.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        # The paper's affinity can all but cut the graph, which only a factorisation resolves.
        if kind != "local" or len(distances) <= _FACTORISED_UP_TO:
            graph = affinity(distances)
            return spectral_clustering(graph, n_clusters=k, n_init=n_init, random_state=draws)
        embedding = _embedding(distances, affinity, k, draws.uniform(-1, 1, len(distances)))
        return k_means(embedding, k, random_state=draws, n_init=n_init)[1]


def _embedding(distances: Floats, affinity: Affinity, k: int, start: Floats) -> Floats:
    """The same as scikit-learn's, from products with one triangle of the graph."""
    n = len(distances)
    triangle = np.zeros(n * (n + 1) // 2)  # row after row, each up to a diagonal of zeros
    for top in range(0, n, _STRIP):
        for row, similar in enumerate(affinity(distances[top : top + _STRIP]), start=top):
            triangle[row * (row + 1) // 2 :][:row] = similar[:row]
    times_graph = partial(dspmv, n, 1.0, triangle)
    root = np.sqrt(times_graph(np.ones(n)))
    normalised = LinearOperator((n, n), lambda v: times_graph(v / root) / root, dtype=float)
    return eigsh(normalised, k, which="LA", v0=start)[1] / root[:, None]


def _by_strips(function: Callable[[Floats], Floats], matrix: Floats) -> Floats:
    result = np.empty((len(matrix), *function(matrix[:1]).shape[1:]))
    for start in range(0, len(matrix), _STRIP):
        result[start : start + _STRIP] = function(matrix[start : start + _STRIP])
    return result
