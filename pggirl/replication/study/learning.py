"""Horita et al.'s rules on the book's data, and simulations at their estimates."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pggirl.core.panel import Panel
from pggirl.core.parallel import spawn_seeds
from pggirl.core.resources import printed_table
from pggirl.methods.describe import Estimate, clustered_mean
from pggirl.methods.learning import patterns
from pggirl.methods.learning.contrasts import applicable_rules, compare_rules
from pggirl.methods.learning.fitting import LearningFit, fit_learning_model
from pggirl.methods.learning.history import FIRST_SCORED_STEP, is_binary
from pggirl.methods.learning.rules import RULES
from pggirl.methods.learning.simulation import simulate_learners
from pggirl.replication.datasets import Dataset, Origin, Sample
from pggirl.replication.study.clusters import Clusters
from pggirl.replication.study.sharing import Results, shared

SHORT_NAMES = {"cc": "CC", "mcc": "MCC", "bm": "BM", "re": "RE", "directional": "Directional"}
# The supplement does not give their endowment y; this range fits their other numbers best.
THEIR_ENDOWMENTS = (25, 30)
THEIR_ROUNDS = 20
MANY = 1000
DEFAULT_PANELS = 5
EZAKI = {"beta": 0.4, "A": 0.9, "p1": 0.5, "sigma": 0.2}


def printed_estimates(endowment: float = THEIR_ENDOWMENTS[0]) -> pd.DataFrame:
    """Tables S1 to S3, with payoffs in units of this endowment."""
    table = printed_table("horita_estimates")
    factor = table["parameter"].map({"beta": endowment, "lambda": endowment, "A": 1 / endowment})
    return table.assign(estimate=table["estimate"] * factor.fillna(1))


def printed_params(model: str, game: str, partners: str) -> dict[str, float]:
    """One rule's printed estimates. Directional learning was fitted to the public goods game only."""
    game = "pgg" if model == "directional" else game
    table = printed_estimates().set_index(["model", "game", "partners"]).sort_index()
    rows = table.loc[(model, game, partners)]
    return dict(zip(rows["parameter"], rows["estimate"], strict=True))


class RuleFits(Results):
    """Every rule that applies, on one sample."""

    @property
    def game(self) -> str:
        """`pdg` for all-or-nothing choices, else `pgg`."""
        return "pdg" if is_binary(self.panel) else "pgg"

    @property
    def origin(self) -> Origin:
        """None of our data are Horita et al.'s."""
        return Origin.SIMULATED if self.panel.simulated else Origin.OTHER

    @shared
    def fits(self) -> dict[str, LearningFit]:
        """With bootstrap intervals and held-out errors."""
        p, panel = self.parameters, self.sample.true_scale
        options: dict[str, Any] = {
            "n_bootstrap": p.n_bootstrap,
            "n_folds": p.n_folds,
            "random_state": p.seed,
        }
        return {
            m: fit_learning_model(panel, m, warn=False, **options) for m in applicable_rules(panel)
        }

    def estimates(self) -> pd.DataFrame:
        """Ours, beside their fixed treatment's at both ends of the range of endowments."""
        ours = pd.concat(fit.to_frame().assign(model=model) for model, fit in self.fits().items())
        keys = ["model", "parameter"]
        first, second = (
            printed_estimates(y)
            .query(f"game == {self.game!r} and partners == 'fixed'")
            .set_index(keys)
            for y in THEIR_ENDOWMENTS
        )
        theirs = (
            first[["estimate", "low", "high"]]
            .add_prefix("printed_")
            .assign(printed_other=second["estimate"])
        )
        return ours.join(theirs, on=keys).reset_index(drop=True)

    def comparison(self) -> pd.DataFrame:
        """Fit and held-out error of each rule."""
        return compare_rules(self.sample.true_scale, self.fits())

    def advantage(self, weights: dict[str, float]) -> Estimate:
        """A weighted sum of the rules' held-out errors, with its interval by matching group."""
        errors = sum(w * np.asarray(self.fits()[m].held_out_errors) for m, w in weights.items())
        return clustered_mean(
            np.asarray(errors), patterns.scored_decisions(self.panel)["unit"].to_numpy()
        )

    def curves(self, models: tuple[str, ...]) -> pd.DataFrame:
        """The data's response curves, and those of each rule's predictions."""
        panel, bins = self.sample.true_scale, 3 if self.game == "pdg" else 6
        seen = patterns.response_curves(panel, n_bins=bins).assign(source="data")
        return pd.concat(
            part.assign(model=model)
            for model in models
            for part in (
                seen,
                patterns.response_curves(panel, self.fits()[model].predict(panel), bins).assign(
                    source="model"
                ),
            )
        )


