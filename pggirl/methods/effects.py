"""Effects as journals print them: differences, regressions and power, by matching group."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from pggirl.core.arrays import Floats, Ints
from pggirl.core.errors import DataError, require_integer, require_number
from pggirl.core.panel import Panel, require_panel
from pggirl.methods.inference import FEWEST_UNITS
from pggirl.methods.rounds import game_means

CONTRAST = ["a", "b", "difference", "low", "high", "p", "p_rank"]


def contrasts(values: Floats, arms: pd.Categorical, units: Ints) -> pd.DataFrame:
    """Each pair of arms: the difference in means, b less a, its 95% interval, and two p-values.

    There is one entry per person. With groups of equal size, `p` is that of Welch's t test on the
    groups' means, or of the paired t test where every group has both arms; `p_rank` is that of
    Mann and Whitney's or Wilcoxon's test on them. What needs more groups than there are is NaN.
    """
    people = pd.DataFrame({"value": values, "arm": arms, "unit": units}).dropna()
    cells = people.groupby(["arm", "unit"], observed=True)["value"].agg(["mean", "size"])
    present = cells.index.unique("arm")
    rows = [(a, b, *_compared(cells.loc[a], cells.loc[b])) for a, b in combinations(present, 2)]
    return pd.DataFrame(rows, columns=CONTRAST)


def _compared(a: pd.DataFrame, b: pd.DataFrame) -> tuple[float, ...]:
    weights = [each["size"] / each["size"].sum() for each in (a, b)]
    means = [each["mean"] @ weight for each, weight in zip((a, b), weights, strict=True)]
    difference = means[1] - means[0]
    if min(len(a), len(b)) < 2:
        return difference, *[np.nan] * 4
    # Each group's part in the error of its arm's mean, corrected for its leverage.
    first, second = (
        weight * (each["mean"] - mean) / np.sqrt(1 - weight)
        for each, weight, mean in zip((a, b), weights, means, strict=True)
    )
    variance = (second.sub(first, fill_value=0) ** 2).sum()
    if variance < 1e-24:
        return difference, *[np.nan] * 4
    # A few large groups count for fewer than their number.
    counts = [max(2, 1 / (weight**2).sum()) for weight in weights]
    both = a.index.intersection(b.index)
    if both.empty:
        parts = [(each**2).sum() for each in (first, second)]
        freedom = variance**2 / sum(v**2 / (n - 1) for v, n in zip(parts, counts, strict=True))
        rank = stats.mannwhitneyu(a["mean"].round(12), b["mean"].round(12)).pvalue
    else:
        freedom, gaps = min(counts) - 1, (b["mean"] - a["mean"])[both].round(12)
        rank = stats.wilcoxon(gaps).pvalue if len(both) > 1 and gaps.any() else np.nan
    margin = stats.t.ppf(0.975, freedom) * np.sqrt(variance)
    p = 2 * stats.t.sf(abs(difference) / np.sqrt(variance), freedom)
    return difference, difference - margin, difference + margin, p, rank


def regression(y: ArrayLike, terms: pd.DataFrame, units: Ints) -> pd.DataFrame:
    """Least squares with a constant, on the complete rows, with errors clustered by unit.

    The errors and t intervals are those of Stata's `regress, cluster()`. A term that the others
    determine is not identified, and is NaN.
    """
    from statsmodels.regression.linear_model import OLS  # a third of a second, and seldom needed

    x, y = terms.astype(float).assign(Constant=1.0), np.asarray(y, dtype=float)
    rows = np.isfinite(y) & x.notna().all(axis=1).to_numpy()
    x, y, groups = x[rows], y[rows], pd.factorize(units[rows])[0]
    n_units = len(set(groups))
    if n_units < FEWEST_UNITS or len(y) <= x.shape[1]:
        raise DataError(f"A regression needs {FEWEST_UNITS} independent groups, and has {n_units}.")
    free: list[str] = []
    gram = x.T @ x
    for name in ["Constant", *terms]:
        if np.linalg.matrix_rank(gram.loc[[*free, name], [*free, name]]) > len(free):
            free.append(name)
    with np.errstate(all="ignore"):  # an outcome that never varies has no error
        fit = OLS(y, x[free]).fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
        table = pd.concat([fit.params, fit.bse, fit.conf_int(), fit.pvalues], axis=1)
    table.columns = ["estimate", "standard_error", "low", "high", "p"]
    return (
        table.reindex(x.columns)
        .reset_index(names="term")
        .assign(observations=len(y), groups=n_units)
    )


def power(
    panel: Panel,
    effect: float,
    groups: Sequence[int] = (10, 20, 40),
    *,
    by: str | None = None,
    level: float = 0.05,
    n_resamples: int = 10_000,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """How often a two-arm experiment like this pilot would detect `effect`, by groups per arm.

    Both arms are drawn from the means of the pilot's matching groups, one is shifted by `effect`, a
    share of the endowment, and a two-sided t test compares them. So the treatment is taken to
    leave the spread as it is. If the pilot has treatments, name their column in `by`, or their
    differences count as noise.

    Examples
    --------
    >>> import pggirl
    >>> power(pggirl.simulate(80, 10), effect=0.5, groups=[20])
       groups  power
    0      20    1.0
    """
    require_panel(panel)
    require_number("effect", effect, -1, below=1 + 1e-9)
    require_number("level", level, 1e-9, below=1)
    require_integer("n_resamples", n_resamples, 1)
    groups = np.atleast_1d(groups).tolist()
    for count in groups:
        require_integer("groups", count, 2)
    if panel.matching_group is None:
        raise DataError("Power depends on the matching groups. Give --group or --matching-group.")
    arms = (
        pd.factorize(panel.first(by), use_na_sentinel=False)[0] if by else np.zeros(len(panel), int)
    )
    means = pd.Series(game_means(panel, panel.own, arms)).groupby([arms, panel.units]).mean()
    if means.index.get_level_values(1).has_duplicates:
        raise DataError(f"{by} varies within groups, and power is for whole groups. Drop --by.")
    freedom = len(means) - len(set(arms))
    if freedom < FEWEST_UNITS - 1 or not np.ptp(means):
        raise DataError(
            f"A pilot needs at least {FEWEST_UNITS} matching groups that differ, and one more for "
            f"each further treatment. This one has {len(means)}."
        )
    # Scaled so that draws have the unbiased variance.
    pool = (means - means.groupby(level=0).transform("mean")).to_numpy() * np.sqrt(
        len(means) / freedom
    )

    def detected(count: int) -> float:
        rng = np.random.default_rng(random_state)
        draws = rng.multinomial(count, np.full(len(pool), 1 / len(pool)), (2, n_resamples))
        mean = draws @ pool / count
        variance = np.maximum(draws @ pool**2 / count - mean**2, 0).sum(axis=0) / (count - 1)
        critical = stats.t.ppf(1 - level / 2, 2 * count - 2)
        return float(np.mean(np.abs(mean[1] - mean[0] + effect) > critical * np.sqrt(variance)))

    return pd.DataFrame({"groups": groups, "power": [detected(count) for count in groups]})
