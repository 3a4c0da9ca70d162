"""A part of a panel, for fits that would take too long on all of it."""

import numpy as np

from pggirl.core import Panel


def at_most(panel: Panel, count: int, seed: int) -> Panel:
    """A random sample of about `count` series: whole matching groups, unless those are huge."""
    if len(panel) <= count:
        return panel
    units = panel.units if np.bincount(panel.units).max() <= count // 10 else np.arange(len(panel))
    order = np.random.default_rng(seed).permutation(units.max() + 1)
    return panel.take(np.isin(units, order[np.cumsum(np.bincount(units)[order]) <= count]))
