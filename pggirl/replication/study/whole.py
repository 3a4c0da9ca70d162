"""A chapter's one handle on the data, the parameters and the results."""

from typing import Any

from pggirl.replication import usage
from pggirl.replication.datasets import Dataset, open_dataset
from pggirl.replication.parameters import Parameters
from pggirl.replication.study.clusters import Clusters
from pggirl.replication.study.comparison import Comparison
from pggirl.replication.study.field import FieldMethods
from pggirl.replication.study.horizons import Horizons
from pggirl.replication.study.intentions import Intentions
from pggirl.replication.study.learning import Learning
from pggirl.replication.study.pool import Pool
from pggirl.replication.study.robustness import Robustness
from pggirl.replication.study.sharing import load_or_compute


class Study:
    """The paper's analysis of one data set. Results are computed when first asked for.

    Parameters
    ----------
    data : "published", "simulated", a file's path, or None for the first of these at hand
    **parameters : see `Parameters`
    """

    def __init__(self, data: str | None = None, **parameters: Any) -> None:
        usage.begin()
        self.parameters = Parameters.checked(parameters)
        self.dataset: Dataset = load_or_compute(f"dataset {data}", lambda: open_dataset(data))[0]
        self.horizon = self.dataset.choose_horizon(self.parameters.horizon)
        self.sample = self.dataset.horizons[self.horizon]
        self.panel = self.sample.panel
        self.pool = Pool(self.dataset.pool_of(self.sample), self.parameters)
        self.clusters = Clusters(self.sample, self.parameters)
        self.intentions = Intentions(self.clusters, self.pool)
        self.comparison = Comparison(self.sample, self.parameters)
        self.field = FieldMethods(self.clusters)
        self.horizons = Horizons(self.dataset, self.intentions)
        self.learning = Learning(self.dataset, self.clusters)
        self.robustness = Robustness(self.dataset, self.intentions)
