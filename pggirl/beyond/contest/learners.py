"""The learning rules as forecasts, each fitted by the likelihood of the bins that it is scored on."""

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.special import expit, logit, softmax

from pggirl.beyond.contest.memory import Forecast, actions, discounted, of_chosen
from pggirl.core import Floats, Ints, Panel, inference
from pggirl.core.bins import bin_edges, to_bins
from pggirl.core.describe import contribution_levels
from pggirl.core.payoffs import round_payoffs
from pggirl.learning.history import History, is_binary
from pggirl.learning.rules import RULES, THRESHOLDS, Rule

_SUREST = 1e-3
_SCREENING_STEPS = 8


def ordered_rule(rule: Rule, train: Panel, n_bins: int) -> Forecast:
    """An interval Tobit with logistic noise and free cut points, around the rule's prediction m.

    The latent mean is ``a m + b logit(m)``. So it holds a Tobit on m, one on the linear index of
    conditional cooperation, and, for all-or-nothing choices, the rule's own probability.
    """
    binary, size = is_binary(train), len(rule.names)
    n_levels, chosen = 2 if binary else contribution_levels(train), actions(train, n_bins)

    def history(panel: Panel) -> History:
        reward = round_payoffs(panel) if rule.needs_payoffs else None
        seen = np.arange(panel.n_observations) - np.searchsorted(panel.owner, panel.owner)
        return History(panel.own, panel.others, seen, reward, n_levels, binary, panel.streak)

    def terms(theta: Floats, past: History, rows: Ints, threshold: float) -> Floats:
        aim = rule.predict(theta, past, threshold)[rows]
        return np.array([aim, logit(_SUREST + (1 - 2 * _SUREST) * aim)])

    def cuts(point: Floats) -> Floats:
        return np.array([-np.inf, *np.cumsum(point[size + 2 :]), np.inf])

    past, rows, share = history(train), np.flatnonzero(train.streak > 0), _tremble(train)

    def loss(point: Floats, threshold: float) -> tuple[float, Floats]:
        theta, slopes = point[:size], point[size : size + 2]
        x = terms(theta, past, rows, threshold)
        below, above = expit(cuts(point)[[chosen, chosen + 1]] - slopes @ x)
        mass = above - below + share / n_bins
        lower, upper = below * (1 - below) / mass, above * (1 - above) / mass
        by_theta = inference.jacobian(lambda t: slopes @ terms(t, past, rows, threshold), theta)
        by_cut = np.bincount(chosen, lower, n_bins)[1:] - np.bincount(chosen, upper, n_bins)[:-1]
        gradient = [(upper - lower) @ by_theta, x @ (upper - lower), by_cut[::-1].cumsum()[::-1]]
        return -np.log(mass).mean(), np.concatenate(gradient) / len(rows)

    def descend(start: Floats, threshold: float, steps: int = 200) -> OptimizeResult:
        # A rule must not fit by being turned upside down, so its slopes are not negative.
        bounds = [*rule.bounds, (0, None), (0, None), (None, None), *[(0, None)] * (n_bins - 2)]
        options = {"maxiter": steps, "ftol": 1e-7, "maxcor": 20}
        return minimize(loss, start, (threshold,), "L-BFGS-B", True, bounds=bounds, options=options)

    shares = np.cumsum(np.bincount(chosen, minlength=n_bins) + 0.5) / (len(chosen) + n_bins / 2)
    start = np.array([*rule.start, 2.0, 0.5, *np.diff(logit(shares[:-1]) + 1, prepend=0)])
    threshold, point = 0.5, descend(start, 0.5).x
    if rule.has_threshold and not binary:
        threshold = min(THRESHOLDS, key=lambda each: descend(point, each, _SCREENING_STEPS).fun)
        point = descend(point, threshold).x

    def forecast(panel: Panel, _: Ints) -> Floats:
        x = terms(point[:size], history(panel), np.flatnonzero(panel.streak > 0), threshold)
        mass = np.diff(expit(cuts(point) - (point[size : size + 2] @ x)[:, None]))
        return (mass + share / n_bins) / (1 + share)

    return forecast


def roth_erev(train: Panel, n_bins: int) -> Forecast:
    """The rule's own choice probabilities, over the levels that anybody in `train` chose."""
    top, share = contribution_levels(train) - 1, _tremble(train)
    levels = np.unique(np.rint(train.own * top)) / top
    in_bin = np.eye(n_bins)[to_bins(levels, bin_edges(n_bins))]

    def rewarded(panel: Panel) -> tuple[Floats, Ints, Ints]:
        nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, panel.own)
        earned = np.eye(len(levels))[nearest] * round_payoffs(panel)[:, None]
        return earned, panel.lengths, np.flatnonzero(panel.streak > 0) - 1

    def masses(theta: Floats, earned: Floats, lengths: Ints, last: Ints) -> Floats:
        phi, precision = theta
        choice = softmax(precision * phi * discounted(earned, lengths, 1 - phi)[last], axis=1)
        return (choice @ in_bin + share / n_bins) / (1 + share)

    past, chosen = rewarded(train), actions(train, n_bins)
    theta = minimize(
        lambda theta: -np.log(of_chosen(masses(theta, *past), chosen)).mean(),
        RULES["re"].start,
        bounds=RULES["re"].bounds,
        options={"ftol": 1e-7},
    ).x
    return lambda panel, _: masses(theta, *rewarded(panel))


def _tremble(train: Panel) -> float:
    """One decision's worth of probability, spread over the bins, so that none is impossible."""
    return 1 / float(train.n_decisions.sum())
