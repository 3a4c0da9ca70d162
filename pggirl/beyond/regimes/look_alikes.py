"""Players without a hidden state, whose rule has no assumed form."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from pggirl.beyond.forecasts import discounted
from pggirl.core import Floats, Panel
from pggirl.core.estimator import Estimator

# Equal situations are many. Without this noise, the first ids would always be the nearest.
_JITTER = 1e-6


@dataclass(eq=False, repr=False)
class LookAlikes(Estimator):
    """Each choice copies a real one, drawn from the `n_neighbours` that followed a like situation.

    A situation is the last round's own and others' shares, the time, and the own mean so far.
    """

    n_neighbours: int = 25

    def fit(self, panel: Panel, y: None = None) -> Self:
        """Remember every choice that followed an observed round."""
        later = np.flatnonzero(panel.streak > 0)
        situations = _situations(panel, panel.own)[later - 1]
        apart = np.random.default_rng(0).normal(situations, _JITTER)
        self.tree_ = KDTree(apart, leafsize=32, balanced_tree=False)  # quicker among such clumps
        self.choices_ = panel.own[later]
        return self

    def sample(self, panel: Panel, random_state: int | None = 0) -> Panel:
        """Replay `panel` from its real first choices, while the others play as they did."""
        rng, own = np.random.default_rng(random_state), panel.own.copy()
        count, steps = min(self.n_neighbours, self.tree_.n), panel.steps * (panel.streak > 0)
        for step in np.unique(steps[steps > 0]):
            rows = np.flatnonzero(steps == step)
            nearest = self.tree_.query(_situations(panel, own)[rows - 1], range(1, count + 1))[1]
            copied = nearest[range(len(rows)), rng.integers(count, size=len(rows))]
            own[rows] = self.choices_[copied]
        return panel.assign(own=own, simulated=True)


def _situations(panel: Panel, own: Floats) -> Floats:
    total, count = discounted(np.column_stack([own, np.ones(len(own))]), panel.lengths, 1).T
    time = panel.steps / panel.horizons[panel.owner]
    return np.column_stack([own, panel.others, time, total / count])
