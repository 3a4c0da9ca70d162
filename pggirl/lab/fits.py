"""The papers' models, fitted to the games of one length."""

import warnings
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pggirl.beyond import treatments
from pggirl.beyond.paper_types import OTHER_HORIZON, assign_paper_types
from pggirl.beyond.selection import one_standard_error_choice, score_by_k
from pggirl.beyond.subsample import at_most
from pggirl.beyond.uncertainty import moves_are_identified
from pggirl.clustering.estimator import DTWClustering
from pggirl.clustering.profiles import cluster_profiles
from pggirl.clustering.validity import cluster_indices
from pggirl.core import DataError, Flags, Floats, Panel
from pggirl.core.bins import normalised
from pggirl.core.rounds import whole_paths
from pggirl.hiql.estimator import HIQL, SCREEN_ITER
from pggirl.hiql.stages import fit_by_cluster
from pggirl.lab.default_clusters import default_clustering
from pggirl.lab.findings import Findings
from pggirl.learning.contrasts import applicable_rules
from pggirl.learning.fitting import LearningFit, fit_learning_model
from pggirl.report.wording import only_if

# Choices of k and K, and the learning rules, use a random sample of matching groups above this.
MOST_FOR_SELECTION = 2000
_MANY_ENDING = 0.25  # of a cluster's games, in one round


