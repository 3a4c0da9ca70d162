"""Starting values, and runs of EM that can be paused and continued."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pggirl.core import Floats, Ints, ParameterError
from pggirl.core.bins import normalised
from pggirl.hiql import em_kernels, hmm
from pggirl.hiql.decisions import Decisions

START_STAY, START_NOISE = 0.95, 0.05
INITS = ("sticky", "random", "either", "levels")
_LEAN = 5


class Model(NamedTuple):
    """The parameters of the hidden Markov model."""

    policy: Floats  # (K, S, A)
    initial: Floats  # (K,)
    transition: Floats  # (K, K)

    def smooth(self, decisions: Decisions, count_twice: bool = False) -> hmm.Smoothed:
        """Forward–backward over `decisions`."""
        codes, chains = decisions.codes, decisions.chains
        table = self.table(decisions)
        return hmm.smooth(table, codes, chains, self.initial, self.transition, count_twice)

    def table(self, decisions: Decisions) -> Floats:
        """The policies as the kernels take them, shape (S * A, K)."""
        k, shape = len(self.initial), (decisions.n_states, decisions.n_actions)
        # The kernels do not check their indices.
        if self.policy.shape != (k, *shape) or self.transition.shape != (k, k):
            raise ParameterError(
                f"A policy of shape {self.policy.shape} does not fit {k} intentions, {shape[0]} "
                f"states and {shape[1]} actions. Use the same n_bins and own_lag throughout."
            )
        return self.policy.reshape(k, -1).T.copy()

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


def random_model(decisions: Decisions, k: int, init: str, rng: np.random.Generator) -> Model:
    """A start with uniform Π.

    "sticky" has flat Dirichlet policies, and a Λ near I with noise in every cell. (Read literally,
    the paper puts noise on the diagonal alone. That normalises to Λ = I, which EM never leaves.)
    "random" draws Λ's rows from a flat Dirichlet too, and so also finds intentions that alternate.
    "either" tosses a coin between the two. "levels" leans each policy to its own band of actions.
    """
    lean = 1 + _LEAN * bands(k, decisions.n_actions) * (init == "levels")
    policy = np.array([rng.dirichlet(row, decisions.n_states) for row in lean])
    sticky = normalised(np.abs(START_STAY * np.eye(k) + rng.normal(0, START_NOISE, (k, k))))
    is_random = init == "random" or (init == "either" and rng.random() < 0.5)
    return Model(policy, np.full(k, 1 / k), rng.dirichlet(np.ones(k), k) if is_random else sticky)


def bands(k: int, n_actions: int) -> Floats:
    """Which of K equal bands of contribution each action is in, highest first: shape (K, A)."""
    return 1.0 * (np.arange(k)[::-1, None] == np.arange(n_actions) * k // n_actions)


def tied_to_first_round(model: Model, decisions: Decisions) -> Model:
    """Make the first round's contribution reveal the intention: each gives within its own band."""
    policy, first = model.policy.copy(), decisions.action[decisions.step == 0]
    counts = np.bincount(first, minlength=decisions.n_actions) + 0.5
    within_bands = normalised(bands(len(policy), decisions.n_actions) * counts)
    policy[:, -1] = np.maximum(within_bands, em_kernels.SMALLEST_PROBABILITY)
    return model._replace(policy=policy)


def packed(decisions: Decisions, free_states: int) -> em_kernels.Packed:
    """The decisions as the kernels take them. The policies of the first states are free."""
    chains, n_actions = decisions.chains, decisions.n_actions
    layout = decisions.codes, chains.block_starts, chains.live
    return em_kernels.Packed(*layout, n_actions, free_states * n_actions)


def advance(
    run: Run,
    decisions: Decisions,
    max_iter: int,
    *,
    paper: bool,
    pseudocount: float,
    switching: bool,
    tol: float,
    tied: bool = False,
) -> Run:
    """Continue `run` under one of the protocols, up to iteration `max_iter`.

    With `tied`, the policies in the last state, which is the first round's, stay as they are.
    """
    if run.converged or len(run.objective) >= max_iter:
        return run
    model, data = run.model, packed(decisions, decisions.n_states - tied)
    # The kernels update these in place.
    table = model.table(decisions)
    initial, transition = model.initial.copy(), model.transition.copy()
    shared = (data, table, initial, transition, max_iter - len(run.objective))
    if paper:
        objective, log_likelihood, converged = em_kernels.paper(*shared, tol > 0, run.rng)
    else:
        objective, log_likelihood, converged = em_kernels.exact(
            *shared, float(tol * len(decisions)), float(pseudocount), bool(switching)
        )
    fitted = Model(table.T.reshape(model.policy.shape), initial, transition)
    return Run(fitted, run.rng, log_likelihood, converged, [*run.objective, *objective])
