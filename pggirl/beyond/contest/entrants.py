"""Every model, fitted to a training panel and turned into a forecast."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from pggirl.baselines.mixture import FiniteMixture
from pggirl.beyond.contest.ceiling import ceiling
from pggirl.beyond.contest.hidden import with_experience, with_intentions
from pggirl.beyond.contest.history import HistoryLogit
from pggirl.beyond.contest.learners import ordered_rule, roth_erev
from pggirl.beyond.contest.memory import Forecast, actions, beliefs, of_chosen
from pggirl.beyond.experience import ExperienceHIQL
from pggirl.clustering.estimator import DTWClustering
from pggirl.core import DataError, Floats, Ints, Panel, ParameterError, require
from pggirl.core.bins import bin_edges, normalised, to_bins
from pggirl.hiql.estimator import HIQL
from pggirl.hiql.stages import fit_by_cluster
from pggirl.learning.contrasts import applicable_rules
from pggirl.learning.rules import RULES

FREQUENCIES, TABLE = "Action frequencies", "Own-last-action table"
DESIGN_TABLE, EXPERIENCE = f"{TABLE} per design", "Intentions with experience"
LOGIT, CEILING = "History logit", "Flexible predictor"
_ORDERED_RULES = ("cc", "mcc", "bm", "directional")
_LEAST_PROBABILITY = 1e-12


@dataclass
class Training:
    """A panel to learn from, the models' settings, and the fits that several entrants share."""

    panel: Panel
    designs: Ints
    hiql: HIQL
    experience: ExperienceHIQL
    n_clusters: int
    seed: int

    @property
    def n_bins(self) -> int:
        """The bins of all entrants."""
        return self.hiql.n_bins

    @cached_property
    def pooled(self) -> HIQL:
        """HIQL, fitted to everybody."""
        return clone(self.hiql).set_params(n_jobs=1).fit(self.panel, warn=False)

    @cached_property
    def logit(self) -> HistoryLogit:
        """The history logit, on which the ceiling builds."""
        return HistoryLogit(self.panel, self.designs, self.n_bins, self.seed)


def entrants_for(panel: Panel, models: Sequence[str] | None, without: Sequence[str]) -> list[str]:
    """The names asked for, checked; by default all that the panel allows, but for `without`."""
    if isinstance(models, str):
        raise ParameterError(f"models is a list of names. Write [{models!r}].")
    for name in models or ():
        require.choice("models", name, ENTRANTS)
    unpaid = [RULES[name].title for name in RULES if name not in applicable_rules(panel)]
    return list(models or (name for name in ENTRANTS if name not in (*unpaid, *without)))


def design_codes(panel: Panel, designs: ArrayLike | None) -> Ints:
    """Any labels, one per series, as codes from 0."""
    labels = np.zeros(len(panel)) if designs is None else np.asarray(designs)
    if labels.shape != (len(panel),) or pd.isna(labels).any():
        raise DataError(
            f"designs needs one label for each of the {len(panel)} series, and none missing. "
            'From a column, take panel.first("name").'
        )
    return pd.factorize(labels)[0]


def _frequencies(training: Training) -> Forecast:
    counts = np.bincount(actions(training.panel, training.n_bins), minlength=training.n_bins)
    shares = normalised(counts.astype(float) + training.hiql.pseudocount)
    return lambda panel, _: np.tile(shares, (panel.n_decisions.sum(), 1))


def _table(training: Training, series: ArrayLike | None = None) -> Forecast:
    table = clone(training.hiql).set_params(
        n_intentions=1, own_lag=True, first_round="skip", n_jobs=1
    )
    panel = training.panel if series is None else training.panel.take(series)
    return partial(with_intentions, table.fit(panel, warn=False))


def _table_per_design(training: Training) -> Forecast:
    """A design that nobody in training played gets the pooled table."""
    known, pooled = np.unique(training.designs[training.panel.n_decisions > 0]), _table(training)
    tables = {design: _table(training, training.designs == design) for design in known}

    def forecast(panel: Panel, designs: Ints) -> Floats:
        result = pooled(panel, designs)
        for design, table in tables.items():
            rows = np.repeat(designs == design, panel.n_decisions)
            result[rows] = table(panel, designs)[rows]
        return result

    return forecast


def _per_cluster(training: Training) -> Forecast:
    """A mixture of the clusters' models, updated by Bayes' rule from the first contribution on."""
    train, edges = training.panel, bin_edges(training.n_bins)
    k = min(training.n_clusters, len(train) // 2) or 1
    labels = DTWClustering(k, random_state=training.seed, n_jobs=1).fit_predict(train)
    fits = fit_by_cluster(training.pooled, train, labels).models
    counts = np.full((training.n_bins, len(fits)), training.hiql.pseudocount, dtype=float)
    np.add.at(counts, (to_bins(train.first("own"), edges), labels), 1)

    def forecast(panel: Panel, designs: Ints) -> Floats:
        each = np.stack([with_intentions(fit, panel, designs) for fit in fits], axis=1)
        prior = normalised(counts)[to_bins(panel.first("own"), edges)]
        evidence = of_chosen(each, actions(panel, training.n_bins))
        belief = beliefs(evidence, panel.n_decisions, prior, np.eye(len(fits)))
        return np.einsum("nk,nka->na", belief, each)

    return forecast


def _mixture(training: Training) -> Forecast:
    fit = FiniteMixture(n_init=2, random_state=training.seed).fit(training.panel, warn=False)
    bins = to_bins(np.linspace(0, 1, fit.n_levels_), bin_edges(training.n_bins))
    in_bin = np.eye(training.n_bins)[bins]
    return lambda panel, _: np.maximum(fit.predict_levels(panel) @ in_bin, _LEAST_PROBABILITY)


def _rule(name: str, training: Training) -> Forecast:
    return ordered_rule(RULES[name], training.panel, training.n_bins)


def _experience(training: Training) -> Forecast:
    model = clone(training.experience).set_params(n_bins=training.n_bins)
    return partial(with_experience, model.fit(training.panel, warn=False))


ENTRANTS: dict[str, Callable[[Training], Forecast]] = {
    FREQUENCIES: _frequencies,
    TABLE: _table,
    DESIGN_TABLE: _table_per_design,
    "HIQL pooled": lambda training: partial(with_intentions, training.pooled),
    "HIQL per cluster": _per_cluster,
    "Finite mixture": _mixture,
    **{RULES[name].title: partial(_rule, name) for name in _ORDERED_RULES},
    RULES["re"].title: lambda training: roth_erev(training.panel, training.n_bins),
    EXPERIENCE: _experience,
    LOGIT: lambda training: training.logit.forecast,
    CEILING: lambda training: ceiling(training.logit),
}
