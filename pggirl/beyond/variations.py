"""What changes when one of HIQL's settings does?"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from pggirl.core import Panel, ParameterError, map_tasks, require
from pggirl.core.describe import clustered_error
from pggirl.core.folds import assign_folds, honest_split
from pggirl.hiql.estimator import HIQL


def vary_intentions(
    panel: Panel,
    variants: Mapping[str, Mapping[str, Any]],
    model: HIQL | None = None,
    *,
    n_folds: int = 5,
) -> pd.DataFrame:
    """Refit `model` with each named set of changed settings, and compare it with the original.

    Returns
    -------
    DataFrame with one row per variant. `score` is the held-out log-likelihood per decision from
    round 2 on, and `gain` its lead over one intention. At the original's bins, `lead` is its lead
    over the original, with `lead_error` paired by group.
    `stay` is intention 1's stay probability, `agreement` the share of decisions with the same most
    likely intention as the original, and `reward_change` the largest change in a reward.

    Examples
    --------
    >>> import pggirl
    >>> table = vary_intentions(pggirl.simulate(80, 10), {"myopic": {"discount": 0}})
    >>> table["agreement"].item()
    1.0
    """
    original = clone(HIQL() if model is None else model)
    for name, changes in variants.items():
        if not isinstance(changes, Mapping):
            raise ParameterError(f"The variant {name!r} must map settings to values.")
        for setting in changes:
            require.choice("A setting in variants", setting, original.get_params())
    original.fit(panel, warn=False)

    def later(fit: HIQL, panel: Panel, values: np.ndarray) -> np.ndarray:
        return values[panel.streak[fit.decisions(panel).rows] > 0]

    panel = panel.take(panel.n_decisions > 0)
    folds = assign_folds(
        panel, n_folds, honest_split(panel), np.random.default_rng(original.random_state)
    )
    splits = [(panel.take(folds != fold), panel.take(folds == fold)) for fold in np.unique(folds)]
    units = np.concatenate(
        [
            np.repeat(panel.units[folds == f], panel.n_decisions[folds == f])
            for f in np.unique(folds)
        ]
    )

    def held_out(model: HIQL) -> np.ndarray:
        return np.concatenate(
            [
                later(model, test, clone(model).fit(train, warn=False).score_samples(test))
                for train, test in splits
            ]
        )

    baseline = held_out(original)

    def measure(name: str) -> dict[str, Any]:
        fit = clone(original).set_params(**variants[name]).fit(panel, warn=False)
        scores, same_bins = held_out(fit), not {"n_bins", "edges"} & set(variants[name])
        labels, reference = (
            later(each, panel, each.predict_proba(panel)).argmax(axis=1) for each in (fit, original)
        )
        comparable = same_bins and fit.rewards_.shape == original.rewards_.shape
        return {
            "variant": name,
            "score": scores.mean(),
            "gain": (scores - held_out(clone(fit).set_params(n_intentions=1))).mean(),
            "lead": (scores - baseline).mean() if same_bins else np.nan,
            "lead_error": clustered_error(scores - baseline, units) if same_bins else np.nan,
            "stay": fit.transition_[0, 0],
            "agreement": np.mean(labels == reference),
            "reward_change": np.abs(fit.rewards_ - original.rewards_).max()
            if comparable
            else np.nan,
            "n_iter": fit.n_iter_,
            "converged": fit.converged_,
        }

    return pd.DataFrame(map_tasks(measure, variants))
