"""The two fitting protocols. Both run on the same forward–backward kernel."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numba import njit, uint64

from pggirl.core.arrays import Floats, Ints
from pggirl.core.errors import ParameterError
from pggirl.methods.intentions import hmm
from pggirl.methods.intentions.decisions import Decisions, normalised
from pggirl.methods.lanes import LANES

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
        codes, chains = decisions.codes, decisions.chains
        return hmm.smooth(table, codes, chains, self.initial, self.transition, count_twice)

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
    rng: np.random.Generator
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
        counts = _tally(decisions.codes, smoothed.packed_posterior, model.policy.shape)
        model = Model(
            _positive(counts + pseudocount),
            normalised(smoothed.first + pseudocount),
            normalised(smoothed.moves + pseudocount) if switching else model.transition,
        )
        smoothed = model.smooth(decisions)
        estimated = model if switching else model[:2]
        prior = pseudocount * sum(np.log(part).sum() for part in estimated) if pseudocount else 0.0
        objective.append(smoothed.log_likelihood + prior)
        if tol > 0 and len(objective) > 1:
            converged = objective[-1] - objective[-2] < tol * len(decisions)
    return Run(model, run.rng, smoothed.log_likelihood, converged, objective)


def run_paper(run: Run, decisions: Decisions, max_iter: int, tol: float) -> Run:
    """The procedure of Zhu et al.'s public code, continuing `run` up to iteration `max_iter`.

    It has no objective that must rise, so the true log-likelihood is recorded instead.
    """
    model, objective, converged = run.model, list(run.objective), run.converged
    smoothed = model.smooth(decisions, count_twice=True)
    labels = np.zeros_like(decisions.codes)
    _relabel(smoothed.packed_posterior, labels)
    while len(objective) < max_iter and not converged:
        posterior = smoothed.packed_posterior
        heads = run.rng.random(posterior.shape, dtype=np.float32) < posterior
        counts = _tally(decisions.codes, heads, model.policy.shape)
        policy = normalised(normalised(counts) + PAPER_FLOOR)
        # The chain is updated after the policies, from a posterior that already uses them.
        smoothed = model._replace(policy=policy).smooth(decisions, count_twice=True)
        model = Model(policy, _positive(smoothed.first), _positive(smoothed.moves))
        objective.append(smoothed.log_likelihood)
        converged = _relabel(smoothed.packed_posterior, labels) == 0 and tol > 0
    return Run(model, run.rng, model.smooth(decisions).log_likelihood, converged, objective)


def _positive(counts: Floats) -> Floats:
    return np.maximum(normalised(counts), SMALLEST_PROBABILITY)


@njit(cache=True, nogil=True)
def _tally(codes: Ints, weights: np.ndarray, shape: tuple[int, ...]) -> Floats:
    """Packed weights, summed by intention, state and action."""
    k, n_codes = shape[0], shape[1] * shape[2]
    counts = np.zeros((n_codes + 1, k))
    for row in range(len(codes)):
        for j in range(k):
            for lane in range(LANES):
                counts[uint64(codes[row, lane]), j] += weights[row, j, lane]
    return counts[:-1].T.copy().reshape(shape)


@njit(cache=True, nogil=True)
def _relabel(posterior: Floats, labels: Ints) -> int:
    """Set packed `labels` to the most likely intentions, and return how many changed."""
    changed = 0
    for row in range(len(labels)):
        for lane in range(LANES):
            best, top = 0, posterior[row, 0, lane]
            for j in range(1, posterior.shape[1]):
                best = j if posterior[row, j, lane] > top else best
                top = max(top, posterior[row, j, lane])
            changed += best != labels[row, lane]
            labels[row, lane] = best
    return changed
