"""Bayesian types in the manner of Houser et al."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from pggirl.baselines.gibbs import REGRESSORS, run_chain
from pggirl.baselines.typology import PosteriorTypes, decisions_to_fit
from pggirl.core import Panel, require, spawn_seeds
from pggirl.core.estimator import Estimator, report, warn_about

MOST_R_HAT = 1.05
LEAST_EFFECTIVE_SIZE = 100


@dataclass(eq=False, repr=False)
class BayesianTypes(PosteriorTypes, Estimator):
    """A mixture of two-limit Tobit regressions, one type per series, by Gibbs sampling.

    Each type regresses the contribution on a constant, the others' last mean, the own last
    contribution and the round, in every round that directly follows an observed one. Draws are
    matched by their types' members, and the types are in order of those members' mean contribution.

    Parameters
    ----------
    n_types : int
    n_chains, n_draws, n_burn : int
        Chains, the draws kept from each, and the sweeps discarded before them.
    random_state : int or None

    Attributes
    ----------
    labels_, posterior_ : arrays of shape (n,) and (n, n_types)
    coef_, sigma_, shares_ : posterior means, of shape (n_types, 4), (n_types,) and (n_types,)
    draws_ : array of shape (n_chains, n_draws, n_types, 6): coefficients, σ and the share
    r_hat_, effective_size_ : arrays of shape (n_types, 6), rank-normalised and split
    converged_ : bool
        Every R-hat is below 1.05 and every effective size at least 100.
    flags_ : list of str
    """

    n_types: int = 3
    _: KW_ONLY
    n_chains: int = 4
    n_draws: int = 2000
    n_burn: int = 500
    random_state: int | None = 0

    def fit(self, panel: Panel, y: None = None, *, warn: bool = True) -> Self:
        """Run the chains. With `warn=False`, read `converged_` and `flags_` yourself."""
        for name, least in [("n_types", 1), ("n_chains", 2), ("n_draws", 8), ("n_burn", 0)]:
            require.integer(name, getattr(self, name), least)
        data, flags = decisions_to_fit(panel)
        seeds = spawn_seeds(self.random_state, self.n_chains)
        chains = [run_chain(data, self.n_types, self.n_draws, self.n_burn, seed) for seed in seeds]
        first = chains[0].posterior
        by_mean = first[:, np.argsort(panel.mean_own @ first / (first.sum(axis=0) + 1e-300))]
        chains = [chain.like(by_mean) for chain in chains]
        self._ids, self.draws_ = panel.ids, np.array([chain.draws for chain in chains])
        self.posterior_ = np.mean([chain.posterior for chain in chains], axis=0)
        self.labels_ = self.posterior_.argmax(axis=1)
        mean = self.draws_.mean(axis=(0, 1))
        self.coef_, self.sigma_, self.shares_ = mean[:, :-2], mean[:, -2], mean[:, -1]
        varies = np.ptp(self.draws_, axis=(0, 1)) > 1e-12  # a lone type's share does not
        sampled = self.draws_[:, :, varies]
        self.r_hat_ = np.ones(mean.shape)
        self.effective_size_ = np.full(mean.shape, float(self.n_chains * self.n_draws))
        self.r_hat_[varies] = array_stats.rhat(sampled, chain_axis=0, draw_axis=1)
        self.effective_size_[varies] = array_stats.ess(sampled, chain_axis=0, draw_axis=1)
        self.converged_ = bool(
            self.r_hat_.max() < MOST_R_HAT and self.effective_size_.min() >= LEAST_EFFECTIVE_SIZE
        )
        self.flags_, constant = flags, ~data.varies & (data.counts > 1)
        for k, belief in enumerate(self.posterior_.T):
            if belief.sum() < 1 or k not in self.labels_:
                self.flags_.append(f"Type {k + 1} has no members; its estimates are mostly prior.")
            elif belief @ constant > belief.sum() / 2:
                self.flags_.append(
                    f"Type {k + 1} is mostly constant players, who say little about slopes."
                )
        if warn:
            problem = (
                f"The chains have not mixed ({self._mixing}). Raise n_draws, or fit fewer types."
            )
            warn_about(self.converged_, problem, self.flags_)
        return self

    def estimates(self) -> pd.DataFrame:
        """One row per type and parameter, with 95% credible intervals."""
        names = [range(1, self.n_types + 1), [*REGRESSORS, "sigma", "share"]]
        flat = self.draws_.reshape(self.n_chains * self.n_draws, -1)
        low, high = np.quantile(flat, [0.025, 0.975], axis=0)
        table = pd.MultiIndex.from_product(names, names=["type", "parameter"]).to_frame(index=False)
        return table.assign(
            estimate=flat.mean(axis=0),
            low=low,
            high=high,
            r_hat=self.r_hat_.ravel(),
            effective_size=self.effective_size_.ravel(),
        )

    def summary(self) -> str:
        """Diagnostics and estimates, as text."""
        lines = [
            f"Bayesian types of {len(self.labels_):,} series: {self.n_chains} chains of "
            f"{self.n_draws:,} draws, {'converged' if self.converged_ else 'not converged'}",
            self._mixing,
        ]
        return report(lines + self.flags_, self.estimates())

    @property
    def _mixing(self) -> str:
        return (
            f"R-hat up to {self.r_hat_.max():.2f}, effective size from "
            f"{self.effective_size_.min():.0f}"
        )
