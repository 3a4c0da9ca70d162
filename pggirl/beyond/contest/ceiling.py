"""How well can play be predicted at all? A blend of the history logit and two kinds of trees."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from pggirl.beyond.contest.history import HistoryLogit, Past
from pggirl.beyond.forecasts import actions, of_chosen
from pggirl.core import Floats, Ints, Panel
from pggirl.core.bins import normalised

_STACKING_STEPS = 200
# Finding a weight takes fewer trees than the forecast itself.
_TREES_TO_WEIGH, _TREES = 20, 60


@dataclass(eq=False, repr=False)
class Ceiling(HistoryLogit):
    """The logit, a forest and boosted trees, weighted by how they predict inner folds."""

    def fit(self, panel: Panel) -> Self:
        """Find the weights, and then fit each member to all decisions."""
        super().fit(panel)
        past, chosen = self.past(panel), actions(panel, self.n_bins)
        held_out = np.tile(self.held_out_, (3, 1))
        for aside in self.folds_:
            trees = self._trees(past.take(~aside), chosen[~aside], _TREES_TO_WEIGH)
            chances = self._chances(trees, past.take(aside))
            held_out[1:, aside] = [of_chosen(each, chosen[aside]) for each in chances]
        # One average group's worth of decisions votes for the logit, so few groups stay close to it.
        weights = stacking_weights(held_out.T, len(chosen) / (panel.units.max() + 1))
        self.weights_ = weights if self.folds_ else np.array([1.0, 0, 0])
        self.trees_ = self._trees(past, chosen, _TREES)
        return self

    def forecast(self, panel: Panel) -> Floats:
        """The weighted mean of the members' forecasts."""
        members = [super().forecast(panel), *self._chances(self.trees_, self.past(panel))]
        return np.tensordot(self.weights_, members, axes=1)

    def _trees(self, past: Past, chosen: Ints, n_trees: int) -> tuple[Any, Any]:
        seed, target = self.random_state, np.eye(self.n_bins)[chosen]
        forest = ExtraTreesRegressor(
            n_trees, min_samples_leaf=5, max_features=0.2, random_state=seed
        )
        boosted = HistGradientBoostingClassifier(
            learning_rate=0.15,
            max_iter=50,
            max_depth=4,
            l2_regularization=5.0,
            early_stopping=False,
            random_state=seed,
        )
        # Folds already run side by side, and threads within them would only wait for each other.
        with threadpool_limits(1, "openmp"):
            return forest.fit(_wide(past), target), boosted.fit(_long(past), target.ravel())

    def _chances(self, trees: tuple[Any, Any], past: Past) -> list[Floats]:
        with threadpool_limits(1, "openmp"):
            chance = trees[1].predict_proba(_long(past))[:, 1]
        return [trees[0].predict(_wide(past)), normalised(chance.reshape(-1, self.n_bins))]


def stacking_weights(held_out: Floats, votes: float) -> Floats:
    """The weights w, summing to 1, that maximise ``Σ ln(held_out @ w) + votes ln w[0]``, by EM."""
    weights = normalised(np.ones(held_out.shape[1]))
    for _ in range(_STACKING_STEPS):
        credit = weights * (held_out.T @ (1 / (held_out @ weights)))
        credit[0] += votes
        weights = normalised(credit)
    return weights


def _wide(past: Past) -> Floats:
    return np.hstack([past.general, past.by_bin.reshape(len(past.general), -1)])


def _long(past: Past) -> Floats:
    """A row for each bin, so that one model of "is this bin chosen?" learns habit for all of them."""
    n, n_bins, _ = past.by_bin.shape
    # Rounded features spare the trees most of their search for cuts.
    general, by_bin = np.rint(4 * past.general), np.rint(20 * past.by_bin).reshape(n * n_bins, -1)
    return np.column_stack([np.tile(np.arange(n_bins), n), general.repeat(n_bins, axis=0), by_bin])
