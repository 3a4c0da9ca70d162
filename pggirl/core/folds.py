"""Splits of a panel into training and test sets."""

import numpy as np
import pandas as pd

from pggirl.core import require
from pggirl.core.arrays import Ints
from pggirl.core.errors import DataError
from pggirl.core.panel import Panel

N_STRATA = 3


def assign_folds(panel: Panel, n_folds: int, by: str, rng: np.random.Generator) -> Ints:
    """A fold for each series, stratified on terciles of mean contribution.

    `by="group"` keeps matching groups whole where they are known. `by="participant"` splits them,
    as the paper does. With fewer units than folds, each unit is a fold.
    """
    require.integer("n_folds", n_folds, 2)
    require.choice("by", by, ("group", "participant"))
    units = panel.units if by == "group" else pd.factorize(panel.participants)[0]
    n_units = units.max() + 1
    if n_units < 2:
        raise DataError(
            f"Cross-validation needs at least two units to split by {by}, and this panel has one. "
            + ('Use by="participant".' if by == "group" else "Add participants.")
        )
    means = (np.bincount(units, panel.mean_own) / np.bincount(units)).round(12)
    stratum = np.argsort(np.argsort(means, kind="stable")) * N_STRATA // n_units
    # Dealing shuffled strata out in turn balances both the strata and the sizes of the folds.
    dealt = np.lexsort([rng.permutation(n_units), stratum])
    return (np.argsort(dealt) % n_folds)[units]


def honest_split(panel: Panel) -> str:
    """What to hold out: matching groups, unless everyone is in the same one."""
    return "group" if panel.units.max() > 0 else "participant"


def at_most(panel: Panel, count: int, seed: int) -> Panel:
    """A random sample of about `count` series: whole matching groups, unless those are huge."""
    if len(panel) <= count:
        return panel
    units = panel.units if np.bincount(panel.units).max() <= count // 10 else np.arange(len(panel))
    order = np.random.default_rng(seed).permutation(units.max() + 1)
    return panel.take(np.isin(units, order[np.cumsum(np.bincount(units)[order]) <= count]))


def resample_counts(units: Ints, seed: int) -> Ints:
    """How often each entry is drawn when its units are resampled with replacement."""
    n_units = units.max() + 1
    return np.bincount(
        np.random.default_rng(seed).integers(n_units, size=n_units), minlength=n_units
    )[units]
