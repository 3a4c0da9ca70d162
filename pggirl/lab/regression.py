"""Slopes over rounds and people, such as that of contributions on beliefs."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pggirl.core import DataError, Panel
from pggirl.core.inference import FEWEST_UNITS


def regression(y: ArrayLike, terms: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    """Least squares with a constant, on the complete rows, with errors clustered by matching group.

    Each person weighs one over their matching group's size: if a few large groups decided the
    slope, its clustered error would be too small. The errors and t intervals are those of Stata's
    `regress [aweight], cluster()`. A term that the others determine is not identified, and is NaN.
    """
    from statsmodels.regression.linear_model import WLS  # a third of a second, and seldom needed

    x, y = terms.astype(float).assign(Constant=1.0), np.asarray(y, dtype=float)
    rows = np.isfinite(y) & x.notna().all(axis=1).to_numpy()
    x, y, units = x[rows], y[rows], panel.units[panel.owner][rows]
    n_units = len(set(units))
    if n_units < FEWEST_UNITS or len(y) <= x.shape[1]:
        raise DataError(f"A regression needs {FEWEST_UNITS} independent groups, and has {n_units}.")
    free: list[str] = []
    gram = x.T @ x
    for name in ["Constant", *terms]:
        if np.linalg.matrix_rank(gram.loc[[*free, name], [*free, name]]) > len(free):
            free.append(name)
    model = WLS(y, x[free], 1 / np.bincount(panel.units)[units])
    with np.errstate(all="ignore"):  # an outcome that never varies has no error
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": pd.factorize(units)[0]}, use_t=True)
        table = pd.concat([fit.params, fit.bse, fit.conf_int(), fit.pvalues], axis=1)
    table.columns = ["estimate", "standard_error", "low", "high", "p"]
    table = table.reindex(x.columns).reset_index(names="term")
    return table.assign(observations=len(y), groups=n_units)
