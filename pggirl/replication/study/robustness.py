"""Tests, intervals, variations, the contest and the specification curve, on the book's data."""

from functools import cached_property

import numpy as np
import pandas as pd

from pggirl.core.errors import DataError
from pggirl.core.panel import Panel
from pggirl.core.parallel import spawn_seeds
from pggirl.methods.clustering.partitions import Stability
from pggirl.methods.contest import EXPERIENCE, Contest, held_out_contest
from pggirl.methods.folds import at_most
from pggirl.methods.intentions.experience import ExperienceHIQL
from pggirl.methods.intentions.persistence import intention_tests
from pggirl.methods.intentions.uncertainty import bootstrap_intentions
from pggirl.methods.intentions.variations import vary_intentions
from pggirl.methods.specifications import specification_curve
from pggirl.replication import calibration
from pggirl.replication.datasets import Dataset
from pggirl.replication.study.intentions import Intentions
from pggirl.replication.study.sharing import Results, shared

# At default effort, the slow comparisons use a sample of groups with about this many rows.
ROWS_BUDGET = 4000
STABILITY_RESAMPLES = 30
DISCOUNTS = (0.0, 0.5, 0.9, 0.999)
BINS = (3, 7, 11, 21)
ENDS_APART = (0, 0.001, 0.35, 0.65, 0.999, 1)
FIRST_ROUND = "first round included"
# The ledger's id, a few words, and the test on one row of the curve.
HEADLINES = {
    "cluster-profile-free-riders": ("A low, a falling and a high cluster", "has_profiles"),
    "cluster-size-30": ("No cluster under 30, with 4 to 8 of them", "smallest >= 30"),
    "k-printed-gains": ("First gain near 0.6", "abs(gain - 0.6) < 0.15"),
    "k-gain-is-evidence": ("Gain needs a second intention", "gain_without < gain / 2"),
    "k-largest-gain": ("Second intention gains most", "gain > later_gain"),
    "k-two-is-best": ("Two are best, of up to four", "best_k == 2"),
    "intentions-frequent-switching": ("Stay probability under 0.6", "stay < 0.6"),
}


