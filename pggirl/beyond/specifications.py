"""A specification curve: the paper's analysis under every combination of reasonable choices."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from sklearn.base import clone

from pggirl.beyond.forecasts import fitted
from pggirl.beyond.selection import one_standard_error_choice, score_by_k
from pggirl.clustering.estimator import DTWClustering
from pggirl.clustering.profiles import HIGH, LOW, cluster_profiles
from pggirl.core import DataError, Panel, ParameterError, map_tasks
from pggirl.hiql.estimator import HIQL

CHOICES = ("others", "bandwidth", "n_clusters", "n_bins", "protocol", "seed")
MOST_INTENTIONS = 4


def specification_curve(
    panel: Panel | Mapping[str, Panel],
    *,
    bandwidths: Sequence[str | float] = ("std", "median"),
    n_clusters: Sequence[int] = (4, 6, 8),
    n_bins: Sequence[int] = (3, 5, 7),
    protocols: Sequence[str] = ("paper", "exact"),
    seeds: Sequence[int] = (0, 1),
    n_init: int = 3,
    n_folds: int = 5,
) -> pd.DataFrame:
    """One row per combination, with the quantities that the headline claims are judged on.

    `panel` may be several named versions of the data, such as two scales of the others' column.
    Combinations whose clusters the data cannot fill are left out. The scores of 1 to 4 intentions
    need no clusters, and are cross-validated once, with the first seed.

    Returns
    -------
    DataFrame with the columns of `CHOICES`, and: `smallest` cluster; `has_profiles`, whether there
    are free riders, cooperators and a cluster that falls from high to low; the test `gain` of a
    second intention, the same `gain_without` one, the `later_gain` that is largest, the `best_k`
    of up to four, and the most volatile cluster's `stay` probability.
    """
    if not all(np.ndim(each) for each in (bandwidths, n_clusters, n_bins, protocols, seeds)):
        raise ParameterError("Give each choice as a list, such as n_clusters=[4].")
    versions = {"as given": panel} if isinstance(panel, Panel) else dict(panel)

    def hiql(bins: int, protocol: str, seed: int) -> HIQL:
        return HIQL(2, protocol, n_bins=bins, n_init=n_init, tol=1e-5, random_state=seed)

    def select(case: tuple[str, int, str]) -> dict[str, object]:
        version, bins, protocol = case
        return _selection(hiql(bins, protocol, seeds[0]), versions[version], n_folds, seeds[0])

    cases = list(product(versions, n_bins, protocols)) if len(seeds) else []
    selections = dict(zip(cases, map_tasks(select, cases), strict=True))

    def analyse(task: tuple[str, int]) -> list[dict[str, object]]:
        version, seed = task
        data, partitions, rows = versions[version], [], []
        for bandwidth, k in product(bandwidths, n_clusters):
            clusters = DTWClustering(k, bandwidth=bandwidth, random_state=seed, n_jobs=1)
            try:
                labels = clusters.fit_predict(data)
            except DataError:
                continue
            profiles = cluster_profiles(data, labels)
            falls = (profiles["first_own"] > HIGH) & (profiles["last_own"] < LOW)
            spans = profiles["mean_own"].min() < LOW and profiles["mean_own"].max() > HIGH
            found = {"smallest": profiles["size"].min(), "has_profiles": spans and falls.any()}
            volatile = data.take(labels == profiles["back_and_forth"].argmax())
            partitions.append(({"bandwidth": bandwidth, "n_clusters": k} | found, volatile))
        for bins, protocol in product(n_bins, protocols):
            shared = {"others": version, "n_bins": bins, "protocol": protocol, "seed": seed}
            shared |= selections[version, bins, protocol]
            model = hiql(bins, protocol, seed)
            pooled = model.fit(data, warn=False)
            for clustering, volatile in partitions:
                fit = clone(model).fit(volatile, start=pooled, warn=False)
                rows.append(shared | clustering | {"stay": fit.giving_stay_})
        return rows

    table = pd.DataFrame(
        row for rows in map_tasks(analyse, product(versions, seeds)) for row in rows
    )
    if table.empty:
        raise DataError(
            "These data cannot fill any of those numbers of clusters. Give smaller n_clusters."
        )
    return table[[*CHOICES, *table.columns.drop(list(CHOICES))]]


def _selection(model: HIQL, panel: Panel, n_folds: int, seed: int) -> dict[str, object]:
    by = "participant" if model.protocol == "paper" else None
    one = fitted(replace(model, n_intentions=1, protocol="exact"), panel).sample(panel, seed)
    real, redrawn = (
        score_by_k(
            model, data, range(1, most + 1), n_folds=n_folds, by=by, random_state=seed, n_jobs=1
        )
        for data, most in [(panel, MOST_INTENTIONS), (one, 2)]
    )
    gains = np.diff(real["score"])
    return {
        "gain": gains[0],
        "gain_without": np.diff(redrawn["score"])[0],
        "later_gain": gains[1:].max(),
        "best_k": one_standard_error_choice(real),
    }
