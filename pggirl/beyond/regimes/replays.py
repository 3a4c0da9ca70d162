"""The replay test: is a statistic larger than players who follow a null would make it?"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pggirl.core import Floats, Panel, map_tasks, require, spawn_seeds
from pggirl.core.estimator import fitted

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
    one null is no evidence against the others.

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
    parts = panel.by(designs)
    seeds = [random_state] if designs is None else spawn_seeds(random_state, len(parts))

    def values(part: Panel, seed: int | None) -> Floats:
        """Shape (nulls, 1 + replays), with the real value first."""
        truths = [fitted(null, part) for null in nulls.values()]
        replays = map_tasks(
            lambda each: [statistic(truth.sample(part, each)) for truth in truths],
            spawn_seeds(seed, n_simulations),
        )
        return np.transpose([[statistic(part)] * len(nulls), *replays])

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
    """Whether `replay_test` with 19 replays rejects each null at 5%.

    The first replay that reaches the real value settles it, so a true null takes few of them.
    """
    bar, seeds = statistic(panel) - _TIE, spawn_seeds(random_state, 19)
    truths = {name: fitted(null, panel) for name, null in nulls.items()}
    return {
        name: all(statistic(truth.sample(panel, seed)) <= bar for seed in seeds)
        for name, truth in truths.items()
    }
