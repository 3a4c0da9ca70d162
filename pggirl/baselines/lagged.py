"""Each decision beside what the player knew when making it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pggirl.core import DataError, Flags, Floats, Ints, Panel, require


@dataclass(frozen=True)
class Lagged:
    """The rounds that directly follow an observed one. A series may have none."""

    own: Floats
    own_lag: Floats
    others_lag: Floats
    step: Floats  # rounds since the game's first
    series: Ints
    counts: Ints  # decisions of each series

    @classmethod
    def of(cls, panel: Panel, least_rounds: int = 2) -> "Lagged":
        """The decisions, if every game has at least `least_rounds` rounds."""
        require.panel(panel)
        if (short := panel.horizons < least_rounds).any():
            raise DataError(
                f"This model needs games of at least {least_rounds} rounds, and {short.sum()} "
                "series are from shorter ones. Leave them out with panel.take(panel.horizons >= "
                f"{least_rounds})."
            )
        now, own = np.flatnonzero(panel.streak > 0), panel.own
        step, series = panel.steps[now].astype(float), panel.owner[now]
        return cls(own[now], own[now - 1], panel.others[now - 1], step, series, panel.n_decisions)

    @cached_property
    def starts(self) -> Ints:
        """Each series' first decision."""
        return np.cumsum(self.counts) - self.counts

    @property
    def varies(self) -> Flags:
        """Whose decisions are not all the same."""
        return self.totals(np.abs(self.own - self.own[self.starts[self.series]])) > 0

    def regressors(self, time: Floats) -> Floats:
        """A constant, the others' lag, the own lag and `time`, one row per decision."""
        return np.column_stack([np.ones_like(self.own), self.others_lag, self.own_lag, time])

    def totals(self, values: Floats) -> Floats:
        """Sum over each series' decisions, which is zero if there are none."""
        sums, some = np.zeros((len(self.counts), *values.shape[1:])), self.counts > 0
        sums[some] = np.add.reduceat(values, self.starts[some])
        return sums
