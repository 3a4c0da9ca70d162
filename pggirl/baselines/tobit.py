"""The parts of a two-limit Tobit that the mixtures share."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pggirl.compiled.functions import normal
from pggirl.core import Floats, Ints

_OPEN = 40.0  # so many standard deviations stand in for an open end


def situations(rows: Floats, series: Ints, n_series: int) -> tuple[Floats, Ints, csr_array]:
    """The distinct rows, which of them each decision is, and how often each series meets each."""
    # As `np.unique(rows, axis=0)` would, in a tenth of its time.
    which = pd.DataFrame(rows).groupby(list(range(rows.shape[1]))).ngroup().to_numpy()
    distinct = rows[np.unique(which, return_index=True)[1]]
    shape = (n_series, len(distinct))
    return distinct, which, csr_array((np.ones(len(series)), (series, which)), shape=shape)


def edges(level: Floats, n_levels: int) -> Floats:
    """The two ends of the shares that round to each level, stacked on a new first axis."""
    return np.array([level - 0.5, level + 0.5]) / (n_levels - 1)


def interval(
    level: Floats, n_levels: int, mean: Floats, sigma: Floats
) -> tuple[Floats, Floats, Floats]:
    """The probability that a normal aim, cut to [0, 1], rounds to `level`.

    Also both ends in standard deviations, and the standard normal density at them.
    """
    low, high = edges(level, n_levels)
    z = np.array(
        [
            np.where(level == 0, -_OPEN, (low - mean) / sigma),
            np.where(level == n_levels - 1, _OPEN, (high - mean) / sigma),
        ]
    )
    below, density = (each.reshape(z.shape) for each in normal(z.ravel()))
    return below[1] - below[0], z, density
