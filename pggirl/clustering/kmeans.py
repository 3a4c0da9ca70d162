"""k-means under DTW, with barycentres or arithmetic means as centres."""

from typing import NamedTuple

import numpy as np

from pggirl.core import Floats, Ints
from pggirl.warping.dba import dba
from pggirl.warping.dtw import dtw_matrix
from pggirl.warping.kernels import sum_aligned
from pggirl.warping.series import SeriesSet

MAX_ITER = 300
# Seeds cost almost nothing once the distances are known, so each run takes the best of many.
_SEED_DRAWS = 30
_TOL = 1e-5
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
    rng = np.random.default_rng(seed)
    draws = [_spread_seeds(distances, n_clusters, rng) for _ in range(_SEED_DRAWS)]
    centres = series.take(min(draws, key=lambda chosen: (distances[chosen].min(axis=0) ** 2).sum()))
    blocks, radius = series.blocks(band), series.radius(band)
    history: list[Partition] = []
    for iteration in range(1, MAX_ITER + 1):
        sums, counts, labels, cost = sum_aligned(
            centres.values, centres.lengths, blocks, radius, series.channels
        )
        repaired = fill_empty_clusters(labels, cost, n_clusters)
        now = Partition(
            labels, [centres[k] for k in range(n_clusters)], float(cost.mean()), iteration, False
        )
        settled = (
            bool(history)
            and np.array_equal(labels, history[-1].labels)
            and history[-1].inertia - now.inertia < _TOL
        )
        changes: dict[int, Floats] = {
            cluster: series[member] for cluster, member in repaired.items()
        }
        if settled and not repaired:
            changes = _escapes(series, labels, cost, band) if warp_centres else {}
            if not changes:
                return now._replace(converged=True)
        elif not warp_centres and any(np.array_equal(labels, past.labels) for past in history[:-1]):
            break
        history.append(now)
        if warp_centres:
            centres = SeriesSet(sums / np.maximum(counts, 1), centres.lengths)
        else:
            centres = SeriesSet.of(
                [series.values[labels == k].mean(axis=0) for k in range(n_clusters)]
            )
        if changes:
            centres = SeriesSet.of([changes.get(k, centres[k]) for k in range(n_clusters)])
    return min(history[1:] or history, key=lambda past: past.inertia)


def _escapes(series: SeriesSet, labels: Ints, cost: Floats, band: int | None) -> dict[int, Floats]:
    """Better barycentres from other starts, if any: DBA keeps the shape that it began with."""
    found = {}
    for cluster in range(labels.max() + 1):
        members = series.take(labels == cluster)
        starts = (None, members.values.mean(axis=0)[: members.lengths.min()])
        options = [dba(members, init=start, band=band) for start in starts]
        costs = (dtw_matrix(options, members, band=band, n_jobs=1) ** 2).sum(axis=1)
        if costs.min() < (1 - LEAST_GAIN) * cost[labels == cluster].sum():
            found[cluster] = options[int(costs.argmin())]
    return found


def fill_empty_clusters(labels: Ints, cost: Floats, n_clusters: int) -> dict[int, int]:
    """Give each empty cluster the worst-fitted series that another can spare, in place."""
    moved = {}
    for cluster in np.flatnonzero(np.bincount(labels, minlength=n_clusters) == 0):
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
