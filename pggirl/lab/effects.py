"""The one estimator of effects: a weighted sum of the cells' means, in which each group counts once.

A cell is one combination of the factors. Depending on which groups play which cells, this is
Welch's test, the paired test, the crossover estimator or difference in differences.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

from pggirl.core import Flags, Floats, Ints

WELCH, PAIRED = "Welch's t test", "the paired t test"
STRATIFIED = "a t test with Satterthwaite's degrees of freedom"
# Above this many groups, rank tests use the normal approximation.
MOST_FOR_EXACT = 100
_DECIMALS = 10  # means that agree this far are tied


class Effect(NamedTuple):
    """A difference with its 95% interval. What the groups are too few or too alike for is NaN."""

    difference: float = np.nan
    standard_error: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan
    p_rank: float = np.nan  # only where two cells are compared
    base: float = np.nan  # the mean that the difference is measured from
    groups: int = 0
    unpaired: int = 0  # groups that were left out, for having only one level
    test: str = ""


def group_means(values: Floats, groups: Ints, cells: Ints, n_cells: int) -> Floats:
    """The mean of the known values, as (groups, cells), with NaN where a group has none."""
    known, shape = np.isfinite(values), (groups.max() + 1, n_cells)
    place = np.ravel_multi_index((groups[known], cells[known]), shape)
    totals, counts = (np.bincount(place, each, np.prod(shape)) for each in (values[known], None))
    return (totals / np.where(counts > 0, counts, np.nan)).reshape(shape)


def estimate(means: Floats, weights: Floats, sides: Sequence[Floats] = ()) -> Effect:
    """The sum of the cells' means by `weights`, from `group_means`.

    Each of `sides` marks the cells of two levels of a factor with −1 and +1. Groups that play the
    same cells form a stratum, and each stratum adds its own variance.

    >>> nan = np.nan
    >>> means = np.array([[1, nan], [2, nan], [3, nan], [nan, 4], [nan, 6], [nan, 8]])
    >>> effect = estimate(means, np.array([-1, 1]))
    >>> effect.difference, effect.p_rank, effect.test
    (4.0, 0.1, "Welch's t test")
    """
    used = weights != 0
    candidates = np.isfinite(means[:, used]).any(axis=1).sum()
    means, weights = in_use(means, weights, sides)[:, used], weights[used]
    means = means[np.isfinite(means).any(axis=1)]
    unpaired = int(candidates) - len(means)
    seen = np.isfinite(means)
    if not (counts := seen.sum(axis=0)).all():
        return Effect()
    centres = np.nansum(means, axis=0) / counts
    difference, base = float(centres @ weights), float(centres @ np.maximum(-weights, 0))
    if counts.min() < 2:
        return Effect(difference, base=base, groups=len(means), unpaired=unpaired)

    parts = np.nansum(weights * (means - centres) / counts, axis=1)
    stratum = strata(seen)
    sizes = np.maximum(np.bincount(stratum), 2)
    variances = np.bincount(stratum, parts**2) * sizes / (sizes - 1)
    error, freedom, p = t_test(difference, variances, sizes, counts.min())
    margin = special.stdtrit(freedom, 0.975) * error
    test = PAIRED if seen.all() else WELCH if len(sizes) == len(weights) == 2 else STRATIFIED
    p_rank = _rank_test(*means.T) if len(weights) == 2 and weights.sum() == 0 else np.nan
    numbers = difference, error, difference - margin, difference + margin, p, p_rank, base
    return Effect._make([*map(float, numbers), len(means), unpaired, test])


def in_use(means: Floats, weights: Floats, sides: Sequence[Floats]) -> Floats:
    """The `means` of an `estimate`: if any group has both levels of a side, only such groups'."""
    seen = np.isfinite(means) & (weights != 0)
    for side in sides:
        if (both := seen[:, side < 0].any(axis=1) & seen[:, side > 0].any(axis=1)).any():
            seen &= both[:, None]
    return np.where(seen, means, np.nan)


def mostly_have_one(levels: np.ndarray, rooms: Ints) -> bool:
    """Whether most of the `rooms` have just one of the `levels`."""
    return pd.Series(levels).groupby(rooms).nunique().eq(1).mean() > 0.5


def strata(seen: Flags) -> Ints:
    """A number for each group, the same for those that play the same cells."""
    return pd.factorize(np.array([row.tobytes() for row in seen], dtype=object))[0]


def t_test(difference: Any, variances: Floats, sizes: Ints, fewest: int) -> tuple[Any, Any, Any]:
    """The standard error, degrees of freedom and p-value. Strata lie along the last axis.

    A cell of two groups, the `fewest`, among larger ones leaves one degree of freedom: with
    Satterthwaite's, a true null would be rejected twice as often as it should. Beside several
    strata it weighs less, and leaves at most what equal variances would give.
    """
    variance = variances.sum(axis=-1)
    variance = np.where(variance > 10.0 ** (-2 * _DECIMALS), variance, np.nan)
    freedom = variance**2 / (variances**2 / (sizes - 1)).sum(axis=-1)
    if fewest == 2 < sizes.max():
        if_equal = (1 / sizes).sum() ** 2 / (1 / sizes**2 / (sizes - 1)).sum()
        freedom = np.minimum(freedom, if_equal) if len(sizes) > 2 else 1
    error = np.sqrt(variance)
    return error, freedom, 2 * special.stdtr(freedom, -np.abs(difference) / error)


def _rank_test(a: Floats, b: Floats) -> float:
    """Wilcoxon's signed-rank test if the groups have both cells, and otherwise Mann and Whitney's.

    SciPy's exact versions do not allow for ties, which are common among groups that give all.
    """
    if np.isfinite(a + b).all():
        gaps = (b - a).round(_DECIMALS)
        if len(gaps := gaps[gaps != 0]) > MOST_FOR_EXACT:
            return stats.wilcoxon(gaps).pvalue
        scores, chosen, size = _doubled_ranks(np.abs(gaps)), gaps > 0, None
    else:
        a, b = sorted((each[np.isfinite(each)].round(_DECIMALS) for each in (a, b)), key=len)
        if len(a) + len(b) > MOST_FOR_EXACT:
            return stats.mannwhitneyu(a, b).pvalue
        scores, size = _doubled_ranks(np.append(a, b)), len(a)
        chosen = np.arange(len(scores)) < size
    ways, total = _ways_to_sum(tuple(np.sort(scores)), size), scores[chosen].sum()
    return min(1, 2 * min(ways[: total + 1].sum(), ways[total:].sum()) / ways.sum())


def _doubled_ranks(values: Floats) -> Ints:
    return (2 * stats.rankdata(values)).astype(np.int64)


@lru_cache(64)
def _ways_to_sum(scores: tuple[int, ...], size: int | None) -> Floats:
    """How many subsets of the scores have each sum: those of this size, or all."""
    ways = np.zeros((1 + (size or 0), 1 + sum(scores)))
    ways[0, 0] = 1
    step = int(size is not None)
    for score in scores:
        ways[step:, score:] += ways[: len(ways) - step, :-score]
    return ways[-1].copy()
