"""Inverse Q-learning in closed form."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pggirl.core import DataError, Floats, require


class Rewards(NamedTuple):
    """Rewards under which a softmax Q-learner follows a given policy."""

    rewards: Floats  # (..., S, A), summing to zero over actions
    q: Floats  # (..., S, A)
    values: Floats  # (..., S)


def solve_rewards(policy: ArrayLike, dynamics: ArrayLike, discount: float) -> Rewards:
    """The rewards r for which softmax(Q) is `policy`, where Q = r + γ P max Q.

    With u = ln π centred over actions, and P̄ the mean of P over actions::

        V = (I − γ P̄)⁻¹ max u        r = u − γ (P − P̄) V        Q = r + γ P V

    Choices identify rewards only up to such a normalisation: these sum to zero in each state.

    Parameters
    ----------
    policy : array of shape (S, A) or (K, S, A), all positive
    dynamics : array of shape (S, A, S)
    discount : float in [0, 1)

    Examples
    --------
    >>> solve_rewards([[0.5, 0.5]], [[[1.0], [1.0]]], 0.99).rewards
    array([[0., 0.]])
    """
    require.number("discount", discount, 0, below=1)
    policy, dynamics = np.asarray(policy, dtype=float), np.asarray(dynamics, dtype=float)
    if policy.ndim < 2 or dynamics.shape != (*policy.shape[-2:], policy.shape[-2]):
        raise DataError("policy must have shape (..., S, A) and dynamics shape (S, A, S).")
    if not (policy > 0).all():
        raise DataError("An action with probability zero has no finite reward. Smooth the policy.")
    advantage = np.log(policy) - np.log(policy).mean(axis=-1, keepdims=True)
    mean_dynamics = dynamics.mean(axis=1)
    system = np.eye(len(dynamics)) - discount * mean_dynamics
    values = np.linalg.solve(system, advantage.max(axis=-1)[..., None])[..., 0]
    future = discount * np.einsum("sat,...t->...sa", dynamics, values)
    rewards = advantage - (future - future.mean(axis=-1, keepdims=True))
    return Rewards(rewards, rewards + future, values)
