"""Standard errors and intervals of estimates."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from pggirl.core.arrays import Floats, Ints
from pggirl.core.panel import Panel

# With fewer matching groups than this, errors that are clustered on them are themselves too noisy.
FEWEST_CLUSTERS = 20
FEWEST_UNITS, FEWEST_RESAMPLES = 5, 39
_STEP = 1e-5
# Less curvature than this, in log-likelihood per squared unit, pins nothing down.
_FLAT = 1e-3


def independent_units(panel: Panel) -> tuple[Ints, str]:
    """What to cluster errors on, and its name."""
    if panel.matching_group is not None and panel.units.max() + 1 >= FEWEST_CLUSTERS:
        return panel.units, "matching group"
    return pd.factorize(panel.participants)[0], "participant"


def jacobian(function: Callable[[Floats], Floats], point: Floats) -> Floats:
    """Central differences, shape (outputs, inputs)."""
    rises = [function(point + h) - function(point - h) for h in _STEP * np.eye(len(point))]
    return np.column_stack(rises) / (2 * _STEP)


def sandwich_errors(information: Floats, scores: Floats, units: Ints, transform: Floats) -> Floats:
    """Cluster-robust errors of functions of the estimates, whose Jacobian is `transform`.

    `scores` has one row per entry of `units`. What the data do not pin down gets an infinite error.
    """
    curvature, axes = np.linalg.eigh((information + information.T) / 2)
    firm = curvature > _FLAT
    inverse = (axes[:, firm] / curvature[firm]) @ axes[:, firm].T
    by_unit = pd.DataFrame(scores).groupby(units).sum().to_numpy()
    if len(by_unit) < 2:
        return np.full(len(transform), np.inf)
    influence = (by_unit - by_unit.mean(axis=0)) @ inverse @ transform.T
    errors = np.sqrt((influence**2).sum(axis=0) * len(by_unit) / (len(by_unit) - 1))
    loose = np.linalg.norm(transform @ axes[:, ~firm], axis=1)
    return np.where(loose > 0.05 * np.linalg.norm(transform, axis=1), np.inf, errors)


def bootstrap_interval(draws: ArrayLike, n_units: int) -> Floats:
    """The two ends of a 95% interval, for each column of B resamples of `n_units` units.

    The percentiles lie at ranks 0.025 (B + 1) and 0.975 (B + 1). Below 39 resamples there are no such
    ranks, and the draws are taken as normal. The ends behave like a z interval whose variance divides
    by n, so they are stretched to the width of a t interval. Clip them to any bounds. Fewer than five
    units would cover too rarely, and give NaN.

    >>> bootstrap_interval(np.arange(1, 200), n_units=5).round()
    array([-50., 250.])
    """
    draws, levels = np.asarray(draws, float), [0.025, 0.5, 0.975]
    ends = np.quantile(draws, levels, axis=0, method="weibull")
    if (b := len(draws)) < FEWEST_RESAMPLES:
        spread = draws.std(axis=0) * np.sqrt((b + 1) / (b - 1))  # of a further draw
        ends = draws.mean(axis=0) + np.multiply.outer(stats.t.ppf(levels, b - 1), spread)
    freedom = n_units - 1 if n_units >= FEWEST_UNITS else np.nan
    stretch = stats.t.ppf(0.975, freedom) / stats.norm.ppf(0.975) * np.sqrt(n_units / freedom)
    return ends[1] + stretch * (ends[::2] - ends[1])
