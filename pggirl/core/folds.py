"""Splits of a panel into training and test sets."""

import numpy as np
import pandas as pd

from pggirl.core import DataError, Flags, Ints, Panel, require

N_STRATA = 3


def splits(
    panel: Panel, n_folds: int = 5, random_state: int | None = 0, by: str | None = None
) -> list[Flags]:
    """The series that each fold holds out, stratified on terciles of mean contribution.

    `by="group"` keeps matching groups whole. `by="participant"` splits them, as the paper does. By
    default groups are kept, unless there is only one. With fewer units than folds, each is a fold.
    """
    require.panel(panel)
    require.integer("n_folds", n_folds, 2)
    if by is not None:
        require.choice("by", by, ("group", "participant"))
    units = independent(panel) if by is None else panel.units
    units = pd.factorize(panel.participants)[0] if by == "participant" else units
    if (n_units := units.max() + 1) < 2:
        raise DataError(
            "Cross-validation needs at least two units to split, and this panel has one. "
            + ('Use by="participant".' if by == "group" else "Add participants.")
        )
    means = (np.bincount(units, panel.mean_own) / np.bincount(units)).round(12)
    stratum = np.argsort(np.argsort(means, kind="stable")) * N_STRATA // n_units
    # Dealing shuffled strata out in turn balances both the strata and the sizes of the folds.
    dealt = np.lexsort([np.random.default_rng(random_state).permutation(n_units), stratum])
    folds = (np.argsort(dealt) % n_folds)[units]
    return [folds == fold for fold in range(folds.max() + 1)]


def independent(panel: Panel) -> Ints:
    """Codes of the matching groups, or of the people if everyone is in the same one."""
    return panel.units if panel.units.max() > 0 else pd.factorize(panel.participants)[0]


def resample_counts(units: Ints, seed: int) -> Ints:
    """How often each entry is drawn when its units are resampled with replacement."""
    n_units = units.max() + 1
    drawn = np.random.default_rng(seed).integers(n_units, size=n_units)
    return np.bincount(drawn, minlength=n_units)[units]
