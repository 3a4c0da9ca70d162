"""The clustering estimator."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import ClusterMixin
from sklearn.cluster import KMeans

from pggirl.clustering import partitions
from pggirl.clustering.kmeans import Partition, dtw_kmeans
from pggirl.clustering.landmarks import (
    DEFAULT_LANDMARKS,
    EXACT_UP_TO,
    ROWS_AT_ONCE,
    landmark_labels,
    random_positions,
)
from pggirl.clustering.profiles import by_rising_mean
from pggirl.clustering.spectral import AFFINITIES, affinity_to, restarts, spectral_labels
from pggirl.core import DataError, Floats, Ints, Panel, map_threads, require, spawn_seeds
from pggirl.core.estimator import Estimator, report, warn_about
from pggirl.core.rounds import game_means
from pggirl.warping.dba import dba
from pggirl.warping.dtw import dtw_matrix, require_memory
from pggirl.warping.series import SeriesLike, SeriesSet

ALGORITHMS = ("spectral", "ward", "average", "kmeans", "dba-kmeans")
METRICS = ("dtw", "euclidean")
# The distances, the affinities, the Laplacian and its factorisation are all held at once.
_MATRICES_IN_MEMORY = 5
_SOME = slice(8)  # the rows of a given matrix that are checked


@dataclass(eq=False, repr=False)
class DTWClustering(ClusterMixin, Estimator):
    """Clusters of trajectories that are alike up to shifts in time.

    Series with missed rounds are compared on the rounds that they share; see `dtw_matrix`. The
    clusters are formed on those seen in three quarters of their game (or in as much as the median
    series; for k-means, in all of it). Every other series joins its nearest among them.

    Parameters
    ----------
    n_clusters : int
    algorithm : "spectral", "ward", "average", "kmeans" or "dba-kmeans"
        "kmeans" assigns by the metric to arithmetic means, and "dba-kmeans" to barycentres. Ward's
        linkage is a heuristic under DTW, which is not a Euclidean distance.
    metric : "dtw" or "euclidean"
        "euclidean" compares round by round. It needs equal lengths, as does "kmeans".
    channels : sequence of str
        The panel's columns to compare. Arrays are used whole.
    affinity : "paper" or "local"
        The spectral affinity. "paper" is ``exp(−D² / 2σ²)``, which a few outliers can break.
        "local" is ``exp(−D² / σᵢσⱼ)``, where σᵢ is the distance from series i to its
        max(7, n/10)-th neighbour that is no duplicate.
    bandwidth : "std", "median" or float
        σ in the paper's affinity: the standard deviation of the whole distance matrix, as in the
        first author's tutorial, the median of its non-zero cells, or a number.
    band : int, optional
        The largest shift in rounds; see `dtw`.
    n_init : int
        Restarts of k-means, also on the spectral embedding. Of those that settle, the lowest
        inertia wins. Ten is the tutorial's number; it takes hundreds before the seed stops
        mattering. The local affinity takes up to 500 unasked.
    n_landmarks : int, "auto" or None
        Spectral clustering can work from the distances to this many random series, and never form
        the full matrix. "auto" takes 1,000 when there are more than 5,000 series; None never does.
    random_state : int or None
    n_jobs : int, optional
        Threads; by default one per core. The result does not depend on it.

    Attributes
    ----------
    labels_ : array of shape (n,)
        From 0, in order of rising mean contribution. Series at distance zero share a cluster.
    barycentres_ : list of (T, d) arrays
        The k-means centres; otherwise DBA barycentres, which start from the median member and are as
        long as that member's game. Among members with equal means, ids decide who that is.
    inertia_ : float
        Mean squared distance to the own cluster's barycentre.
    landmarks_ : array of positions, or None if the clustering is exact
    distances_ : array of shape (n, n); with landmarks, among those alone. Not saved.
    silhouette_ : float or None
        None where it is undefined: one cluster, or one per series. With landmarks, of those alone.
    converged_ : bool
        False if k-means was still moving series when it stopped.

    Examples
    --------
    >>> paths = [[1, 1, 1, 1], [1, 0, 0, 0], [0, 0, 0, 0], [1, 1, 1, 0]]
    >>> DTWClustering(n_clusters=3).fit(paths).labels_
    array([2, 1, 0, 1])
    """

    n_clusters: int = 6
    algorithm: str = "spectral"
    _: KW_ONLY
    metric: str = "dtw"
    channels: Sequence[str] = ("own", "others")
    affinity: str = "paper"
    bandwidth: str | float = "std"
    band: int | None = None
    n_init: int = 10
    n_landmarks: int | str | None = "auto"
    random_state: int | None = 0
    n_jobs: int | None = None

    def fit(
        self,
        panel: SeriesLike | SeriesSet,
        y: None = None,
        *,
        distances: Floats | None = None,
        warn: bool = True,
        quick: bool = False,
    ) -> Self:
        """Cluster a panel or arrays of series. Pass `distances` to reuse their matrix.

        `quick` restarts the local affinity only `n_init` times, for a rough look.
        """
        self._check_settings()
        series = self.series_of(panel)
        if self.metric == "euclidean" or self.algorithm == "kmeans":
            series.require_equal_lengths('Use metric="dtw" with another algorithm than "kmeans".')
        landmarks = self._landmarks(series) if distances is None else None
        if distances is None:
            distances = self._matrix(series, landmarks)
        elif (distances := np.asarray(distances)).shape != (len(series), len(series)):
            raise DataError(f"distances must have one row and column per series ({len(series)}).")
        elif not np.allclose(distances[_SOME], self.distances_between(series.take(_SOME), series)):
            raise DataError("distances are of other series, channels or metric. Leave them out.")
        n_starts = self.n_init if quick else restarts(self.affinity, len(series), self.n_init)
        found, run = self._partition(series, distances, landmarks, n_starts)
        if isinstance(panel, Panel):
            self._ids, self._means = panel.ids, game_means(panel, panel.own, found)
        else:
            self._ids, self._means = pd.DataFrame(index=range(len(series))), series.means
        self.labels_ = by_rising_mean(found, self._means)
        members = [self.labels_ == label for label in range(self.n_clusters)]
        self.barycentres_ = [
            run.centres[found[rows][0]] if run else dba(series.take(rows), band=self._band)
            for rows in members
        ]
        self.landmarks_, self.inertia_ = landmarks, self._inertia(series)
        compared = np.arange(len(series)) if landmarks is None else landmarks
        self._compared = series.take(compared)
        self.silhouette_ = partitions.silhouette(distances, self.labels_[compared])
        self.converged_ = run is None or run.converged
        if warn:
            problem = 'k-means did not settle, so its best partition is kept. Try "spectral".'
            warn_about(self.converged_, problem)
        return self

    @property
    def distances_(self) -> Floats:
        """Computed anew, so that a fitted model does not grow with the square of the sample."""
        return self.distances_between(self._compared)

    def predict(self, panel: SeriesLike) -> Ints:
        """The cluster with the nearest barycentre.

        Spectral and hierarchical clusters are not defined by their centres, so on the fitted data
        this agrees with `labels_` for most series, not for all.
        """
        return self.transform(panel).argmin(axis=1)

    def transform(self, panel: SeriesLike | SeriesSet) -> Floats:
        """Distance from each series to each barycentre, shape (n, n_clusters)."""
        series, length = self.series_of(panel), len(self.barycentres_[0])
        if self.metric == "euclidean" and (series.lengths != length).any():
            raise DataError(f'This Euclidean fit needs games of {length} rounds. Use metric="dtw".')
        return self.distances_between(series, self.barycentres_)

    def score(self, panel: SeriesLike, y: None = None) -> float:
        """Minus the mean squared distance to the nearest barycentre. More clusters score higher."""
        return -float(np.mean(self.transform(panel).min(axis=1) ** 2))

    def stability(self, panel: SeriesLike, n_resamples: int = 100) -> partitions.Stability:
        """Membership confidence and cluster overlap over resamples of the fitted matching groups."""
        require.integer("n_resamples", n_resamples, 1)
        series = self.series_of(panel)
        if len(series) != len(self.labels_) or not np.isclose(self._inertia(series), self.inertia_):
            raise DataError("Stability needs the panel that the clustering was fitted to.")
        units = panel.units if isinstance(panel, Panel) else np.arange(len(series))

        def recluster(rows: Ints) -> Ints:
            part = series.take(rows)
            landmarks = self._landmarks(part)
            distances = self._matrix(part, landmarks)
            labels, _ = self._partition(part, distances, landmarks, self.n_init)
            return pd.factorize(labels)[0]

        return partitions.resampled_stability(
            self.labels_, units, recluster, n_resamples, self.random_state
        )

    def series_of(self, panel: SeriesLike | SeriesSet) -> SeriesSet:
        """The channels that this clustering compares."""
        if isinstance(panel, Panel):
            return SeriesSet.from_panel(panel, self.channels)
        return SeriesSet.of(panel)

    def distances_between(
        self, series: SeriesLike | SeriesSet, other: SeriesLike | SeriesSet | None = None
    ) -> Floats:
        """`dtw_matrix` under this clustering's metric."""
        return dtw_matrix(series, other, band=self._band, n_jobs=self.n_jobs)

    def to_frame(self) -> pd.DataFrame:
        """One row per series, with clusters counted from 1."""
        return self._ids.assign(cluster=self.labels_ + 1, mean_own=self._means)

    def summary(self) -> str:
        """Sizes and mean contributions, as text."""
        clusters = self.to_frame().groupby("cluster", as_index=False)["mean_own"]
        state = "" if self.converged_ else ", not converged"
        lines = [
            f"Clustering ({self.metric}, {self.algorithm}) of {len(self.labels_):,} series{state}"
        ]
        if self.landmarks_ is not None:
            lines.append(f"Approximated from {len(self.landmarks_):,} landmarks")
        fit = "" if self.silhouette_ is None else f", silhouette {self.silhouette_:.3f}"
        lines.append(f"Inertia {self.inertia_:.3f}{fit}")
        return report(lines, clusters.agg(size="size", mean_own="mean"))

    @property
    def _band(self) -> int | None:
        # DTW that may not warp is the Euclidean distance, and its barycentre the arithmetic mean.
        return 0 if self.metric == "euclidean" else self.band

    def _inertia(self, series: SeriesSet) -> float:
        return float(np.mean(self.transform(series)[np.arange(len(series)), self.labels_] ** 2))

    def _check_settings(self) -> None:
        require.integer("n_clusters", self.n_clusters, 1)
        require.integer("n_init", self.n_init, 1)
        require.choice("algorithm", self.algorithm, ALGORITHMS)
        require.choice("metric", self.metric, METRICS)
        require.choice("affinity", self.affinity, AFFINITIES)
        if self.n_landmarks not in (None, "auto"):
            require.integer("n_landmarks", self.n_landmarks, self.n_clusters + 1)
            require.choice("With n_landmarks, algorithm", self.algorithm, ["spectral"])
        if self.random_state is not None:
            require.integer("random_state", self.random_state, 0)

    def _landmarks(self, series: SeriesSet) -> Ints | None:
        count, core = self.n_landmarks, partitions.well_observed(series.coverage)
        if count == "auto":
            many = len(series) > EXACT_UP_TO and self.algorithm == "spectral"
            count = DEFAULT_LANDMARKS if many else None
        if count is None or int(count) >= len(core):
            return None
        return np.sort(core[random_positions(len(core), int(count), self.random_state)])

    def _matrix(self, series: SeriesSet, landmarks: Ints | None) -> Floats:
        among = series if landmarks is None else series.take(landmarks)
        require_memory(len(among), len(among), _MATRICES_IN_MEMORY)
        return self.distances_between(among)

    def _partition(
        self, series: SeriesSet, distances: Floats, landmarks: Ints | None, n_starts: int
    ) -> tuple[Ints, Partition | None]:
        """Unordered labels, and the run of DTW k-means if there was one."""
        k, run, core = self.n_clusters, None, partitions.well_observed(series.coverage)
        if landmarks is not None:
            return self._from_landmarks(series, core, distances, landmarks, n_starts), None
        if self.algorithm.endswith("kmeans"):
            core = np.flatnonzero(series.complete)
            if len(core) < min(k, len(series)):
                raise DataError(
                    f"k-means forms its {k} clusters on series that missed no round, and there "
                    f'are {len(core)}. Use algorithm="spectral" or "ward".'
                )

        def solve(among: Floats) -> Ints:
            nonlocal run
            if self.algorithm == "spectral":
                kernel = self.affinity, self.bandwidth
                return spectral_labels(among, *kernel, k, n_starts, self.random_state)
            if self.algorithm in ("ward", "average"):
                return partitions.linkage_labels(among, k, self.algorithm)
            whole = series.take(core)
            if self.metric == "euclidean":
                plain = KMeans(k, n_init=self.n_init, random_state=self.random_state)
                return plain.fit_predict(whole.values.reshape(len(whole), -1))
            warp = self.algorithm == "dba-kmeans"
            runs = map_threads(
                lambda seed: dtw_kmeans(whole, among, k, self.band, warp, seed),
                spawn_seeds(self.random_state, self.n_init),
                self.n_jobs,
            )
            run = min(runs, key=lambda each: (not each.converged, each.inertia))
            return run.labels

        return partitions.guarded_partition(distances, core, k, solve), run

    def _from_landmarks(
        self, series: SeriesSet, core: Ints, among: Floats, landmarks: Ints, n_starts: int
    ) -> Ints:
        k, chosen = self.n_clusters, series.take(landmarks)
        partitions.first_twins(among, k)
        labels = np.zeros(len(series), dtype=np.int64)
        if k == 1:
            return labels
        labels[core] = landmark_labels(
            len(core),
            lambda rows: self.distances_between(series.take(core[rows]), chosen),
            among,
            k,
            affinity_to(among, self.affinity, self.bandwidth),
            n_starts,
            self.random_state,
        )
        partitions.filled(labels[core], k)
        rest = np.setdiff1d(np.arange(len(series)), core)
        for start in range(0, len(rest), ROWS_AT_ONCE):
            rows = rest[start : start + ROWS_AT_ONCE]
            to_landmarks = self.distances_between(series.take(rows), chosen)
            labels[rows] = partitions.nearest_labels(to_landmarks, labels[landmarks])
        return labels
