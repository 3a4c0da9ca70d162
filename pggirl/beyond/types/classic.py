"""The field's two rule-based typologies."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from pggirl.baselines.lagged import Lagged
from pggirl.core import DataError, Panel
from pggirl.core.panel_checks import natural_rank


def lcp_types(panel: Panel) -> NDArray[np.str_]:
    """A name per series, by a reconstruction of Kurzban and Houser's (2005) linear profile.

    The profile is a person's least-squares line on the others' last mean, drawn from 0 to 1. It is
    flat if that mean never changed. A "free rider" stays below one half, a "cooperator" never falls
    below it, and a "conditional cooperator" rises across it. The rest are "other", or "unknown"
    without two rounds in a row. Their players moved in turn; here the last round stands in.

    >>> lcp_types(Panel.from_arrays([[0, 0, 0], [1, 0, 1]], [[0, 1, 0], [0, 1, 0]])).tolist()
    ['free rider', 'conditional cooperator']
    """
    data = Lagged.of(panel, least_rounds=1)
    own, seen = (data.totals(x) / np.maximum(data.counts, 1) for x in (data.own, data.others_lag))
    centred = data.others_lag - seen[data.series]
    spread = data.totals(centred**2)
    slope = data.totals(centred * data.own) / np.where(spread > 1e-12, spread, np.inf)
    starts_low, ends_low = ((own + slope * (end - seen)).round(9) < 0.5 for end in (0, 1))
    return np.select(
        [data.counts == 0, starts_low & ends_low, starts_low, ~ends_low],
        ["unknown", "free rider", "conditional cooperator", "cooperator"],
        "other",
    )


def strategy_types(table: ArrayLike) -> NDArray[np.str_]:
    """A name per strategy table, after Fischbacher, Gächter and Fehr (2001).

    `table` has a row per person, and a column for each mean of the others, from low to high.
    A "free rider" always gives nothing. A "conditional cooperator" has a schedule that rises and
    never falls, or a positive Spearman correlation at p < 0.01. The rest are "other".

    >>> strategy_types([[0, 0, 0], [0, 5, 5], [0, 5, 0]]).tolist()
    ['free rider', 'conditional cooperator', 'other']
    """
    if isinstance(table, pd.DataFrame):
        names = pd.Series(table.columns.map(str))
        if names.is_monotonic_increasing and names.str.fullmatch(r"\D*\d+").all():
            table = table.iloc[:, natural_rank(names).argsort()]  # pivot puts cc10 before cc2
    try:
        given = np.asarray(table, dtype=float)
    except (TypeError, ValueError):
        raise DataError("The strategy table must hold numbers only, in equal rows.") from None
    if given.ndim != 2 or given.shape[1] < 2:
        raise DataError(
            f"The strategy table has the shape {given.shape}. Give a row per person, and a column "
            "for each of at least two means of the others."
        )
    if (bad := ~(np.isfinite(given) & (given >= 0)).all(axis=1)).any():
        raise DataError(
            f"{bad.sum()} strategy tables have a missing or negative entry. Leave those people out."
        )
    varies = np.ptp(given, axis=1) > 0
    conditional = varies & (np.diff(given) >= 0).all(axis=1)
    if (unclear := varies & ~conditional).any():
        test = stats.pearsonr(
            stats.rankdata(given[unclear], axis=1), np.arange(given.shape[1])[None], axis=1
        )
        conditional[unclear] = (test.statistic > 0) & (test.pvalue < 0.01)
    kinds = ["free rider", "conditional cooperator"]
    return np.select([~given.any(axis=1), conditional], kinds, "other")
