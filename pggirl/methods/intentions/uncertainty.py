"""Bootstrap intervals for a fitted HIQL."""

import numpy as np
import pandas as pd

from pggirl.core.arrays import Floats
from pggirl.core.errors import DataError, require_integer
from pggirl.core.panel import Panel
from pggirl.core.parallel import map_tasks, spawn_seeds
from pggirl.methods.folds import resample_counts
from pggirl.methods.inference import percentile_interval
from pggirl.methods.intentions import em
from pggirl.methods.intentions.hiql import HIQL
from pggirl.methods.intentions.rewards import solve_rewards


def bootstrap_intentions(
    model: HIQL, panel: Panel, n_resamples: int = 199, random_state: int | None = 0
) -> pd.DataFrame:
    """95% percentile intervals for Π, Λ, policies and rewards, from resampled matching groups.

    Each refit starts at `model`, which was fitted to `panel`. That keeps the intentions' numbers,
    and means that the intervals describe this optimum, not rival ones.

    Returns
    -------
    DataFrame with `quantity`, then `intention`, `to`, `state` and `action` counted from 1 (0 where
    they do not apply), `estimate`, `low` and `high`.
    """
    require_integer("n_resamples", n_resamples, 2)
    start, decisions = model.parameters, model.decisions(panel)
    playing = np.flatnonzero(decisions.lengths)
    units = pd.factorize(panel.units[playing])[0]
    if units.max() == 0:
        raise DataError(
            "Everyone is in one matching group, so there is nothing to resample. Name smaller "
            "independent units."
        )

    def flattened(fit: em.Model, dynamics: Floats) -> Floats:
        rewards = solve_rewards(fit.policy, dynamics, model.discount).rewards
        return np.concatenate(
            [part.ravel() for part in (fit.initial, fit.transition, fit.policy, rewards)]
        )

    def resample(seed: int) -> Floats:
        drawn = decisions.resampled(np.repeat(playing, resample_counts(units, seed)))
        return flattened(
            model.advance(em.Run(start, np.random.default_rng(seed)), drawn).model, drawn.dynamics()
        )

    low, high = percentile_interval(map_tasks(resample, spawn_seeds(random_state, n_resamples)))
    axes = {
        "initial": (start.initial.shape, ["intention"]),
        "transition": (start.transition.shape, ["intention", "to"]),
        "policy": (start.policy.shape, ["intention", "state", "action"]),
        "reward": (start.policy.shape, ["intention", "state", "action"]),
    }
    table = pd.concat(
        pd.DataFrame(np.indices(shape).reshape(len(names), -1).T + 1, columns=names)
        .reindex(columns=["intention", "to", "state", "action"], fill_value=0)
        .assign(quantity=quantity)
        for quantity, (shape, names) in axes.items()
    )
    table = table.set_index("quantity").reset_index()
    return table.assign(estimate=flattened(start, model.dynamics_), low=low, high=high)
