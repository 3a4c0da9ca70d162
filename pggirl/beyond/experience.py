"""Intentions that see the own last action, and switch with experience."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import product
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import OptimizeResult, minimize

from pggirl.beyond.experience_likelihood import EXPERIENCES, PULLS, ExperienceLikelihood, Weights
from pggirl.beyond.forecasts import Forecaster, of_chosen
from pggirl.core import DataError, Floats, Panel, require
from pggirl.core.estimator import report, warn_about
from pggirl.core.folds import splits
from pggirl.hiql.sampling import beliefs

_INNER_FOLDS = 4
_START_STICKINESS = 2.0
# Settings are ranked long before their fits have settled.
_TOLERANCE_TO_CHOOSE = 3e-5


@dataclass(eq=False, repr=False)
class ExperienceHIQL(Forecaster):
    """Hidden intentions with logit policies and logit transitions, under a ridge penalty.

    An intention has a taste for each action, and is pulled towards the player's own last action
    and the others' last mean. The first intention depends on the first contribution. Switching
    depends on whether the others gave less or more than oneself, on the share of the game that has
    passed, and on its last round. Missed rounds bring no experience, so the intention moves once
    from one decision to the next, across any gap. This model is ours, not the paper's.

    It is made to forecast. Very different intentions forecast about equally well, so their number
    and coefficients change with the seed, and should not be interpreted.

    Parameters
    ----------
    n_intentions, shrinkage : a value, or several to choose from
        The choice is made on a quarter of the training groups. The penalty is `shrinkage` / 2 times
        the sum of squared coefficients.
    n_bins, max_iter, random_state

    Attributes
    ----------
    n_intentions_, shrinkage_ : the choice
    policy_ : array of shape (K, S, A), where a state is `own last bin * n_bins + others' bin`
    log_likelihood_, converged_, n_iter_
    """

    n_intentions: int | Sequence[int] = (3, 5)
    shrinkage: float | Sequence[float] = (0.3, 1.5)
    _: KW_ONLY
    n_bins: int = 5
    max_iter: int = 500
    random_state: int | None = 0

    def fit(self, panel: Panel, y: None = None, *, warn: bool = True) -> Self:
        """Choose the settings, if there are several, and then fit to the whole panel."""
        require.panel(panel)
        require.integer("n_bins", self.n_bins, 2)
        require.integer("max_iter", self.max_iter, 1)
        if panel.n_decisions.max() < 2:
            raise DataError("Switching with experience needs games of at least three rounds.")
        options: list[tuple[int, float]] = list(
            product(
                np.atleast_1d(self.n_intentions).tolist(), np.atleast_1d(self.shrinkage).tolist()
            )
        )
        for k, shrinkage in options:
            require.integer("n_intentions", k, 1)
            require.number("shrinkage", shrinkage, 1e-6)
        self.n_intentions_, self.shrinkage_ = (
            options[0] if len(options) == 1 else self._choose(panel, options)
        )
        likelihood = ExperienceLikelihood(panel, self.n_bins)
        result = self._maximise(likelihood, self.n_intentions_, self.shrinkage_)
        self.coef_, self.converged_, self.n_iter_ = result.x, bool(result.success), int(result.nit)
        smoothed, self.policy_, *_ = likelihood.smooth(self.weights)
        self.log_likelihood_ = smoothed.log_likelihood
        if warn:
            warn_about(self.converged_, "ExperienceHIQL did not converge. Raise max_iter.")
        return self

    def forecast(self, panel: Panel) -> Floats:
        """The intentions' policies, weighted by what the earlier rounds say of them."""
        likelihood = ExperienceLikelihood(panel, self.n_bins)
        decisions, (prior, transitions) = likelihood.decisions, likelihood.chain(self.weights)
        policy = self.policy_.swapaxes(0, 1)[decisions.state]
        evidence, lengths = of_chosen(policy, decisions.action), decisions.lengths
        belief = beliefs(evidence, lengths[lengths > 0], prior, transitions.matrices())
        return np.einsum("nk,nka->na", belief, policy)

    def predict_proba(self, panel: Panel) -> Floats:
        """Posterior of the intentions, shape (decisions, K)."""
        return ExperienceLikelihood(panel, self.n_bins).smooth(self.weights)[0].posterior

    def to_frame(self) -> pd.DataFrame:
        """One row per coefficient, and one column per intention."""
        weights = self.weights
        bins, intentions = range(1, self.n_bins + 1), range(1, self.n_intentions_ + 1)
        names = [
            *(f"action {b}" for b in bins),
            *PULLS,
            *(f"start, after action {b}" for b in bins),
            *(f"enter from intention {k}" for k in intentions),
            *(f"enter when: {name}" for name in EXPERIENCES),
        ]
        table = pd.DataFrame(np.hstack(weights).T, names, [f"intention_{k}" for k in intentions])
        return table.reset_index(names="coefficient")

    def summary(self) -> str:
        """Diagnostics and coefficients, as text."""
        table = self.to_frame()
        head = (
            f"ExperienceHIQL, K = {self.n_intentions_}, shrinkage {self.shrinkage_:g}: "
            f"{'converged' if self.converged_ else 'not converged'}; log-likelihood "
            f"{self.log_likelihood_:.2f}"
        )
        return report([head], table)

    @property
    def weights(self) -> Weights:
        """The fitted coefficients, by their role."""
        return Weights.of(self.coef_, self.n_intentions_, self.n_bins)

    def _choose(self, panel: Panel, options: list[tuple[int, float]]) -> tuple[int, float]:
        panel = panel.take(panel.n_decisions > 1)
        if panel.n_participants == 1:
            return options[0]
        aside = splits(panel, _INNER_FOLDS, self.random_state)[0]
        train, test = (
            ExperienceLikelihood(panel.take(rows), self.n_bins) for rows in (~aside, aside)
        )

        def held_out(option: tuple[int, float]) -> float:
            coef = self._maximise(train, *option, _TOLERANCE_TO_CHOOSE).x
            return test.smooth(Weights.of(coef, option[0], self.n_bins))[0].log_likelihood

        return max(options, key=held_out)

    def _maximise(
        self, likelihood: ExperienceLikelihood, k: int, shrinkage: float, tolerance: float = 1e-6
    ) -> OptimizeResult:
        def loss(flat: Floats) -> tuple[float, Floats]:
            log_likelihood, gradient = likelihood.evaluate(Weights.of(flat, k, self.n_bins))
            return float(shrinkage / 2 * flat @ flat - log_likelihood), shrinkage * flat - gradient

        start = np.random.default_rng(self.random_state).normal(
            0, 0.3, Weights.size(k, self.n_bins)
        )
        views = Weights.of(start, k, self.n_bins)
        # Sticky intentions, from generous to selfish, so that they do not all start alike.
        views.inertia[:] += _START_STICKINESS * np.eye(k)
        views.policy[:, : self.n_bins] += np.outer(
            np.linspace(1, -1, k), np.linspace(-1, 1, self.n_bins)
        )
        options = {"maxiter": self.max_iter, "ftol": tolerance}
        return minimize(
            loss,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=[(-25, 25)] * len(start),
            options=options,
        )
