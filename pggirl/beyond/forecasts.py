"""Models that forecast the next binned contribution, and the fits by which they are scored."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from pggirl.compiled.cache import kernel
from pggirl.core import Flags, Floats, Ints, Panel, map_tasks
from pggirl.core.bins import bin_edges, to_bins
from pggirl.core.estimator import Estimator
from pggirl.core.folds import splits


class Forecaster(Estimator):
    """An estimator that is scored by its forecasts."""

    def forecast(self, panel: Panel) -> Floats:
        """The probability of each bin, in each round that follows an observed one.

        A row depends only on that person's earlier rounds.
        """
        raise NotImplementedError

    def score_samples(self, panel: Panel) -> Floats:
        """Log-probability of each action from round 2 on, given that player's earlier rounds."""
        chances = self.forecast(panel)
        return np.log(of_chosen(chances, actions(panel, chances.shape[1])))

    def score(self, panel: Panel, y: None = None) -> float:
        """The log-likelihood per decision."""
        return float(self.score_samples(panel).mean())


def fitted(model: Any, panel: Any) -> Any:
    """A fitted copy of any model. It gives no warning, so read its diagnostics yourself."""
    copy = clone(model, safe=False)
    copy.fit(panel, **({"warn": False} if has_fit_parameter(copy, "warn") else {}))
    return copy


def held_out(
    score: Callable[[Panel, Panel], Mapping[str, Floats]],
    panel: Panel,
    n_folds: int,
    random_state: int | None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """One row per decision of the panel, from `score(train, test)` in the fold that holds it out."""

    def in_fold(aside: Flags) -> pd.DataFrame:
        rows = np.flatnonzero(np.repeat(aside, panel.n_decisions))
        return pd.DataFrame(score(panel.take(~aside), panel.take(aside)), rows)

    return pd.concat(map_tasks(in_fold, splits(panel, n_folds, random_state), n_jobs)).sort_index()


def actions(panel: Panel, n_bins: int) -> Ints:
    """The bin chosen at each decision."""
    return to_bins(panel.own[panel.streak > 0], bin_edges(n_bins))


def of_chosen(probabilities: Floats, chosen: Ints) -> Floats:
    """Each row's entry for the bin chosen, along the last axis."""
    return probabilities[np.arange(len(chosen)), ..., chosen]


def discounted(values: Floats, lengths: Ints, keep: float) -> Floats:
    """Running sums within each series, in which the past is multiplied by `keep` at every row.

    >>> discounted(np.ones(5), np.array([3, 2]), 0.5).tolist()
    [1.0, 1.5, 1.75, 1.0, 1.5]
    """
    sums = values.astype(float, order="C")
    _accumulate(sums.reshape(len(sums), -1), np.cumsum(lengths), float(keep))
    return sums


@kernel
def _accumulate(sums: Floats, ends: Ints, keep: float) -> None:
    start = 0
    for end in ends:
        for row in range(start + 1, end):
            for column in range(sums.shape[1]):
                sums[row, column] += keep * sums[row - 1, column]
        start = end
