"""The likelihood of `ExperienceHIQL`, and its gradient by forward–backward."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from pggirl.compiled.chains import Chains
from pggirl.core import Floats, Panel
from pggirl.core.bins import bin_edges
from pggirl.hiql import hmm
from pggirl.hiql.decisions import Decisions

EXPERIENCES = ("others gave less", "others gave more", "progress", "last round")
PULLS = ("own last action", "others' last bin", "distance from own", "above others", "below others")


class Weights(NamedTuple):
    """Logit coefficients. The first axis is the intention chosen, or acted on."""

    policy: Floats  # (K, actions + pulls)
    initial: Floats  # (K, actions): by the first round's action
    inertia: Floats  # (K, K): by the intention left
    experience: Floats  # (K, experiences)

    @classmethod
    def of(cls, flat: Floats, k: int, n_actions: int) -> "Weights":
        """Views of one vector."""
        return cls(
            *np.hsplit(flat.reshape(k, -1), np.cumsum([n_actions + len(PULLS), n_actions, k]))
        )

    @staticmethod
    def size(k: int, n_actions: int) -> int:
        """How many coefficients there are."""
        return k * (2 * n_actions + len(PULLS) + k + len(EXPERIENCES))


class Transitions(NamedTuple):
    """The move from i to j at decision n has probability `inertia[i, j] pull[n, j] scale[n, i]`."""

    inertia: Floats
    pull: Floats
    scale: Floats

    def matrices(self) -> Floats:
        """Shape (decisions, K, K)."""
        return np.einsum("ni,nj->nij", self.scale, self.pull) * self.inertia


class ExperienceLikelihood:
    """One panel's decisions and features."""

    def __init__(self, panel: Panel, n_bins: int) -> None:
        self.decisions = d = Decisions.of(panel, bin_edges(n_bins), own_lag=True)
        own, others, action = np.indices((n_bins,) * 3).reshape(3, n_bins**2, n_bins)
        gap, span = (action - others) / (n_bins - 1), np.abs(action - own) / (n_bins - 1)
        pulls = [action == own, action == others, span, np.maximum(gap, 0), np.maximum(-gap, 0)]
        self.features = np.dstack([np.eye(n_bins)[action], *pulls])  # (S, A, features)
        lead = np.roll(panel.own - panel.others, 1)
        last = np.repeat(panel.horizons - 1, panel.lengths)
        felt = [
            np.maximum(lead, 0),
            np.maximum(-lead, 0),
            panel.steps / np.maximum(last, 1),
            panel.steps == last,
        ]
        self.experience = np.column_stack(felt)[d.rows]
        self.first = np.flatnonzero(np.diff(panel.owner[d.rows], prepend=-1))
        self.first_action = d.state[self.first] // n_bins
        self._cell = d.state * d.n_actions + d.action
        self._chains = Chains.of(d.lengths)
        self._codes = self._chains.pack_codes(np.arange(len(d)), idle=len(d))

    def policies(self, weights: Weights) -> Floats:
        """Shape (K, S, A)."""
        return softmax(np.einsum("saf,kf->ksa", self.features, weights.policy), axis=2)

    def chain(self, weights: Weights) -> tuple[Floats, Transitions]:
        """The prior of each person's first intention, and the moves into each decision."""
        inertia, pull = np.exp(weights.inertia.T), np.exp(self.experience @ weights.experience.T)
        prior = softmax(weights.initial, axis=0).T[self.first_action]
        return prior, Transitions(inertia, pull, 1 / (pull @ inertia.T))

    def smooth(self, weights: Weights) -> tuple[hmm.Smoothed, Floats, Floats, Transitions]:
        """Forward–backward, with the policies, the first priors and the transitions that it used."""
        policy, k = self.policies(weights), len(weights.policy)
        prior, transitions = self.chain(weights)
        moves = transitions.matrices()
        # The kernel has one prior for all, so each person's own is folded into the first evidence.
        evidence = policy.reshape(k, -1).T[self._cell]
        evidence[self.first] *= k * prior
        smoothed = hmm.smooth(evidence, self._codes, self._chains, np.full(k, 1 / k), moves)
        return smoothed, policy, prior, transitions

    def evaluate(self, weights: Weights) -> tuple[float, Floats]:
        """The log-likelihood and its gradient: expected counts less those that the model predicts."""
        smoothed, policy, prior, (inertia, pull, scale) = self.smooth(weights)
        posterior = smoothed.posterior
        counts = np.array([np.bincount(self._cell, each, policy[0].size) for each in posterior.T])
        counts = counts.reshape(policy.shape)
        unexpected_actions = counts - counts.sum(axis=2, keepdims=True) * policy
        leaving, entering = np.roll(posterior, 1, axis=0) * scale, posterior.copy()
        leaving[self.first] = entering[self.first] = 0
        moved = smoothed.packed_moves.sum(axis=0).sum(axis=1).reshape(inertia.shape)
        gradient = [
            np.einsum("ksa,saf->kf", unexpected_actions, self.features),
            (posterior[self.first] - prior).T @ np.eye(policy.shape[2])[self.first_action],
            (moved - inertia * (leaving.T @ pull)).T,
            (entering - pull * (leaving @ inertia)).T @ self.experience,
        ]
        return smoothed.log_likelihood, np.hstack(gradient).ravel()
