"""Steps that any clustering of a distance matrix shares."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.constants import golden
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import squareform
from sklearn.metrics import silhouette_score

from pggirl.core import DataError, Floats, Ints, map_tasks, spawn_seeds
from pggirl.core.folds import resample_counts

WELL_OBSERVED = 0.75


class Stability(NamedTuple):
    """How a partition survives resampling."""

    confidence: Floats  # per series: share of the resamples with it that keep it in its cluster
    jaccard: Floats  # per cluster: mean overlap with its counterpart


def well_observed(coverage: Floats) -> Ints:
    """Positions of the series that may form clusters, the best observed first.

    They were seen in three quarters of their game, or in as much of it as the median series.
    """
    order = np.argsort(-coverage, kind="stable")
    return order[coverage[order] >= min(WELL_OBSERVED, np.median(coverage))]


def guarded_partition(
    distances: Floats, core: Ints, n_clusters: int, solve: Callable[[Floats], Ints]
) -> Ints:
    """Exactly `n_clusters` clusters, with series at distance zero together, or a clear error.

    `solve` gets the distances among the `core`, and every other series joins its nearest there.
    A series with gaps can be at distance zero from two that differ. With the best observed first
    in `core`, it follows one of them, and never ties them to each other.
    """
    everyone = np.arange(len(distances))
    among = distances if np.array_equal(core, everyone) else distances[np.ix_(core, core)]
    twin = first_twins(among, n_clusters)
    labels, rest = np.zeros(len(distances), dtype=np.int64), np.setdiff1d(everyone, core)
    if n_clusters > 1:
        found = twin if n_clusters == len(set(twin)) else solve(among)[twin]
        labels[core] = filled(found, n_clusters)
        labels[rest] = nearest_labels(distances[np.ix_(rest, core)], labels[core])
    return labels


def nearest_labels(distances: Floats, labels: Ints) -> Ints:
    """The label of each row's nearest column.

    A series of one or two rounds is equally near to many. Such rows are dealt out over their
    nearest, since giving all to the first would fill one cluster with drop-outs.
    """
    found = np.empty(len(distances), dtype=np.int64)
    for turn, row in enumerate(_by_remoteness(distances), start=1):
        tied = labels[np.isclose(distances[row], distances[row].min())]
        # Multiples of the golden ratio spread evenly over any number of ties.
        found[row] = np.sort(tied)[int(turn * golden % 1 * len(tied))]
    return found


def first_twins(distances: Floats, n_clusters: int) -> Ints:
    """Each series' first copy at distance zero. Refuses fewer distinct series than clusters."""
    first_twin = np.argmax(distances == 0, axis=1)
    n_distinct = len(np.unique(first_twin))
    if n_distinct < n_clusters:
        raise DataError(
            f"Cannot form {n_clusters} clusters from {n_distinct} distinct series "
            f"({len(distances)} in all). Set n_clusters to at most {n_distinct}."
        )
    return first_twin


def filled(labels: Ints, n_clusters: int) -> Ints:
    """The labels, if every cluster has members."""
    if (found := len(np.unique(labels))) < n_clusters:
        raise DataError(
            f"Only {found} of {n_clusters} clusters have members: many series coincide, or a few "
            'lie far from all others. Lower n_clusters, or use algorithm="ward".'
        )
    return labels


def linkage_labels(distances: Floats, n_clusters: int, method: str) -> Ints:
    """Cut a merge tree. Ward's recurrence is only a heuristic on non-Euclidean distances."""
    order = _by_remoteness(distances)  # of tied merges the first wins
    tree = linkage(squareform(distances[np.ix_(order, order)], checks=False), method)
    return cut_tree(tree, n_clusters)[np.argsort(order), 0]


def silhouette(distances: Floats, labels: Ints) -> float | None:
    """The mean silhouette; None for one cluster, or one per series."""
    if not 1 < len(np.unique(labels)) < len(labels):
        return None
    return float(silhouette_score(distances, labels, metric="precomputed"))


def resampled_stability(
    labels: Ints,
    units: Ints,
    recluster: Callable[[Ints], Ints],
    n_resamples: int,
    random_state: int | None,
) -> Stability:
    """Draw units with replacement, cluster the distinct series drawn, and match the clusters.

    `recluster` takes positions. A resample with too few distinct series agrees with nothing.
    """
    k = labels.max() + 1

    def resample(seed: int) -> tuple[Floats, Floats]:
        rows = np.flatnonzero(resample_counts(units, seed))
        agrees, table = np.full(len(labels), np.nan), np.zeros((k, k))
        try:
            again = recluster(rows)
        except DataError:
            agrees[rows] = 0
            return agrees, np.zeros(k)
        np.add.at(table, (labels[rows], again), 1)
        overlap = table / np.maximum(table.sum(0) + table.sum(1)[:, None] - table, 1)
        counterpart = linear_sum_assignment(-overlap)[1]
        agrees[rows] = counterpart[labels[rows]] == again
        return agrees, np.where(table.any(axis=1), overlap[np.arange(k), counterpart], np.nan)

    results = map_tasks(resample, spawn_seeds(random_state, n_resamples), 1)
    draws = map(np.array, zip(*results, strict=True))
    return Stability(*(np.nansum(x, 0) / np.maximum(np.isfinite(x).sum(0), 1) for x in draws))


def _by_remoteness(distances: Floats) -> Ints:
    """An order of the rows that breaks ties without their ids. Sums of roots seldom tie."""
    return np.argsort(np.sqrt(distances).sum(axis=1).round(6), kind="stable")
