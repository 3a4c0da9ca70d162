"""Conditional cooperation as a pattern in play, whatever rule produced it."""

import numpy as np
import pandas as pd
from scipy import stats

from pggirl.core import Floats, Panel
from pggirl.core.describe import Estimate, clustered_mean
from pggirl.learning.history import is_scored

FEWEST_DECISIONS = 10
_SINGULAR = 1e-10


def scored_decisions(panel: Panel) -> pd.DataFrame:
    """The scored decisions, with the round before, the earlier own mean and the independent unit."""
    so_far = pd.Series(panel.own).groupby(panel.owner)
    columns = {
        "own": panel.own,
        "own_lag": panel.lag(panel.own),
        "own_mean": panel.lag((so_far.cumsum() / (so_far.cumcount() + 1)).to_numpy()),
        "gave_much": panel.lag(panel.own) > 0.5,
        "others_lag": panel.lag(panel.others),
        "unit": panel.units[panel.owner],
    }
    return pd.DataFrame(columns)[is_scored(panel)]


def response_curves(panel: Panel, values: Floats | None = None, n_bins: int = 6) -> pd.DataFrame:
    """Mean contribution, or mean of `values`, by the others' last mean and the own last action."""
    frame = scored_decisions(panel)
    frame = frame.assign(own=frame["own"] if values is None else values)
    frame["others"] = np.rint(frame["others_lag"] * n_bins) / n_bins
    rows = [
        (*cell, *clustered_mean(part["own"].to_numpy(), part["unit"].to_numpy()))
        for cell, part in frame.groupby(["gave_much", "others"])
        if len(part) >= FEWEST_DECISIONS
    ]
    return pd.DataFrame(rows, columns=["gave_much", "others", "mean", "low", "high"])


def moodiness(panel: Panel) -> dict[str, Estimate]:
    """Least-squares summaries of the response curves, with intervals by matching group.

    `slope` is that on the others' last mean. After giving more than half oneself, the line is
    higher by `level` (at an others' mean of one half) and steeper by `steeper`.
    """
    frame = scored_decisions(panel)
    others, much = frame["others_lag"].to_numpy() - 0.5, frame["gave_much"].to_numpy(float)
    design = np.column_stack([np.ones(len(frame)), others, much, much * others])
    plain, moody = (_regress(design[:, :p], frame) for p in (2, 4))
    return {"slope": plain[1], "level": moody[2], "steeper": moody[3]}


def _regress(x: Floats, frame: pd.DataFrame) -> list[Estimate]:
    """Least squares with jackknife errors, since a sandwich is too narrow for few units."""
    y, units = frame["own"].to_numpy(), pd.factorize(frame["unit"])[0]
    coef, n_units = np.linalg.lstsq(x, y)[0], units.max(initial=0) + 1
    xx, xy = np.zeros((n_units, len(coef), len(coef))), np.zeros((n_units, len(coef)))
    np.add.at(xx, units, x[:, :, None] * x[:, None, :])
    np.add.at(xy, units, x * y[:, None])
    rest = xx.sum(axis=0) - xx
    inverse = np.linalg.pinv(rest, _SINGULAR, hermitian=True)
    without = np.einsum("uij,uj->ui", inverse, xy.sum(axis=0) - xy)
    errors = np.sqrt(((without - coef) ** 2).sum(axis=0) * (n_units - 1) / n_units)
    # What rests on a single unit has no interval.
    identified = np.isclose(np.einsum("uij,uji->ui", inverse, rest), 1).all(axis=0)
    margins = np.where(identified, stats.t.ppf(0.975, max(1, n_units - 1)) * errors, np.inf)
    return [Estimate(b, b - margin, b + margin) for b, margin in zip(coef, margins, strict=True)]
