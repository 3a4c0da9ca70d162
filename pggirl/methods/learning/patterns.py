"""Conditional cooperation as a pattern in play, whatever rule produced it."""

import numpy as np
import pandas as pd
from scipy import stats

from pggirl.core.arrays import Floats
from pggirl.core.panel import Panel
from pggirl.methods import inference
from pggirl.methods.describe import Estimate, clustered_mean
from pggirl.methods.learning.history import FIRST_SCORED_STEP

FEWEST_DECISIONS = 10


def scored_decisions(panel: Panel) -> pd.DataFrame:
    """Rounds 3 to T, with the round before and the independent unit."""
    columns = {
        "own": panel.own,
        "gave_much": np.roll(panel.own, 1) > 0.5,
        "others_lag": np.roll(panel.others, 1),
        "unit": np.repeat(panel.units, panel.lengths),
    }
    return pd.DataFrame(columns)[panel.steps >= FIRST_SCORED_STEP]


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
    y, units = frame["own"].to_numpy(), frame["unit"].to_numpy()
    coef = np.linalg.lstsq(x, y)[0]
    errors = inference.sandwich_errors(
        x.T @ x, x * (y - x @ coef)[:, None], units, np.eye(len(coef))
    )
    margins = stats.t.ppf(0.975, max(1, len(set(units)) - 1)) * errors
    return [Estimate(b, b - margin, b + margin) for b, margin in zip(coef, margins, strict=True)]
