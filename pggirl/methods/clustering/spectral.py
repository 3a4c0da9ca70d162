"""Spectral clustering of a distance matrix."""

import warnings

import numpy as np
from sklearn.cluster import spectral_clustering
from sklearn.exceptions import ConvergenceWarning

from pggirl.core.arrays import Floats, Ints
from pggirl.core.errors import require_choice, require_number

# Keeps a far outlier attached to the graph where its affinities would underflow to zero.
_SMALLEST_AFFINITY = 1e-100


def kernel_width(distances: Floats, bandwidth: str | float) -> float:
    """The σ of the affinity exp(−D² / 2σ²)."""
    if not isinstance(bandwidth, str):
        require_number("bandwidth", bandwidth, np.finfo(float).eps)
        return float(bandwidth)
    require_choice("bandwidth", bandwidth, ("std", "median"))
    return float(distances.std() if bandwidth == "std" else np.median(distances[distances > 0]))


def affinity(distances: Floats, width: float) -> Floats:
    """Similarities between 0 and 1."""
    return np.maximum(np.exp(-(distances**2) / (2 * width**2)), _SMALLEST_AFFINITY)


def spectral_labels(
    distances: Floats, n_clusters: int, bandwidth: str | float, random_state: int | None
) -> Ints:
    """Labels from k-means on the leading eigenvectors of the normalised affinity graph."""
    graph = affinity(distances, kernel_width(distances, bandwidth))
    with warnings.catch_warnings():
        # Too few clusters are refused by the caller, with a remedy.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return spectral_clustering(graph, n_clusters=n_clusters, random_state=random_state)
