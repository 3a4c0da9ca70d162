"""Everything that `analyze` computes for one sample."""

import warnings
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pggirl.core.arrays import Floats
from pggirl.core.errors import DataError
from pggirl.core.panel import Panel
from pggirl.core.panel_checks import natural_rank
from pggirl.data import hausladen
from pggirl.lab.request import Request, constant_within_series
from pggirl.methods import treatments
from pggirl.methods.clustering.default import default_clustering
from pggirl.methods.clustering.estimator import DTWClustering
from pggirl.methods.clustering.profiles import cluster_profiles, trajectory_measures
from pggirl.methods.clustering.validity import cluster_indices
from pggirl.methods.folds import at_most, honest_split
from pggirl.methods.intentions.decisions import normalised
from pggirl.methods.intentions.hiql import HIQL
from pggirl.methods.intentions.selection import one_standard_error_choice, score_by_k
from pggirl.methods.intentions.stages import fit_by_cluster
from pggirl.methods.learning.contrasts import applicable_rules
from pggirl.methods.learning.fitting import LearningFit, fit_learning_model
from pggirl.methods.types.estimator import ResponseTypes
from pggirl.replication.page import Page
from pggirl.replication.paper_types import OTHER_HORIZON, assign_paper_types

# Choices of k and K, and the learning rules, use a random sample of matching groups above this.
MOST_FOR_SELECTION = 2000
SCREEN_ITER = 20


