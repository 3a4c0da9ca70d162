"""A ridge logit on everything that a player has done and seen so far."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.preprocessing import StandardScaler

from pggirl.beyond.contest.memory import Forecast, actions, discounted, of_chosen
from pggirl.core import Flags, Floats, Ints, Panel
from pggirl.core.bins import bin_edges, to_bins
from pggirl.core.folds import assign_folds, honest_split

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


@dataclass
class HistoryLogit:
    """Each bin has its own coefficients on the general features, and all share those by bin.

    The penalty on the former is chosen on inner folds of the training groups.
    """

    panel: Panel
    designs: Ints
    n_bins: int
    seed: int

    def __post_init__(self) -> None:
        raw = self._raw_past(self.panel, self.designs)
        self._scaler = StandardScaler().fit(raw.general)
        self.past, self.chosen = self._scaled(raw), actions(self.panel, self.n_bins)

    def past_of(self, panel: Panel, designs: Ints) -> Past:
        """Any panel's features, on the training scale."""
        return self._scaled(self._raw_past(panel, designs))

    @cached_property
    def inner_folds(self) -> list[Flags]:
        """The series that each inner fold holds out; no folds if one person made all decisions."""
        active = self.panel.n_decisions > 0
        deciders, folds = self.panel.take(active), np.full(len(active), -1)
        if len(set(deciders.participants)) > 1:
            rng = np.random.default_rng(self.seed)
            folds[active] = assign_folds(deciders, _INNER_FOLDS, honest_split(deciders), rng)
        return [folds == fold for fold in range(folds.max() + 1)]

    def rows(self, series: Flags) -> Flags:
        """The training decisions of these series."""
        return np.repeat(series, self.panel.n_decisions)

    @cached_property
    def tuned(self) -> tuple[float, Floats]:
        """The best penalty, and the probability that it gave each held-out training decision."""
        held_out = np.ones((len(_PENALTIES), len(self.chosen)))
        for aside in map(self.rows, self.inner_folds):
            train, test, coef = self.past.take(~aside), self.past.take(aside), None
            for row, penalty in zip(held_out, _PENALTIES, strict=True):
                coef = _maximise(train, self.chosen[~aside], penalty, coef)
                row[aside] = of_chosen(_probabilities(test, coef), self.chosen[aside])
        best = np.log(held_out).sum(axis=1).argmax()
        return _PENALTIES[best], held_out[best]

    @cached_property
    def forecast(self) -> Forecast:
        """The fit to all training decisions."""
        coef = _maximise(self.past, self.chosen, self.tuned[0], None)
        return lambda panel, designs: _probabilities(self.past_of(panel, designs), coef)

    def _raw_past(self, panel: Panel, designs: Ints) -> Past:
        return Past.of(panel, self.n_bins, designs[:, None] == np.unique(self.designs))

    def _scaled(self, past: Past) -> Past:
        general = np.column_stack(
            [np.ones(len(past.general)), self._scaler.transform(past.general)]
        )
        return Past(general, past.by_bin)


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
