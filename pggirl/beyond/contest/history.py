"""A ridge logit on everything that a player has done and seen so far."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.preprocessing import StandardScaler

from pggirl.beyond.forecasts import Forecaster, actions, discounted, of_chosen
from pggirl.core import Flags, Floats, Ints, Panel
from pggirl.core.bins import bin_edges, to_bins
from pggirl.core.folds import splits

DESIGN = "contest_design"  # the column in which the contest numbers the designs
_INNER_FOLDS = 3
# From strong to weak, so that each fit starts from a steadier one.
_PENALTIES = (1000.0, 100.0, 10.0)
_LIGHT_PENALTY = 0.3
_OFF_GRID = 1e-3


class Past(NamedTuple):
    """What is known before each decision."""

    general: Floats  # (decisions, features)
    by_bin: Floats  # (decisions, bins, features), such as how often the player chose that bin

    @classmethod
    def of(cls, panel: Panel, n_bins: int, marks: Floats) -> "Past":
        """Lags count observed rounds, and stop at the first. `marks` has one row per series."""
        own, others, lengths = panel.own, panel.others, panel.lengths
        now = np.flatnonzero(panel.streak > 0)
        owner, last = panel.owner[now], now - 1
        first = (np.cumsum(lengths) - lengths)[owner]
        second, third = np.maximum(now - 2, first), np.maximum(now - 3, first)
        partners = 0 if panel.group_size is None else panel.group_size - 1
        halves = 2 * np.column_stack([own, others * partners])
        gave, saw = (np.eye(n_bins)[to_bins(each, bin_edges(n_bins))] for each in (own, others))
        seen = np.column_stack([np.ones(len(own)), own, others, gave, saw])
        mean, recent = (discounted(seen, lengths, keep)[last] for keep in (1.0, 0.6))
        mean, recent = mean[:, 1:] / mean[:, :1], recent[:, 1:] / recent[:, :1]
        on_grid = discounted(np.abs(halves - np.rint(halves)) > _OFF_GRID, lengths, 1.0)[last] == 0
        step, end, lead = panel.steps[now], panel.horizons[owner] - 1, (own - others)[last]
        general = [
            *(each[rows] for each in (own, others) for rows in (last, second, third, first)),
            *(mean[:, :2], recent[:, :2], np.maximum(lead, 0), np.maximum(-lead, 0)),
            *(own[last] == 0, own[last] == 1, own[last] == own[second], gave[last]),
            *(step / end, 1 / step, step == end, on_grid, marks[owner]),
        ]
        centres, habit = (np.arange(n_bins) + 0.5) / n_bins, slice(2, 2 + n_bins)
        from_own, from_others = centres - own[last, None], centres - others[last, None]
        between = ~np.isin(np.arange(n_bins), to_bins(np.array([0, 0.5, 1]), bin_edges(n_bins)))
        by_bin = [
            *(gave[last], gave[second], gave[first], saw[last], mean[:, habit], recent[:, habit]),
            *(recent[:, habit.stop :], mean[:, habit] > 0, gave[last] / step[:, None]),
            *(np.abs(from_own), np.abs(from_others), np.abs(centres - recent[:, :1])),
            from_own * from_others < 0,
            # Who has only given and seen 0, ½ and 1 may have no other options.
            *(np.outer(flag, between) for flag in (on_grid[:, 0], on_grid.all(axis=1))),
        ]
        return cls(np.column_stack(general), np.stack(by_bin, axis=2))

    def take(self, rows: Flags) -> "Past":
        """Some of the decisions."""
        return Past(self.general[rows], self.by_bin[rows])


@dataclass(eq=False, repr=False)
class HistoryLogit(Forecaster):
    """Each bin has its own coefficients on the general features, and all share those by bin.

    The penalty on the former is chosen on inner folds of the training groups.

    Attributes
    ----------
    folds_, held_out_ : the decisions that each inner fold holds out, and the probability of each
        There are no folds if one person made all decisions.
    """

    n_bins: int
    random_state: int

    def fit(self, panel: Panel) -> Self:
        """Choose the penalty, and then fit to all decisions."""
        self.designs_, deciders = np.unique(panel.first(DESIGN)), panel.take(panel.n_decisions > 0)
        self.scaler_ = StandardScaler().fit(self._raw_past(panel).general)
        several = deciders.n_participants > 1
        folds = splits(deciders, _INNER_FOLDS, self.random_state) if several else []
        self.folds_ = [np.repeat(fold, deciders.n_decisions) for fold in folds]
        past, chosen = self.past(panel), actions(panel, self.n_bins)
        held_out = np.ones((len(_PENALTIES), len(chosen)))
        for aside in self.folds_:
            train, test, coef = past.take(~aside), past.take(aside), None
            for row, penalty in zip(held_out, _PENALTIES, strict=True):
                coef = _maximise(train, chosen[~aside], penalty, coef)
                row[aside] = of_chosen(_probabilities(test, coef), chosen[aside])
        best = np.log(held_out).sum(axis=1).argmax()
        self.held_out_, self.coef_ = held_out[best], _maximise(past, chosen, _PENALTIES[best], None)
        return self

    def forecast(self, panel: Panel) -> Floats:
        """The logit's probabilities."""
        return _probabilities(self.past(panel), self.coef_)

    def past(self, panel: Panel) -> Past:
        """Any panel's features, on the training scale."""
        general, by_bin = self._raw_past(panel)
        return Past(np.insert(self.scaler_.transform(general), 0, 1, axis=1), by_bin)

    def _raw_past(self, panel: Panel) -> Past:
        return Past.of(panel, self.n_bins, panel.first(DESIGN)[:, None] == self.designs_)


def _probabilities(past: Past, coef: Floats) -> Floats:
    n, n_bins, n_shared = past.by_bin.shape
    shared = (past.by_bin.reshape(-1, n_shared) @ coef[:n_shared]).reshape(n, n_bins)
    # Bins come first here, since NumPy reduces slowly along a short last axis.
    return softmax(coef[n_shared:].reshape(n_bins, -1) @ past.general.T + shared.T, axis=0).T


def _maximise(past: Past, chosen: Ints, penalty: float, start: Floats | None) -> Floats:
    _, n_bins, n_shared = past.by_bin.shape
    each_bin = np.append(_LIGHT_PENALTY, np.full(past.general.shape[1] - 1, penalty))
    ridge = np.append(np.full(n_shared, _LIGHT_PENALTY), np.tile(each_bin, n_bins))
    target, by_bin = np.eye(n_bins)[chosen], past.by_bin.reshape(-1, n_shared)
    # The search is quicker in units of the rough curvature.
    spread = np.append(past.by_bin.var(axis=1).mean(axis=0), np.full(each_bin.size * n_bins, 0.2))
    unit = 1 / np.sqrt(ridge + len(chosen) * spread / 2)

    def loss(scaled: Floats) -> tuple[float, Floats]:
        coef = scaled * unit
        predicted = _probabilities(past, coef)
        error = predicted - target
        gradient = np.append(error.ravel() @ by_bin, error.T @ past.general) + ridge * coef
        return ridge @ coef**2 / 2 - np.log(of_chosen(predicted, chosen)).sum(), gradient * unit

    begin = np.zeros(len(ridge)) if start is None else start / unit
    return minimize(loss, begin, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x * unit
