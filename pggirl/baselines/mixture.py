"""A finite mixture in the manner of Bardsley and Moffatt, adapted to simultaneous play."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import OptimizeResult, minimize
from scipy.special import softmax

from pggirl.baselines.lagged import Lagged
from pggirl.baselines.mixture_likelihood import BOUNDS, NAMES, SHARES, TYPES, Likelihood
from pggirl.baselines.typology import PosteriorTypes, decisions_to_fit
from pggirl.core import Floats, Panel, inference, require, spawn_seeds
from pggirl.core.bins import bin_edges, to_bins
from pggirl.core.describe import contribution_levels
from pggirl.core.estimator import Estimator, report, warn_about
from pggirl.hiql.sampling import beliefs

# The likelihood has many peaks. The Tobits start near the usual ones, and then within the ranges.
_TOBITS = (
    (0.5, -0.3, -1, 0.1, 0.8, -0.1, -1.2),
    (0.5, 0, -4, 0.1, 0.8, -0.1, -0.5),  # some always give half
    (0, 0, -2, 0.1, 0.8, -0.1, -1.2),  # or little
    (1, 0, -2, 0.1, 0.8, -0.1, -1.2),  # or much
    (0.5, -0.3, -1.3, -0.5, 2, -0.1, 0),  # the reciprocators are noisy
    (0.5, -0.3, 0, 0.1, 0.8, -0.1, -1.5),  # the strategists are
    (-5, 0, 2.5, 5, 15, 0, 2.5),  # both give all or nothing
)
_RANGES = (-0.2, -0.7, -4, -0.5, 0, -0.5, -3.5), (1.2, 0.7, 0.5, 0.8, 1.6, 0.5, 0.3)
_TREMBLE_AND_SHARES = (-2.5, -2.5, 0.5, 0.5, 0)
_SAME_PEAK, _LEAST_PROBABILITY = 0.01, 1e-12


@dataclass(eq=False, repr=False)
class FiniteMixture(PosteriorTypes, Estimator):
    """Four types, each person of one: free rider, strategist, reciprocator and altruist.

    Free riders give nothing and altruists everything. Strategists follow a two-limit Tobit on the
    round, and reciprocators one on the round and the others' last mean, with a slope that is not
    negative. Anyone trembles with probability ``w0 exp(w1 (t − 1))``, and then picks any level
    alike. Every round that directly follows an observed one is a decision.

    Parameters
    ----------
    n_levels : int, optional
        Contribution levels. By default one per token if tokens are whole and few, else 21.
    n_init, max_iter : int
        Starts, of which those after the seventh are random, and iterations of each.
    n_bins : int
        Of `forecast`.
    random_state : int or None

    Attributes
    ----------
    labels_, posterior_ : arrays of shape (n,) and (n, 4), with types in the order above
    shares_ : array of shape (4,)
    params_, standard_errors_ : Series
        Errors are clustered on matching groups if there are at least 20, else on participants.
        An estimate at a bound, of an empty type or not identified has an infinite error.
    log_likelihood_ : float
    converged_, n_iter_, n_starts_at_best_
    flags_ : list of str
    """

    _: KW_ONLY
    n_levels: int | None = None
    n_init: int = 10
    max_iter: int = 500
    n_bins: int = 5
    random_state: int | None = 0

    def fit(self, panel: Panel, y: None = None, *, warn: bool = True) -> Self:
        """Maximise the likelihood. With `warn=False`, read `converged_` and `flags_` yourself."""
        require.integer("n_init", self.n_init, 1)
        require.integer("max_iter", self.max_iter, 1)
        data, flags = decisions_to_fit(panel)
        self.n_levels_ = contribution_levels(panel) if self.n_levels is None else self.n_levels
        require.integer("n_levels", self.n_levels_, 2)
        self._horizon, self._ids = float(data.step.max()), panel.ids
        likelihood = Likelihood(data, self.n_levels_, self._horizon)
        rng = np.random.default_rng(spawn_seeds(self.random_state, 1))
        tobits = [*_TOBITS, *(rng.uniform(*_RANGES) for _ in range(self.n_init))][: self.n_init]
        runs = [self._maximise(likelihood, np.r_[each, _TREMBLE_AND_SHARES]) for each in tobits]
        best = min(runs, key=lambda run: run.fun)
        by_series, self.posterior_, scores = likelihood.evaluate(best.x)
        self._theta, self.labels_ = best.x, self.posterior_.argmax(axis=1)
        self.log_likelihood_ = float(by_series.sum())
        self.converged_, self.n_iter_ = bool(best.success), int(best.nit)
        self.n_starts_at_best_ = sum(run.fun < best.fun + _SAME_PEAK / len(panel) for run in runs)
        self.params_ = pd.Series(likelihood.natural(best.x), NAMES)
        self.shares_ = self.params_.to_numpy()[-len(TYPES) :]
        empty = [name for name, size in zip(TYPES, self.posterior_.sum(0), strict=True) if size < 1]
        self.standard_errors_ = self._errors(likelihood, scores, panel, empty)
        loose = self.standard_errors_.index[np.isinf(self.standard_errors_)]
        self.flags_ = flags + [f"Nobody is of the type {name}." for name in empty]
        if len(loose):
            self.flags_.append(f"At a bound or not identified: {'; '.join(loose)}.")
        if warn:
            failure = "The mixture did not converge. Raise max_iter."
            warn_about(self.converged_, failure, self.flags_)
        return self

    def predict_proba(self, panel: Panel) -> Floats:
        """Posterior types of any people, shape (n, 4)."""
        return self._likelihood(panel).evaluate(self._theta)[1]

    def score(self, panel: Panel, y: None = None) -> float:
        """Log-likelihood per decision of any people. It compares fits with the same `n_levels`."""
        likelihood = self._likelihood(panel)
        return float(likelihood.evaluate(self._theta)[0].sum() / max(1, len(likelihood.level)))

    def predict_levels(self, panel: Panel) -> Floats:
        """Probability of each level at each decision, given earlier rounds only."""
        likelihood = self._likelihood(panel)
        counts, theta = likelihood.data.counts, self._theta
        seen = likelihood.probabilities(theta, likelihood.level)
        belief = beliefs(seen, counts, softmax(np.append(0.0, theta[SHARES])), np.eye(len(TYPES)))
        levels = (np.full(len(seen), float(level)) for level in range(self.n_levels_))
        by_type = (likelihood.probabilities(theta, level) for level in levels)
        return np.column_stack([(belief * each).sum(axis=1) for each in by_type])

    def forecast(self, panel: Panel) -> Floats:
        """`predict_levels`, summed within bins."""
        levels = self.predict_levels(panel)
        bins = to_bins(np.linspace(0, 1, self.n_levels_), bin_edges(self.n_bins))
        return np.maximum(levels @ np.eye(self.n_bins)[bins], _LEAST_PROBABILITY)

    def estimates(self) -> pd.DataFrame:
        """One row per parameter."""
        table = pd.DataFrame({"estimate": self.params_, "standard_error": self.standard_errors_})
        return table.reset_index(names="parameter")

    def summary(self) -> str:
        """Diagnostics and estimates, as text."""
        lines = [
            f"Finite mixture of {len(self.labels_):,} series: {'' if self.converged_ else 'not '}"
            f"converged after {self.n_iter_} iterations",
            f"Log-likelihood {self.log_likelihood_:.2f}, reached by {self.n_starts_at_best_} of "
            f"{self.n_init} starts; errors clustered by {self.clustered_by_}",
        ]
        return report(lines + self.flags_, self.estimates())

    def _likelihood(self, panel: Panel) -> Likelihood:
        return Likelihood(Lagged.of(panel), self.n_levels_, self._horizon)

    def _maximise(self, likelihood: Likelihood, start: Floats) -> OptimizeResult:
        def loss(theta: Floats) -> tuple[float, Floats]:
            log_likelihood, _, gradient = likelihood.evaluate(theta)
            return -log_likelihood.mean(), -gradient.mean(axis=0)

        options = {"maxiter": self.max_iter, "ftol": 1e-11, "maxcor": 20}
        return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=BOUNDS, options=options)

    def _errors(
        self, likelihood: Likelihood, scores: Floats, panel: Panel, empty: list[str]
    ) -> pd.Series:
        theta = self._theta
        information = -inference.jacobian(lambda x: likelihood.evaluate(x)[2].sum(axis=0), theta)
        at_bound = np.isclose(theta[:, None], BOUNDS, rtol=0, atol=1e-6).any(axis=1)
        at_bound[SHARES] = False  # without free riders, the other types' logits all run up to it
        information[at_bound], information[:, at_bound] = 0, 0
        units, self.clustered_by_ = inference.independent_units(panel)
        transform = inference.jacobian(likelihood.natural, theta)
        errors = pd.Series(inference.sandwich_errors(information, scores, units, transform), NAMES)
        return errors.mask([any(name in label for name in empty) for label in NAMES], np.inf)
