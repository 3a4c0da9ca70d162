"""One held-out contest: every model predicts the same binned action, one round ahead."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax, logsumexp, ndtr
from sklearn.base import clone

from pggirl.core.arrays import Floats, Ints
from pggirl.core.errors import DataError, require_choice
from pggirl.core.panel import Panel, require_panel
from pggirl.core.parallel import map_tasks
from pggirl.methods.baselines.mixture import FiniteMixture
from pggirl.methods.clustering.estimator import DTWClustering
from pggirl.methods.describe import clustered_error
from pggirl.methods.estimator import report
from pggirl.methods.folds import assign_folds, honest_split
from pggirl.methods.intentions.decisions import bin_edges, normalised, to_bins
from pggirl.methods.intentions.experience import ExperienceHIQL
from pggirl.methods.intentions.hiql import HIQL
from pggirl.methods.intentions.stages import fit_by_cluster
from pggirl.methods.learning.contrasts import applicable_rules
from pggirl.methods.learning.fitting import fit_learning_model
from pggirl.methods.learning.rules import RULES

TABLE, EXPERIENCE = "Own-last-action table", "Intentions with experience"
_LEAST_PROBABILITY = 1e-12


@dataclass(frozen=True, repr=False)
class Contest:
    """Held-out log-probabilities: one row per decision from round 2 on, one column per model.

    Rules that need two earlier rounds are empty in round 2, and in the second round after a gap.
    """

    scores: pd.DataFrame
    units: Ints
    streak: Ints

    def to_frame(self, from_round: int = 3) -> pd.DataFrame:
        """Each model's mean, and its lead over the table with a standard error paired by group."""
        rows = self.streak >= from_round - 1
        scores, units = self.scores[rows].dropna(axis=1), self.units[rows]
        leads = scores.sub(scores[TABLE], axis=0)
        errors = [clustered_error(leads[name].to_numpy(), units) for name in leads]
        table = pd.DataFrame(
            {"score": scores.mean(), "lead": leads.mean(), "standard_error": errors}
        )
        return table.sort_values("score", ascending=False).reset_index(names="model")

    def __repr__(self) -> str:
        return report(["Held-out log-likelihood per decision, from round 3"], self.to_frame())


def held_out_contest(
    panel: Panel,
    models: Sequence[str] | None = None,
    *,
    hiql: HIQL | None = None,
    experience: ExperienceHIQL | None = None,
    n_clusters: int = 6,
    n_folds: int = 5,
    random_state: int = 0,
) -> Contest:
    """Score models on the same held-out matching groups. Every choice is made in the training folds.

    Continuous models give each bin its probability mass, with the tails in the end bins. The
    clusters of "HIQL per cluster" are weighted by the held-out person's earlier rounds only.

    Parameters
    ----------
    models : names from `ENTRANTS`; by default all that the panel allows. The table always runs.
    hiql, experience : unfitted models with the settings to use. The bins are those of `hiql`.
    """
    require_panel(panel)
    if panel.streak.max() < 2:
        raise DataError("The contest starts in round 3, and no game here is that long.")
    panel = panel.take((panel.horizons >= 3) & (panel.n_decisions > 0))
    unpaid = {RULES[name].title for name in RULES if name not in applicable_rules(panel)}
    names = list(
        dict.fromkeys([TABLE, *(models or (name for name in ENTRANTS if name not in unpaid))])
    )
    for name in names:
        require_choice("models", name, ENTRANTS)
    template = HIQL(screen_iter=20, random_state=random_state) if hiql is None else hiql
    richer = clone(ExperienceHIQL(random_state=random_state) if experience is None else experience)
    richer.set_params(n_bins=template.n_bins)
    folds = assign_folds(panel, n_folds, honest_split(panel), np.random.default_rng(random_state))

    def play(fold: int) -> pd.DataFrame:
        split = _Split(
            panel.take(folds != fold),
            panel.take(folds == fold),
            template,
            richer,
            n_clusters,
            random_state,
        )
        rows = np.flatnonzero(np.repeat(folds == fold, panel.n_decisions))
        return pd.DataFrame({name: ENTRANTS[name](split) for name in names}, index=rows)

    scores = pd.concat(map_tasks(play, range(folds.max() + 1))).sort_index()
    return Contest(
        scores, np.repeat(panel.units, panel.n_decisions), panel.streak[panel.streak > 0]
    )


