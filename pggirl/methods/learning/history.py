"""Play as the learning rules see it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from pggirl.core.arrays import Flags, Floats, Ints
from pggirl.core.errors import DataError
from pggirl.core.panel import Panel
from pggirl.methods.chains import Chains

# Directional learning needs two earlier rounds, and all rules are scored on the same ones.
FIRST_SCORED_STEP = 2
_EDGE_GUARD = 1e-9


@dataclass(frozen=True)
class History:
    """One entry per row of a panel. Payoffs are in units of the endowment.

    `steps` counts a series' earlier rows, so a learner's state passes through a gap unchanged.
    `streak` counts those since the last gap, and may be left out if there is none.
    """

    own: Floats
    others: Floats
    steps: Ints
    reward: Floats | None
    n_levels: int
    binary: bool
    streak: Ints | None = None
    _directions: dict[float | None, Floats] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, panel: Panel, binary: bool, n_levels: int, reward: Floats | None) -> Self:
        """The play in a panel, with payoffs for the rules that need them."""
        if not is_scored(panel).any():
            raise DataError(
                "Learning models need at least 3 rounds in a row, since they are scored from the "
                f"third on. The longest run here has {panel.streak.max() + 1}."
            )
        if binary and not is_binary(panel):
            raise DataError(
                "The prisoner's dilemma models need choices of 0 or 1, and these contributions lie "
                'in between. Use game="pgg".'
            )
        rows = np.arange(panel.n_observations) - np.searchsorted(panel.owner, panel.owner)
        return cls(
            panel.own, panel.others, rows, reward, 2 if binary else n_levels, binary, panel.streak
        )

    @property
    def _streak(self) -> Ints:
        return self.steps if self.streak is None else self.streak

    @cached_property
    def scored(self) -> Ints:
        """The rows that directly follow two observed rounds."""
        return np.flatnonzero(self._streak >= FIRST_SCORED_STEP)

    @property
    def rewards(self) -> Floats:
        """Each row's payoff, for the rules that need it."""
        assert self.reward is not None
        return self.reward

    @cached_property
    def distinct_rewards(self) -> tuple[Floats, Ints]:
        """The payoffs that occur, and each row's index among them, packed."""
        payoffs, index = np.unique(self.rewards.round(12), return_inverse=True)
        return payoffs, self.chains.pack_codes(index, idle=0)

    @cached_property
    def chains(self) -> Chains:
        """The layout that puts one series in each vector lane."""
        return Chains.of(np.diff(np.flatnonzero(self.steps == 0), append=len(self.steps)))

    def scale(self, weights: Floats | float) -> Floats:
        """The factor of each row's error, given the weights of the scored decisions."""
        scale = np.zeros(len(self.steps))
        scale[self.scored] = np.sqrt(weights)
        return scale

    @cached_property
    def situations(self) -> tuple[Floats, Ints]:
        """The pairs (own, others) that occur, and the index of each row's previous round."""
        pairs, index = np.unique(np.roll(self.own + 1j * self.others, 1), return_inverse=True)
        return np.column_stack([pairs.real, pairs.imag]), index

    @cached_property
    def levels(self) -> Ints:
        """Each contribution's nearest level."""
        return np.rint(self.own * (self.n_levels - 1)).astype(np.int64)

    @cached_property
    def tried(self) -> tuple[Ints, Ints, Ints]:
        """Per row: its level's place among those tried, and how many were and were not tried yet."""
        start = np.arange(len(self.steps)) - self.steps
        _, first, which = np.unique(
            start * self.n_levels + self.levels, return_index=True, return_inverse=True
        )
        is_new = first[which] == np.arange(len(start))
        before = np.cumsum(is_new) - is_new
        n_tried = before - before[start]
        return n_tried[first[which]], n_tried, self.n_levels - n_tried

    def direction(self, threshold: float | None) -> Floats:
        """Packed: +1 for at least `threshold`, else −1. None means the own last action."""
        if threshold not in self._directions:
            reference = np.roll(self.own, 1) if threshold is None else threshold
            sign = np.where(self.own >= reference - _EDGE_GUARD, 1.0, -1.0)
            sign = sign * (self._streak > 0) if threshold is None else sign
            self._directions[threshold] = self.chains.pack(sign[:, None], 0.0)
        return self._directions[threshold]


def is_scored(panel: Panel) -> Flags:
    """Which rows the rules are judged on: those that directly follow two observed rounds."""
    return panel.streak >= FIRST_SCORED_STEP


def is_binary(panel: Panel) -> bool:
    """Whether every contribution is all or nothing."""
    return bool(np.isin(panel.own, (0, 1)).all())
