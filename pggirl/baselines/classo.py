"""The Classifier-Lasso of Su, Shi and Phillips."""

from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pggirl.baselines.classo_solver import penalised_fit
from pggirl.baselines.lagged import Lagged
from pggirl.core import DataError, Flags, Floats, Ints, Panel, inference, require
from pggirl.core.estimator import Estimator, report, warn_about


class _Moments(NamedTuple):
    """Sums per unit, after removing the unit's means."""

    xx: Floats
    xy: Floats
    yy: Floats
    mean_y: Floats
    n_observations: int


class _Fit(NamedTuple):
    labels: Ints
    coef: Floats
    criterion: float
    n_iter: int
    converged: bool


@dataclass(eq=False, repr=False)
class CLasso(Estimator):
    """Groups of units that share their slopes, in a regression with a fixed effect per unit.

    It minimises ``(1/NT) Σ (y − x′bᵢ)² + (λ/N) Σᵢ Πₖ ‖bᵢ − aₖ‖``, with ``λ = c var(y) T^(−1/3)``.
    The penalty is a product, where the paper's appendix prints a sum. Each unit then joins its
    nearest centre, and each group is refitted by pooled least squares.

    It serves to classify. In short games, removing each person's mean biases the slopes on lags
    downwards, also on the others', who respond to that person. The errors do not cover that bias.

    Parameters
    ----------
    n_groups : int or None
        None chooses from 1 to `max_groups` by ``ln MSE + (2/3) p K / √(NT)``.
    c : float
    assign : "nearest" or "relative"
        "relative" divides the distance from a centre by the centre's length.
    own_lag : bool
        For a panel, regress on the own last contribution as well as the others' and the round.
    max_groups, max_iter, tol

    Attributes
    ----------
    labels_ : array of shape (n,), from 0 in order of mean y; empty groups come last
    coef_, standard_errors_ : arrays of shape (groups, p)
        Errors are clustered and take the groups as known; they are infinite without information.
    n_groups_, criterion_, criteria_ : the number of groups, its criterion, and all that were tried
    constant_ : bool array of shape (n,)
        Units whose y never changes. Without their means, always 0 and always 1 look the same.
    converged_, n_iter_, flags_
        A series with fewer than two decisions has no slopes. It is left out of the fit, given the
        largest group's label, flagged, and marked in `to_frame` as not `classified`.
    """

    n_groups: int | None = 3
    _: KW_ONLY
    c: float = 0.5
    assign: str = "nearest"
    own_lag: bool = False
    max_groups: int = 6
    max_iter: int = 500
    tol: float = 1e-4

    def fit(self, X: Panel | ArrayLike, y: ArrayLike | None = None, *, warn: bool = True) -> Self:
        """Fit to X of shape (n, T, p) and y of shape (n, T), or to the decisions in a panel."""
        require.choice("assign", self.assign, ("nearest", "relative"))
        require.number("c", self.c, np.finfo(float).eps)
        require.number("tol", self.tol, np.finfo(float).eps)
        require.integer("max_iter", self.max_iter, 1)
        largest = self.max_groups if self.n_groups is None else self.n_groups
        require.integer("max_groups" if self.n_groups is None else "n_groups", largest, 1)
        moments, units, used = self._prepare(X, y)
        self.constant_ = used.copy()
        self.constant_[used] = moments.yy < 1e-20
        if self.constant_[used].all() or not moments.xx.any():
            raise DataError("Nothing varies within units, so there are no slopes to group.")
        if largest > len(units):
            raise DataError(f"Cannot form {largest} groups from {len(units)} units. Ask for fewer.")
        candidates = range(1 if self.n_groups is None else largest, largest + 1)
        fits = {k: self._fit_groups(moments, k) for k in candidates}
        self.criteria_ = pd.DataFrame(
            [
                (k, f.criterion, f.converged, len(set(f.labels)), np.bincount(f.labels).min())
                for k, f in fits.items()
            ],
            columns=["n_groups", "criterion", "converged", "filled", "smallest"],
        )
        self.n_groups_ = min(fits, key=lambda k: fits[k].criterion)
        labels, self.coef_, self.criterion_, self.n_iter_, self.converged_ = fits[self.n_groups_]
        self.labels_ = np.full(len(used), np.bincount(labels).argmax())
        self.labels_[used] = labels
        members = [labels == k for k in range(self.n_groups_)]
        self.standard_errors_ = np.array(
            [
                _errors(moments, rows, coef, units)
                for rows, coef in zip(members, self.coef_, strict=True)
            ]
        )
        self.flags_ = [
            f"Group {k + 1} is empty." for k, rows in enumerate(members) if not rows.any()
        ]
        if self.constant_.any():
            self.flags_.append(
                f"{self.constant_.sum()} series never change. They are grouped by their zero "
                "slopes, whatever their level."
            )
        if not used.all():
            self._ids: pd.DataFrame = self._ids.assign(classified=used)
            self.flags_.append(
                f"{(~used).sum()} series have too few rounds in a row to be classified, and are "
                "listed with the largest group."
            )
        if warn:
            warn_about(self.converged_, "C-Lasso did not converge. Raise max_iter.", self.flags_)
        return self

    def to_frame(self) -> pd.DataFrame:
        """One row per unit, with types counted from 1."""
        return self._ids.assign(type=self.labels_ + 1, constant=self.constant_)

    def estimates(self) -> pd.DataFrame:
        """One row per group and regressor."""
        group, regressor = np.indices(self.coef_.shape).reshape(2, -1)
        return pd.DataFrame({"type": group + 1}).assign(
            size=np.bincount(self.labels_, minlength=self.n_groups_)[group],
            parameter=np.array(self._names)[regressor],
            estimate=self.coef_.ravel(),
            standard_error=self.standard_errors_.ravel(),
        )

    def summary(self) -> str:
        """Diagnostics and estimates, as text."""
        head = (
            f"C-Lasso, {self.n_groups_} groups: "
            f"{'converged' if self.converged_ else 'not converged'} after {self.n_iter_} sweeps; "
            f"information criterion {self.criterion_:.4f}"
        )
        return report([head, *self.flags_], self.estimates())

    def _prepare(self, X: Panel | ArrayLike, y: ArrayLike | None) -> tuple[_Moments, Ints, Flags]:
        """The moments and independent units of the series that are used, and which those are."""
        if isinstance(X, Panel):
            data = Lagged.of(X, least_rounds=4)
            columns = {"others' lag": data.others_lag, "round": data.step}
            columns |= {"own lag": data.own_lag} if self.own_lag else {}
            self._names, self._ids = list(columns), X.ids
            used = data.counts > 1
            table = np.column_stack([*columns.values(), data.own])[used[data.series]]
            return _moments(table, data.counts[used]), inference.independent_units(X)[0][used], used
        x, response = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
        if x.ndim != 3 or response.shape != x.shape[:2] or not x.size:
            raise DataError("Give a Panel, or X of shape (n, T, p) with y of shape (n, T).")
        table = np.dstack([x, response])
        if not np.isfinite(table).all():
            unit, period, _ = np.argwhere(~np.isfinite(table))[0]
            raise DataError(
                f"Unit {unit} has NaN or infinity in period {period + 1}. Remove the unit."
            )
        n, length, p = x.shape
        self._names, self._ids = [f"x{j + 1}" for j in range(p)], pd.DataFrame(index=range(n))
        moments = _moments(table.reshape(n * length, -1), np.full(n, length))
        return moments, np.arange(n), np.ones(n, dtype=bool)

    def _fit_groups(self, moments: _Moments, k: int) -> _Fit:
        (n, p), total = moments.xy.shape, moments.n_observations
        length = total / n
        penalty = self.c * moments.yy.sum() / (total - 1) * length ** (-1 / 3)
        centres, distances, n_iter, converged = penalised_fit(
            moments.xx / length, moments.xy / length, k, penalty, self.max_iter, self.tol
        )
        if self.assign == "relative":
            distances = distances / np.maximum(np.linalg.norm(centres, axis=1), self.tol)
        labels = distances.argmin(axis=1)
        level, residual = np.full(k, np.inf), moments.yy.sum()
        for group in np.unique(labels):
            rows = labels == group
            xx, xy = moments.xx[rows].sum(axis=0), moments.xy[rows].sum(axis=0)
            centres[group], level[group] = np.linalg.pinv(xx) @ xy, moments.mean_y[rows].mean()
            residual -= centres[group] @ xy
        criterion = np.log(max(residual / total, 1e-300)) + 2 / 3 * p * k / np.sqrt(total)
        order = np.argsort(level, kind="stable")
        return _Fit(np.argsort(order)[labels], centres[order], float(criterion), n_iter, converged)


def _moments(table: Floats, counts: Ints) -> _Moments:
    """From rows of regressors and then y, with each unit's rows together."""
    starts = np.cumsum(counts) - counts
    means = np.add.reduceat(table, starts) / counts[:, None]
    centred = table - np.repeat(means, counts, axis=0)
    sums = np.add.reduceat(centred[:, :, None] * centred[:, None, :], starts)
    return _Moments(sums[:, :-1, :-1], sums[:, :-1, -1], sums[:, -1, -1], means[:, -1], len(table))


def _errors(moments: _Moments, rows: np.ndarray, coef: Floats, units: Ints) -> Floats:
    scores = moments.xy[rows] - moments.xx[rows] @ coef
    return inference.sandwich_errors(
        moments.xx[rows].sum(0), scores, units[rows], np.eye(len(coef))
    )
