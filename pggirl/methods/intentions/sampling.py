"""Draw intentions and actions from a fitted model."""

import numpy as np

from pggirl.core.arrays import Floats, Ints
from pggirl.methods.intentions.decisions import Decisions
from pggirl.methods.intentions.em import Model


def draw(model: Model, decisions: Decisions, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Intentions and actions for these decisions. The others play as they really did.

    Where the state includes the player's own last action, the drawn action replaces it.
    """
    intention, action = np.zeros((2, len(decisions)), dtype=np.int64)
    lengths = decisions.lengths
    starts = np.cumsum(lengths) - lengths
    for t in range(lengths.max()):
        now = starts[lengths > t] + t
        state = decisions.state[now]
        if t == 0:
            prior = np.tile(model.initial, (len(now), 1))
        else:
            prior = model.transition[intention[now - 1]]
            if decisions.n_states >= decisions.n_actions**2:
                state = action[now - 1] * decisions.n_actions + state % decisions.n_actions
        intention[now] = choose(prior, rng)
        action[now] = choose(model.policy[intention[now], state], rng)
    return intention, action


def choose(probabilities: Floats, rng: np.random.Generator) -> Ints:
    """One index from each row of probabilities."""
    thresholds = probabilities.cumsum(axis=1)[:, :-1]
    return (rng.random((len(probabilities), 1)) >= thresholds).sum(axis=1)
