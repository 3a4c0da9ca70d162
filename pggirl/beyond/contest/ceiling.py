"""How well can play be predicted at all? A blend of the history logit and two kinds of trees."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from pggirl.beyond.contest.history import HistoryLogit, Past
from pggirl.beyond.contest.memory import Forecast, of_chosen
from pggirl.core import Flags, Floats, Ints, Panel
from pggirl.core.bins import normalised

_STACKING_STEPS = 200


def ceiling(logit: HistoryLogit) -> Forecast:
    """Members are weighted by how they predict inner folds, and then fitted to all of training."""
    panel, chosen, folds = logit.panel, logit.chosen, logit.inner_folds
    if not folds:
        return logit.forecast
    members = [_forest, _boosted]
    held_out = np.tile(logit.tuned[1], (1 + len(members), 1))
    for aside in folds:
        test, rows = panel.take(aside), logit.rows(aside)
        for row, member in zip(held_out[1:], members, strict=True):
            row[rows] = of_chosen(member(logit, ~aside)(test, logit.designs[aside]), chosen[rows])
    # One average group's worth of decisions votes for the logit, so few groups stay close to it.
    weights = stacking_weights(held_out.T, len(chosen) / (panel.units.max() + 1))
    fits = [logit.forecast, *(member(logit, np.ones(len(panel), bool)) for member in members)]
    return lambda new, designs: np.tensordot(weights, [fit(new, designs) for fit in fits], axes=1)


def stacking_weights(held_out: Floats, votes: float) -> Floats:
    """The weights w, summing to 1, that maximise ``Σ ln(held_out @ w) + votes ln w[0]``, by EM."""
    weights = normalised(np.ones(held_out.shape[1]))
    for _ in range(_STACKING_STEPS):
        credit = weights * (held_out.T @ (1 / (held_out @ weights)))
        credit[0] += votes
        weights = normalised(credit)
    return weights


def _forest(logit: HistoryLogit, series: Flags) -> Forecast:
    def wide(past: Past) -> Floats:
        return np.hstack([past.general, past.by_bin.reshape(len(past.general), -1)])

    # Finding a weight takes fewer trees than the forecast itself.
    rows, n_trees = logit.rows(series), 60 if series.all() else 20
    forest = ExtraTreesRegressor(
        n_trees, min_samples_leaf=5, max_features=0.2, random_state=logit.seed
    ).fit(wide(logit.past.take(rows)), np.eye(logit.n_bins)[logit.chosen[rows]])
    return lambda panel, designs: forest.predict(wide(logit.past_of(panel, designs)))


def _boosted(logit: HistoryLogit, series: Flags) -> Forecast:
    """One model of "is this bin chosen?" for all bins, so that what it learns of habit is shared."""
    rows, n_bins = logit.rows(series), logit.n_bins

    def long(past: Past) -> Floats:
        # Rounded features spare the trees most of their search for cuts.
        bins = np.tile(np.arange(n_bins), len(past.general))
        general = np.repeat(np.rint(4 * past.general), n_bins, axis=0)
        return np.column_stack([bins, general, np.rint(20 * past.by_bin).reshape(len(bins), -1)])

    trees = HistGradientBoostingClassifier(
        learning_rate=0.15,
        max_iter=50,
        max_depth=4,
        l2_regularization=5.0,
        early_stopping=False,
        random_state=logit.seed,
    )
    # Folds already run side by side, and threads within them would only wait for each other.
    with threadpool_limits(1, "openmp"):
        trees.fit(long(logit.past.take(rows)), np.eye(n_bins)[logit.chosen[rows]].ravel())

    def forecast(panel: Panel, designs: Ints) -> Floats:
        with threadpool_limits(1, "openmp"):
            chance = trees.predict_proba(long(logit.past_of(panel, designs)))[:, 1]
        return normalised(chance.reshape(-1, n_bins))

    return forecast
