"""Everything that `analyze` computes for one sample."""

import warnings
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from pggirl.core.errors import DataError
from pggirl.core.panel import Panel
from pggirl.lab.request import Request, constant_within_series
from pggirl.methods import treatments
from pggirl.methods.clustering.default import default_clustering
from pggirl.methods.clustering.estimator import DTWClustering
from pggirl.methods.clustering.partitions import Stability
from pggirl.methods.clustering.profiles import cluster_profiles, trajectory_measures
from pggirl.methods.clustering.validity import cluster_indices
from pggirl.methods.folds import at_most, honest_split
from pggirl.methods.intentions.decisions import normalised
from pggirl.methods.intentions.hiql import HIQL
from pggirl.methods.intentions.selection import one_standard_error_choice, score_by_k
from pggirl.methods.intentions.stages import fit_by_cluster
from pggirl.methods.intentions.uncertainty import bootstrap_intentions
from pggirl.methods.learning.contrasts import applicable_rules
from pggirl.methods.learning.fitting import LearningFit, fit_learning_model
from pggirl.replication.paper_types import OTHER_HORIZON, assign_paper_types

# Choices of k and K, and the learning rules, use a random sample of matching groups above this.
MOST_FOR_SELECTION = 2000
SCREEN_ITER = 20
MOST_RECLUSTERINGS = 50


