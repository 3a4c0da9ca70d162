"""Descriptive statistics of a panel, with intervals that respect matching groups."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from pggirl.core.arrays import Floats, Ints
from pggirl.core.errors import DataError
from pggirl.core.panel import Panel

_SINGULAR = 1e-10
MOST_LEVELS = 21


class Estimate(NamedTuple):
    """A value with its 95% interval, which is infinite if there is only one independent unit."""

    value: float
    low: float
    high: float

    def minus(self, other: "Estimate") -> "Estimate":
        """The difference from an independent estimate; the margins add in squares."""
        difference = self.value - other.value
        margin = float(np.hypot(self.high - self.value, other.high - other.value))
        return Estimate(difference, difference - margin, difference + margin)

    def __format__(self, spec: str) -> str:
        if np.isnan(self.value):
            return "(not identified)"
        if not np.isfinite(self.low):
            return f"{self.value:{spec}} (no interval)"
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def clustered_error(values: Floats, units: Ints) -> float:
    """Standard error of a mean when values from the same unit may be dependent."""
    residuals = np.bincount(pd.factorize(units)[0], values - values.mean())
    n_units = len(residuals)
    if n_units < 2:
        return np.inf
    return float(np.sqrt((residuals**2).sum() * n_units / (n_units - 1)) / len(values))


def clustered_mean(values: ArrayLike, units: ArrayLike) -> Estimate:
    """The mean, with a t interval that lets values of the same unit depend on each other."""
    values, units = np.asarray(values, dtype=float), np.asarray(units)
    mean, freedom = float(values.mean()), max(1, len(np.unique(units)) - 1)
    margin = float(stats.t.ppf(0.975, freedom)) * clustered_error(values, units)
    return Estimate(mean, mean - margin, mean + margin)


def jackknife_regression(y: ArrayLike, x: pd.DataFrame, units: ArrayLike) -> dict[str, Estimate]:
    """Least squares on the columns of `x`, with intervals from leaving out one unit at a time.

    A `constant` is added, unless the columns hold one or add up to one. A sandwich would be too
    narrow for few units. What rests on a single unit has no interval.
    """
    x, ones = pd.DataFrame(x).astype(float), np.ones(len(x))
    if x.isna().any(axis=None) or not np.shape(y) == np.shape(units) == (len(x),):
        raise DataError("y, x and units need the same rows. Leave out those where x is missing.")
    if not np.allclose(x @ np.linalg.lstsq(x, ones)[0], ones):
        x["constant"] = ones
    y, design, units = np.asarray(y, float), x.to_numpy(float), pd.factorize(np.asarray(units))[0]
    members = [(design[units == unit], y[units == unit]) for unit in np.unique(units)]
    xx, xy = np.array([a.T @ a for a, _ in members]), np.array([a.T @ b for a, b in members])
    coef, rest, n = np.linalg.lstsq(design, y)[0], xx.sum(axis=0) - xx, len(members)
    inverse = np.linalg.pinv(rest, _SINGULAR, hermitian=True)
    without = np.einsum("uij,uj->ui", inverse, xy.sum(axis=0) - xy)
    errors = np.sqrt(((without - coef) ** 2).sum(axis=0) * (n - 1) / n)
    identified = np.isclose(np.einsum("uij,uji->ui", inverse, rest), 1).all(axis=0)
    margins = np.where(identified, stats.t.ppf(0.975, max(1, n - 1)) * errors, np.inf)
    return dict(zip(x, map(Estimate, coef, coef - margins, coef + margins), strict=True))


def contribution_levels(panel: Panel) -> int:
    """One level per token; 21 if the endowment is unknown, larger than 20, or not one integer."""
    endowment = panel.endowment
    if endowment is None or np.ptp(endowment) or endowment[0] % 1 or endowment[0] >= MOST_LEVELS:
        return MOST_LEVELS
    return int(endowment[0]) + 1
