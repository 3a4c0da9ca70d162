"""A chain of intentions run forwards: to forecast a person's next action, or to replay a game."""

from collections.abc import Callable

import numpy as np

from pggirl.core import Floats, Ints, Panel
from pggirl.core.bins import centres, normalised, to_bins
from pggirl.hiql.decisions import Decisions
from pggirl.hiql.em import Model


def forecast(model: Model, decisions: Decisions) -> Floats:
    """The policies, weighted by what the earlier rounds say of them, shape (decisions, actions)."""
    evidence = np.ones((decisions.spans.sum(), len(model.initial)))
    evidence[decisions.positions] = model.likelihood(decisions)
    belief = beliefs(evidence, decisions.spans, model.initial, model.transition)
    return np.einsum("nk,kna->na", belief[decisions.positions], model.policy[:, decisions.state])


def beliefs(evidence: Floats, lengths: Ints, initial: Floats, moves: Floats) -> Floats:
    """The probability of each hidden state before a step's evidence is seen, shape (steps, K).

    `initial` is one prior, or one per series. `moves` is one matrix, or one leading into each step.
    """
    (n_steps, k), starts = evidence.shape, np.cumsum(lengths) - lengths
    belief = np.repeat(np.broadcast_to(initial, (len(lengths), k)), lengths, axis=0)
    moves = np.broadcast_to(moves, (n_steps, k, k))
    for step in range(1, lengths.max()):
        rows = starts[lengths > step] + step
        seen = normalised(belief[rows - 1] * evidence[rows - 1])
        belief[rows] = np.einsum("ni,nij->nj", seen, moves[rows])
    return belief


def replay(
    panel: Panel,
    decisions: Decisions,
    edges: Floats,
    chain: Model,
    policy_at: Callable[[Ints, Ints], Floats],
    random_state: int | None,
) -> Panel:
    """The panel with its decisions drawn anew. The others play as they really did.

    `policy_at` takes every row's own bin so far, and the rows to be played now. It returns their
    probabilities under each intention, shape (K, rows, actions).
    """
    rng, own = np.random.default_rng(random_state), to_bins(panel.own, edges)
    spans, owner, truth = decisions.spans, panel.owner, np.zeros_like(own)
    held, decided = np.zeros_like(spans), np.flatnonzero(decisions.rows)
    for t in range(spans.max()):
        playing, rows = spans > t, decided[decisions.step == t]
        prior = chain.transition[held[playing]] if t else np.tile(chain.initial, (playing.sum(), 1))
        held[playing] = _choose(prior, rng)
        if len(rows):
            truth[rows] = held[owner[rows]] + 1
            own[rows] = _choose(policy_at(own, rows)[truth[rows] - 1, np.arange(len(rows))], rng)
    shares = np.where(decisions.rows, centres(edges)[own], panel.own)
    return panel.assign(own=shares, simulated=True, true_intention=truth)


def _choose(probabilities: Floats, rng: np.random.Generator) -> Ints:
    """One index from each row of probabilities."""
    thresholds = probabilities.cumsum(axis=1)[:, :-1]
    return (rng.random((len(probabilities), 1)) >= thresholds).sum(axis=1)
