"""A chapter's one handle on the data, the parameters and the results."""

from typing import Any

from pggirl.replication.datasets import open_dataset
from pggirl.replication.parameters import Parameters
from pggirl.replication.study.clusters import Clusters
from pggirl.replication.study.intentions import Intentions
from pggirl.replication.study.pool import Pool


class Study:
    """The paper's analysis of one data set. Results are computed when first asked for.

    Parameters
    ----------
    data : "published", "simulated", a file's path, or None for the first of these at hand
    **parameters : see `Parameters`
    """

    def __init__(self, data: str | None = None, **parameters: Any) -> None:
        self.parameters = Parameters.checked(parameters)
        self.dataset = open_dataset(data)
        self.horizon = self.dataset.choose_horizon(self.parameters.horizon)
        self.sample = self.dataset.horizons[self.horizon]
        self.panel = self.sample.panel
        self.pool = Pool(self.dataset.pooled, self.parameters)
        self.clusters = Clusters(self.sample, self.parameters)
        self.intentions = Intentions(self.clusters, self.pool)
