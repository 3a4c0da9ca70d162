"""What changes when one of HIQL's settings does?"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from pggirl.beyond.forecasts import fitted, held_out
from pggirl.core import Floats, Panel, ParameterError, require
from pggirl.core.describe import clustered_error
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
    likely intention as the original, and `reward_change` the largest change in a reward. For these
    three, the variant's intentions are matched with the original's so that they agree most.

    Examples
    --------
    >>> import pggirl
    >>> table = vary_intentions(pggirl.simulate(80, 10), {"myopic": {"discount": 0}})
    >>> table["agreement"].item()
    1.0
    """
    original = HIQL() if model is None else model
    require.kind("model", original, HIQL)
    for name, changes in variants.items():
        if not isinstance(changes, Mapping):
            raise ParameterError(f"The variant {name!r} must map settings to values.")
        for setting in changes:
            require.choice("A setting in variants", setting, original.get_params())
    original, panel = fitted(original, panel), panel.take(panel.n_decisions > 0)
    units = np.repeat(panel.units, panel.n_decisions)

    def later(fit: HIQL, panel: Panel, values: np.ndarray) -> np.ndarray:
        return values[panel.streak[fit.decisions(panel).rows] > 0]

    def scores(model: HIQL) -> Floats:
        def score(train: Panel, test: Panel) -> dict[str, Floats]:
            return {"score": later(model, test, fitted(model, train).score_samples(test))}

        return held_out(score, panel, n_folds, original.random_state)["score"].to_numpy()

    baseline, reference = scores(original), later(original, panel, original.predict_proba(panel))

    def measure(name: str) -> dict[str, Any]:
        equal_bins = {"edges": None} if "n_bins" in variants[name] else {}
        fit = fitted(replace(original, **{**equal_bins, **variants[name]}), panel)
        found, same_bins = scores(fit), not {"n_bins", "edges"} & set(variants[name])
        labels = later(fit, panel, fit.predict_proba(panel)).argmax(axis=1)
        both = np.zeros((original.n_intentions, fit.n_intentions))
        np.add.at(both, (reference.argmax(axis=1), labels), 1)
        ours, theirs = linear_sum_assignment(both, maximize=True)
        comparable = same_bins and fit.rewards_.shape == original.rewards_.shape
        change = np.abs(fit.rewards_[theirs] - original.rewards_).max() if comparable else np.nan
        return {
            "variant": name,
            "score": found.mean(),
            "gain": (found - scores(replace(fit, n_intentions=1))).mean(),
            "lead": (found - baseline).mean() if same_bins else np.nan,
            "lead_error": clustered_error(found - baseline, units) if same_bins else np.nan,
            "stay": fit.transition_[theirs[0], theirs[0]],
            "agreement": both[ours, theirs].sum() / len(labels),
            "reward_change": change,
            "n_iter": fit.n_iter_,
            "converged": fit.converged_,
        }

    return pd.DataFrame(map(measure, variants))
