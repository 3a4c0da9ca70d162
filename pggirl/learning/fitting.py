"""Fit a learning rule, with intervals, held-out errors and flags."""

import warnings
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from pggirl.core import DataError, Floats, Ints, Panel, PggirlWarning, inference, require
from pggirl.core.describe import contribution_levels
from pggirl.core.estimator import Plotted, report
from pggirl.core.folds import independent, resample_counts, splits
from pggirl.core.inference import FEWEST_UNITS
from pggirl.core.parallel import map_tasks, spawn_seeds
from pggirl.core.payoffs import round_payoffs
from pggirl.learning import kernels
from pggirl.learning.history import History, is_binary, is_scored
from pggirl.learning.optimise import LOOSE, Optimum, descend, search
from pggirl.learning.rules import RULES, THRESHOLDS, Rule

GAMES = ("auto", "pgg", "pdg")
FLAT_STIMULUS = (
    "The stimulus barely depends on the payoff, so only the product of beta and A is identified."
)
# Half the 95% point of χ² with one degree of freedom.
_AS_GOOD = 1.92
_SEPARATED = 12.0


@dataclass(frozen=True, repr=False)
class LearningFit(Plotted):
    """A fitted rule. Payoffs are in units of the endowment y: `beta` is β·y, `A` is A/y, and
    `lambda` is λ·y. Every measure is over the scored decisions, which directly follow two observed
    rounds: 3 to T in a complete series.
    """

    model: str
    game: str
    params: dict[str, float]
    log_likelihood: float
    aic: float
    mse: float
    n_decisions: int
    converged: bool
    flags: list[str]
    n_levels: int
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    held_out_errors: Floats | None = None  # squared, one per scored decision
    payoff_settings: tuple[float | None, float | None] = (None, None)
    fills_in: bool = False  # whether those stood in for columns, and so yield to a panel's own

    @property
    def held_out_mse(self) -> float | None:
        """Mean squared error on matching groups that the fit did not see."""
        return None if self.held_out_errors is None else float(self.held_out_errors.mean())

    def predict(self, panel: Panel) -> Floats:
        """Expected contribution, or probability of cooperating, at any panel's scored decisions."""
        require.panel(panel)
        rule = RULES[self.model]
        game = zip(self.payoff_settings, (panel.mpcr, panel.group_size), strict=True)
        settings = [None if self.fills_in and own is not None else given for given, own in game]
        reward = round_payoffs(panel, *settings) if rule.needs_payoffs else None
        history = History.of(panel, self.game == "pdg", self.n_levels, reward)
        expected = rule.predict(rule.theta(self.params), history, self.params.get("X", 0.5))
        return expected[history.scored]

    def score(self, panel: Panel) -> float:
        """Mean squared error on any panel; lower is better."""
        return float(np.mean((self.predict(panel) - panel.own[is_scored(panel)]) ** 2))

    def to_frame(self) -> pd.DataFrame:
        """One row per parameter, with its bootstrap interval if there is one."""
        table = pd.DataFrame(
            {"parameter": list(self.params), "estimate": list(self.params.values())}
        )
        if not self.intervals:
            return table
        return table.join(pd.DataFrame(self.intervals, index=["low", "high"]).T, on="parameter")

    def identified(self) -> pd.DataFrame:
        """`to_frame`, empty for each parameter that a flag puts in doubt."""
        table, loose = self.to_frame(), {"beta", "A"} if FLAT_STIMULUS in self.flags else set()
        for flag in self.flags:
            if flag.startswith(("Perfect separation", "The search did not")):
                loose |= set(self.params)
            if flag.startswith(("At a bound", "Not identified", "X is not")):
                loose |= set(flag.replace(",", " ").replace(".", " ").split())
            if flag.startswith("Not identified: beta"):  # A is fitted as a product with it
                loose.add("A")
        loose |= {"phi"} if "lambda" in loose else set()  # the data then fix only their product
        table.loc[table["parameter"].isin(loose), table.columns.drop("parameter")] = np.nan
        return table

    def __repr__(self) -> str:
        held_out = "" if self.held_out_mse is None else f", held out {self.held_out_mse:.4f}"
        lines = [
            f"{RULES[self.model].title}, {self.game.upper()}, {self.n_decisions:,} decisions",
            f"log L {self.log_likelihood:.2f}, AIC {self.aic:.2f}, MSE {self.mse:.4f}{held_out}",
        ]
        return report(lines + self.flags, self.to_frame())


