"""What fitted rules do: against others who never change, and against each other."""

from typing import NamedTuple

import numpy as np

from pggirl.baselines.tobit import interval
from pggirl.beyond.types.likelihood import TREMBLE, with_tremble
from pggirl.core import Floats, Ints


class Rules(NamedTuple):
    """Each type's Tobit, and its probabilities of each level in the first round."""

    coef: Floats
    sigma: Floats
    first_round: Floats

    def against(self, others: Floats, rounds: int, backdrop: float = 0) -> tuple[Floats, Floats]:
        """Expected contributions, and expected sizes of change, if the others always give the same.

        `others` has a row for each type. Both results have the shape (types, values of `others`,
        level in the first round, rounds after the first).
        """
        n_levels = self.first_round.shape[1]
        levels, shares = np.arange(1.0 * n_levels), np.linspace(0, 1, n_levels)
        constant, to_others, to_own, to_time, *to_backdrop = self.coef.T[..., None, None, None]
        constant = constant + backdrop * sum(to_backdrop)
        aim = constant + to_others * others[..., None, None] + to_own * shares[:, None]
        sigma, distance = self.sigma[:, None, None, None], np.abs(shares - shares[:, None])
        reached, given, changes = np.eye(n_levels), [], []
        for passed in np.linspace(0, 1, rounds)[1:]:
            mass = interval(levels, n_levels, aim + to_time * passed, sigma)[0]
            moves = with_tremble(mass, n_levels)
            changes.append(reached @ (moves * distance).sum(axis=-1, keepdims=True))
            reached = reached @ moves
            given.append(reached @ shares)
        return np.stack(given, axis=-1), np.concatenate(changes, axis=-1)

    def typical(self, by_start: Floats) -> Floats:
        """A result of `against`, averaged over each type's first rounds."""
        return np.einsum("kl,kxlt->kxt", self.first_round, by_start)

    def play(self, types: Ints, rounds: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Own and others' shares of groups with these members, shape (groups, members, rounds)."""
        top = self.first_round.shape[1] - 1
        constant, to_others, to_own, to_time, *_ = np.moveaxis(self.coef[types], -1, 0)
        level = rng.multinomial(1, self.first_round[types]).argmax(axis=-1)
        own, others = np.empty((2, *types.shape, rounds))
        for t in range(rounds):
            if t:
                aim = constant + to_others * others[..., t - 1] + to_own * own[..., t - 1]
                aim = rng.normal(aim + to_time * t / (rounds - 1), self.sigma[types])
                trembles = rng.random(types.shape) < TREMBLE
                anything = rng.integers(top + 1, size=types.shape)
                level = np.where(trembles, anything, np.rint(np.clip(aim, 0, 1) * top))
            own[..., t] = level / top
            others[..., t] = (level.sum(1, keepdims=True) - level) / (top * (types.shape[1] - 1))
        return own, others
