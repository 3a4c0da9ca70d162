"""The learning rules as forecasts, each fitted by the likelihood of the bins that it is scored on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.special import expit, logit, softmax

from pggirl.beyond.forecasts import Forecaster, actions, discounted, of_chosen
from pggirl.core import Floats, Ints, Panel, inference
from pggirl.core.bins import bin_edges, to_bins
from pggirl.core.describe import contribution_levels
from pggirl.core.payoffs import round_payoffs
from pggirl.learning.history import History, is_binary
from pggirl.learning.rules import RULES, THRESHOLDS

_SUREST = 1e-3
_SCREENING_STEPS = 8


@dataclass(eq=False, repr=False)
class OrderedRule(Forecaster):
    """An interval Tobit with logistic noise and free cut points, around a rule's prediction m.

    The latent mean is ``a m + b logit(m)``. So it holds a Tobit on m, one on the linear index of
    conditional cooperation, and, for all-or-nothing choices, the rule's own probability. One
    decision's worth of probability is spread over the bins, so that none is impossible.
    """

    rule: str
    n_bins: int

    def fit(self, panel: Panel) -> Self:
        """`point_` holds the rule's parameters, a and b, and the gaps between the cut points."""
        rule, n_bins, chosen = RULES[self.rule], self.n_bins, actions(panel, self.n_bins)
        self.binary_, self.tremble_, size = is_binary(panel), 1 / len(chosen), len(rule.names)
        self.n_levels_ = 2 if self.binary_ else contribution_levels(panel)
        past, rows = self._history(panel), np.flatnonzero(panel.streak > 0)

        def loss(point: Floats, threshold: float) -> tuple[float, Floats]:
            theta, slopes = point[:size], point[size : size + 2]
            x = self._terms(theta, past, rows, threshold)
            below, above = expit(_cuts(point[size + 2 :])[[chosen, chosen + 1]] - slopes @ x)
            mass = above - below + self.tremble_ / n_bins
            lower, upper = below * (1 - below) / mass, above * (1 - above) / mass
            by_theta = inference.jacobian(
                lambda t: slopes @ self._terms(t, past, rows, threshold), theta
            )
            by_cut = (
                np.bincount(chosen, lower, n_bins)[1:] - np.bincount(chosen, upper, n_bins)[:-1]
            )
            gradient = [
                (upper - lower) @ by_theta,
                x @ (upper - lower),
                by_cut[::-1].cumsum()[::-1],
            ]
            return -np.log(mass).mean(), np.concatenate(gradient) / len(rows)

        # A rule must not fit by being turned upside down, so its slopes are not negative.
        bounds = [*rule.bounds, (0, None), (0, None), (None, None), *[(0, None)] * (n_bins - 2)]

        def descend(start: Floats, cut: float, steps: int = 200) -> OptimizeResult:
            options = {"maxiter": steps, "ftol": 1e-7, "maxcor": 20}
            return minimize(loss, start, (cut,), "L-BFGS-B", True, bounds=bounds, options=options)

        shares = np.cumsum(np.bincount(chosen, minlength=n_bins) + 0.5) / (len(chosen) + n_bins / 2)
        start = np.array([*rule.start, 2.0, 0.5, *np.diff(logit(shares[:-1]) + 1, prepend=0)])
        self.threshold_, self.point_ = 0.5, descend(start, 0.5).x
        if rule.has_threshold and not self.binary_:
            losses = [descend(self.point_, each, _SCREENING_STEPS).fun for each in THRESHOLDS]
            self.threshold_ = THRESHOLDS[np.argmin(losses)]
            self.point_ = descend(self.point_, self.threshold_).x
        return self

    def forecast(self, panel: Panel) -> Floats:
        """The mass between each two cut points."""
        theta, slopes, gaps = np.split(self.point_, np.cumsum([len(RULES[self.rule].names), 2]))
        rows = np.flatnonzero(panel.streak > 0)
        x = self._terms(theta, self._history(panel), rows, self.threshold_)
        mass = np.diff(expit(_cuts(gaps) - (slopes @ x)[:, None]))
        return (mass + self.tremble_ / self.n_bins) / (1 + self.tremble_)

    def _history(self, panel: Panel) -> History:
        reward = round_payoffs(panel) if RULES[self.rule].needs_payoffs else None
        seen = np.arange(panel.n_observations) - np.searchsorted(panel.owner, panel.owner)
        levels = self.n_levels_, self.binary_
        return History(panel.own, panel.others, seen, reward, *levels, panel.streak)

    def _terms(self, theta: Floats, past: History, rows: Ints, threshold: float) -> Floats:
        aim = RULES[self.rule].predict(theta, past, threshold)[rows]
        return np.array([aim, logit(_SUREST + (1 - 2 * _SUREST) * aim)])


@dataclass(eq=False, repr=False)
class RothErev(Forecaster):
    """The rule's own choice probabilities, over the levels that anybody chose in training."""

    n_bins: int

    def fit(self, panel: Panel) -> Self:
        """`theta_` holds φ and λ. It has the same tremble as `OrderedRule`."""
        top, chosen = contribution_levels(panel) - 1, actions(panel, self.n_bins)
        self.levels_, self.tremble_ = np.unique(np.rint(panel.own * top)) / top, 1 / len(chosen)
        past = self._rewarded(panel)
        self.theta_ = minimize(
            lambda theta: -np.log(of_chosen(self._masses(theta, *past), chosen)).mean(),
            RULES["re"].start,
            bounds=RULES["re"].bounds,
            options={"ftol": 1e-7},
        ).x
        return self

    def forecast(self, panel: Panel) -> Floats:
        """The levels' probabilities, summed within bins."""
        return self._masses(self.theta_, *self._rewarded(panel))

    def _rewarded(self, panel: Panel) -> tuple[Floats, Ints, Ints]:
        nearest = np.searchsorted((self.levels_[1:] + self.levels_[:-1]) / 2, panel.own)
        earned = np.eye(len(self.levels_))[nearest] * round_payoffs(panel)[:, None]
        return earned, panel.lengths, np.flatnonzero(panel.streak > 0) - 1

    def _masses(self, theta: Floats, earned: Floats, lengths: Ints, last: Ints) -> Floats:
        (phi, precision), n_bins = theta, self.n_bins
        choice = softmax(precision * phi * discounted(earned, lengths, 1 - phi)[last], axis=1)
        mass = choice @ np.eye(n_bins)[to_bins(self.levels_, bin_edges(n_bins))]
        return (mass + self.tremble_ / n_bins) / (1 + self.tremble_)


def _cuts(gaps: Floats) -> Floats:
    return np.array([-np.inf, *np.cumsum(gaps), np.inf])
