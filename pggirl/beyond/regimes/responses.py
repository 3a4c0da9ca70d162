"""Intentions that respond to the others' unbinned mean, and the tests of one more of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from pggirl.beyond.regimes.estimator import Regimes, by_action
from pggirl.beyond.regimes.replays import replay_test
from pggirl.core import Floats, Ints, Panel, require
from pggirl.core.bins import centres, to_bins
from pggirl.hiql.estimator import HIQL, SCREEN_ITER

NULLS = ("fewer intentions", "fixed types", "inertia", "trend")
# What K + 1 switching intentions are compared with. It is no null of the other question.
_QUESTIONS = {"another intention": "fewer intentions", "switching": "fixed types"}
# Shares and time run from -2 to 2, where the ridge leaves even a sharp response nearly whole.
_SPAN = 4
# A bin's departure from the line has a prior standard deviation of 0.5. Free ones overfit the null.
_BEND = 0.05
# Widths of a taste for giving as the others did, whose peak no line has.
_NEAR = (0.1, 0.2, 0.4)


@dataclass(eq=False, repr=False)
class Responses(Regimes):
    """For each action a taste, a slope in the others' unbinned mean, and a bend at each bin.

    People see the mean itself. Without that slope, the detail that bins lose is a lasting
    difference between groups, and passes for another intention. So would the slips of players who
    otherwise respond sharply, were they not fitted too. `trend` adds a slope in time.
    """

    SLIPS: ClassVar[float] = 0.1

    hiql: HIQL
    trend: bool = False

    @property
    def chain(self) -> HIQL:
        """The settings of the hidden chain and of EM."""
        return self.hiql

    def fit(self, panel: Panel, y: None = None, *, start: Regimes | None = None) -> Self:
        """Only the bins that the others reach get a bend."""
        self.bends_ = np.unique(replace(self.hiql, own_lag=False).decisions(panel).state)[1:]
        return super().fit(panel, start=start)

    def seen(self, panel: Panel, own: Ints, rows: Ints) -> Ints:
        """The others' last bin and any own one; their mean and any time, in hundredths."""
        later, edges = panel.streak[rows] > 0, self.hiql.bins
        numbers = [
            np.where(later, to_bins(panel.others[rows - 1], edges), len(edges) - 1),
            own[rows - 1] * later * self.hiql.own_lag,
            np.rint(100 * np.where(later, panel.others[rows - 1], 0.5)),
            np.rint(100 * (panel.steps / panel.horizons[panel.owner])[rows] * self.trend),
        ]
        return np.array(numbers, dtype=np.int64)

    def features(self, seen: Ints) -> Floats:
        """Each covariate gets a weight for each action, and each width of nearness one for all."""
        (others, own, mean, time), n_actions = seen[..., None], len(self.hiql.bins) - 1
        covariates = [
            np.ones(others.shape),
            _BEND * (others == self.bends_),
            *(_SPAN * (each / 100 - 0.5) for each in [mean, time][: 1 + self.trend]),
            *[own == np.arange(n_actions)] * self.hiql.own_lag,
        ]
        distance = (centres(self.hiql.bins) - mean / 100)[..., None]
        return np.dstack(
            [by_action(np.hstack(covariates), n_actions), np.exp(-((distance / _NEAR) ** 2))]
        )


def null_model(null: str, model: HIQL) -> Any:
    """One of `NULLS`, unfitted. `model` has the K under test, and supplies the other settings."""
    require.choice("null", null, NULLS)
    model = replace(model, protocol="exact", n_jobs=1)
    models: dict[str, Any] = {
        "fewer intentions": Responses(model),
        "fixed types": Responses(
            replace(model, n_intentions=model.n_intentions + 1, switching=False)
        ),
        "inertia": replace(model, n_intentions=1, own_lag=True),
        "trend": Responses(replace(model, n_intentions=1), trend=True),
    }
    return models[null]


def intention_tests(
    panel: Panel,
    model: HIQL | None = None,
    *,
    nulls: Sequence[str] = NULLS,
    n_simulations: int = 99,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """`replay_test` of K + 1 switching intentions: against K, and against as many fixed types.

    The models compared have logit policies in the others' last bin, their unbinned mean and each
    action's nearness to it, and they slip. So the likelihood ratios are not those of HIQL's tables.

    Parameters
    ----------
    model : HIQL, optional
        Has the K under test, by default 1, and supplies the bins and restarts.
    nulls : some of "fewer intentions", "fixed types", "inertia" and "trend"
        K intentions; K + 1 that never switch; a table of actions given the own last action and the
        state; and one policy that drifts with the round.

    Returns
    -------
    DataFrame with one row per `question` and `null`: the ratio, its simulated range, and `p`.
    """
    model = HIQL(1, n_init=4, screen_iter=SCREEN_ITER) if model is None else model
    require.kind("model", model, HIQL)
    tables = [
        replay_test(
            statistic,
            panel,
            {null: null_model(null, model)},
            n_simulations=n_simulations,
            random_state=random_state,
        ).assign(design=question)
        for null in nulls
        for question, statistic in statistics_against(null, model).items()
    ]
    return pd.concat(tables, ignore_index=True).rename(columns={"design": "question"})


def statistics_against(null: str, model: HIQL) -> dict[str, Callable[[Panel], float]]:
    """The likelihood ratio of each question that this is a null of."""
    return {
        question: partial(likelihood_ratio, model, smaller)
        for question, smaller in _QUESTIONS.items()
        if null == smaller or null not in _QUESTIONS.values()
    }


def likelihood_ratio(model: HIQL, smaller: str, panel: Panel) -> float:
    """Of K + 1 switching intentions over the null `smaller`."""
    model = replace(model, switching=True)
    more = Responses(replace(model, n_intentions=model.n_intentions + 1))
    fewer = null_model(smaller, model)
    # The larger model contains the smaller, so a lower value is only EM stopping short.
    return 2 * max(0.0, more.fit(panel).log_likelihood_ - fewer.fit(panel).log_likelihood_)
