"""k-means under DTW, with barycentres or arithmetic means as centres."""

from typing import NamedTuple

import numpy as np

from pggirl.core.arrays import Floats, Ints
from pggirl.methods.warping.dba import dba
from pggirl.methods.warping.dtw import dtw_matrix
from pggirl.methods.warping.series import SeriesSet

MAX_ITER = 100
LEAST_GAIN = 1e-3


class Partition(NamedTuple):
    """The end of one run."""

    labels: Ints
    centres: list[Floats]
    inertia: float  # mean squared distance to the own centre
    n_iter: int
    converged: bool


def dtw_kmeans(
    series: SeriesSet,
    distances: Floats,
    n_clusters: int,
    band: int | None,
    warp_centres: bool,
    seed: int,
) -> Partition:
    """Alternate assignment and averaging until no label changes.

    An arithmetic mean does not minimise DTW distance, so without `warp_centres` the labels can
    cycle. The run then ends, not converged, at the best partition around means.
    """
    centres = [series[i] for i in _spread_seeds(distances, n_clusters, np.random.default_rng(seed))]
    history: list[Partition] = []
    for iteration in range(1, MAX_ITER + 1):
        squared = dtw_matrix(centres, series, band=band, n_jobs=1).T ** 2
        labels = squared.argmin(axis=1)
        cost = squared[np.arange(len(series)), labels]
        repaired = fill_empty_clusters(labels, cost, n_clusters)
        for cluster, member in repaired.items():
            centres[cluster] = series[member]
        now = Partition(labels, centres, float(cost.mean()), iteration, converged=False)
        members = [series.take(labels == cluster) for cluster in range(n_clusters)]
        if history and not repaired and np.array_equal(labels, history[-1].labels):
            totals = np.bincount(labels, cost)
            better = (
                [_escape(*each, band) for each in zip(members, centres, totals, strict=True)]
                if warp_centres
                else []
            )
            if all(each is None for each in better):
                return now._replace(converged=True)
            centres = [
                old if new is None else new for old, new in zip(centres, better, strict=True)
            ]
        elif warp_centres:
            # Two averaging steps are enough while the members still change.
            centres = [
                dba(each, init=c, band=band, max_iter=2)
                for each, c in zip(members, centres, strict=True)
            ]
        elif any(np.array_equal(labels, past.labels) for past in history):
            break
        else:
            centres = [each.values.mean(axis=0) for each in members]
        history.append(now)
    return min(history[1:] or history, key=lambda past: past.inertia)


def _escape(members: SeriesSet, current: Floats, cost: float, band: int | None) -> Floats | None:
    """A better barycentre, if any. DBA keeps the shape that it began with, so other starts are tried."""
    order = np.argsort(members.means, kind="stable")
    starts = [current, members.values.mean(axis=0)[: members.lengths.min()]]
    starts += [members[order[int(quantile * len(order))]] for quantile in (0.25, 0.75)]
    options = [dba(members, init=start, band=band) for start in starts]
    costs = (dtw_matrix(options, members, band=band, n_jobs=1) ** 2).sum(axis=1)
    return options[int(costs.argmin())] if costs.min() < (1 - LEAST_GAIN) * cost else None


def fill_empty_clusters(labels: Ints, cost: Floats, n_clusters: int) -> dict[int, int]:
    """Give each empty cluster the worst-fitted series that another can spare, in place."""
    moved = {}
    for cluster in np.setdiff1d(np.arange(n_clusters), labels):
        can_be_spared = np.bincount(labels)[labels] > 1
        member = int(np.argmax(np.where(can_be_spared, cost, -1)))
        labels[member], cost[member], moved[int(cluster)] = cluster, 0.0, member
    return moved


def _spread_seeds(distances: Floats, n_clusters: int, rng: np.random.Generator) -> list[int]:
    """Greedy k-means++: of a few draws that favour far series, keep the one that helps most."""
    chosen = [int(rng.integers(len(distances)))]
    nearest = distances[chosen[0]] ** 2
    while len(chosen) < n_clusters:
        weights = nearest / nearest.sum() if nearest.any() else None
        candidates = rng.choice(len(distances), 2 + int(np.log(n_clusters)), p=weights)
        after = np.minimum(nearest, distances[candidates] ** 2)
        best = after.sum(axis=1).argmin()
        chosen.append(int(candidates[best]))
        nearest = after[best]
    return chosen
