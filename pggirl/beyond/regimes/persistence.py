"""Is there another intention, and do people switch? Parametric-bootstrap likelihood-ratio tests."""

from collections.abc import Callable, Sequence
from copy import deepcopy

import numpy as np
import pandas as pd

from pggirl.beyond.regimes.logit import LogitPolicies
from pggirl.beyond.regimes.nulls import NULLS, Replayable, fit_null, responses, varied
from pggirl.core import Panel, map_tasks, require, spawn_seeds
from pggirl.hiql.estimator import HIQL

ANOTHER, SWITCHING = "another intention", "switching"
# Each question's own null says nothing about the other question.
_NOT_ASKED = {(ANOTHER, "fixed types"), (SWITCHING, "fewer intentions")}
Ratios = Callable[[Panel, bool], dict[str, float]]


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

    The models compared have logit policies in the others' last bin and their unbinned mean, so the
    ratios are not those of HIQL's tables.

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
    require.integer("n_simulations", n_simulations, 1)
    model = HIQL(1, n_init=4, screen_iter=20) if model is None else model
    truths = {null: fit_null(null, model, panel) for null in nulls}
    ratios = _logit_ratios(model, panel)
    real = ratios(panel, True)
    return pd.concat(
        (
            _ranked(real, ratios, truth, null, panel, n_simulations, random_state)
            for null, truth in truths.items()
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
    ratios = _logit_ratios(model, panel)
    return _ranked(ratios(panel, True), ratios, truth, name, panel, n_simulations, random_state)


def likelihood_ratios(model: HIQL, panel: Panel, with_fixed: bool = True) -> dict[str, float]:
    """HIQL's best log-likelihoods with K intentions, K + 1 types and K + 1 intentions; and ratios."""
    return _nested(model, lambda each: each.fit(panel, warn=False).log_likelihood_, with_fixed)


def _logit_ratios(model: HIQL, panel: Panel) -> Ratios:
    """The one procedure that fits the panel and each of its replays."""
    features = responses(model, panel)
    return lambda played, with_fixed: _nested(
        model, lambda each: LogitPolicies(each, played, features).log_likelihood, with_fixed
    )


def _nested(model: HIQL, fit: Callable[[HIQL], float], with_fixed: bool) -> dict[str, float]:
    def maximum(k: int, switching: bool = True) -> float:
        return fit(varied(model, n_intentions=k, switching=switching, pseudocount=0.0))

    k = model.n_intentions
    fewer, more = maximum(k), maximum(k + 1)
    fixed = maximum(k + 1, switching=False) if with_fixed else -np.inf
    # The largest model contains the others, so a lower value is only EM stopping short.
    ratios = {ANOTHER: 2 * max(0.0, more - fewer), SWITCHING: 2 * max(0.0, more - fixed)}
    return {"fewer intentions": fewer, "fixed types": fixed, "switching intentions": more} | ratios


def _ranked(
    observed: dict[str, float],
    ratios: Ratios,
    truth: Replayable,
    name: str,
    panel: Panel,
    n_simulations: int,
    random_state: int | None,
) -> pd.DataFrame:
    questions = [
        question for question in (ANOTHER, SWITCHING) if (question, name) not in _NOT_ASKED
    ]
    real = pd.Series(observed)[questions]
    replays = map_tasks(
        lambda seed: ratios(truth.sample(panel, seed), SWITCHING in questions),
        spawn_seeds(random_state, n_simulations),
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


def with_stay_probability(fitted: HIQL, stay: float) -> HIQL:
    """A copy of a fitted model that keeps each intention with probability `stay`."""
    changed, k = deepcopy(fitted), fitted.n_intentions
    changed.transition_ = np.where(np.eye(k, dtype=bool), stay, (1 - stay) / (k - 1))
    changed.initial_ = np.full(k, 1 / k)
    return changed