class Findings:
    """Results are computed when first asked for. `notes` collects what the user should know."""

    def __init__(self, request: Request, panel: Panel) -> None:
        self.request, self.settings, self.panel = request, request.settings, panel
        self.notes: list[str] = []
        self.models: dict[str, object] = {}
        self.subsample = at_most(panel, MOST_FOR_SELECTION, self.settings.seed)
        if len(self.subsample) < len(panel):
            self.notes.append(
                "The indices of clusters, any choice of intentions, and the learning rules "
                f"use a random {len(self.subsample):,} of the {len(panel):,} series."
            )

    @cached_property
    def indices(self) -> pd.DataFrame | None:
        """Validity indices at each number of clusters, unless the user has named one."""
        if self.settings.n_clusters != "auto":
            return None
        try:
            return cluster_indices(
                self.subsample, range(2, self.settings.max_clusters + 1), self._clustering(2)
            )
        except DataError:
            return None

    @cached_property
    def clustering(self) -> DTWClustering:
        """The fitted clustering."""
        s = self.settings
        if s.n_clusters != "auto":
            model = self._clustering(s.n_clusters).fit(self.panel)
        else:
            template = self._clustering(1)
            model = default_clustering(self.panel, template, s.max_clusters, s.min_cluster_size)
            if model.n_clusters == 1:
                self.notes.append(
                    "There are too few people or distinct paths for clusters, so all are in one. "
                    "-p n_clusters= sets a number."
                )
        if model.landmarks_ is not None:
            self.notes.append(
                "With so many people, the clusters and their silhouette are approximated from "
                f"{len(model.landmarks_):,} landmarks."
            )
        return model

    @cached_property
    def profiles(self) -> pd.DataFrame:
        """One row per cluster."""
        return cluster_profiles(self.panel, self.clustering.labels_)

    @cached_property
    def scores_by_k(self) -> pd.DataFrame | None:
        """Held-out scores, if the number of intentions is to be chosen."""
        s = self.settings
        if s.n_intentions != "auto":
            return None
        candidates, by = range(1, s.max_intentions + 1), honest_split(self.subsample)
        return score_by_k(
            self._hiql(1), self.subsample, candidates, n_folds=s.n_folds, by=by, random_state=s.seed
        )

    @cached_property
    def intentions(self) -> HIQL:
        """One model for everybody, so that an intention means the same in every row."""
        k = self.settings.n_intentions
        model = self._hiql(one_standard_error_choice(self.scores_by_k) if k == "auto" else k)
        with warnings.catch_warnings(record=True, action="always") as caught:
            model.fit(self.panel)
        self.notes += [str(each.message) for each in caught or []]
        return model

    def intentions_by_cluster(self) -> pd.DataFrame:
        """The paper's second stage: each cluster refitted from the model for everybody."""
        tables = []
        fits = fit_by_cluster(self.intentions, self.panel, self.clustering.labels_)
        for label, fit in enumerate(fits.models):
            table = fit.intention_frame().filter(["intention", "share", "mean_own"])
            stay, identified = np.diag(fit.transition_), fit.identified_ & ~fit.unused_
            tables.append(table.assign(cluster=label + 1, stay=stay, identified=identified))
        return pd.concat(tables)

    @cached_property
    def learning(self) -> dict[str, LearningFit]:
        """The rules that the data allow."""
        s, panel = self.settings, self.subsample
        if panel.streak.max() < 2:
            self.notes.append("The learning rules need three rounds in a row, and are left out.")
            return {}
        rules = applicable_rules(panel)
        if "bm" not in rules:
            self.notes.append(
                "The rules that learn from payoffs are left out. Give --mpcr, and --group-size "
                "if there are no groups."
            )
        n_bootstrap = s.n_bootstrap if s.uncertainty else 0
        return {
            rule: fit_learning_model(
                panel,
                rule,
                n_init=2,
                n_bootstrap=n_bootstrap,
                n_folds=s.n_folds,
                random_state=s.seed,
                warn=False,
            )
            for rule in rules
        }

    @cached_property
    def paper_types(self) -> pd.DataFrame:
        """The nearest of the paper's six types."""
        if (self.panel.horizons != 10).any():
            self.notes.append(OTHER_HORIZON)
        return assign_paper_types(
            self.panel, published_scale=self.request.is_published_file, warn=False
        )

    @cached_property
    def comparisons(self) -> dict[str, treatments.TreatmentComparison]:
        """Tests between the treatments of `--by`, and between phases."""
        found, s, by = {}, self.settings, self.request.by
        for name in dict.fromkeys(
            filter(None, [by, "phase" if self.panel.phase is not None else None])
        ):
            arms = self.panel.first(name)
            if (
                name == "phase"
                and by
                and np.array_equal(pd.factorize(arms)[0], pd.factorize(self.panel.first(by))[0])
                and by != name
            ):
                continue
            try:
                test = treatments.compare_treatments(
                    self.panel,
                    arms,
                    self.clustering.labels_,
                    self.intentions,
                    n_permutations=s.n_permutations,
                    random_state=s.seed,
                )
            except DataError as error:
                pooling = " To compare across lengths of game, use -p horizon=pooled." * (
                    len(self.request.samples) > 1
                )
                self.notes.append(f"No comparison by {name}: {error}{pooling}")
                continue
            found[name] = test
            self.notes.append(f"By {name}: {test.design}")
            if test.unit == "participant":
                self.notes.append(
                    "Groups are not known, so the tests treat people as independent and "
                    "overstate the evidence. Give --matching-group."
                )
        return found

    @cached_property
    def stability(self) -> Stability | None:
        """Of the clusters, on request."""
        if not self.settings.uncertainty:
            return None
        if self.panel.units.max() == 0:
            self.notes.append(
                "Everyone is in one matching group, so nothing can be resampled. Give "
                "--matching-group."
            )
            return None
        return self.clustering.stability(
            self.panel, min(self.settings.n_bootstrap, MOST_RECLUSTERINGS)
        )

    def intervals(self) -> pd.DataFrame:
        """Bootstrap intervals of the model for everybody."""
        return bootstrap_intentions(
            self.intentions, self.panel, self.settings.n_bootstrap, self.settings.seed
        )

    def crossed(self) -> tuple[pd.DataFrame, float]:
        """Clusters against the user's own types, and the adjusted Rand index where those are known."""
        theirs, ours = (
            pd.Series(self.panel.first(str(self.request.compare_with))),
            self.clustering.labels_,
        )
        known = theirs.notna().to_numpy()
        table = pd.crosstab(
            theirs.fillna("(missing)").astype(str).rename("type"),
            [f"cluster_{k + 1}" for k in ours],
        )
        return table.reset_index().rename_axis(columns=None), float(
            adjusted_rand_score(theirs[known].astype(str), ours[known])
        )

    def participants(self) -> pd.DataFrame:
        """One row per series."""
        panel, labels = self.panel, self.clustering.labels_
        frame, first = panel.to_frame(), np.diff(panel.owner, prepend=-1) > 0
        shares = normalised(treatments.intention_shares(panel, self.intentions, labels).clip(0))
        table = panel.ids.assign(
            cluster=labels + 1,
            cluster_name=self.profiles["name"].to_numpy()[labels],
            rounds_played=panel.lengths,
        )
        if self.stability:
            table["confidence"] = self.stability.confidence
        parts = [
            table[["participant", "cluster", *table.columns.drop(["participant", "cluster"])]],
            trajectory_measures(panel, labels)[["mean_own", "mean_others"]],
            pd.DataFrame(
                shares, columns=[f"share_intention_{k + 1}" for k in range(shares.shape[1])]
            ),
            self.paper_types.drop(columns=panel.ids.columns),
        ]
        keys = panel.keys
        theirs = (
            keys.iloc[:, :-1].join(frame.filter(["matching_group", "simulated"]))
            if keys.shape[1] > 1
            else frame[[]]
        )
        steady = [
            name for name in panel.kept if name not in keys and constant_within_series(panel, name)
        ]
        return _beside(
            pd.concat(parts, axis=1), theirs.join(frame[steady])[first].reset_index(drop=True)
        )

    def rounds(self) -> pd.DataFrame:
        """One row per series and round."""
        panel = self.panel
        table = self.intentions.posterior_frame(panel)
        table = table[
            [*table.columns.drop("phase", errors="ignore"), *table.columns.intersection(["phase"])]
        ]
        table["cluster"] = np.repeat(self.clustering.labels_ + 1, panel.lengths)
        theirs = panel.keys.join(panel.kept.drop(columns=panel.keys.columns, errors="ignore"))
        return _beside(
            table, theirs.join(panel.to_frame().filter(["group", "matching_group", "simulated"]))
        )

    def cluster_means(self) -> pd.DataFrame:
        """Play and the first intention's probability, by cluster and round of the game."""
        table = self.intentions.posterior_frame(self.panel)[["own", "others", "intention_1"]]
        rounds = self.panel.steps + self.panel.rounds.min()
        table = table.assign(cluster=self.clustering.labels_[self.panel.owner] + 1, round=rounds)
        return table.groupby(["cluster", "round"], as_index=False).mean()

    def _clustering(self, k: int) -> DTWClustering:
        channels = ("own",) if self.settings.channels == "own" else ("own", "others")
        return DTWClustering(
            k, channels=channels, affinity="local", random_state=self.settings.seed
        )

    def _hiql(self, k: int) -> HIQL:
        s = self.settings
        return HIQL(
            k,
            n_bins=s.n_bins,
            discount=s.discount,
            n_init=s.n_init,
            random_state=s.seed,
            screen_iter=SCREEN_ITER,
            n_jobs=None,
        )


def _beside(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """Add the user's columns. Ids that we have already are skipped, and other clashes renamed."""
    theirs = theirs.drop(columns=["participant", "phase", "round"], errors="ignore")
    return ours.join(theirs.rename(columns={name: f"{name}_original" for name in ours}))
