"""Play as the learning rules see it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from pggirl.core.arrays import Floats, Ints
from pggirl.core.errors import DataError, require_number
from pggirl.core.panel import Panel, require_panel
from pggirl.core.payoffs import public_goods_payoff
from pggirl.methods.chains import Chains

# Directional learning needs two earlier rounds, and all rules are scored on the same ones.
FIRST_SCORED_STEP = 2
_EDGE_GUARD = 1e-9


@dataclass(frozen=True)
class History:
    """One entry per row of a panel. Payoffs are in units of the endowment."""

    own: Floats
    others: Floats
    steps: Ints
    reward: Floats | None
    n_levels: int
    binary: bool
    _directions: dict[float | None, Floats] = field(default_factory=dict, repr=False)

    @classmethod
    def of(
        cls,
        panel: Panel,
        binary: bool,
        n_levels: int,
        mpcr: float | None = None,
        group_size: float | None = None,
    ) -> Self:
        """`mpcr` and `group_size` take the place of the panel's own."""
        require_panel(panel)
        if panel.lengths.max() <= FIRST_SCORED_STEP or panel.n_observations < 4:
            raise DataError(
                "Learning models need games of at least 3 rounds, since they are scored from the "
                f"third round on. The longest here has {panel.lengths.max()}."
            )
        if binary and not is_binary(panel):
            raise DataError(
                "The prisoner's dilemma models need choices of 0 or 1, and these contributions lie "
                'in between. Use game="pgg".'
            )
        for name, value, least in [("mpcr", mpcr, 0), ("group_size", group_size, 2)]:
            if value is not None:
                require_number(name, value, least)
        rate = panel.mpcr if mpcr is None else mpcr
        size = panel.group_size if group_size is None else group_size
        reward = (
            None
            if rate is None or size is None
            else public_goods_payoff(panel.own, panel.others, rate, size)
        )
        return cls(panel.own, panel.others, panel.steps, reward, 2 if binary else n_levels, binary)

    @cached_property
    def scored(self) -> Ints:
        """The rows from each series' third round on."""
        return np.flatnonzero(self.steps >= FIRST_SCORED_STEP)

    @cached_property
    def rewards(self) -> Floats:
        """Each row's payoff, for the rules that need it."""
        if self.reward is None:
            raise DataError(
                "This model learns from payoffs, which need the MPCR and the group size. Give "
                "mpcr= and group_size= (--mpcr and --group-size on the command line)."
            )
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
    def tried(self) -> tuple[Ints, Ints]:
        """Per row: its level's place among those that the player has tried, and how many came before."""
        start = np.arange(len(self.steps)) - self.steps
        _, first, which = np.unique(
            start * self.n_levels + self.levels, return_index=True, return_inverse=True
        )
        is_new = first[which] == np.arange(len(start))
        before = np.cumsum(is_new) - is_new
        n_tried = before - before[start]
        return n_tried[first[which]], n_tried

    def direction(self, threshold: float | None) -> Floats:
        """Packed: +1 for at least `threshold`, else −1. None means the own last action."""
        if threshold not in self._directions:
            reference = np.roll(self.own, 1) if threshold is None else threshold
            sign = np.where(self.own >= reference - _EDGE_GUARD, 1.0, -1.0)
            sign = sign * (self.steps > 0) if threshold is None else sign
            self._directions[threshold] = self.chains.pack(sign[:, None], 0.0)
        return self._directions[threshold]


def is_binary(panel: Panel) -> bool:
    """Whether every contribution is all or nothing."""
    return bool(np.isin(panel.own, (0, 1)).all())
