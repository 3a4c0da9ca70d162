"""The paper's clustering of one sample."""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from pggirl.core.arrays import Ints
from pggirl.core.panel import Panel
from pggirl.core.parallel import spawn_seeds
from pggirl.methods.clustering.estimator import DTWClustering
from pggirl.methods.clustering.profiles import cluster_profiles, shared_cluster_rates
from pggirl.methods.clustering.validity import cluster_indices
from pggirl.methods.describe import in_complete_groups
from pggirl.methods.warping.dtw import dtw_matrix
from pggirl.replication.datasets import PAPER_HORIZON, Origin
from pggirl.replication.study.sharing import Results, shared

PAPER_NAMES = (
    "free riders",
    "volatile explorers",
    "threshold switchers",
    "complex fluctuators",
    "unconditional cooperators",
    "consistent cooperators",
)


class Clusters(Results):
    """Spectral clusters on the DTW distances of both channels."""

    @property
    def n_clusters(self) -> int:
        """How many clusters to form."""
        return self.parameters.n_clusters

    @property
    def like_the_papers(self) -> bool:
        """Whether cluster c here is the paper's cluster c of the same horizon."""
        return self.sample.origin == Origin.OWN and self.n_clusters == len(PAPER_NAMES)

    @property
    def are_the_named_six(self) -> bool:
        """Whether these are the clusters that the paper names and interprets."""
        return self.like_the_papers and self.panel.lengths[0] == PAPER_HORIZON

    @property
    def have_the_papers_names(self) -> bool:
        """The names belong to one partition: that of the published file."""
        return self.are_the_named_six and self.sample.is_published_file

    @shared
    def fitted(self) -> DTWClustering:
        """The fitted estimator."""
        return DTWClustering(self.n_clusters, random_state=self.parameters.seed).fit(self.panel)

    @property
    def labels(self) -> Ints:
        """Each series' cluster, from 0."""
        return self.fitted().labels_

    @property
    def members(self) -> list[Panel]:
        """One panel per cluster."""
        return self._members()

    @shared  # a cached_property would hide from later readers which parameters it depends on
    def _members(self) -> list[Panel]:
        return [self.panel.take(self.labels == label) for label in range(self.n_clusters)]

    @shared
    def profiles(self) -> pd.DataFrame:
        """One row per cluster."""
        table = cluster_profiles(self.panel, self.labels)
        return table.assign(name=PAPER_NAMES) if self.have_the_papers_names else table

    @property
    def names(self) -> list[str]:
        """A few words for each cluster."""
        return list(self.profiles()["name"])

    @shared
    def indices(self) -> pd.DataFrame:
        """Validity indices for 2 to 20 clusters."""
        return cluster_indices(self.panel, model=self.fitted())

    @shared
    def sensitivity(self) -> pd.DataFrame:
        """Agreement with the partition when one choice is made differently."""
        base, distances = self.fitted(), self.fitted().distances_

        def refit(**changes: object) -> Ints:
            return clone(base).set_params(**changes).fit(self.panel, distances=distances).labels_

        seeds = spawn_seeds(self.parameters.seed, self.parameters.n_repeats)
        reseeded = (refit(random_state=seed) for seed in seeds)
        variants = {
            f"another seed (the worst of {len(seeds)})": min(
                reseeded, key=lambda labels: adjusted_rand_score(base.labels_, labels)
            ),
            "the median distance as bandwidth": refit(bandwidth="median"),
            "each person to the nearest barycentre": self._nearest_barycentre(),
        }
        if self.sample.is_published_file:
            variants["the others' column × 4/3"] = clone(base).fit(self.sample.true_scale).labels_
        rows = [
            (
                name,
                adjusted_rand_score(base.labels_, labels),
                " / ".join(map(str, np.bincount(labels))),
            )
            for name, labels in variants.items()
        ]
        return pd.DataFrame(rows, columns=["change", "ari", "sizes"])

    def measures(self) -> dict[str, float]:
        """Single numbers that describe the distances and the partition."""
        fitted = self.fitted()
        numbers = {
            "first_distance": fitted.distances_[0, 1],
            "mean_distance": fitted.distances_.mean(),
            "distance_variance": fitted.distances_.var(),
            "silhouette": fitted.silhouette_ or 0.0,
            "nearest_barycentre": np.mean(self._nearest_barycentre() == self.labels),
        }
        complete = in_complete_groups(self.panel)
        if complete.any() and (
            rates := shared_cluster_rates(self.panel.take(complete), self.labels[complete])
        ):
            numbers["group_mates_together"], numbers["strangers_together"] = rates
        return {name: float(value) for name, value in numbers.items()}

    def _nearest_barycentre(self) -> Ints:
        return dtw_matrix(self.panel, self.fitted().barycentres_).argmin(axis=1)
