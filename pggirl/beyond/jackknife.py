"""Least squares with intervals that hold for few matching groups."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from pggirl.core import DataError, Floats
from pggirl.core.describe import Estimate

_SINGULAR, _ROUNDING = 1e-10, 1e-4


def jackknife_regression(y: ArrayLike, x: pd.DataFrame, units: ArrayLike) -> dict[str, Estimate]:
    """Least squares on the columns of `x`, with intervals from leaving out one unit at a time.

    A `constant` is added, unless the columns hold one or add up to one. A sandwich would be too
    narrow for few units. What rests on a single unit has no interval.
    """
    indexes = [each.index for each in (y, x, units) if isinstance(each, pd.Series | pd.DataFrame)]
    if any(not a.equals(b) and set(a) == set(b) for a, b in combinations(indexes, 2)):
        raise DataError("y, x and units have indexes in different orders. Sort, or give arrays.")
    x = pd.DataFrame(x).astype(float)
    whole = x.notna().all(axis=None) and pd.notna(np.asarray(units)).all()
    if not (whole and np.shape(y) == np.shape(units) == (len(x),)):
        raise DataError("y, x and units need the same rows. Leave out those where one is missing.")
    basis, back = _orthonormal(x.to_numpy())
    ones = basis.sum(axis=0)  # the nearest that the columns come to a constant
    add_up = np.allclose(x @ np.rint(back @ ones), 1)  # as shares do, even if rounded
    if not (add_up or np.allclose(basis @ ones, 1, rtol=_SINGULAR, atol=0)):
        basis, back = _orthonormal((x := x.assign(constant=1.0)).to_numpy())
    y, units = np.asarray(y, float), pd.factorize(np.asarray(units))[0]
    members = [(basis[rows], y[rows]) for rows in pd.Series(y).groupby(units).indices.values()]
    xx, xy = np.array([a.T @ a for a, _ in members]), np.array([a.T @ b for a, b in members])
    coef, rest, n = back @ xy.sum(axis=0), xx.sum(axis=0) - xx, len(members)
    inverse = back @ np.linalg.pinv(rest, _SINGULAR, hermitian=True)
    without = np.einsum("uij,uj->ui", inverse, xy.sum(axis=0) - xy)
    errors = np.sqrt(((without - coef) ** 2).sum(axis=0) * (n - 1) / n)
    # A coefficient is identified if every refit returns it, whatever the others are.
    returned = inverse @ rest @ (basis.T @ x.to_numpy()) - np.eye(len(back))
    sizes = np.linalg.norm(x, axis=0).clip(_SINGULAR)
    identified = (np.abs(returned) * sizes[:, None] / sizes < _ROUNDING).all(axis=(0, 2))
    margins = np.where(identified, stats.t.ppf(0.975, max(1, n - 1)) * errors, np.inf)
    return dict(zip(x, map(Estimate, coef, coef - margins, coef + margins), strict=True))


def _orthonormal(x: Floats) -> tuple[Floats, Floats]:
    """A basis, in which no column's unit or origin matters, and the way back to coefficients."""
    scales = np.linalg.norm(x, axis=0).clip(_SINGULAR)
    u, lengths, vt = np.linalg.svd(x / scales, full_matrices=False)
    kept = lengths > _SINGULAR
    return u[:, kept], (vt[kept] / lengths[kept, None] / scales).T
