"""Other distances and algorithms on the same people."""

from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from pggirl.core.arrays import Floats, Ints
from pggirl.core.panel import Panel
from pggirl.core.parallel import spawn_seeds
from pggirl.data.simulator import TYPES, simulate
from pggirl.methods import switching
from pggirl.methods.clustering.estimator import METRICS, DTWClustering
from pggirl.methods.clustering.partitions import silhouette
from pggirl.replication.study.sharing import Results, shared

CHANNELS = {"own": ("own",), "both": ("own", "others")}
# Under the Euclidean distance a barycentre is a mean, so there is only one k-means.
METHODS = [
    *product(["dtw"], ["spectral", "ward", "average", "kmeans", "dba-kmeans"]),
    *product(["euclidean"], ["spectral", "ward", "kmeans"]),
]
PAPERS_ALGORITHMS = ("kmeans", "dba-kmeans", "ward", "spectral")
RECOVERY_PANELS, RECOVERY_PEOPLE = 3, 200


def method_name(metric: str, algorithm: str) -> str:
    """As figures and tables print it."""
    words = {
        "ward": "Ward",
        "average": "average linkage",
        "kmeans": "k-means",
        "dba-kmeans": "DBA k-means",
    }
    return f"{'DTW' if metric == 'dtw' else 'Euclidean'}, {words.get(algorithm, algorithm)}"


class Comparison(Results):
    """Partitions by every method, and measures to compare them by."""

    @cached_property
    def aligned(self) -> Panel:
        """The rounds that everyone played, since some methods compare round by round."""
        return self.panel.first_rounds(self.panel.lengths.min())

    @cached_property
    def steps(self) -> pd.DataFrame:
        """The single step that fits each path best."""
        return switching.best_steps(self.aligned)

    @shared
    def distances(self, channels: str, metric: str) -> Floats:
        """One matrix, which all algorithms share."""
        model = DTWClustering(metric=metric, channels=CHANNELS[channels])
        return model.distances_between(model.series_of(self.aligned))

    @shared
    def labels(self, channels: str, metric: str, algorithm: str) -> tuple[Ints, bool]:
        """The partition, and whether its algorithm converged."""
        model = self._model(self.parameters.n_clusters, channels, metric, algorithm)
        model.fit(self.aligned, distances=self.distances(channels, metric), warn=False)
        return model.labels_, model.converged_

    def measures(self, labels: Ints, channels: str) -> dict[str, float]:
        """Validity under both distances, and how the threshold switchers are treated."""
        is_switcher = switching.is_deep_step(self.steps)
        sizes = np.bincount(labels)
        caught = np.bincount(labels, is_switcher)
        when = self.steps["round"][is_switcher]
        deviation = when - when.groupby(labels[is_switcher]).transform("mean")
        return {
            "smallest": int(sizes[sizes > 0].min()),
            **{
                f"silhouette_{m}": silhouette(self.distances(channels, m), labels) or 0.0
                for m in METRICS
            },
            "switchers_caught": float(
                (caught / np.maximum(sizes + caught.sum() - caught, 1)).max()
            ),
            "switch_spread": float(np.sqrt((deviation**2).sum() / max(1, len(deviation)))),
        }

    @shared
    def table(self) -> pd.DataFrame:
        """One row per method, first on the own contribution alone and then on both channels."""
        rows = []
        for channels, (metric, algorithm) in product(CHANNELS, METHODS):
            labels, converged = self.labels(channels, metric, algorithm)
            reference = self.labels(channels, "dtw", "spectral")[0]
            row = {"channels": channels, "metric": metric, "algorithm": algorithm}
            agreement = {"ari": adjusted_rand_score(reference, labels), "converged": converged}
            rows.append(row | self.measures(labels, channels) | agreement)
        return pd.DataFrame(rows)

    def agreement(self, channels: str) -> pd.DataFrame:
        """The adjusted Rand index of every pair of methods."""
        labels = {method: self.labels(channels, *method)[0] for method in METHODS}
        rows = [
            (*a, *b, adjusted_rand_score(labels[a], labels[b]))
            for a, b in product(METHODS, METHODS)
        ]
        return pd.DataFrame(
            rows, columns=["metric", "algorithm", "other_metric", "other_algorithm", "ari"]
        )

    @shared
    def recovery(self) -> pd.DataFrame:
        """Agreement with the true types of simulated players, one row per method and panel."""
        p, rows = self.parameters, []
        count = max(p.n_simulations, RECOVERY_PANELS) if p.effort == "full" else RECOVERY_PANELS
        for seed in spawn_seeds(p.seed, count):
            panel = simulate(RECOVERY_PEOPLE, int(self.panel.lengths.min()), seed=seed)
            for channels, (metric, algorithm) in product(CHANNELS, METHODS):
                found = self._model(len(TYPES), channels, metric, algorithm).fit(panel, warn=False)
                ari = adjusted_rand_score(panel.first("true_type"), found.labels_)
                rows.append((seed, channels, metric, algorithm, ari))
        return pd.DataFrame(rows, columns=["panel", "channels", "metric", "algorithm", "ari"])

    def falling_clusters(self, labels: Ints, count: int) -> list[int]:
        """The clusters whose contributions fall most, as in Fig. 2A."""
        depth = self.steps["depth"].groupby(labels).mean()
        return sorted(depth.nlargest(count).index)

    def _model(self, k: int, channels: str, metric: str, algorithm: str) -> DTWClustering:
        p = self.parameters
        return DTWClustering(
            k,
            algorithm,
            metric=metric,
            channels=CHANNELS[channels],
            n_init=p.n_init,
            random_state=p.seed,
            n_jobs=1,
        )
