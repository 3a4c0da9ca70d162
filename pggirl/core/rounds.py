"""Means that allow for the round, so that missing the late, low rounds does not raise them."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pggirl.core.arrays import Floats
from pggirl.core.panel import Panel


def expected_paths(panel: Panel, values: Floats, by: ArrayLike | None = None) -> Floats:
    """One value per row as (series, steps), with a fitted value at each step that is missing.

    That is the person's effect plus the round's, by least squares among those with the same
    horizon and label in `by`. It serves to take means, and may lie outside the values' range.
    Steps after the end of a game are NaN.

    >>> panel = Panel(pd.DataFrame({
    ...     "participant": [1, 1, 2], "round": [1, 2, 1], "own": [0.5, 0.2, 0.9], "others": 0
    ... }))
    >>> expected_paths(panel, panel.own).round(9)
    array([[0.5, 0.2],
           [0.9, 0.6]])
    """
    paths, horizons = panel.grid(values), panel.horizons
    alike = pd.DataFrame({"horizon": horizons, "by": 0 if by is None else np.asarray(by)})
    for (horizon, _), rows in alike.groupby(["horizon", "by"]).indices.items():
        block = paths[rows, :horizon]
        if not (seen := np.isfinite(block)).all():
            paths[rows, :horizon] = np.where(seen, block, _two_way_fit(block))
    return paths


def whole_paths(panel: Panel, shares: Floats, by: ArrayLike | None = None) -> Floats:
    """`expected_paths`, with no estimate of a share below nothing or above all."""
    return expected_paths(panel, shares, by).clip(min(0, shares.min()), max(1, shares.max()))


def game_means(panel: Panel, shares: Floats, by: ArrayLike | None = None) -> Floats:
    """Each series' mean over its whole game, rounded so that means equal in tokens tie exactly."""
    return np.nanmean(whole_paths(panel, shares, by), axis=1).round(12)


def _two_way_fit(block: Floats) -> Floats:
    seen, values = 1.0 * np.isfinite(block), np.nan_to_num(block)
    weights = seen / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    means = (weights * values).sum(axis=1, keepdims=True)
    # The round effects' normal equations, with the people's effects swept out.
    system = np.diag(seen.sum(axis=0)) - seen.T @ weights
    by_round = np.linalg.lstsq(system, (values - seen * means).sum(axis=0), rcond=1e-10)[0]
    return means - weights @ by_round[:, None] + by_round
