"""The two fitting protocols. Both run on the same forward–backward kernel."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numba import njit

from pggirl.core.arrays import Floats, Ints
from pggirl.core.errors import ParameterError
from pggirl.methods.intentions import hmm
from pggirl.methods.intentions.decisions import Decisions, normalised

# What the paper's protocol adds to each action frequency before taking logarithms.
PAPER_FLOOR = 1e-6
# Without a pseudocount probabilities decay towards zero; this keeps scores and rewards finite.
SMALLEST_PROBABILITY = 1e-30
START_STAY, START_NOISE = 0.95, 0.05


class Model(NamedTuple):
    """The parameters of the hidden Markov model."""

    policy: Floats  # (K, S, A)
    initial: Floats  # (K,)
    transition: Floats  # (K, K)

    def smooth(self, decisions: Decisions, count_twice: bool = False) -> hmm.Smoothed:
        """Forward–backward over `decisions`."""
        k, shape = len(self.initial), (decisions.n_states, decisions.n_actions)
        # The kernel does not check its indices.
        if self.policy.shape != (k, *shape) or self.transition.shape != (k, k):
            raise ParameterError(
                f"A policy of shape {self.policy.shape} does not fit {k} intentions, {shape[0]} "
                f"states and {shape[1]} actions. Use the same n_bins and own_lag throughout."
            )
        table = self.policy.reshape(k, -1).T.copy()
        moves = self.transition[None]
        return hmm.smooth(table, decisions.codes, decisions.chains, self.initial, moves, count_twice)

    def likelihood(self, decisions: Decisions) -> Floats:
        """Probability of each action under each intention, shape (decisions, K)."""
        return self.policy[:, decisions.state, decisions.action].T

    def reordered(self, order: Ints) -> "Model":
        """The same model with its intentions renumbered."""
        return Model(self.policy[order], self.initial[order], self.transition[np.ix_(order, order)])


@dataclass
class Run:
    """One start, followed for some iterations."""

    model: Model
    log_likelihood: float = -np.inf
    converged: bool = False
    objective: list[float] = field(default_factory=list)  # after each iteration


def random_model(decisions: Decisions, k: int, switching: bool, rng: np.random.Generator) -> Model:
    """Uniform Π, flat Dirichlet policies, and a sticky Λ with noise in every cell.

    Read literally, the paper puts noise on the diagonal alone. That normalises to Λ = I, which EM
    never leaves.
    """
    policy = rng.dirichlet(np.ones(decisions.n_actions), (k, decisions.n_states))
    sticky = np.abs(START_STAY * np.eye(k) + rng.normal(0, START_NOISE, (k, k)))
    return Model(policy, np.full(k, 1 / k), normalised(sticky) if switching else np.eye(k))


def run_exact(
    run: Run, decisions: Decisions, pseudocount: float, switching: bool, max_iter: int, tol: float
) -> Run:
    """Textbook EM, continuing `run` up to iteration `max_iter`.

    The objective is the log-likelihood plus `pseudocount` times the log of every probability.
    """
    model, objective, converged = run.model, list(run.objective), run.converged
    smoothed = model.smooth(decisions)
    while len(objective) < max_iter and not converged:
        counts, first = _count(decisions, smoothed.posterior)
        model = Model(
            np.maximum(normalised(counts + pseudocount), SMALLEST_PROBABILITY),
            normalised(first + pseudocount),
            normalised(smoothed.moves[0] + pseudocount) if switching else model.transition,
        )
        smoothed = model.smooth(decisions)
        estimated = model if switching else model[:2]
        prior = pseudocount * sum(np.log(part).sum() for part in estimated) if pseudocount else 0.0
        objective.append(smoothed.log_likelihood + prior)
        if tol > 0 and len(objective) > 1:
            converged = objective[-1] - objective[-2] < tol * len(decisions)
    return Run(model, smoothed.log_likelihood, converged, objective)


def run_paper(
    model: Model, decisions: Decisions, max_iter: int, tol: float, rng: np.random.Generator
) -> Run:
    """The procedure of Zhu et al.'s public code, which the paper follows.

    It has no objective that must rise, so the true log-likelihood is recorded instead.
    """
    smoothed = model.smooth(decisions, count_twice=True)
    labels = smoothed.posterior.argmax(axis=1)
    objective: list[float] = []
    converged = False
    while len(objective) < max_iter and not converged:
        heads = rng.random(smoothed.posterior.shape) < smoothed.posterior
        policy = normalised(normalised(_count(decisions, heads)[0]) + PAPER_FLOOR)
        # The chain is updated after the policies, from a posterior that already uses them.
        smoothed = model._replace(policy=policy).smooth(decisions, count_twice=True)
        first = smoothed.posterior[decisions.chains.starts].sum(axis=0)
        chain = [np.maximum(normalised(c), SMALLEST_PROBABILITY) for c in (first, smoothed.moves[0])]
        model = Model(policy, *chain)
        objective.append(smoothed.log_likelihood)
        previous, labels = labels, smoothed.posterior.argmax(axis=1)
        converged = tol > 0 and np.array_equal(previous, labels)
    return Run(model, model.smooth(decisions).log_likelihood, converged, objective)


def _count(decisions: Decisions, weights: np.ndarray) -> tuple[Floats, Floats]:
    """Weights summed by (intention, state, action), and over first decisions."""
    shape = (decisions.n_states, decisions.n_actions)
    return _tally(decisions.codes, decisions.chains.starts, weights, shape)


@njit(cache=True, nogil=True)
def _tally(
    codes: Ints, starts: Ints, weights: np.ndarray, shape: tuple[int, int]
) -> tuple[Floats, Floats]:
    k = weights.shape[1]
    counts, first = np.zeros((k, shape[0] * shape[1])), np.zeros(k)
    for n in range(len(codes)):
        for j in range(k):
            counts[j, codes[n]] += weights[n, j]
    for n in starts:
        for j in range(k):
            first[j] += weights[n, j]
    return counts.reshape(k, *shape), first