@dataclass
class _Split:
    train: Panel
    test: Panel
    hiql: HIQL
    experience: ExperienceHIQL
    n_clusters: int
    seed: int

    @property
    def edges(self) -> Floats:
        return bin_edges(self.hiql.n_bins)

    @cached_property
    def actions(self) -> Ints:
        return to_bins(self.test.own[self.test.streak > 0], self.edges)

    @cached_property
    def pooled(self) -> HIQL:
        return self.fitted()

    def fitted(self, **changes: object) -> HIQL:
        return clone(self.hiql).set_params(n_jobs=1, **changes).fit(self.train, warn=False)


def _frequencies(split: _Split) -> Floats:
    seen = to_bins(split.train.own[split.train.streak > 0], split.edges)
    counts: Any = np.bincount(seen, minlength=split.hiql.n_bins)
    return np.log(normalised(counts + split.hiql.pseudocount))[split.actions]


def _per_cluster(split: _Split) -> Floats:
    """A mixture of the clusters' models, updated by Bayes' rule from the first contribution on."""
    train, test = split.train, split.test
    k = min(split.n_clusters, len(train) // 2) or 1
    labels = DTWClustering(k, random_state=split.seed, n_jobs=1).fit_predict(train)
    fits = fit_by_cluster(split.pooled, train, labels).models
    scores = np.column_stack([fit.score_samples(test) for fit in fits])
    counts = np.full((split.hiql.n_bins, k), split.hiql.pseudocount)
    np.add.at(counts, (to_bins(train.first("own"), split.edges), labels), 1)
    prior = np.repeat(
        np.log(counts)[to_bins(test.first("own"), split.edges)], test.n_decisions, axis=0
    )
    past = pd.DataFrame(scores).groupby(test.owner[test.streak > 0]).cumsum() - scores
    return logsumexp(log_softmax(prior + past.to_numpy(), axis=1) + scores, axis=1)


def _mixture(split: _Split) -> Floats:
    fit = FiniteMixture(n_init=2, random_state=split.seed).fit(split.train, warn=False)
    level_bins = to_bins(np.linspace(0, 1, fit.n_levels_), split.edges)
    mass = (fit.predict_levels(split.test) * (level_bins == split.actions[:, None])).sum(axis=1)
    return np.log(np.maximum(mass, _LEAST_PROBABILITY))


def _rule(name: str, split: _Split) -> Floats:
    fit = fit_learning_model(split.train, name, n_init=1, n_bootstrap=0, n_folds=0, warn=False)
    scored = split.test.streak[split.test.streak > 0] > 1
    action, mean = split.actions[scored], fit.predict(split.test)
    if fit.game == "pdg":
        mass = np.where(action > 0, mean, 1 - mean)
    else:
        edges = np.array([-np.inf, *split.edges[1:-1], np.inf])
        mass = np.diff(
            ndtr((edges[[action, action + 1]] - mean) / max(fit.params["sigma"], 1e-9)), axis=0
        )[0]
    scores = np.full(len(scored), np.nan)
    scores[scored] = np.log(np.maximum(mass, _LEAST_PROBABILITY))
    return scores


ENTRANTS: dict[str, Callable[[_Split], Floats]] = {
    "Action frequencies": _frequencies,
    TABLE: lambda split: split.fitted(n_intentions=1, own_lag=True).score_samples(split.test),
    "HIQL pooled": lambda split: split.pooled.score_samples(split.test),
    "HIQL per cluster": _per_cluster,
    "Finite mixture": _mixture,
    **{rule.title: partial(_rule, name) for name, rule in RULES.items()},
    EXPERIENCE: lambda split: (
        clone(split.experience).fit(split.train, warn=False).score_samples(split.test)
    ),
}
