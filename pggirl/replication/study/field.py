"""The field's four methods, beside DTW-spectral clustering of the same people."""

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from pggirl.core.arrays import Ints
from pggirl.methods.baselines.bayesian import BayesianTypes
from pggirl.methods.baselines.classo import CLasso
from pggirl.methods.baselines.hierarchical import ManhattanWard
from pggirl.methods.baselines.mixture import FiniteMixture
from pggirl.replication.study.clusters import Clusters
from pggirl.replication.study.comparison import Comparison
from pggirl.replication.study.sharing import Results, shared

OURS = "DTW-spectral"
IN_FIG_2C = ("Manhattan–Ward", "C-Lasso", "Finite mixture")
LEAST_ROUNDS = 4
DEFAULT_DRAWS, FULL_DRAWS = 500, 5000


class FieldMethods(Results):
    """Each method's fit and partition."""

    def __init__(self, clusters: Clusters) -> None:
        super().__init__(clusters.sample, clusters.parameters)
        self.clusters, self.comparison = clusters, Comparison(clusters.sample, clusters.parameters)

    @property
    def applies(self) -> bool:
        """The regressions need a few rounds."""
        return bool(self.panel.lengths.min() >= LEAST_ROUNDS)

    @shared
    def ward(self) -> ManhattanWard:
        """With as many clusters as DTW-spectral."""
        p = self.parameters
        return ManhattanWard(p.n_clusters, random_state=p.seed).fit(self.comparison.aligned)

    @shared
    def classo(self) -> CLasso:
        """With as many groups as DTW-spectral."""
        return CLasso(self.parameters.n_clusters).fit(self.sample.true_scale, warn=False)

    @shared
    def classo_criteria(self) -> pd.DataFrame:
        """The information criterion for each number of groups."""
        model = CLasso(None, max_groups=min(self.parameters.n_clusters, 8))
        return model.fit(self.sample.true_scale, warn=False).criteria_

    @shared
    def mixture(self) -> FiniteMixture:
        """The four predefined types."""
        return FiniteMixture(n_init=self.parameters.n_init, random_state=self.parameters.seed).fit(
            self.sample.true_scale, warn=False
        )

    @shared
    def bayesian(self) -> BayesianTypes:
        """Three types."""
        draws = FULL_DRAWS if self.parameters.effort == "full" else DEFAULT_DRAWS
        model = BayesianTypes(n_draws=draws, n_burn=draws // 3, random_state=self.parameters.seed)
        return model.fit(self.sample.true_scale, warn=False)

    def partitions(self) -> dict[str, Ints]:
        """Labels by method."""
        fits = (self.ward(), self.classo(), self.mixture(), self.bayesian())
        names = (*IN_FIG_2C, "Bayesian types")
        return {OURS: self.clusters.labels} | {
            n: f.labels_ for n, f in zip(names, fits, strict=True)
        }

    @shared
    def table(self) -> pd.DataFrame:
        """Agreement and validity of each partition."""
        rows = []
        for name, labels in self.partitions().items():
            row = {"method": name, "types": len(set(labels))}
            row["ari"] = adjusted_rand_score(self.clusters.labels, labels)
            for channels in ("both", "own"):
                measures = self.comparison.measures(labels, channels)
                row |= {
                    f"{key}_{channels}": measures[key] for key in measures if "silhouette" in key
                }
            if "true_type" in self.panel.columns:
                row["ari_with_truth"] = adjusted_rand_score(self.panel.first("true_type"), labels)
            rows.append(row)
        return pd.DataFrame(rows)

    def most_heterogeneous(self, method: str) -> np.ndarray:
        """Members of the method's type with the largest summed squared DTW distance to its members.

        That is the type with the most variation left in it; the paper chooses by eye.
        """
        labels, squared = self.partitions()[method], self.clusters.fitted().distances_ ** 2
        members = [labels == label for label in np.unique(labels)]
        return max(members, key=lambda rows: squared[np.ix_(rows, rows)].sum() / rows.sum())

    def composition(self) -> pd.DataFrame:
        """Per method, how many people of that type are in each DTW-spectral cluster."""
        k = self.clusters.n_clusters
        counts = {
            m: np.bincount(self.clusters.labels[self.most_heterogeneous(m)], minlength=k)
            for m in IN_FIG_2C
        }
        return pd.DataFrame(counts, index=pd.RangeIndex(1, k + 1, name="cluster"))
