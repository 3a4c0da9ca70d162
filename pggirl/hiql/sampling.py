"""Draw intentions and actions from a fitted model."""

import numpy as np

from pggirl.core import Floats, Ints
from pggirl.hiql.decisions import Decisions
from pggirl.hiql.em import Model


def draw(model: Model, decisions: Decisions, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Intentions and actions for these decisions. The others play as they really did.

    Where the state includes the player's own last action, the drawn action replaces it.
    """
    intention, action = np.zeros((2, len(decisions)), dtype=np.int64)
    spans, owner = decisions.spans, np.repeat(np.arange(len(decisions.spans)), decisions.lengths)
    held = np.zeros(len(spans), dtype=np.int64)
    for t in range(spans.max()):
        playing, now = spans > t, np.flatnonzero(decisions.step == t)
        prior = model.transition[held[playing]] if t else np.tile(model.initial, (playing.sum(), 1))
        held[playing] = choose(prior, rng)
        state = decisions.state[now]
        if decisions.n_states >= decisions.n_actions**2:
            replayed = action[now - 1] * decisions.n_actions + state % decisions.n_actions
            state = np.where(decisions.follows[now], replayed, state)
        intention[now] = held[owner[now]]
        action[now] = choose(model.policy[intention[now], state], rng)
    return intention, action


def choose(probabilities: Floats, rng: np.random.Generator) -> Ints:
    """One index from each row of probabilities."""
    thresholds = probabilities.cumsum(axis=1)[:, :-1]
    return (rng.random((len(probabilities), 1)) >= thresholds).sum(axis=1)
