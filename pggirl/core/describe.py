"""Descriptive statistics of a panel, with intervals that respect matching groups."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from pggirl.core.arrays import Floats, Ints
from pggirl.core.errors import DataError
from pggirl.core.panel import Panel

MOST_LEVELS = 21
_ROUNDED_SHARE, _STRAY_FRACTIONS = 0.006, 0.02


class Estimate(NamedTuple):
    """A value with its 95% interval, which is infinite if there is only one independent unit."""

    value: float
    low: float
    high: float

    def minus(self, other: "Estimate") -> "Estimate":
        """The difference from an independent estimate; each side's margins add in squares."""
        difference = self.value - other.value
        below = float(np.hypot(self.value - self.low, other.high - other.value))
        above = float(np.hypot(self.high - self.value, other.value - other.low))
        return Estimate(difference, difference - below, difference + above)

    def __format__(self, spec: str) -> str:
        if np.isnan(self.value):
            return "(not identified)"
        if not np.isfinite(self.low):
            return f"{self.value:{spec}} (no interval)"
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def clustered_error(values: Floats, units: Ints) -> float:
    """Standard error of a mean when values from the same unit may be dependent.

    A large unit pulls the mean towards itself, so its residual is scaled up for that.
    """
    codes = pd.factorize(units)[0]
    residuals, weights = np.bincount(codes, values - values.mean()), np.bincount(codes) / len(codes)
    if len(residuals) < 2:
        return np.inf
    return float(np.sqrt((residuals**2 / (1 - weights)).sum()) / len(values))


def clustered_mean(values: ArrayLike, units: ArrayLike) -> Estimate:
    """The mean, with a t interval that lets values of the same unit depend on each other."""
    values, units = np.asarray(values, dtype=float), np.asarray(units)
    if values.shape != units.shape or pd.isna(units).any():
        raise DataError("Give a unit for each value. For a panel's rows: panel.units[panel.owner].")
    mean, error = float(values.mean()), clustered_error(values, units)
    margin = error if np.isinf(error) else float(stats.t.ppf(0.975, _freedom(units))) * error
    return Estimate(mean, mean - margin, mean + margin)


def _freedom(units: Ints) -> float:
    """Satterthwaite's degrees for that error: one less than the units, or fewer if their sizes differ."""
    weights = np.bincount(pd.factorize(units)[0]) / len(units)
    overlaps = weights**2 / (1 - weights)
    return 1 / (weights @ weights + overlaps.sum() ** 2 - overlaps @ overlaps)


def contribution_levels(panel: Panel) -> int:
    """One level per token, if people give whole tokens of one endowment up to 20; else 21."""
    whole = panel.endowment
    if whole is None or np.ptp(whole) or whole[0] % 1 or whole[0] >= MOST_LEVELS:
        return MOST_LEVELS
    fractions = abs(panel.own - np.rint(panel.own * whole) / whole) > _ROUNDED_SHARE
    return MOST_LEVELS if fractions.mean() > _STRAY_FRACTIONS else int(whole[0]) + 1
