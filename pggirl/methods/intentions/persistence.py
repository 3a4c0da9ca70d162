"""Is there another intention, and do people switch? Parametric-bootstrap likelihood-ratio tests."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import pandas as pd
from sklearn.base import clone

from pggirl.core.errors import require_integer
from pggirl.core.panel import Panel
from pggirl.core.parallel import map_tasks, spawn_seeds
from pggirl.methods.intentions.hiql import HIQL
from pggirl.methods.intentions.nulls import NULLS, Replayable, fit_null

ANOTHER, SWITCHING = "another intention", "switching"
# Each question's own null says nothing about the other question.
_NOT_ASKED = {(ANOTHER, "fixed types"), (SWITCHING, "fewer intentions")}


def intention_tests(
    panel: Panel,
    model: HIQL | None = None,
    *,
    nulls: Sequence[str] = NULLS,
    n_simulations: int = 99,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Test K against K + 1 intentions, and K + 1 switching intentions against as many fixed types.

    Each null is fitted to the panel, which is then replayed from it with the others' play as it
    was. The p-value is the rank of the real likelihood ratio among the replayed ones, so it is
    never below ``1 / (n_simulations + 1)``. Rejecting one null is no evidence against the others.

    Parameters
    ----------
    model : HIQL, optional
        Has the K under test, by default 1, and supplies the bins and restarts.
    nulls : some of "fewer intentions", "fixed types", "inertia" and "trend"
        K intentions; K + 1 that never switch; a table of actions given the own last action and the
        state; and one policy that drifts with the round.

    Returns
    -------
    DataFrame with one row per question and null: the ratio, its simulated range, and `p`.
    """
    require_integer("n_simulations", n_simulations, 1)
    model = HIQL(1, n_init=4, screen_iter=20) if model is None else model
    return pd.concat(
        (
            against(fit_null(null, model, panel), null, model, panel, n_simulations, random_state)
            for null in nulls
        ),
        ignore_index=True,
    )


def against(
    truth: Replayable,
    name: str,
    model: HIQL,
    panel: Panel,
    n_simulations: int,
    random_state: int | None,
) -> pd.DataFrame:
    """The rows of `intention_tests` for replays from any fitted model."""
    questions = [
        question for question in (ANOTHER, SWITCHING) if (question, name) not in _NOT_ASKED
    ]
    with_fixed = SWITCHING in questions
    real = pd.Series(likelihood_ratios(model, panel, with_fixed))[questions]
    seeds = spawn_seeds(random_state, n_simulations)
    replays = map_tasks(
        lambda seed: likelihood_ratios(model, truth.sample(panel, seed), with_fixed), seeds
    )
    simulated = pd.DataFrame(replays)[questions]
    columns = {
        "null": name,
        "ratio": real,
        "low": simulated.min(),
        "median": simulated.median(),
        "high": simulated.max(),
    }
    p = (1 + (simulated >= real - 1e-6).sum()) / (1 + n_simulations)
    return pd.DataFrame(columns).assign(p=p).reset_index(names="question")


def likelihood_ratios(model: HIQL, panel: Panel, with_fixed: bool = True) -> dict[str, float]:
    """Maximum log-likelihoods with K intentions, K + 1 fixed types and K + 1 intentions; and ratios."""

    def maximum(k: int, switching: bool = True) -> float:
        settings = {
            "protocol": "exact",
            "pseudocount": 0.0,
            "n_jobs": 1,
            "n_intentions": k,
            "switching": switching,
        }
        return clone(model).set_params(**settings).fit(panel, warn=False).log_likelihood_

    k = model.n_intentions
    fewer, more = maximum(k), maximum(k + 1)
    fixed = maximum(k + 1, switching=False) if with_fixed else -np.inf
    # The largest model contains the others, so a lower value is only EM stopping short.
    ratios = {ANOTHER: 2 * max(0.0, more - fewer), SWITCHING: 2 * max(0.0, more - fixed)}
    return {"fewer intentions": fewer, "fixed types": fixed, "switching intentions": more} | ratios


def with_stay_probability(fitted: HIQL, stay: float) -> HIQL:
    """A copy of a fitted model that keeps each intention with probability `stay`."""
    changed, k = deepcopy(fitted), fitted.n_intentions
    changed.transition_ = np.where(np.eye(k, dtype=bool), stay, (1 - stay) / (k - 1))
    changed.initial_ = np.full(k, 1 / k)
    return changed
