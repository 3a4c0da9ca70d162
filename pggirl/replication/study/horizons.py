"""The paper's analysis at every length of game, and measures to compare the lengths by."""

from functools import cached_property

import numpy as np
import pandas as pd

from pggirl.core.arrays import Floats
from pggirl.core.errors import DataError
from pggirl.core.panel import Panel
from pggirl.methods.describe import Estimate, clustered_mean
from pggirl.methods.switching import is_threshold_switcher, roughness
from pggirl.replication.datasets import Dataset, Origin, Sample
from pggirl.replication.study.clusters import Clusters
from pggirl.replication.study.intentions import PROTOCOLS, Intentions
from pggirl.replication.study.pool import Pool

SMALLEST_CLUSTER = 5
MOST_HORIZONS = 6
DEFAULT_REPEATS = 2
MEASURES = {
    "roughness": "Change in contribution per round",
    "roughness_paper": "Change in intention, paper's protocol",
    "roughness_exact": "Change in intention, exact protocol",
    "switchers": "Share of threshold switchers",
    "top_mean": "Top cluster: mean contribution",
    "bottom_mean": "Bottom cluster: mean contribution",
    "bottom_roughness": "Bottom cluster: change in contribution",
    "bottom_roughness_paper": "Bottom cluster: change in intention, paper's",
    "bottom_roughness_exact": "Bottom cluster: change in intention, exact",
}


class Horizons:
    """Clusters and intentions for each horizon that has enough people."""

    def __init__(self, dataset: Dataset, focus: Intentions) -> None:
        self.dataset, self.focus = dataset, focus

    @cached_property
    def results(self) -> dict[int, Intentions]:
        """By rising horizon. That of the other chapters is reused as it is."""
        samples = self.dataset.horizons
        largest = sorted(samples, key=lambda horizon: -len(samples[horizon].panel))[:MOST_HORIZONS]
        found = {horizon: self._analyse(samples[horizon]) for horizon in sorted(largest)}
        return {horizon: results for horizon, results in found.items() if results}

    @property
    def applies(self) -> bool:
        """Whether there is anything to compare."""
        return len(self.results) > 1

    @property
    def origin(self) -> Origin:
        """A comparison is on the paper's own data only if every horizon is."""
        origins = {results.sample.origin for results in self.results.values()}
        return origins.pop() if len(origins) == 1 else Origin.OTHER

    @cached_property
    def estimates(self) -> dict[str, dict[int, Estimate]]:
        """Each of `MEASURES` at each horizon, with intervals by game."""
        found = {horizon: _measure(results) for horizon, results in self.results.items()}
        return {name: {horizon: found[horizon][name] for horizon in found} for name in MEASURES}

    def comparable(self, measure: str) -> dict[int, Estimate]:
        """`estimates`, without horizons whose extreme clusters are wider for want of clusters."""
        most = max(results.clusters.n_clusters for results in self.results.values())
        return {
            horizon: estimate
            for horizon, estimate in self.estimates[measure].items()
            if self.results[horizon].clusters.n_clusters == most
            or not measure.startswith(("top", "bottom"))
        }

    def measure_frame(self) -> pd.DataFrame:
        """`estimates` as a table."""
        rows = [
            (name, h, *e)
            for name, by_horizon in self.estimates.items()
            for h, e in by_horizon.items()
        ]
        return pd.DataFrame(rows, columns=["measure", "horizon", "value", "low", "high"])

    def table(self) -> pd.DataFrame:
        """Stay probabilities and scores of every cluster at every horizon."""
        return pd.concat(
            r.table().assign(horizon=h, origin=r.sample.origin) for h, r in self.results.items()
        )

    def designs(self) -> pd.DataFrame:
        """How the samples differ, besides their length."""
        return pd.DataFrame(
            {"horizon": horizon, "sample": r.sample.title, "clusters": r.clusters.n_clusters}
            | _design(r.sample.true_scale)
            for horizon, r in self.results.items()
        )

    def _analyse(self, sample: Sample) -> Intentions | None:
        if sample.name == self.focus.sample.name:
            return self.focus
        p = self.focus.parameters
        pool = Pool(self.dataset.pool_of(sample), p)
        repeats = p.n_repeats if p.effort == "full" else min(p.n_repeats, DEFAULT_REPEATS)
        for k in range(min(p.n_clusters, len(sample.panel) // SMALLEST_CLUSTER), 1, -1):
            clusters = Clusters(
                sample, p.model_copy(update={"n_clusters": k, "n_repeats": repeats})
            )
            try:
                smallest = np.bincount(clusters.labels).min()
            except DataError:
                continue
            # The paper's own samples keep its six clusters, so that its tables can be compared.
            if smallest >= (2 if clusters.like_the_papers else SMALLEST_CLUSTER):
                return Intentions(clusters, pool)
        return None


def _measure(results: Intentions) -> dict[str, Estimate]:
    panel, labels = results.panel, results.clusters.labels
    by_person: dict[str, Floats] = {"roughness": roughness(panel.split(panel.own))}
    for protocol in PROTOCOLS:
        paths = panel.split(results.giving_probability(protocol))
        by_person[f"roughness_{protocol}"] = roughness([path[1:] for path in paths])
    everyone, bottom, top = labels >= 0, labels == 0, labels == labels.max()
    chosen = {name: (values, everyone) for name, values in by_person.items()}
    chosen |= {f"bottom_{name}": (values, bottom) for name, values in by_person.items()}
    chosen |= {"top_mean": (panel.mean_own, top), "bottom_mean": (panel.mean_own, bottom)}
    chosen["switchers"] = (is_threshold_switcher(panel).astype(float), everyone)
    return {name: clustered_mean(v[rows], panel.units[rows]) for name, (v, rows) in chosen.items()}


def _design(panel: Panel) -> dict[str, object]:
    def span(values: Floats | None) -> str:
        if values is None:
            return "unknown"
        return f"{values.min():.3g}" + (f" to {values.max():.2g}" if np.ptp(values) else "")

    flags = [name for name in panel.kept.select_dtypes(bool) if panel.column(name).any()]
    return {
        "participants": len(panel),
        "units": int(panel.units.max() + 1),
        "group_size": span(panel.group_size),
        "mpcr": span(panel.mpcr),
        "features": ", ".join(f"{n.replace('_', ' ')} {panel.first(n).mean():.0%}" for n in flags),
    }