def fit_learning_model(
    panel: Panel,
    model: str,
    *,
    game: str = "auto",
    mpcr: float | None = None,
    group_size: float | None = None,
    threshold: float | None = None,
    n_init: int = 3,
    n_bootstrap: int = 199,
    n_folds: int = 5,
    random_state: int | None = 0,
    warn: bool = True,
) -> LearningFit:
    """Fit one of Horita et al.'s rules by maximum likelihood.

    Parameters
    ----------
    model : "cc", "mcc", "bm", "re" or "directional"
    game : "auto", "pgg" or "pdg"
        The likelihood is Gaussian in the public goods game and Bernoulli in the prisoner's dilemma.
        "auto" takes the latter if every choice is all or nothing.
    mpcr, group_size : float, optional
        Needed by "bm", "re" and "directional" if the panel lacks both them and `payoff_tokens`.
    threshold : float, optional
        Bush–Mosteller's X, from which a contribution counts as cooperating. By default the best of
        0.1, 0.2, ..., 1.
    n_init : int
        Starts at each threshold. A rule with an aspiration gets a steep one besides.
    n_bootstrap : int
        Resamples of matching groups, or else of people, for 95% intervals; 0 for none.
        Fewer than five such units get NaN, and a flag.
    n_folds : int
        Folds of the same units for the held-out error; 0 for none.
    warn : bool
        With False, read `flags` yourself.

    Examples
    --------
    >>> import pggirl
    >>> fit = fit_learning_model(pggirl.simulate(80, 10), "mcc", n_bootstrap=0)
    >>> list(fit.params)
    ['alpha1', 'alpha2', 'alpha3', 'alpha4', 'sigma']
    """
    require.panel(panel)
    require.choice("model", model, RULES)
    require.choice("game", game, GAMES)
    require.integer("n_init", n_init, 1)
    for name, value in {"n_bootstrap": n_bootstrap, "n_folds": n_folds}.items():
        require.integer(f"{name}, unless 0,", value, 0 if value == 0 else 2)
    if threshold is not None:
        require.number("threshold", threshold, 0, below=1 + 1e-9)
    rule, binary = RULES[model], game == "pdg" or (game == "auto" and is_binary(panel))
    reward = round_payoffs(panel, mpcr, group_size) if rule.needs_payoffs else None
    history = History.of(panel, binary, contribution_levels(panel), reward)
    if panel.n_observations < len(rule.names):
        raise DataError(f"{panel.n_observations} rows are too few for this rule. Add participants.")
    uses_threshold = rule.has_threshold and not binary
    grid = (0.5,) if not uses_threshold else THRESHOLDS if threshold is None else (threshold,)
    start_seed, bootstrap_seed, fold_seed = spawn_seeds(random_state, 3)
    n = len(history.scored)
    optima = search(rule, history, np.ones(n), grid, n_init, start_seed)
    best = optima[0]

    def params(optimum: Optimum, total: float = n) -> dict[str, float]:
        extra = {"X": optimum.threshold} if uses_threshold else {}
        return (
            rule.params(optimum.theta)
            | extra
            | ({} if binary else {"sigma": float(np.sqrt(optimum.loss / total))})
        )

    def refit(weights: Floats, among: list[Optimum]) -> Optimum:
        again = (descend(rule, history, weights, o.theta, o.threshold, LOOSE) for o in among)
        return min(again, key=lambda optimum: optimum.loss)

    series = panel.owner[history.scored]
    units = pd.factorize(independent(panel)[series])[0]
    log_likelihood = _log_likelihood(best.loss, n, binary)
    rivals = [
        o.threshold
        for o in optima[1:]
        if _log_likelihood(o.loss, n, binary) > log_likelihood - _AS_GOOD
    ]
    both = [(mpcr, panel.mpcr), (group_size, panel.group_size)]
    result = LearningFit(
        model=model,
        game="pdg" if binary else "pgg",
        params=params(best),
        log_likelihood=log_likelihood,
        aic=2 * (len(rule.names) + (len(grid) > 1) + (not binary)) - 2 * log_likelihood,
        mse=float(_squared_errors(rule, history, best).mean()),
        n_decisions=n,
        converged=best.converged,
        flags=_flags(rule, history, best, units, rivals, len(panel) - len(np.unique(series))),
        n_levels=history.n_levels,
        payoff_settings=(mpcr, group_size),
        fills_in=all(given is None or own is None or (own == given).all() for given, own in both),
    )
    if n_bootstrap and units.max() + 1 < FEWEST_UNITS:
        result.flags.append(f"No intervals: they need at least {FEWEST_UNITS} independent units.")
        result.intervals.update(dict.fromkeys(result.params, (np.nan, np.nan)))
    elif n_bootstrap:

        def resample(seed: int) -> dict[str, float]:
            weights = resample_counts(units, seed).astype(float)
            # X may move in a resample too; the three best thresholds are its realistic choices.
            return params(refit(weights, optima[:3]), weights.sum())

        draws = map_tasks(resample, spawn_seeds(bootstrap_seed, n_bootstrap), 1)
        result = replace(result, intervals=_intervals(rule, pd.DataFrame(draws), units.max() + 1))
    if n_folds and units.max() > 0:
        errors, folds = np.empty(n), [fold[series] for fold in splits(panel, n_folds, fold_seed)]
        for held_out in filter(np.any, folds):
            trained = refit(np.where(held_out, 0.0, 1.0), optima)
            errors[held_out] = _squared_errors(rule, history, trained)[held_out]
        result = replace(result, held_out_errors=errors)
    if warn and result.flags:
        warnings.warn(" ".join(result.flags), PggirlWarning, stacklevel=2)
    return result


