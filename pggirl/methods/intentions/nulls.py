"""Players without switching intentions, fitted to a panel so that it can be replayed."""

from typing import Protocol

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from pggirl.core.errors import require_choice
from pggirl.core.panel import Panel
from pggirl.methods.intentions.hiql import HIQL
from pggirl.methods.intentions.sampling import choose

NULLS = ("fewer intentions", "fixed types", "inertia", "trend")
_WEAK_RIDGE = 100.0


class Replayable(Protocol):
    """A fitted model that can play a panel again."""

    def sample(self, panel: Panel, random_state: int | None = 0) -> Panel:
        """The panel with newly drawn actions."""


class Trend:
    """One policy that drifts: a multinomial logit on the state and the round."""

    def __init__(self, model: HIQL, panel: Panel) -> None:
        self.model = model
        decisions = model.decisions(panel)
        progress = panel.steps[decisions.rows] / panel.lengths.max()
        design = np.column_stack([np.eye(decisions.n_states)[decisions.state], progress])
        self.probabilities = np.eye(decisions.n_actions)[decisions.action]
        if np.ptp(decisions.action):
            logit = LogisticRegression(C=_WEAK_RIDGE, solver="newton-cg").fit(
                design, decisions.action
            )
            self.probabilities[:, logit.classes_] = logit.predict_proba(design)

    def sample(self, panel: Panel, random_state: int | None = 0) -> Panel:
        """The fitted panel with newly drawn actions."""
        return self.model.with_actions(
            panel, choose(self.probabilities, np.random.default_rng(random_state))
        )


def fit_null(null: str, model: HIQL, panel: Panel) -> Replayable:
    """`model` has the K under test, and supplies the bins and the seed."""
    require_choice("null", null, NULLS)
    if null == "trend":
        return Trend(model, panel)
    settings = {
        "fewer intentions": {},
        "fixed types": {"n_intentions": model.n_intentions + 1, "switching": False},
        "inertia": {"n_intentions": 1, "own_lag": True},
    }
    return clone(model).set_params(protocol="exact", **settings[null]).fit(panel, warn=False)