class Learning(Results):
    """All that the chapter on learning shows."""

    def __init__(self, dataset: Dataset, clusters: Clusters) -> None:
        super().__init__(clusters.sample, clusters.parameters)
        self.clusters = clusters
        candidates = [dataset.horizons.get(THEIR_ROUNDS), clusters.sample, dataset.dilemmas]
        samples: dict[str, Sample] = {
            s.name: s for s in candidates if s and s.panel.lengths.max() > FIRST_SCORED_STEP
        }
        self.samples = [RuleFits(sample, self.parameters) for sample in samples.values()]

    def of_game(self, game: str) -> RuleFits | None:
        """The sample that is most like their fixed treatment of this game."""
        return next((each for each in self.samples if each.game == game), None)

    @shared
    def by_cluster(self) -> pd.DataFrame:
        """The rules' held-out errors within each cluster."""
        p, panel, tables = self.parameters, self.sample.true_scale, []
        for label in range(self.clusters.n_clusters):
            members = panel.take(self.clusters.labels == label)
            fits = {
                model: fit_learning_model(
                    members,
                    model,
                    game="pdg" if is_binary(panel) else "pgg",
                    n_bootstrap=0,
                    n_folds=p.n_folds,
                    random_state=p.seed,
                    warn=False,
                )
                for model in applicable_rules(panel)
            }
            tables.append(compare_rules(members, fits).assign(cluster=label + 1))
        return pd.concat(tables)

    @shared
    def replay(self, model: str, game: str, partners: str) -> Panel:
        """Many players who follow a rule at Horita et al.'s estimates."""
        params = printed_params(model, game, partners)
        # Each game has a seed of its own, or shared luck would link a player's two games.
        seed = spawn_seeds(self.parameters.seed, 2)[game == "pdg"]
        return simulate_learners(
            model, params, game=game, partners=partners, participants=MANY, seed=seed
        )

    @shared
    def moodiness(self) -> pd.DataFrame:
        """The pattern that pure learners produce: at their estimates, and in Ezaki et al.'s setting."""
        panels = {
            (f"{game.upper()}, {partners}", model): self.replay(model, game, partners)
            for game, partners, model in product(
                ("pdg", "pgg"), ("fixed", "mixed"), ("bm", "re", "directional")
            )
            if (game, model) != ("pdg", "directional")
        }
        for model, threshold in [("bm", 0.3), ("bm", 0.4), ("directional", 0.4)]:
            setting = "Ezaki et al." + (f", X = {threshold}" if model == "bm" else "")
            panels[setting, model] = simulate_learners(
                model,
                EZAKI | {"X": threshold},
                participants=MANY,
                rounds=25,
                noise="truncated",
                random_start=True,
                seed=self.parameters.seed,
            )
        rows = [
            (*key, measure, *estimate)
            for key, panel in panels.items()
            for measure, estimate in patterns.moodiness(panel).items()
        ]
        return pd.DataFrame(rows, columns=["setting", "model", "measure", "value", "low", "high"])

    def across_games(self) -> pd.DataFrame:
        """Mean cooperation of the same simulated learners in both games."""
        return pd.concat(
            pd.DataFrame(
                {game: self.replay("bm", game, partners).mean_own for game in ("pdg", "pgg")}
            ).assign(partners=partners)
            for partners in ("fixed", "mixed")
        )

    @property
    def n_panels(self) -> int:
        """Simulated panels per rule and game in `recovery`."""
        p = self.parameters
        return p.n_simulations if p.effort == "full" else min(p.n_simulations, DEFAULT_PANELS)

    @shared
    def recovery(self) -> pd.DataFrame:
        """How often AIC picks each rule, for 100 people × 20 rounds who follow one of them."""
        rows = []
        for game, truth in product(("pdg", "pgg"), RULES):
            chosen = []
            for seed in spawn_seeds(self.parameters.seed, self.n_panels):
                panel = simulate_learners(
                    truth, printed_params(truth, game, "fixed"), game=game, seed=seed
                )
                aic = {
                    m: fit_learning_model(
                        panel, m, game=game, n_init=1, n_bootstrap=0, n_folds=0, warn=False
                    ).aic
                    for m in RULES
                }
                chosen.append(min(aic, key=aic.__getitem__))
            rows += [(game, truth, model, chosen.count(model) / len(chosen)) for model in RULES]
        return pd.DataFrame(rows, columns=["game", "truth", "chosen", "share"])
