"""Stage two of the paper's procedure: intentions within each cluster."""

from copy import copy

import numpy as np
import pandas as pd

from pggirl.core.arrays import Floats
from pggirl.core.errors import DataError
from pggirl.core.parallel import spawn_seeds
from pggirl.core.resources import printed_table
from pggirl.methods.intentions import persistence
from pggirl.methods.intentions.hiql import HIQL
from pggirl.methods.intentions.rewards import solve_rewards
from pggirl.methods.intentions.validation import CrossValidation, cross_validate
from pggirl.methods.switching import is_threshold_switcher
from pggirl.methods.warping.dba import dba
from pggirl.replication.study.clusters import Clusters
from pggirl.replication.study.pool import Pool
from pggirl.replication.study.sharing import Results, shared

PROTOCOLS = ("paper", "exact")


def higher_giving(model: HIQL) -> int:
    """Index of the intention with the highest mean contribution."""
    return int(model.mean_action_.argmax())


def higher_giving_stay(model: HIQL) -> float:
    """The probability of keeping that intention for another round."""
    return float(np.diag(model.transition_)[higher_giving(model)])


class Intentions(Results):
    """One HIQL per cluster, started from the fit to everybody."""

    def __init__(self, clusters: Clusters, pool: Pool) -> None:
        super().__init__(clusters.sample, clusters.parameters)
        self.clusters, self.pool = clusters, pool

    def start(self, protocol: str) -> HIQL:
        """The fit to everybody."""
        return self.pool.fit(protocol, self.parameters.n_intentions)

    def rewarded(self, fitted: HIQL) -> HIQL:
        """A copy of a fitted model, with its rewards at the book's discount."""
        model = copy(fitted).set_params(discount=self.parameters.discount)
        model.rewards_, model.q_, _ = solve_rewards(model.policy_, model.dynamics_, model.discount)
        return model

    @shared
    def validations(self, protocol: str) -> list[CrossValidation]:
        """The paper's repeated, stratified cross-validation within each cluster."""
        p, members = self.parameters, self.clusters.members
        if min(len(set(panel.participants)) for panel in members) < 2:
            raise DataError(
                f"A cluster of {self.sample.title} has one member, too few to cross-validate. "
                "Choose fewer clusters with -p n_clusters=."
            )
        return [
            cross_validate(
                self.model(protocol, screen_iter=None),
                panel,
                n_folds=p.n_folds,
                n_repeats=p.n_repeats,
                by="participant",
                start=self.start(protocol),
                random_state=p.seed,
                n_jobs=1,
            )
            for panel in members
        ]

    @shared
    def models(self, protocol: str) -> list[HIQL]:
        """Per cluster: the paper's best fold, or under "exact" a fit to the whole cluster."""
        if protocol == "paper":
            return [result.best for result in self.validations(protocol)]
        start = self.start(protocol)
        return [self.model().fit(p, start=start, warn=False) for p in self.clusters.members]

    @shared
    def table(self) -> pd.DataFrame:
        """Per cluster: stay probabilities and test scores under both protocols."""
        paper, exact = (self.validations(protocol) for protocol in PROTOCOLS)
        table = self.clusters.profiles()[["cluster", "name", "size"]].assign(
            identified=[model.identified_ for model in self.models("exact")],
            paper_stay_1=[model.transition_[0, 0] for model in self.models("paper")],
            paper_stay=[higher_giving_stay(model) for model in self.models("paper")],
            exact_stay=[higher_giving_stay(model) for model in self.models("exact")],
            paper_best_score=[result.scores.max() for result in paper],
            paper_mean_score=[result.mean for result in paper],
            exact_score=[result.mean for result in exact],
            exact_error=[result.standard_error for result in exact],
            paper_converged=[result.folds["converged"].mean() for result in paper],
            exact_converged=[result.folds["converged"].mean() for result in exact],
        )
        if not self.clusters.like_the_papers:
            return table
        printed = printed_table("hausladen_tables_s2_s3")
        printed = printed[printed["rounds"] == self.panel.lengths[0]]
        return table.assign(
            printed_stay=printed["stay"].to_numpy(), printed_score=printed["best_score"].to_numpy()
        )

    @shared
    def stay_by_seed(self) -> pd.DataFrame:
        """The higher-giving intention's stay probability, from the pooled fit and from scratch."""
        rows = []
        for protocol in PROTOCOLS:
            for number, panel in enumerate(self.clusters.members, start=1):
                for seed in spawn_seeds(self.parameters.seed, self.parameters.n_repeats):
                    model = self.model(protocol, random_state=seed, n_init=2, n_jobs=1)
                    for start in (self.start(protocol), None):
                        stay = higher_giving_stay(model.fit(panel, start=start, warn=False))
                        rows.append((number, protocol, stay))
        stays = pd.DataFrame(rows, columns=["cluster", "protocol", "stay"])
        by_cluster = stays.groupby(["cluster", "protocol"], as_index=False, sort=False)["stay"]
        return by_cluster.agg(stay="median", low="min", high="max")

    @shared
    def posteriors(self, protocol: str) -> pd.DataFrame:
        """Every row of the panel with its cluster and the probability of each intention."""
        fits = zip(self.models(protocol), self.clusters.members, strict=True)
        return pd.concat(
            model.posterior_frame(panel).assign(
                cluster=number,
                higher_giving=lambda f, m=model: f[f"intention_{higher_giving(m) + 1}"],
            )
            for number, (model, panel) in enumerate(fits, start=1)
        )

    def giving_probability(self, protocol: str) -> Floats:
        """Probability of the higher-giving intention in each row of the panel; NaN in first rounds."""
        by_cluster = np.argsort(np.repeat(self.clusters.labels, self.panel.lengths), kind="stable")
        return self.posteriors(protocol)["higher_giving"].to_numpy()[np.argsort(by_cluster)]

    def giving_paths(self, protocol: str, cluster: int) -> pd.DataFrame:
        """The same for the cluster with this number: series by rounds, from the second."""
        paths = self.panel.split(self.giving_probability(protocol))
        table = pd.DataFrame(paths)[self.clusters.labels == cluster - 1]
        return table.rename(columns=lambda step: step + 1).drop(columns=1)

    def three_kinds(self) -> list[int]:
        """Numbers of the lowest cluster, the one with most threshold switchers, and the highest."""
        shares = [is_threshold_switcher(panel).mean() for panel in self.clusters.members[1:-1]]
        return [1, *([int(np.argmax(shares)) + 2] if shares else []), self.clusters.n_clusters]

    @shared
    def barycentres(self, protocol: str) -> pd.DataFrame:
        """Each cluster's DBA barycentre of the paths of intentions."""
        frames, fits = [], zip(self.models(protocol), self.clusters.members, strict=True)
        for number, (model, panel) in enumerate(fits, start=1):
            centre = dba(np.split(model.predict_proba(panel), np.cumsum(panel.lengths - 1)[:-1]))
            names = [f"intention_{k + 1}" for k in range(centre.shape[1])]
            rounds = np.arange(len(centre)) + panel.rounds.min() + 1
            frames.append(pd.DataFrame(centre, columns=names).assign(cluster=number, round=rounds))
        return pd.concat(frames)

    def examples(self, protocol: str, quantile: float) -> pd.DataFrame:
        """`posteriors` of the person at this quantile of mean contribution in each cluster."""
        frames, posteriors = [], self.posteriors(protocol)
        for number, panel in enumerate(self.clusters.members, start=1):
            pick = np.argsort(panel.mean_own, kind="stable")[int(quantile * len(panel))]
            frames.append(posteriors[posteriors["cluster"] == number].merge(panel.ids.iloc[[pick]]))
        # The second of two intentions is only the mirror image of the first.
        return pd.concat(frames).drop(
            columns=["intention_2"] if self.parameters.n_intentions == 2 else []
        )

    @shared
    def convergence(self) -> pd.DataFrame:
        """EM from single random starts: on everyone, in clusters, and in random sets of their sizes.

        `iterations` and `noise` (the posterior's mean distance from that of the best start) are
        means over people. `score` is the best start's training log-likelihood per decision.
        """
        p, labels, rows = self.parameters, self.clusters.labels, []
        shuffled = np.random.default_rng(p.seed).permutation(labels)
        for name, split in [
            ("everyone", 0 * labels),
            ("clusters", labels),
            ("random sets", shuffled),
        ]:
            for panel in (self.panel.take(split == label) for label in np.unique(split)):
                fits = [
                    self.model(n_init=1, screen_iter=None, random_state=seed).fit(panel, warn=False)
                    for seed in spawn_seeds(p.seed, max(2, p.n_repeats))
                ]
                best = max(fits, key=lambda fit: fit.log_likelihood_)
                target, weight = best.predict_proba(panel), len(panel) / len(self.panel)
                for start, fit in enumerate(fits):
                    noise = np.abs(fit.predict_proba(panel) - target).mean()
                    rows.append(
                        (name, start, *(weight * np.array([fit.n_iter_, noise, best.score(panel)])))
                    )
        table = pd.DataFrame(rows, columns=["fitted_to", "start", "iterations", "noise", "score"])
        return table.groupby(["fitted_to", "start"], as_index=False, sort=False).sum()

    @property
    def most_volatile(self) -> int:
        """Index of the cluster with the most back-and-forth movement."""
        return int(self.clusters.profiles()["back_and_forth"].argmax())

    @shared
    def likelihoods(self) -> dict[str, float]:
        """Maximum likelihoods of the nested models on the whole sample, and their ratios."""
        return persistence.likelihood_ratios(
            self.model(n_intentions=1, tol=1e-9, screen_iter=None), self.panel
        )

    def tester(self, n_intentions: int) -> HIQL:
        """The model of the bootstrap tests, which at default effort has fewer restarts."""
        p = self.parameters
        return self.model(
            n_intentions=n_intentions, n_init=p.n_init if p.effort == "full" else min(p.n_init, 5)
        )

    @shared
    def tests(self) -> pd.DataFrame:
        """One intention against two, and switching against fixed types, under every null."""
        p = self.parameters
        return persistence.intention_tests(
            self.panel, self.tester(1), n_simulations=p.n_simulations, random_state=p.seed
        )

    @shared
    def against_simulations(self) -> pd.DataFrame:
        """Likelihood ratios on the real play, beside their range where the truth is known."""
        p, volatile = self.parameters, self.clusters.members[self.most_volatile]
        two = self.model("paper", n_intentions=2).fit(
            volatile, start=self.pool.fit("paper", 2), warn=False
        )
        printed_stay = printed_table("hausladen_tables_s2_s3").query("rounds == 10")["stay"].min()
        switchers = persistence.with_stay_probability(two, printed_stay)
        frequent = persistence.against(
            switchers, "frequent switching", self.tester(1), volatile, p.n_simulations, p.seed
        )
        return (
            pd.concat([self.tests().query("null == 'inertia'"), frequent])
            .set_index(["null", "question"])
            .sort_index()
        )