def _intervals(rule: Rule, draws: pd.DataFrame, n_units: int) -> dict[str, tuple[float, float]]:
    bounds = dict(zip(rule.names, rule.bounds, strict=True))
    bounds |= {"X": (0.0, 1.0), "sigma": (0.0, np.inf)}
    return {
        name: tuple(inference.bootstrap_interval(draws[name], n_units).clip(*bounds[name]))
        for name in draws
    }


def _log_likelihood(loss: float, n: int, binary: bool) -> float:
    return -loss / 2 if binary else float(-n / 2 * (1 + np.log(2 * np.pi * max(loss / n, 1e-18))))


def _squared_errors(rule: Rule, history: History, optimum: Optimum) -> Floats:
    errors = history.own - rule.predict(optimum.theta, history, optimum.threshold)
    return errors[history.scored] ** 2


def _flags(
    rule: Rule, history: History, best: Optimum, units: Ints, rivals: list[float], n_short: int
) -> list[str]:
    """Sentences on whatever the data do not identify."""
    rows, flags = history.scored, []

    def errors(theta: Floats) -> Floats:
        expected = rule.predict(theta, history, best.threshold)
        return kernels.residuals(
            expected, rows, history.own[rows], np.ones(len(rows)), history.binary
        )

    slopes, residuals = inference.jacobian(errors, best.theta), errors(best.theta)
    size = len(rule.names)
    spread = inference.sandwich_errors(
        slopes.T @ slopes, slopes * residuals[:, None], units, np.eye(size)
    )
    if not rule.needs_payoffs and (np.abs(best.theta).max() > _SEPARATED or best.loss < 1e-6):
        flags.append(
            "Perfect separation: some choices are predicted exactly, so the coefficients have no "
            "finite estimate."
        )
    elif not best.converged:
        flags.append("The search did not converge.")
    if "A" in rule.names and best.theta[0] < min(2 * spread[0], 1):  # a steep β can be vague too
        flags.append(FLAT_STIMULUS)
    at_bound = np.isclose(best.theta[:, None], rule.bounds, rtol=0, atol=1e-4).any(axis=1)
    for label, chosen in [
        ("At a bound", at_bound),
        ("Not identified", np.isinf(spread) & ~at_bound),
    ]:
        if chosen.any():
            flags.append(f"{label}: {', '.join(np.array(rule.names)[chosen])}.")
    if rivals:
        flags.append(
            f"X is not identified: {', '.join(map(str, sorted(rivals)))} would fit as well."
        )
    if n_short:
        flags.append(f"{n_short} series without 3 rounds in a row are not used.")
    return flags
