"""The replay test: is a statistic larger than players who follow a null would make it?"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pggirl.beyond.forecasts import fitted
from pggirl.core import DataError, Floats, Panel, ParameterError, map_tasks, require, spawn_seeds
from pggirl.core.bins import centres, to_bins
from pggirl.hiql.estimator import HIQL

_TIE = 1e-6


def replay_test(
    statistic: Callable[[Panel], float],
    panel: Panel,
    nulls: Mapping[str, Any],
    *,
    designs: ArrayLike | None = None,
    n_simulations: int = 99,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Fit each null, let it replay the panel, and rank the real statistic among the replayed ones.

    The others play as they really did. `p` is never below ``1 / (n_simulations + 1)``. Rejecting
    one null is no evidence against the others. Our nulls play the centres of bins, so the real
    choices are moved there too.

    Parameters
    ----------
    nulls : unfitted models with `fit` and `sample`, by name
    designs : a column's name, or one label per series
        Each design gets its own fits and replays. The rows for "all" test the sum over designs.

    Returns
    -------
    DataFrame with one row per `design` and `null`: the statistic as `ratio`, the `low`, `median` and
    `high` of its replays, and `p`.
    """
    require.panel(panel)
    require.integer("n_simulations", n_simulations, 1)
    require.kind("nulls", nulls, Mapping)
    if unfit := [name for name, null in nulls.items() if not hasattr(null, "sample")]:
        raise ParameterError(f"The null {unfit[0]} cannot replay a panel. Use HIQL or Habits.")
    parts = panel.by(designs)
    seeds = [random_state] if designs is None else spawn_seeds(random_state, len(parts))

    def values(part: Panel, seed: int | None) -> Floats:
        """Shape (nulls, 1 + replays), with the real value first."""
        truths = [fitted(null, part) for null in nulls.values()]
        replays = map_tasks(
            lambda each: [statistic(truth.sample(part, each)) for truth in truths],
            spawn_seeds(seed, n_simulations),
        )
        table = np.transpose([[statistic(_binned(part, truth)) for truth in truths], *replays])
        if np.isnan(table).any():
            raise DataError(
                "The statistic is NaN in the panel or a replay. Make it a number in all."
            )
        return table

    found = dict(zip(parts, map(values, parts.values(), seeds), strict=True))
    tested = [("all", np.sum(list(found.values()), axis=0)), *found.items()]
    return pd.DataFrame(
        [
            (design, null, row[0], *np.quantile(row[1:], [0, 0.5, 1]), np.mean(row > row[0] - _TIE))
            for design, table in (tested if len(parts) > 1 else tested[:1])
            for null, row in zip(nulls, table, strict=True)
        ],
        columns=["design", "null", "ratio", "low", "median", "high", "p"],
    )


def rejected_nulls(
    statistic: Callable[[Panel], float], panel: Panel, nulls: Mapping[str, Any], random_state: int
) -> dict[str, bool]:
    """Whether `replay_test` with 19 replays rejects each null at 5%, for a statistic of bins.

    The first replay that reaches the real value settles it, so a true null takes few of them.
    """
    bar, seeds = statistic(panel) - _TIE, spawn_seeds(random_state, 19)
    truths = {name: fitted(null, panel) for name, null in nulls.items()}
    return {
        name: all(statistic(truth.sample(panel, seed)) <= bar for seed in seeds)
        for name, truth in truths.items()
    }


def _binned(panel: Panel, null: Any) -> Panel:
    """The real choices as the null would have made them. A user's own null gets them as they are."""
    if not isinstance(chain := getattr(null, "chain", null), HIQL):
        return panel
    moved = centres(chain.bins)[to_bins(panel.own, chain.bins)]
    own = np.where(chain.decisions(panel).rows, moved, panel.own)
    return panel.assign(own=own, simulated=True)  # and so, like a replay, without recorded payoffs
