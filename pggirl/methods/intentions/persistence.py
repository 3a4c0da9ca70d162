"""Likelihood ratios between one intention, fixed types, and switching intentions."""

from copy import deepcopy

import numpy as np
import pandas as pd
from sklearn.base import clone

from pggirl.core.panel import Panel
from pggirl.core.parallel import map_threads, spawn_seeds
from pggirl.methods.intentions.hiql import HIQL

NESTED_MODELS = {
    "one intention": {"n_intentions": 1},
    "two fixed types": {"n_intentions": 2, "switching": False},
    "two switching intentions": {"n_intentions": 2},
}


def likelihood_ratios(model: HIQL, panel: Panel) -> dict[str, float]:
    """Maximum log-likelihoods of `NESTED_MODELS`, and twice the gains of the largest.

    `model` supplies the bins, the restarts and the seed.
    """
    unsmoothed = clone(model).set_params(protocol="exact", pseudocount=0.0, n_jobs=1)
    fits = {
        name: clone(unsmoothed).set_params(**settings).fit(panel, warn=False).log_likelihood_
        for name, settings in NESTED_MODELS.items()
    }
    one, fixed, switching = fits.values()
    # The largest model contains the others, so a lower value is only EM stopping short.
    switching = max(switching, fixed, one)
    return fits | {
        "second_intention": 2 * (switching - one),
        "switching": 2 * (switching - max(fixed, one)),
    }


def simulated_ratios(
    model: HIQL, panel: Panel, truth: HIQL, n_simulations: int, random_state: int | None = 0
) -> pd.DataFrame:
    """`likelihood_ratios` on replays of `panel` by agents who follow the fitted model `truth`."""

    def replay(seed: int) -> dict[str, float]:
        return likelihood_ratios(model, truth.sample(panel, seed))

    return pd.DataFrame(map_threads(replay, spawn_seeds(random_state, n_simulations)))


def with_stay_probability(fitted: HIQL, stay: float) -> HIQL:
    """A copy of a fitted model that keeps each intention with probability `stay`."""
    changed, k = deepcopy(fitted), fitted.n_intentions
    changed.transition_ = np.where(np.eye(k, dtype=bool), stay, (1 - stay) / (k - 1))
    changed.initial_ = np.full(k, 1 / k)
    return changed
