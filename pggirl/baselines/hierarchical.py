"""Hierarchical clustering in the manner of Fallucchi et al."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.base import ClusterMixin

from pggirl.clustering import partitions
from pggirl.clustering.profiles import by_rising_mean
from pggirl.core import Floats, Ints, Panel, require
from pggirl.core.estimator import Estimator, report
from pggirl.core.rounds import game_means, whole_paths
from pggirl.warping.dtw import require_memory
from pggirl.warping.series import SeriesSet


@dataclass(eq=False, repr=False)
class ManhattanWard(ClusterMixin, Estimator):
    """Ward's recurrence on Manhattan distances between paths of contributions.

    Ward's criterion is a variance only for Euclidean distances, so this is a heuristic. It does
    not iterate, and always ends. The games must be of equal length. Missed rounds are treated as
    in `DTWClustering`: two paths are compared on the rounds that they share.

    Parameters
    ----------
    n_clusters : int
    n_resamples : int
        Resamples of matching groups behind `confidence_` and `stability_`.
    random_state : int or None

    Attributes
    ----------
    labels_ : array of shape (n,), from 0 in order of mean contribution
    centres_ : array of shape (n_clusters, T), the mean paths
    confidence_ : array of shape (n,)
        How often a person stays in the same cluster when the groups are resampled.
    stability_ : array of shape (n_clusters,)
        Each cluster's mean Jaccard overlap with its counterpart in the resamples.
    silhouette_ : float or None
    """

    n_clusters: int = 6
    _: KW_ONLY
    n_resamples: int = 50
    random_state: int | None = 0

    def fit(self, panel: Panel, y: None = None) -> Self:
        """Cluster the panel's own contributions."""
        require.panel(panel)
        require.integer("n_clusters", self.n_clusters, 1)
        require.integer("n_resamples", self.n_resamples, 1)
        series = SeriesSet.from_panel(panel, ["own"])
        series.require_equal_lengths("Cut them to the same rounds, or use DTWClustering.")
        require_memory(len(panel), len(panel), copies=4)
        # Rounded, so that merges that tie in tokens do not depend on rounding error.
        distances = _manhattan(series).round(12)

        def cluster(rows: Ints) -> Ints:
            part, k = distances[np.ix_(rows, rows)], self.n_clusters
            core = partitions.well_observed(series.coverage[rows])
            found = partitions.guarded_partition(
                part, core, k, lambda among: partitions.linkage_labels(among, k, "ward")
            )
            return by_rising_mean(found, series.means[rows])

        found = cluster(np.arange(len(panel)))
        self._ids = panel.ids
        self.labels_ = by_rising_mean(found, game_means(panel, panel.own, found))
        paths = whole_paths(panel, panel.own, found)
        self.centres_ = pd.DataFrame(paths).groupby(self.labels_).mean().to_numpy()
        self.silhouette_ = partitions.silhouette(distances, self.labels_)
        self.confidence_, self.stability_ = partitions.resampled_stability(
            self.labels_, panel.units, cluster, self.n_resamples, self.random_state
        )
        return self

    def to_frame(self) -> pd.DataFrame:
        """One row per series, with types counted from 1."""
        return self._ids.assign(type=self.labels_ + 1, confidence=self.confidence_)

    def estimates(self) -> pd.DataFrame:
        """One row per type."""
        return pd.DataFrame({"type": np.arange(self.n_clusters) + 1}).assign(
            size=np.bincount(self.labels_),
            mean_own=self.centres_.mean(axis=1),
            stability=self.stability_,
        )

    def summary(self) -> str:
        """Sizes, means and stability, as text."""
        head = f"Manhattan–Ward on {len(self.labels_):,} series, {self.n_resamples} resamples"
        return report([head], self.estimates())


def _manhattan(series: SeriesSet) -> Floats:
    """Distances on shared rounds, scaled to the whole game; with none shared, between means."""
    paths, means = series.values[:, :, 0], series.means
    distances = cdist(paths, paths, "cityblock")
    for row in np.flatnonzero(~series.complete):
        apart = np.abs(paths - paths[row])
        shared = np.isfinite(apart).sum(axis=1)
        per_round = np.abs(means - means[row])
        np.divide(np.nansum(apart, axis=1), shared, out=per_round, where=shared > 0)
        distances[row] = distances[:, row] = per_round * paths.shape[1]
    return distances
