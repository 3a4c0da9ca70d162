"""The contest's own entrants, and the plain ones among them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pggirl.baselines.mixture import FiniteMixture
from pggirl.beyond.contest.ceiling import Ceiling
from pggirl.beyond.contest.history import DESIGN, HistoryLogit
from pggirl.beyond.contest.learners import OrderedRule, RothErev
from pggirl.beyond.experience import ExperienceHIQL
from pggirl.beyond.forecasts import Forecaster, actions, fitted, of_chosen
from pggirl.clustering.estimator import DTWClustering
from pggirl.core import Floats, Panel
from pggirl.core.bins import normalised, to_bins
from pggirl.hiql.estimator import HIQL
from pggirl.hiql.sampling import beliefs
from pggirl.hiql.stages import fit_by_cluster
from pggirl.learning.rules import RULES

FREQUENCIES, TABLE = "Action frequencies", "Own-last-action table"
DESIGN_TABLE, EXPERIENCE = f"{TABLE} per design", "Intentions with experience"
LOGIT, CEILING = "History logit", "Flexible predictor"


def entrants(hiql: HIQL, experience: ExperienceHIQL, n_clusters: int, seed: int) -> dict[str, Any]:
    """Unfitted models by name, all with the bins of `hiql`."""
    hiql, n_bins = replace(hiql, n_jobs=1), hiql.n_bins
    # The yardsticks take no other setting from a rival, or every lead would move with it.
    table = HIQL(1, own_lag=True, n_bins=n_bins, random_state=seed, n_jobs=1)
    return {
        FREQUENCIES: Frequencies(n_bins, table.pseudocount),
        TABLE: table,
        DESIGN_TABLE: PerDesign(table),
        "HIQL pooled": hiql,
        "HIQL per cluster": PerCluster(hiql, n_clusters, seed),
        "Finite mixture": FiniteMixture(n_bins=n_bins, random_state=seed),
        **{RULES[each].title: OrderedRule(each, n_bins) for each in RULES if each != "re"},
        RULES["re"].title: RothErev(n_bins),
        EXPERIENCE: replace(experience, n_bins=n_bins),
        LOGIT: HistoryLogit(n_bins, seed),
        CEILING: Ceiling(n_bins, seed),
    }


@dataclass(eq=False, repr=False)
class Frequencies(Forecaster):
    """How often each bin is chosen, by anybody."""

    n_bins: int
    pseudocount: float

    def fit(self, panel: Panel) -> Self:
        """Count."""
        counts = np.bincount(actions(panel, self.n_bins), minlength=self.n_bins)
        self.shares_ = normalised(counts.astype(float) + self.pseudocount)
        return self

    def forecast(self, panel: Panel) -> Floats:
        """The same for everybody."""
        return np.tile(self.shares_, (panel.n_decisions.sum(), 1))


@dataclass(eq=False, repr=False)
class PerDesign(Forecaster):
    """One copy of a model for each design."""

    model: Any

    def fit(self, panel: Panel) -> Self:
        """Fit to everybody, and to each design."""
        parts = panel.take(panel.n_decisions > 0).by(DESIGN)
        self.pooled_ = fitted(self.model, panel)
        self.models_ = {design: fitted(self.model, part) for design, part in parts.items()}
        return self

    def forecast(self, panel: Panel) -> Floats:
        """A design that nobody played in training gets the fit to everybody."""
        chances = self.pooled_.forecast(panel)
        for design, model in self.models_.items():
            rows = np.repeat(panel.first(DESIGN) == design, panel.n_decisions)
            chances[rows] = model.forecast(panel)[rows]
        return chances


@dataclass(eq=False, repr=False)
class PerCluster(Forecaster):
    """The paper's two stages, for people whose cluster is not yet known."""

    hiql: HIQL
    n_clusters: int
    random_state: int

    def fit(self, panel: Panel) -> Self:
        """Cluster, fit each cluster, and count how its members start."""
        k = min(self.n_clusters, len(panel) // 2) or 1
        labels = DTWClustering(k, random_state=self.random_state, n_jobs=1).fit_predict(panel)
        self.models_ = fit_by_cluster(fitted(self.hiql, panel), panel, labels).models
        self.starts_ = np.full((self.hiql.n_bins, k), self.hiql.pseudocount, dtype=float)
        np.add.at(self.starts_, (to_bins(panel.first("own"), self.hiql.bins), labels), 1)
        return self

    def forecast(self, panel: Panel) -> Floats:
        """The clusters' forecasts, weighted by Bayes' rule from the first contribution on."""
        each = np.stack([model.forecast(panel) for model in self.models_], axis=1)
        prior = normalised(self.starts_)[to_bins(panel.first("own"), self.hiql.bins)]
        evidence = of_chosen(each, actions(panel, self.hiql.n_bins))
        belief = beliefs(evidence, panel.n_decisions, prior, np.eye(len(self.models_)))
        return np.einsum("nk,nka->na", belief, each)
