"""Hidden regimes whose policies are logits in given features, where HIQL's are tables of bins."""

from dataclasses import replace
from functools import cache
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import softmax

from pggirl.beyond.forecasts import Forecaster
from pggirl.beyond.regimes import kernels
from pggirl.core import Floats, Ints, Panel, ParameterError, spawn_seeds
from pggirl.core.bins import to_bins
from pggirl.hiql import em, sampling
from pggirl.hiql.decisions import Decisions
from pggirl.hiql.estimator import DEFAULT_MAX_ITER, FINALISTS, HIQL, SCREEN_ITER


class _Run(NamedTuple):
    objective: float
    log_likelihood: float
    weights: Floats
    initial: Floats
    transition: Floats
    slips: Floats


class Regimes(Forecaster):
    """K logit policies and a hidden chain, fitted by EM under a weak ridge.

    A subclass says what a player has `seen`, and which `features` that gives each action.

    Attributes
    ----------
    weights_, initial_, transition_ : arrays of shape (K, features), (K,) and (K, K)
    slips_ : array of shape (actions,)
        The chance of each action being chosen whatever the policy.
    log_likelihood_, objective_ : float
        Without and with the ridge.
    """

    # How far each restart's weights lie from those of one policy for all.
    NOISE: ClassVar[float] = 0.5
    # The share of slips from which EM starts. At 0, there are none.
    SLIPS: ClassVar[float] = 0.0
    weights_: Floats
    slips_: Floats = np.zeros(1)

    @property
    def chain(self) -> HIQL:
        """Supplies K, whether Λ is free, the bins, the restarts, the stopping rule and the seed."""
        raise NotImplementedError

    def seen(self, panel: Panel, own: Ints, rows: Ints) -> Ints:
        """Whole numbers that describe these rows, shape (numbers, rows). `own` has all rows' bins.

        Rows with the same numbers are one situation, so few distinct values make fits quick.
        """
        raise NotImplementedError

    def features(self, seen: Ints) -> Floats:
        """From the columns of `seen`, shape (situations, actions, features)."""
        raise NotImplementedError

    def fit(self, panel: Panel, y: None = None, *, start: "Regimes | None" = None) -> Self:
        """Fit from random starts, or once from the weights of the fitted model `start`."""
        self.chain.check_settings()
        return self._fit_to(*self._situated(panel), start)

    def forecast(self, panel: Panel) -> Floats:
        """The regimes' policies, weighted by what the earlier rounds say of them."""
        decisions, values = self._situated(panel)
        return sampling.forecast(self._model(values), decisions)[panel.streak[decisions.rows] > 0]

    def sample(self, panel: Panel, random_state: int | None = 0) -> Panel:
        """Replay `panel`, as `HIQL.sample` does."""

        def policy_at(own: Ints, rows: Ints) -> Floats:
            return self._model(self.features(self.seen(panel, own, rows))).policy

        chain, edges = em.Model(np.empty(0), self.initial_, self.transition_), self.chain.bins
        return sampling.replay(
            panel, self.chain.decisions(panel), edges, chain, policy_at, random_state
        )

    def _fit_to(self, decisions: Decisions, values: Floats, start: "Regimes | None") -> Self:
        if start and start.weights_.shape != (self.chain.n_intentions, values.shape[2]):
            raise ParameterError("start must have as many types, bins and features as this model.")
        run = self._best_run(decisions, values, start.weights_ if start else None)
        self.objective_, self.log_likelihood_ = run.objective, run.log_likelihood
        self.weights_, self.initial_, self.transition_ = run.weights, run.initial, run.transition
        if self.SLIPS:  # a model without them saves none
            self.slips_ = run.slips
        return self

    def _model(self, values: Floats) -> em.Model:
        policy = softmax(np.moveaxis(values @ self.weights_.T, 2, 0), axis=2)
        return em.Model(
            (1 - self.slips_.sum()) * policy + self.slips_, self.initial_, self.transition_
        )

    def _situated(self, panel: Panel) -> tuple[Decisions, Floats]:
        """The decisions, with their situations as states, and those situations' features."""
        decisions = self.chain.decisions(panel)
        seen = self.seen(panel, to_bins(panel.own, self.chain.bins), np.flatnonzero(decisions.rows))
        codes = np.ravel_multi_index(tuple(seen), seen.max(axis=1) + 1)
        _, first, situation = np.unique(codes, return_index=True, return_inverse=True)
        situated = replace(decisions, state=situation, n_states=len(first))
        return situated, self.features(seen[:, first])

    def _best_run(self, decisions: Decisions, values: Floats, given: Floats | None) -> _Run:
        chain, design = self.chain, values.T.copy()
        data, switching = em.packed(decisions, decisions.n_states), bool(chain.switching)
        k, max_iter = chain.n_intentions, chain.max_iter or DEFAULT_MAX_ITER["exact"]
        least_gain, even = float(chain.tol * len(decisions)), np.full(k, 1 / k)

        slips = np.full(values.shape[1], self.SLIPS / values.shape[1])

        def climb(*start: Floats, most: int = max_iter) -> _Run:
            parts = [part.copy() for part in start]
            values = kernels.climb(data, design, *parts, most, least_gain, switching)
            return _Run._make([*values, *parts])

        if given is not None:
            leaves = (1 - em.START_STAY) * switching
            return climb(given, even, (1 - leaves) * np.eye(k) + leaves / k, slips)
        pooled = climb(np.zeros((1, len(design))), np.ones(1), np.eye(1), slips)
        if k == 1:
            return pooled

        def begin(seed: int) -> _Run:
            """Each regime starts as the pooled policy, disturbed."""
            rng = np.random.default_rng(seed)
            moves = em.random_model(replace(decisions, n_states=1), k, chain.init, rng).transition
            weights = pooled.weights + rng.normal(0, self.NOISE, (k, len(design)))
            most = min(max_iter, chain.screen_iter or SCREEN_ITER)
            return climb(weights, even, moves if switching else np.eye(k), slips, most=most)

        runs = map(begin, spawn_seeds(chain.random_state, chain.n_init))
        finalists = sorted(runs, key=lambda run: -run.objective)[:FINALISTS]
        return max((climb(*run[2:]) for run in finalists), key=lambda run: run.objective)


def by_action(covariates: Floats, n_actions: int) -> Floats:
    """From shape (n, C) to (n, A, C (A − 1)), by contrasts that favour no action."""
    products = covariates[:, None, :, None] * _contrasts(n_actions)[:, None]
    return products.reshape(len(covariates), n_actions, -1)


@cache
def _contrasts(n_actions: int) -> Floats:
    return np.linalg.svd(np.ones((1, n_actions)))[2][1:].T
