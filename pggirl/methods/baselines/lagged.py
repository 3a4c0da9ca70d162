"""Each decision beside what the player knew when making it."""

from dataclasses import dataclass

import numpy as np

from pggirl.core.arrays import Floats, Ints
from pggirl.core.errors import DataError
from pggirl.core.panel import Panel, require_panel


@dataclass(frozen=True)
class Lagged:
    """Rounds 2 to T of every series."""

    own: Floats
    own_lag: Floats
    others_lag: Floats
    step: Floats  # rounds since the first
    series: Ints
    starts: Ints  # first decision of each series

    @classmethod
    def of(cls, panel: Panel, least_rounds: int = 2) -> "Lagged":
        """The decisions, if every series has at least `least_rounds` rounds."""
        require_panel(panel)
        if (short := panel.lengths < least_rounds).any():
            raise DataError(
                f"This model needs games of at least {least_rounds} rounds, and {short.sum()} "
                "series are shorter. Leave them out with panel.take(panel.lengths >= "
                f"{least_rounds})."
            )
        now = np.flatnonzero(panel.steps > 0)
        counts, own = panel.lengths - 1, panel.own
        series = np.repeat(np.arange(len(panel)), counts)
        step = panel.steps[now].astype(float)
        return cls(
            own[now], own[now - 1], panel.others[now - 1], step, series, np.cumsum(counts) - counts
        )

    def totals(self, values: Floats) -> Floats:
        """Sum over each series' decisions."""
        return np.add.reduceat(values, self.starts)


def is_constant(panel: Panel) -> np.ndarray:
    """Which series never change their contribution after the first round."""
    return np.array([not np.ptp(own[1:]) for own in panel.split(panel.own)])
