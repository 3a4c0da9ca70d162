"""Intentions whose policies are logits in given features, where HIQL's are tables of bins."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pggirl.beyond.regimes import logit_kernels
from pggirl.core import Floats, Ints, Panel, spawn_seeds
from pggirl.core.bins import to_bins
from pggirl.hiql import em, em_kernels
from pggirl.hiql.decisions import Decisions
from pggirl.hiql.estimator import DEFAULT_MAX_ITER, FINALISTS, HIQL
from pggirl.hiql.sampling import choose

_SCREEN_ITER = 20


@dataclass(frozen=True)
class Features:
    """What a policy may depend on. A replay changes none of it, so one serves them all."""

    situation: Ints  # per decision
    values: Floats  # (situations, actions, features)
    habit: Floats  # (own last bins, actions, features); one bin if that plays no part

    @classmethod
    def of(
        cls,
        covariates: Floats,
        n_actions: int,
        pulls: Ints | None = None,
        habit: Floats | None = None,
    ) -> "Features":
        """Decisions that are alike share a situation, so few distinct values make fits quick.

        Parameters
        ----------
        covariates : array of shape (decisions, C)
            Each gets a weight per action. A column of ones is a taste for each action.
        pulls : int array of shape (decisions, Q), optional
            Actions that attract, such as the others' last bin. Each column gets one weight.
        habit : array of shape (A, A, H), optional
            Features of the own last bin and the action: ``np.eye(A)[..., None]`` is a pull.
        """
        columns = covariates if pulls is None else np.column_stack([covariates, pulls])
        situation = pd.MultiIndex.from_arrays(list(columns.T)).factorize()[0]
        distinct = columns[np.unique(situation, return_index=True)[1], None]
        slopes, targets = np.split(distinct, [covariates.shape[1]], axis=2)
        attracts = targets == np.arange(n_actions)[:, None]
        return cls(
            situation,
            np.concatenate([by_action(slopes[:, 0], n_actions), attracts], axis=2),
            np.zeros((1, n_actions, 0)) if habit is None else habit,
        )

    def design(self) -> Floats:
        """Shape (features, situations * own last bins * actions)."""
        shape = (len(self.values), *self.habit.shape[:2])
        parts = [
            np.broadcast_to(part, (*shape, part.shape[-1]))
            for part in (self.values[:, None], self.habit)
        ]
        return np.concatenate(parts, axis=3).reshape(np.prod(shape), -1).T.copy()

    def states(self, own_last: Ints, which: Ints | slice = slice(None)) -> Ints:
        """Which row of a policy applies to these decisions."""
        return self.situation[which] * len(self.habit) + own_last % len(self.habit)


def by_action(covariates: Floats, n_actions: int) -> Floats:
    """From shape (n, C) to (n, A, C (A − 1)), by contrasts that favour no action."""
    contrasts = np.linalg.svd(np.ones((1, n_actions)))[2][1:].T
    return np.kron(covariates[:, None], contrasts)


class _Run(NamedTuple):
    objective: float
    log_likelihood: float
    weights: Floats
    model: em.Model


class LogitPolicies:
    """K logit policies and a hidden chain, fitted by EM under a weak ridge.

    Parameters
    ----------
    model : HIQL
        Supplies K, whether Λ is free, the bins, the restarts, the stopping rule and the seed.
    start : array of shape (K, features), optional
        Weights for a single run, in place of the restarts.
    noise : float
        How far each restart's weights lie from those of one policy for all.

    Attributes
    ----------
    weights : array of shape (K, features)
    parameters : the policies, with a row for each of `features.states`, Π and Λ
    log_likelihood, objective : float
        Without and with the ridge.
    """

    def __init__(
        self,
        model: HIQL,
        panel: Panel,
        features: Features,
        start: Floats | None = None,
        noise: float = 0.5,
    ) -> None:
        self.model, self.features = model, features
        binned = model.decisions(panel)
        decisions = replace(
            binned,
            state=features.states(np.roll(self._bins(panel), 1)[binned.rows]),
            n_states=len(features.values) * len(features.habit),
        )
        run = self._best_run(decisions, start, noise)
        self.objective, self.log_likelihood, self.weights, self.parameters = run

    def sample(self, panel: Panel, random_state: int | None = 0) -> Panel:
        """The fitted panel with newly drawn actions. The others play as they really did."""
        rng, (policy, initial, transition) = np.random.default_rng(random_state), self.parameters
        decisions, bins = self.model.decisions(panel), self._bins(panel)
        rows, owner = np.flatnonzero(decisions.rows), panel.owner
        prior = np.tile(initial, (len(panel), 1))
        for step in range(decisions.step.max() + 1):
            intention, now = choose(prior, rng), np.flatnonzero(decisions.step == step)
            state = self.features.states(bins[rows[now] - 1], now)
            bins[rows[now]] = choose(policy[intention[owner[rows[now]]], state], rng)
            prior = transition[intention]
        return self.model.with_actions(panel, bins[rows])

    def _bins(self, panel: Panel) -> Ints:
        return to_bins(panel.own, self.model._edges)

    def _best_run(self, decisions: Decisions, given: Floats | None, noise: float) -> _Run:
        model, design, chains = self.model, self.features.design(), decisions.chains
        data = em_kernels.Packed(
            decisions.codes, chains.block_starts, chains.live, decisions.n_actions, design.shape[1]
        )
        least_gain, switching = float(model.tol * len(decisions)), bool(model.switching)

        def climb(weights: Floats, start: em.Model, max_iter: int) -> _Run:
            weights, initial, transition = (part.copy() for part in (weights, *start[1:]))
            policy, log_likelihood, objective = logit_kernels.climb(
                data, design, weights, initial, transition, max_iter, least_gain, switching
            )
            policy = policy.reshape(len(policy), -1, decisions.n_actions)
            return _Run(objective, log_likelihood, weights, em.Model(policy, initial, transition))

        k, max_iter = model.n_intentions, model.max_iter or DEFAULT_MAX_ITER["exact"]
        if given is not None:
            leaves = (1 - em.START_STAY) * switching
            chain = (1 - leaves) * np.eye(k) + leaves / k
            return climb(given, em.Model(np.empty(0), np.full(k, 1 / k), chain), max_iter)
        alone = em.Model(np.empty(0), np.ones(1), np.eye(1))
        pooled = climb(np.zeros((1, len(design))), alone, max_iter)
        if k == 1:
            return pooled

        def begin(seed: int) -> _Run:
            """Each intention starts as the pooled policy, disturbed."""
            rng = np.random.default_rng(seed)
            chain = em.random_model(replace(decisions, n_states=1), k, model.init, rng)
            return climb(
                pooled.weights + rng.normal(0, noise, (k, len(design))),
                chain if switching else chain._replace(transition=np.eye(k)),
                min(max_iter, model.screen_iter or _SCREEN_ITER),
            )

        runs = map(begin, spawn_seeds(model.random_state, model.n_init))
        finalists = sorted(runs, key=lambda run: -run.objective)[:FINALISTS]
        finished = (climb(run.weights, run.model, max_iter) for run in finalists)
        return max(finished, key=lambda run: run.objective)
