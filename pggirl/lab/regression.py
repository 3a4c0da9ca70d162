"""Slopes over rounds and people, such as that of contributions on beliefs."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pggirl.core import DataError, Ints, Panel
from pggirl.core.inference import FEWEST_UNITS


def regression(y: ArrayLike, terms: pd.DataFrame, panel: Panel, cell: Ints) -> pd.DataFrame:
    """Least squares within each `cell` and round, with errors clustered by matching group.

    So what an arm or a trend does to both sides makes no slope. Each person weighs one over their
    matching group's size: if a few large groups decided the slope, its clustered error would be too
    small. The constant, errors and t intervals are those of Stata's `areg [aweight], cluster()`.
    Incomplete rows are left out. A term that the others determine is not identified, and is NaN.
    """
    from statsmodels.regression.linear_model import WLS  # a third of a second, and seldom needed

    x, y = terms.astype(float).assign(Constant=1.0), np.asarray(y, dtype=float)
    rows, units = np.isfinite(y) & x.notna().all(axis=1).to_numpy(), panel.units[panel.owner]
    alike = cell[panel.owner] * panel.horizons.max() + panel.steps
    # Within a single group, the others' mean only mirrors the own contribution.
    rows &= pd.Series(units).where(rows).groupby(alike).transform("nunique").to_numpy() > 1
    x, y, units, alike = x[rows], y[rows], units[rows], alike[rows]
    n_units, absorbed = len(set(units)), len(set(alike)) - 1
    if n_units < FEWEST_UNITS or len(y) <= x.shape[1] + absorbed:
        raise DataError(
            f"A regression needs {FEWEST_UNITS} independent groups in arms of two or more, and has "
            f"{n_units}."
        )
    weights = pd.Series(1 / np.bincount(panel.units)[units], x.index)
    weight_of_alike = weights.groupby(alike).transform("sum")

    def within(values: pd.Series) -> pd.Series:
        means = (values * weights).groupby(alike).transform("sum") / weight_of_alike
        return values - means + np.average(values, weights=weights)

    x = x.apply(within)
    free: list[str] = []
    gram = x.T @ x
    for name in ["Constant", *terms]:
        if np.linalg.matrix_rank(gram.loc[[*free, name], [*free, name]]) > len(free):
            free.append(name)
    model = WLS(within(pd.Series(y, x.index)), x[free], weights)
    with np.errstate(all="ignore"):  # an outcome that never varies has no error
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": pd.factorize(units)[0]}, use_t=True)
        covariance = fit.cov_params() * fit.df_resid / (fit.df_resid - absorbed)
        table = fit.t_test(np.eye(len(free)), covariance).summary_frame().set_axis(free)
    table.columns = ["estimate", "standard_error", "t", "p", "low", "high"]
    table = table[["estimate", "standard_error", "low", "high", "p"]]
    table = table.reindex(x.columns).reset_index(names="term")
    return table.assign(observations=len(y), groups=n_units)
