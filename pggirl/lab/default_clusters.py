"""The partition for someone who names no number of clusters."""

from contextlib import suppress

import numpy as np
from sklearn.base import clone

from pggirl.clustering.estimator import DTWClustering
from pggirl.clustering.partitions import well_observed
from pggirl.core import DataError, Panel

MAX_CLUSTERS = 6  # the paper's number
PEOPLE_PER_CLUSTER = 10


def default_clustering(
    panel: Panel,
    template: DTWClustering,
    max_clusters: int = MAX_CLUSTERS,
    min_size: int | None = None,
) -> DTWClustering:
    """A copy of `template`, fitted with the local affinity and a stated number of clusters.

    Play is mostly a continuum, on which indices of validity flip with the seed. So the number is
    `max_clusters`, unless there are too few distinct paths, or fewer than ten well-observed series
    per cluster on average. A few outliers may be a cluster, unless `min_size` sets a floor.
    """
    model = clone(template).set_params(affinity="local")
    allowed = len(well_observed(panel.lengths / panel.horizons)) // (min_size or PEOPLE_PER_CLUSTER)
    for k in range(min(max_clusters, allowed), 1, -1):
        with suppress(DataError):  # too few distinct paths; any other cause is raised below
            sizes = np.bincount(model.set_params(n_clusters=k).fit(panel).labels_)
            if sizes.min() >= (min_size or 1):
                return model
    return model.set_params(n_clusters=1).fit(panel)