class Robustness(Results):
    """All that the chapter on robustness shows."""

    def __init__(self, dataset: Dataset, intentions: Intentions) -> None:
        super().__init__(intentions.sample, intentions.parameters)
        self.dataset, self.intentions, self.clusters = dataset, intentions, intentions.clusters
        self.full = self.parameters.effort == "full"

    @property
    def applies(self) -> bool:
        """Switching needs three rounds, and resampling several independent units."""
        return bool(self.panel.lengths.min() >= 3 and self.panel.units.max() >= 3)

    def affordable(self, panel: Panel) -> Panel:
        """The panel, or at default effort a sample of its groups."""
        count = max(100, ROWS_BUDGET // int(panel.lengths.mean()))
        return panel if self.full else at_most(panel, count, self.parameters.seed)

    @shared
    def tests(self) -> pd.DataFrame:
        """Both questions against every null: for everyone, and for the most volatile cluster."""
        p, volatile = self.parameters, self.clusters.members[self.intentions.most_volatile]
        three = intention_tests(
            self.panel,
            self.intentions.tester(2),
            nulls=["fewer intentions", "inertia", "trend"],
            n_simulations=p.n_simulations,
            random_state=p.seed,
        )
        within = intention_tests(
            volatile, self.intentions.tester(1), n_simulations=p.n_simulations, random_state=p.seed
        )
        parts = [
            ("everyone", 2, self.intentions.tests()),
            ("everyone", 3, three.query("question != 'switching'")),
            ("volatile cluster", 2, within),
        ]
        return pd.concat(table.assign(who=who, n_intentions=k) for who, k, table in parts)

    @shared
    def recovery(self) -> pd.DataFrame:
        """Median and range of each protocol's estimate where the stay probability is known."""
        p = self.parameters
        runs = calibration.protocol_recovery(
            n_panels=p.n_simulations if self.full else 3, random_state=p.seed
        )
        by_case = runs.groupby(["truth", "rounds", "protocol"], as_index=False)["estimate"]
        return by_case.agg(estimate="median", low="min", high="max", panels="size")

    @shared
    def calibration(self, n_panels: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The tests' size and power, and the intervals' coverage."""
        seed = self.parameters.seed
        return calibration.rejection_rates(n_panels, random_state=seed), calibration.coverage(
            n_panels, random_state=seed
        )

    @shared
    def intervals(self) -> pd.DataFrame:
        """Bootstrap intervals of the exact fit: to everyone (cluster 0), and within each cluster."""
        p, whole = self.parameters, self.model().fit(self.panel, warn=False)
        fits = zip(
            [whole, *self.intentions.models("exact")],
            [self.panel, *self.clusters.members],
            strict=True,
        )
        return pd.concat(
            bootstrap_intentions(
                self.intentions.rewarded(model), panel, p.n_bootstrap, p.seed
            ).assign(cluster=number)
            for number, (model, panel) in enumerate(fits)
            if panel.units.max() > 0
        )

    @shared
    def stability(self) -> Stability:
        """How the clusters survive resampling of groups."""
        return self.clusters.fitted().stability(self.panel, self.n_stability_resamples)

    @property
    def n_stability_resamples(self) -> int:
        """Each one clusters again, so there are fewer at default effort."""
        return (
            self.parameters.n_bootstrap
            if self.full
            else min(self.parameters.n_bootstrap, STABILITY_RESAMPLES)
        )

    @shared
    def variations(self) -> pd.DataFrame:
        """The exact fit under each of section 6's alternatives."""
        p = self.parameters
        variants: dict[str, dict[str, object]] = {"no change (exact protocol)": {}}
        variants |= {f"discount {discount:g}": {"discount": discount} for discount in DISCOUNTS}
        variants[FIRST_ROUND] = {"first_round": "include"}
        if p.n_intentions <= p.n_bins:
            variants["first intention tied to it"] = {"first_round": "tied"}
        variants |= {
            f"{bins} bins": {"n_bins": bins} for bins in (range(3, 22) if self.full else BINS)
        }
        variants["nothing and everything as bins"] = {"edges": ENDS_APART}
        return vary_intentions(
            self.affordable(self.panel),
            variants,
            self.model(n_jobs=1, discount=p.discount),
            n_folds=p.n_folds,
        )

    @shared
    def initialisations(self) -> pd.DataFrame:
        """How often one start of each kind reaches the best likelihood, and how fast."""
        p, panel = self.parameters, self.affordable(self.panel)
        fits = pd.DataFrame(
            {"init": init, "score": fit.score(panel), "n_iter": fit.n_iter_}
            for init in ("sticky", "random", "levels")
            for seed in spawn_seeds(p.seed, 2 * p.n_repeats)
            for fit in [
                self.model(init=init, n_init=1, screen_iter=None, random_state=seed).fit(
                    panel, warn=False
                )
            ]
        )
        fits["reaches"] = fits["score"] > fits["score"].max() - 1e-3
        return fits.groupby("init", as_index=False, sort=False).agg(
            reaches=("reaches", "mean"), n_iter=("n_iter", "median"), starts=("n_iter", "size")
        )

    def unclustered_agreement(self) -> float:
        """Share of decisions with the same likeliest intention with and without clustering first."""
        whole, rows = (
            self.model().fit(self.panel, warn=False),
            self.intentions.posteriors("exact").dropna(),
        )
        pooled = np.concatenate(
            [whole.predict_proba(members).argmax(axis=1) for members in self.clusters.members]
        )
        return float(
            np.mean(pooled == rows.filter(regex=r"^intention_\d").to_numpy().argmax(axis=1))
        )

    @shared
    def contest(self) -> Contest:
        """Every model, on the true scale of the others' mean."""
        p = self.parameters
        panel = self.affordable(self.sample.true_scale)
        return held_out_contest(
            panel,
            hiql=self.model(),
            n_clusters=p.n_clusters,
            n_folds=p.n_folds,
            random_state=p.seed,
        )

    @shared
    def experience(self) -> ExperienceHIQL:
        """Our model, with its settings chosen on this sample alone."""
        model = ExperienceHIQL(n_bins=self.parameters.n_bins, random_state=self.parameters.seed)
        return model.fit(self.affordable(self.sample.true_scale), warn=False)

    @shared
    def transfer(self) -> pd.DataFrame:
        """Its lead over the table from round 2: here, and with frozen settings at other horizons."""
        p, chosen = self.parameters, self.experience()
        frozen = ExperienceHIQL(chosen.n_intentions_, chosen.shrinkage_, random_state=p.seed)
        contests = {self.sample.title: self.contest()}
        for sample in self.dataset.horizons.values():
            panel = sample.true_scale
            if (
                sample.name != self.sample.name
                and panel.lengths.min() >= 3
                and len(panel) >= 10 * p.n_folds
            ):
                contests[sample.title] = held_out_contest(
                    self.affordable(panel),
                    [EXPERIENCE],
                    hiql=self.model(),
                    experience=frozen,
                    n_folds=p.n_folds,
                    random_state=p.seed,
                )
        rows = (
            each.to_frame(from_round=2).query(f"model == {EXPERIENCE!r}").assign(sample=title)
            for title, each in contests.items()
        )
        return pd.concat(rows).assign(table=lambda t: t["score"] - t["lead"])

    @shared
    def specifications(self) -> pd.DataFrame | None:
        """The curve, with a column per headline that says whether it holds."""
        p = self.parameters
        versions = {"as given": self.affordable(self.panel)}
        if self.sample.is_published_file:
            versions["× 4/3"] = self.affordable(self.sample.true_scale)
        seeds = spawn_seeds(p.seed, p.n_repeats if self.full else min(2, p.n_repeats))
        try:
            curve = specification_curve(
                versions,
                seeds=seeds,
                n_init=p.n_init if self.full else min(3, p.n_init),
                n_folds=p.n_folds,
            )
        except DataError:
            return None
        return curve.assign(**{claim: curve.eval(test) for claim, (_, test) in HEADLINES.items()})

    @cached_property
    def shares(self) -> pd.DataFrame:
        """Per headline: the share of analyses in which it holds, in all and by protocol."""
        curve = self.specifications()
        if curve is None:
            return pd.DataFrame(columns=["id", "headline", "analyses", "share", "paper", "exact"])
        by_protocol = curve.groupby("protocol")[list(HEADLINES)].mean().T
        names = [words for words, _ in HEADLINES.values()]
        return by_protocol.assign(
            headline=names, analyses=len(curve), share=curve[list(HEADLINES)].mean()
        ).reset_index(names="id")
