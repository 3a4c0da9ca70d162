"""Slopes over rounds and people, such as that of contributions on beliefs."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from pggirl.core import DataError, Ints, Panel
from pggirl.core.inference import FEWEST_UNITS


def regression(y: ArrayLike, terms: pd.DataFrame, panel: Panel, cell: Ints) -> pd.DataFrame:
    """Least squares within each `cell` and round, with errors clustered by matching group.

    So what an arm or a trend does to both sides makes no slope. Each person weighs one over their
    matching group's size: if a few large groups decided the slope, its clustered error would be too
    small. The constant and errors are those of Stata's `areg [aweight], cluster()`, but the degrees
    of freedom count the groups that a slope really rests on, as few do for a rare punishment.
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
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": pd.factorize(units)[0]})
        error = fit.bse * np.sqrt(fit.df_resid / (fit.df_resid - absorbed))
    leverage = pd.DataFrame(model.pinv_wexog.T**2).groupby(units).sum()
    effective = (leverage.sum() ** 2 / (leverage**2).sum()).round(9).to_numpy()
    error, t = error.where(effective >= 2), stats.t(effective - 1)
    margin, table = t.ppf(0.975) * error, pd.DataFrame({"estimate": fit.params})
    table = table.assign(standard_error=error, low=fit.params - margin, high=fit.params + margin)
    table["p"] = 2 * t.sf(abs(fit.params / error))
    table = table.reindex(x.columns).reset_index(names="term")
    return table.assign(observations=len(y), groups=n_units)
