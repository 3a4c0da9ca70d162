"""The clustering estimator."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import ClusterMixin
from sklearn.metrics import silhouette_score
from sklearn.utils.validation import check_is_fitted

from pggirl.core.arrays import Floats, Ints
from pggirl.core.errors import DataError, require_choice, require_integer
from pggirl.core.panel import Panel
from pggirl.methods.clustering.profiles import by_rising_mean
from pggirl.methods.clustering.spectral import spectral_labels
from pggirl.methods.estimator import Estimator, report
from pggirl.methods.warping.dba import dba
from pggirl.methods.warping.dtw import dtw_matrix, require_memory
from pggirl.methods.warping.series import SeriesLike, SeriesSet

ALGORITHMS = ("spectral",)
# The distances, the affinities, the Laplacian and its factorisation are all held at once.
_MATRICES_IN_MEMORY = 5


class DTWClustering(ClusterMixin, Estimator):
    """Clusters of trajectories that are alike up to shifts in time.

    Parameters
    ----------
    n_clusters : int
    algorithm : "spectral"
    channels : sequence of str
        The panel's columns to compare. Arrays are used whole.
    bandwidth : "std", "median" or float
        σ in the affinity ``exp(−D² / 2σ²)``: the standard deviation of the whole distance matrix,
        as in the first author's tutorial, the median of its non-zero cells, or a number.
    band : int, optional
        The largest shift in rounds; see `dtw`.
    random_state : int or None
    n_jobs : int, optional
        Threads; by default one per core. The result does not depend on it.

    Attributes
    ----------
    labels_ : array of shape (n,)
        From 0, in order of rising mean contribution. Series at distance zero share a cluster.
    barycentres_ : list of (T, d) arrays
        One DBA barycentre per cluster, as long as the cluster's median participant.
    distances_ : array of shape (n, n)
    silhouette_ : float or None
        None where it is undefined: one cluster, or one per series.

    Examples
    --------
    >>> paths = [[1, 1, 1, 1], [1, 0, 0, 0], [0, 0, 0, 0], [1, 1, 1, 0]]
    >>> DTWClustering(n_clusters=3).fit(paths).labels_
    array([2, 1, 0, 1])
    """

    def __init__(
        self,
        n_clusters: int = 6,
        algorithm: str = "spectral",
        *,
        channels: Sequence[str] = ("own", "others"),
        bandwidth: str | float = "std",
        band: int | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.algorithm = algorithm
        self.channels = channels
        self.bandwidth = bandwidth
        self.band = band
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, panel: SeriesLike, y: None = None, *, distances: Floats | None = None) -> Self:
        """Cluster a panel or arrays of series. Pass `distances` to reuse their DTW matrix."""
        require_integer("n_clusters", self.n_clusters, 1)
        require_choice("algorithm", self.algorithm, ALGORITHMS)
        if self.random_state is not None:
            require_integer("random_state", self.random_state, 0)
        series = self._series(panel)
        require_memory(len(series), len(series), _MATRICES_IN_MEMORY)
        if distances is None:
            distances = dtw_matrix(series, band=self.band, n_jobs=self.n_jobs)
        elif distances.shape != (len(series), len(series)):
            raise DataError(f"distances must have one row and column per series ({len(series)}).")
        self._means = series.means
        self._ids = (
            panel.ids if isinstance(panel, Panel) else pd.DataFrame(index=range(len(series)))
        )
        self.labels_ = by_rising_mean(self._partition(distances), self._means)
        self.distances_ = distances
        members = [series.take(self.labels_ == label) for label in range(self.n_clusters)]
        self.barycentres_ = [dba(each, band=self.band) for each in members]
        self.silhouette_ = (
            float(silhouette_score(distances, self.labels_, metric="precomputed"))
            if 1 < self.n_clusters < len(series)
            else None
        )
        return self

    def to_frame(self) -> pd.DataFrame:
        """One row per series, with clusters counted from 1."""
        check_is_fitted(self)
        return self._ids.assign(cluster=self.labels_ + 1, mean_own=self._means)

    def summary(self) -> str:
        """Sizes and mean contributions, as text."""
        clusters = self.to_frame().groupby("cluster", as_index=False)["mean_own"]
        lines = [f"DTW clustering ({self.algorithm}) of {len(self.labels_):,} series"]
        if self.silhouette_ is not None:
            lines.append(f"Silhouette {self.silhouette_:.3f}")
        return report(lines, clusters.agg(size="size", mean_own="mean"))

    def _series(self, panel: SeriesLike) -> SeriesSet:
        return SeriesSet.of(panel.series(self.channels) if isinstance(panel, Panel) else panel)

    def _partition(self, distances: Floats) -> Ints:
        first_twin = np.argmax(distances == 0, axis=1)
        n_distinct = len(np.unique(first_twin))
        if n_distinct < self.n_clusters:
            raise DataError(
                f"Cannot form {self.n_clusters} clusters from {n_distinct} distinct series "
                f"({len(distances)} in all). Set n_clusters to at most {n_distinct}."
            )
        if self.n_clusters == 1:
            return np.zeros(len(distances), dtype=np.int64)
        if self.n_clusters == n_distinct:
            return first_twin
        labels = spectral_labels(distances, self.n_clusters, self.bandwidth, self.random_state)
        found = len(np.unique(labels[first_twin]))
        if found < self.n_clusters:
            raise DataError(
                f"Only {found} of {self.n_clusters} clusters have members: many series coincide, "
                'or a few lie far from all others. Lower n_clusters, or set bandwidth="median".'
            )
        return labels[first_twin]