class Findings:
    """Fits are made when first asked for, and the sections leave what they found here."""

    def __init__(self, request: Request, panel: Panel) -> None:
        self.request, self.settings, self.panel = request, request.settings, panel
        self.answers: list[tuple[str, str]] = []  # for the first screen, by topic
        self.notes: list[str] = []
        self.diagnostics = Page(panel.simulated)
        self.models: dict[str, Any] = {}
        self.people: dict[str, Any] = {}  # columns with one entry per series
        self.in_tokens = panel.endowment is not None and bool((panel.endowment != 1).any())
        self.unit = "tokens" if self.in_tokens else "of the endowment"
        self.units = "participants" if panel.matching_group is None else "matching groups"
        self.subsample = at_most(panel, MOST_FOR_SELECTION, self.settings.seed)
        if len(self.subsample) < len(panel):
            self.notes.append(
                "The indices of clusters, any choice of intentions, and the learning rules use a "
                f"random {len(self.subsample):,} of the {len(panel):,} series."
            )

    def amounts(self, shares: Floats) -> Floats:
        """One share per row, in tokens if the endowment is known."""
        return shares * self.panel.column("endowment") if self.in_tokens else shares

    @property
    def others_amounts(self) -> Floats:
        """The others' mean in the same unit."""
        known = "others_tokens" in self.panel.columns
        return self.panel.column("others_tokens") if known else self.amounts(self.panel.others)

    @cached_property
    def factors(self) -> dict[str, pd.Categorical]:
        """Each series' arm under `--by`, and its phase unless that says the same."""
        panel = self.panel
        found: dict[str, pd.Categorical] = {}
        for name in filter(None, [self.request.by, panel.phase is not None and "phase"]):
            arms = pd.Series(panel.first(str(name))).astype(str)
            # Labels go in the order of their numbers, so that the control usually comes first.
            numbers = str(name).removesuffix("_label")
            order = (
                pd.Series(panel.first(numbers)).astype(str) if numbers in panel.columns else arms
            )
            ordered = pd.Categorical(arms, arms[np.argsort(natural_rank(order))].unique())
            same = any(
                np.array_equal(pd.factorize(arms)[0], pd.factorize(f)[0]) for f in found.values()
            )
            found |= {} if same else {str(name): ordered}
        return found

    def named_arm(self, arm: str) -> str:
        """An arm of the first factor for a legend, where a bare number would say nothing."""
        return (
            f"{self.request.title_of(next(iter(self.factors)))} = {arm}" if arm.isdecimal() else arm
        )

    def varies_within_groups(self, arms: pd.Categorical) -> bool:
        """Whether any matching group has several arms."""
        return bool(pd.Series(arms.codes).groupby(self.panel.units).nunique().max() > 1)

    @cached_property
    def types(self) -> ResponseTypes:
        """The leading typology, on the true scale of the others' mean."""
        model = ResponseTypes(self.settings.n_types, random_state=self.settings.seed)
        return model.fit(self.true_scale, warn=False)

    @property
    def true_scale(self) -> Panel:
        """The panel, with the paper's file corrected."""
        return hausladen.corrected(self.panel) if self.request.is_published_file else self.panel

    @cached_property
    def types_if_any(self) -> ResponseTypes | None:
        """`types`, unless the data allow none."""
        with suppress(DataError):
            return self.types
        return None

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
            tables.append(
                table.assign(
                    cluster=label + 1,
                    stay=np.where(identified, stay, np.nan),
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

    @property
    def payoffs_used(self) -> str:
        """What the rules that learn from payoffs took them to be."""
        if "bm" not in applicable_rules(self.panel):
            return "The rules that learn from payoffs are left out, for want of --mpcr or --payoff."
        if "payoff_tokens" in self.panel.columns:
            return "Payoffs are those that the experiment recorded."
        returns = " to ".join(
            dict.fromkeys(f"{f(self.panel.column('mpcr')):g}" for f in (np.min, np.max))
        )
        return (
            f"Payoffs are those of the linear game at an MPCR of {returns}, before any punishment."
        )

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
        """Permutation tests between the arms of each factor."""
        found, s = {}, self.settings
        for name, arms in self.factors.items():
            try:
                found[name] = treatments.compare_treatments(
                    self.panel,
                    arms,
                    self.clustering.labels_,
                    self.intentions,
                    n_permutations=s.n_permutations,
                    random_state=s.seed,
                )
                self.notes.append(f"By {self.request.title_of(name)}: {found[name].design}")
            except DataError as error:
                self.notes.append(f"No permutation tests by {self.request.title_of(name)}: {error}")
        return found

    def participants(self) -> pd.DataFrame:
        """One row per series."""
        panel, clustering = self.panel, self.models.get("clustering")
        labels = clustering.labels_ if clustering else None
        frame, first = panel.to_frame(), np.diff(panel.owner, prepend=-1) > 0
        table = panel.ids.assign(rounds_played=panel.lengths)
        table = table.join(trajectory_measures(panel, labels)[["mean_own", "mean_others"]])
        if "intentions" in self.models:
            shares = normalised(treatments.intention_shares(panel, self.intentions, labels).clip(0))
            table = table.assign(
                **{f"share_intention_{k + 1}": each for k, each in enumerate(shares.T)}
            )
        if labels is not None:
            table.insert(1, "cluster", labels + 1)
            table.insert(
                panel.ids.shape[1] + 1, "cluster_name", self.profiles["name"].to_numpy()[labels]
            )
            table = table.join(self.paper_types.drop(columns=panel.ids.columns))
        keys = panel.keys
        theirs = keys.iloc[:, :-1].join(frame.filter(["matching_group", "simulated"]))
        steady = [
            name for name in panel.kept if name not in keys and constant_within_series(panel, name)
        ]
        return _beside(
            table.assign(**self.people), theirs.join(frame[steady])[first].reset_index(drop=True)
        )

    def rounds(self) -> pd.DataFrame:
        """One row per series and round."""
        panel = self.panel
        table = panel.to_frame().filter(["participant", "phase", "round", "own", "others"])
        if "intentions" in self.models:
            table = self.intentions.posterior_frame(panel)
        table = table[
            [*table.columns.drop("phase", errors="ignore"), *table.columns.intersection(["phase"])]
        ]
        if "clustering" in self.models:
            table["cluster"] = self.clustering.labels_[panel.owner] + 1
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

    def summary(self) -> dict[str, Any]:
        """What `summary.json` says of the fits that could be made."""
        found: dict[str, Any] = {"series": len(self.panel)}
        if types := self.models.get("types"):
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
            }
        found["learning"] = {
            fit.model: {"params": fit.params, "aic": fit.aic, "mse": fit.mse}
            for fit in self.models.values()
            if isinstance(fit, LearningFit)
        }
        found["tests"] = {
            self.request.title_of(name): {
                "paired": test.paired,
                "units_per_arm": test.units_per_arm,
                "smallest_p": test.smallest_p if test.smallest_p > 0 else None,
                "p": test.p_values["p"].dropna().to_dict(),
            }
            for name, test in self.comparisons.items()
        }
        return found | {"notes": self.notes}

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
