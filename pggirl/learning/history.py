"""Play as the learning rules see it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pggirl.compiled.chains import Chains
from pggirl.core import DataError, Flags, Floats, Ints, Panel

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
        """One series in each vector lane, beside others who tried about as many levels."""
        firsts = np.flatnonzero(self.steps == 0)
        lengths = np.diff(firsts, append=len(self.steps))
        variety = np.maximum.reduceat(self._places, firsts)
        rows = np.argsort(np.repeat(variety, lengths), kind="stable")
        return Chains.of(lengths[np.argsort(variety, kind="stable")], np.argsort(rows))

    @cached_property
    def situations(self) -> tuple[Floats, Ints]:
        """The pairs (own, others) that occur, and the index of each row's previous round."""
        pairs, index = np.unique(np.roll(self.own + 1j * self.others, 1), return_inverse=True)
        return np.column_stack([pairs.real, pairs.imag]), index

    @cached_property
    def first_alike(self) -> Ints:
        """For each scored decision, the first with the same situation and the same choice."""
        pairs = (self.situations[1] + 1j * self.own)[self.scored]
        _, first, which = np.unique(pairs, return_index=True, return_inverse=True)
        return first[which]

    @cached_property
    def levels(self) -> Ints:
        """Each contribution's nearest level."""
        return np.rint(self.own * (self.n_levels - 1)).astype(np.int64)

    @cached_property
    def choices(self) -> tuple[Floats, Ints]:
        """Packed: each row's level as a share, with its payoff; and its place among those tried."""
        shares = np.column_stack([self.levels / (self.n_levels - 1), self.rewards])
        return self.chains.pack(shares, 0.0), self.chains.pack_codes(self._places, idle=0)

    @cached_property
    def _places(self) -> Ints:
        start = np.arange(len(self.steps)) - self.steps
        pair = pd.factorize(start * self.n_levels + self.levels)[0]  # numbered as they appear
        return pair - pair[start]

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
