"""How many clusters? Three internal indices, from one distance matrix."""

import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd
from sklearn.base import clone

from pggirl.clustering.estimator import DTWClustering
from pggirl.clustering.landmarks import EXACT_UP_TO, random_positions
from pggirl.core import DataError, PggirlWarning
from pggirl.warping.series import SeriesLike

SAMPLE = 2000
# The sign that makes higher better.
INDICES = {"silhouette": 1, "davies_bouldin": -1, "variance": -1}


def cluster_indices(
    panel: SeriesLike, candidates: Iterable[int] = range(2, 21), model: DTWClustering | None = None
) -> pd.DataFrame:
    """Silhouette, Davies–Bouldin index and intra-cluster variance for each number of clusters.

    The last two use distances to DBA barycentres. Each index is also scaled to [0, 1] over the
    candidates, with higher better, and `average` is the mean of those. `model` supplies the other
    settings. Numbers of clusters that the data cannot fill are left out.
    """
    model = DTWClustering() if model is None else model
    series = model.series_of(panel)
    if len(series) > EXACT_UP_TO:
        message = (
            f"The indices use a random {SAMPLE:,} of the {len(series):,} series, and sizes are of "
            "that sample."
        )
        warnings.warn(message, PggirlWarning, stacklevel=2)
        series = series.take(random_positions(len(series), SAMPLE, model.random_state))
    distances, rows = model.distances_between(series), []
    for k in candidates:
        try:
            fit = clone(model).set_params(n_clusters=k)
            fit.fit(series, distances=distances, warn=False, quick=True)
        except DataError:
            continue
        if fit.silhouette_ is None:
            continue
        sizes = np.bincount(fit.labels_)
        to_own = fit.transform(series)[np.arange(len(series)), fit.labels_]
        spread = np.bincount(fit.labels_, to_own) / sizes
        apart = fit.distances_between(fit.barycentres_)
        similarity = (spread[:, None] + spread) / np.where(apart > 0, apart, np.inf)
        rows.append(
            (k, fit.silhouette_, similarity.max(axis=1).mean(), fit.inertia_, sizes.min(), sizes)
        )
    if not rows:
        raise DataError("There are too few distinct series to compare numbers of clusters.")
    table = pd.DataFrame(rows, columns=["n_clusters", *INDICES, "smallest", "sizes"])
    for name, sign in INDICES.items():
        above_worst = sign * table[name] - (sign * table[name]).min()
        table[f"{name}_scaled"] = above_worst / (above_worst.max() or 1.0)
    return table.assign(average=table.filter(like="_scaled").mean(axis=1))
