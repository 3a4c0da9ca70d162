"""Players without switching intentions, fitted to a panel so that it can be replayed."""

from typing import Any, Protocol

import numpy as np
from sklearn.base import clone

from pggirl.beyond.regimes.logit import Features, LogitPolicies, by_action
from pggirl.core import Panel, require
from pggirl.hiql.estimator import HIQL

NULLS = ("fewer intentions", "fixed types", "inertia", "trend")
# Shares and time run from -2 to 2, where the ridge leaves even a sharp response nearly whole.
_SPAN = 4
# A bin's departure from the line has a prior standard deviation of 0.5. Free ones overfit the null.
_BEND = 0.05


class Replayable(Protocol):
    """A fitted model that can play a panel again."""

    def sample(self, panel: Panel, random_state: int | None = 0) -> Panel:
        """The panel with newly drawn actions."""


def responses(model: HIQL, panel: Panel, trend: bool = False) -> Features:
    """For each action a taste, a slope in the others' unbinned mean, and a bend at each bin.

    People see the mean itself. Without that slope, the detail that bins lose is a lasting
    difference between groups, and passes for another intention.
    """
    decisions = varied(model, own_lag=False).decisions(panel)
    n_actions, rows = decisions.n_actions, decisions.rows
    # To the nearest hundredth, so that there are few distinct situations.
    shares = [np.nan_to_num(panel.lag(panel.others)[rows], nan=0.5)]
    if trend:
        shares.append((panel.steps / panel.horizons[panel.owner])[rows])
    bins = decisions.state[:, None] == np.unique(decisions.state)
    slopes = _SPAN * (np.round(shares, 2).T - 0.5)
    return Features.of(
        np.column_stack([np.ones(len(decisions)), _BEND * bins[:, 1:], slopes]),
        n_actions,
        habit=by_action(np.eye(n_actions), n_actions) if model.own_lag else None,
    )


def varied(model: HIQL, **settings: Any) -> HIQL:
    """An unfitted copy under the exact protocol, with these settings changed."""
    copy: HIQL = clone(model).set_params(protocol="exact", n_jobs=1, **settings)
    return copy


def fit_null(null: str, model: HIQL, panel: Panel) -> Replayable:
    """`model` has the K under test, and supplies the bins and the seed."""
    require.choice("null", null, NULLS)
    if null == "inertia":
        return varied(model, n_intentions=1, own_lag=True).fit(panel, warn=False)
    k = model.n_intentions
    counts = {"fewer intentions": k, "fixed types": k + 1, "trend": 1}
    settings = varied(
        model, n_intentions=counts[null], switching=model.switching and null != "fixed types"
    )
    return LogitPolicies(settings, panel, responses(model, panel, null == "trend"))
