"""Spectral clustering from the distances to a sample of landmarks (Nyström's method)."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import eigh
from sklearn.cluster import KMeans

from pggirl.clustering.spectral import Affinity
from pggirl.core import Floats, Ints

# Without a stated number, landmarks are used above this many series.
EXACT_UP_TO = 5000
DEFAULT_LANDMARKS = 1000
_RANK = 200
ROWS_AT_ONCE = 4096
# A degree below this share of the median is mostly approximation error, and is not divided by.
_LEAST_DEGREE = 0.01


def random_positions(n_series: int, count: int, seed: int | None) -> Ints:
    """Positions of `count` different series, in rising order."""
    return np.sort(np.random.default_rng(seed).choice(n_series, count, replace=False))


def landmark_labels(
    n_series: int,
    to_landmarks: Callable[[slice], Floats],
    among: Floats,
    n_clusters: int,
    affinity: Affinity,
    n_init: int,
    seed: int | None,
) -> Ints:
    """Labels of all series. Only a few thousand rows of distances exist at any time.

    The affinity matrix is taken to be F F′, where F projects each series' affinities onto the
    leading eigenvectors of the landmarks' own matrix, whose distances are `among`.
    """
    values, vectors = eigh(
        affinity(among), subset_by_index=[max(0, len(among) - _RANK), len(among) - 1]
    )
    # DTW is no metric, so some eigenvalues are negative, and those near zero are noise.
    firm = values > max(1e-8 * values[-1], 0)
    projection = vectors[:, firm] / np.sqrt(values[firm])
    features = np.empty((n_series, projection.shape[1]))
    for start in range(0, n_series, ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        features[rows] = affinity(to_landmarks(rows)) @ projection
    degree = features @ features.sum(axis=0)
    root = np.sqrt(np.maximum(degree, _LEAST_DEGREE * np.median(degree)))[:, None]
    features /= root
    strength, directions = eigh(features.T @ features)
    leading = np.sqrt(np.maximum(strength[-n_clusters:], 1e-12))
    embedding = features @ directions[:, -n_clusters:] / leading / root
    return KMeans(n_clusters, n_init=n_init, random_state=seed).fit_predict(embedding)