class Fits:
    """Fits to the series in `rows` are made when first asked for."""

    def __init__(self, found: Findings, rows: Flags) -> None:
        self.found, self.rows, self.settings = found, rows, found.settings
        self.panel = found.panel.take(rows)
        self.notes: list[str] = []
        self.models: dict[str, Any] = {}  # those that the report shows
        self.people: dict[str, Any] = {}  # columns with one entry per series
        self.tests: dict[str, treatments.TreatmentComparison] = {}
        self.subsample = at_most(self.panel, MOST_FOR_SELECTION, self.settings.seed)
        if len(self.subsample) < len(self.panel):
            self.notes.append(
                "The indices of clusters, any choice of intentions, and the learning rules use a "
                f"random {len(self.subsample):,} of the {len(self.panel):,} series."
            )

    @property
    def scope(self) -> str:
        """Which games these are, for the middle of a sentence, if there are several lengths."""
        if np.ptp(self.panel.horizons):
            return " for all lengths of game together"
        return only_if(not self.rows.all(), f" for games of {self.panel.horizons[0]} rounds")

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
        if self.panel.horizons.max() < 2:
            raise DataError("A path needs two rounds.")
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
        candidates = range(1, s.max_intentions + 1)
        return score_by_k(
            self._hiql(1), self.subsample, candidates, n_folds=s.n_folds, random_state=s.seed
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

    @cached_property
    def identified(self) -> Flags:
        """For each intention, whether the data show its moves."""
        return _identified(self.intentions, self.panel)

    def intentions_by_cluster(self) -> pd.DataFrame:
        """The paper's second stage: each cluster refitted from the model for everybody."""
        tables = []
        fits = fit_by_cluster(self.intentions, self.panel, self.clustering.labels_)
        for label, fit in enumerate(fits.models):
            table = fit.intention_frame().filter(["intention", "share", "mean_own"])
            members = self.panel.take(fits.labels == label)
            # Clusters are formed from these paths, and so make even the tosses of a coin seem to last.
            identified = self.identified.any() & _identified(fit, members)
            tables.append(
                table.assign(
                    cluster=label + 1,
                    stay=np.where(identified, np.diag(fit.transition_), np.nan),
                    identified=identified,
                )
            )
        return pd.concat(tables)

    @cached_property
    def learning(self) -> dict[str, LearningFit]:
        """The rules that the data allow."""
        s, panel = self.settings, self.subsample
        if panel.streak.max() < 2:
            raise DataError("The learning rules need three rounds in a row.")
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
            for rule in applicable_rules(panel)
        }

    @cached_property
    def paper_types(self) -> pd.DataFrame:
        """The nearest of the paper's six types."""
        if (self.panel.horizons != 10).any():
            self.notes.append(OTHER_HORIZON)
        return assign_paper_types(self.panel, warn=False)

    @cached_property
    def by_round(self) -> pd.DataFrame:
        """Each row's probability of each intention, if there is a model of them."""
        if "intentions" not in self.models:
            return pd.DataFrame(index=range(self.panel.n_observations))
        table = self.intentions.posterior_frame(self.panel)
        return table.drop(
            columns=["participant", "phase", "round", "own", "others"], errors="ignore"
        )

    def participants(self) -> pd.DataFrame:
        """One row per series, indexed as in the whole panel."""
        table, labels = pd.DataFrame(self.people, range(len(self.panel))), None
        if "clustering" in self.models:
            labels = self.clustering.labels_
            table = table.assign(
                cluster=pd.array(labels + 1), cluster_name=self.profiles["name"].to_numpy()[labels]
            ).join(self.paper_types.drop(columns=self.panel.ids.columns).convert_dtypes())
        if "intentions" in self.models:
            shares = treatments.intention_shares(self.panel, self.intentions, labels)
            for number, share in enumerate(normalised(shares.clip(0)).T, start=1):
                table[f"share_intention_{number}"] = share
        return table.set_axis(np.flatnonzero(self.rows))

    def rounds(self) -> pd.DataFrame:
        """One row per series and round, indexed as in the whole panel."""
        return self.by_round.set_axis(np.flatnonzero(self.rows[self.found.panel.owner]))

    def cluster_means(self) -> pd.DataFrame:
        """Play and any first intention's probability, by cluster and round of the game.

        It is NaN where nobody played, and between rounds where the mean would jump as many games end.
        """
        panel, cluster = self.panel, self.clustering.labels_ + 1
        steps, first = np.arange(panel.horizons.max()), (panel.rounds - panel.steps).min()
        ending = pd.DataFrame(steps == panel.horizons[:, None], columns=first + steps - 0.5)
        shares = ending.groupby(cluster).mean().stack(future_stack=True)

        def means(values: Floats) -> pd.Series:
            played = pd.DataFrame(panel.grid(values)).groupby(cluster).count() > 0
            table = pd.DataFrame(whole_paths(panel, values, cluster)).groupby(cluster).mean()
            return table.where(played).set_axis(first + steps, axis=1).stack(future_stack=True)

        shown = {"own": panel.own, "others": panel.others}
        if "intentions" in self.models:
            shown["intention_1"] = self.by_round["intention_1"].to_numpy()
        table = pd.DataFrame({name: means(values) for name, values in shown.items()})
        breaks = shares.index[shares > _MANY_ENDING]
        return table.reindex(table.index.union(breaks)).reset_index(names=["cluster", "round"])

    def summary(self) -> dict[str, Any]:
        """What `summary.json` says of the fits that could be made."""
        found: dict[str, Any] = {"series": len(self.panel)}
        if types := self.found.models.get("types"):
            found |= {"n_types": types.n_types_, "type_names": list(types.names_)}
        if clustering := self.models.get("clustering"):
            found |= {
                "n_clusters": clustering.n_clusters,
                "cluster_sizes": self.profiles["size"].tolist(),
                "silhouette": clustering.silhouette_,
            }
        if hiql := self.models.get("intentions"):
            found |= {
                "n_intentions": hiql.n_intentions,
                "log_likelihood": hiql.log_likelihood_,
                "converged": hiql.converged_,
                "transition": hiql.transition_.tolist(),
                "identified": self.identified.tolist(),
            }
        found["learning"] = {
            fit.model: {"params": fit.params, "aic": fit.aic, "mse": fit.mse, "flags": fit.flags}
            for fit in self.models.values()
            if isinstance(fit, LearningFit)
        }
        found["tests"] = {
            name: {
                "paired": test.paired,
                "units_per_arm": test.units_per_arm,
                "smallest_p": test.smallest_p if test.smallest_p > 0 else None,
                **{
                    k: p.drop(treatments.PRIMARY).dropna().to_dict()
                    for k, p in test.p_values.items()
                },
            }
            for name, test in self.tests.items()
        }
        return found | {"notes": self.found.notes + self.notes}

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
            init="either",
            n_jobs=None,
        )


def _identified(fit: HIQL, panel: Panel) -> Flags:
    return ~fit.unused_ & (fit.identified_ and moves_are_identified(fit, panel))
