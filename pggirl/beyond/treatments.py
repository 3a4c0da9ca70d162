"""Permutation tests between treatments, with the matching group as the unit."""

from collections import Counter
from dataclasses import dataclass
from math import exp, lgamma

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import permutation_test

from pggirl.core import DataError, Floats, Ints, Panel, require
from pggirl.core.estimator import report
from pggirl.core.rounds import expected_paths, game_means
from pggirl.hiql.estimator import HIQL

MOST_ARMS = 20
PRIMARY, OMNIBUS = "Mean contribution", "All cluster shares"
CLUSTER_SHARE, INTENTION_SHARE = "Share in cluster", "Share of decisions with intention"
_UNBOUNDED = "Mean contribution, with estimates of missed rounds that may leave 0 to 1"
_CELLS_AT_ONCE = 4_000_000
_MOST_ARMS_LISTED = 3
_LEAST_VARIANCE = 0.01  # of that between all groups: those of an arm may well be all alike


@dataclass(frozen=True, repr=False)
class TreatmentComparison:
    """Means per arm, and a p-value for each measure. A test that was not run has NaN."""

    means: pd.DataFrame  # measures by arms
    p_values: pd.DataFrame  # p, and p adjusted by Holm's method over the secondary measures
    units_per_arm: dict[str, int]
    paired: bool
    smallest_p: float
    unit: str

    @property
    def design(self) -> str:
        """The test, its units and its resolution, in a sentence or two."""
        arms = ", ".join(f"{arm}: {count}" for arm, count in self.units_per_arm.items())
        if np.isnan(self.smallest_p):
            return f"No test was run: it needs two arms of at least two {self.unit}s ({arms})."
        if len(counts := self.units_per_arm.values()) > _MOST_ARMS_LISTED:
            arms = f"at least {min(counts)} in each of {len(counts)} arms"
        lone = ", ".join(arm for arm, count in self.units_per_arm.items() if count < 2)
        test = f"Permutation tests on {self.unit}s"
        if self.paired:
            test = f"Paired {test.lower()}, of which only those with every arm count"
        return f"{test} ({arms}). The smallest attainable p-value is {self.smallest_p:.2g}." + (
            f" Shown but not tested, for having only one {self.unit}: {lone}." if lone else ""
        )

    def to_frame(self) -> pd.DataFrame:
        """One row per measure. Arms are marked as such if one is called like another column."""
        clash = self.means.columns.isin(["measure", "simulated", *self.p_values]).any()
        means = self.means.add_suffix(" (arm)" if clash else "")
        return pd.concat([means, self.p_values], axis=1).reset_index(names="measure")

    def __repr__(self) -> str:
        return report([self.design], self.to_frame())


def compare_treatments(
    panel: Panel,
    arms: ArrayLike,
    labels: Ints,
    intentions: HIQL | None = None,
    *,
    test_labels: bool = True,
    n_permutations: int = 9999,
    random_state: int | None = 0,
) -> TreatmentComparison:
    """Compare mean contributions, cluster shares and the use of intentions between arms.

    `arms` and `labels` have one entry per series; the clusters and `intentions` must have been
    fitted without regard to the arms. If each matching group is in one arm, groups are permuted
    between arms. If groups have every arm, in phases or among their members, arms are permuted
    within groups. With few groups all arrangements are tried, and the p-value is exact. An arm of
    one group is not tested. With `test_labels=False`, the clusters' shares are only described.
    The means are of all people. A difference must show both in them and in the groups' means.

    The mean contribution is the primary outcome, and is not adjusted. Holm's method covers the
    other measures, and counts two shares that sum to one as a single test.

    Where rounds are missing, means allow for the round: the tests with round effects that all arms
    share, as they do under the null, and the means that are shown with each arm's own.
    A difference must then show whether or not the estimates are kept between nothing and all:
    keeping them there lifts an arm that loses anybody, and not doing so lowers one that loses its
    free riders.
    """
    require.integer("n_permutations", n_permutations, 1)
    arm, names = pd.factorize(pd.Series(panel.per_series(arms)).astype(str), sort=True)
    labels = require.labels(labels, panel)
    paired, chosen = design_of(panel, arm, len(names))
    sizes = pd.Series(panel.units[chosen]).groupby(arm[chosen]).nunique().to_numpy()
    values, weights = _measures(panel, labels, intentions, arm)
    means = (values * weights).groupby(arm).sum() / weights.groupby(arm).sum()

    p, smallest = pd.Series(np.nan, [*values, OMNIBUS]), np.nan
    if (sizes > 1).sum() > 1:
        tested = chosen & (sizes > 1)[arm]
        labels = labels if test_labels else np.zeros_like(labels)  # one cluster has no test
        values, weights = (each[tested] for each in _measures(panel, labels, intentions))
        cells = [arm[tested], panel.units[tested]]
        values[_UNBOUNDED] = np.nanmean(expected_paths(panel, panel.own), axis=1).round(12)[tested]
        weights[_UNBOUNDED] = 1.0
        found = _permuted(values, weights, cells, paired, n_permutations, random_state)
        p.update(found)
        p[PRIMARY] = found[[PRIMARY, _UNBOUNDED]].max()
        smallest = _smallest_p(list(sizes[sizes > 1]), paired, n_permutations)
    return TreatmentComparison(
        means.clip(0, 1).set_axis(names).T,
        pd.DataFrame({"p": p, "p_holm": _adjusted(p)}),
        dict(zip(names, sizes.tolist(), strict=True)),
        paired,
        smallest,
        "participant" if panel.matching_group is None else "matching group",
    )


def _permuted(
    values: pd.DataFrame,
    weights: pd.DataFrame,
    cells: list[Ints],
    paired: bool,
    n_permutations: int,
    random_state: int | None,
) -> pd.Series:
    """Each measure's p-value, and that of all cluster shares. `cells` are arms and groups.

    It is the larger of two: by Welch's statistic on the groups' means, and by one that pools people.
    Where the arms differ in the size of their groups, either alone can reject thrice too often.
    """
    totals, counts = (each.groupby(cells).sum() for each in (values * weights, weights))
    means, arm = totals / counts, totals.index.get_level_values(0)
    scores = ((means - means.mean()) / means.std().clip(lower=1e-9)).fillna(0)
    sums = np.stack([counts > 0, scores, scores**2, counts, counts * scores], axis=1)
    is_share = values.columns.str.startswith(CLUSTER_SHARE)

    def spread(by_arm: Floats, precision: Floats) -> Floats:
        centre = (precision * by_arm).sum(axis=0) / np.maximum(precision.sum(axis=0), 1e-300)
        each = (precision * (by_arm - centre) ** 2).sum(axis=0)
        return np.concatenate([each, each[..., is_share].sum(axis=-1, keepdims=True)], axis=-1)

    def statistic(*picked: Ints, axis: int) -> Floats:
        by_arm = np.array([sums[each.astype(np.int64)].sum(axis=-3) for each in picked])
        groups, total, squares, people, pooled = np.moveaxis(by_arm, -2, 0)
        mean = total / np.maximum(groups, 1)
        variance = (squares - total * mean) / np.maximum(groups - 1, 1) + _LEAST_VARIANCE
        both = spread(mean, groups / variance), spread(pooled / np.maximum(people, 1), people)
        return np.concatenate(both, axis=-1).round(9)

    result = permutation_test(
        [np.flatnonzero(arm == each) for each in arm.unique()],
        statistic,
        permutation_type="samples" if paired else "independent",
        vectorized=True,
        n_resamples=n_permutations,
        batch=max(1, _CELLS_AT_ONCE // sums.size),
        alternative="greater",
        axis=-1,
        random_state=random_state,
    )
    # With everyone in one cluster, or nobody in this one, there is no share to compare.
    fixed = is_share & (values.nunique() == 1).to_numpy()
    p = pd.Series(result.pvalue.reshape(2, -1).max(axis=0), [*values, OMNIBUS])
    return p.mask(np.append(fixed, fixed[is_share].all()))


def require_arms(n_arms: int, name: str = "the column") -> None:
    """Refuse a column that cannot be one of treatments."""
    if not 2 <= n_arms <= MOST_ARMS:
        raise DataError(
            f"A comparison needs 2 to {MOST_ARMS} treatments, and there are {n_arms}. Check {name}."
        )


def design_of(panel: Panel, arm: Ints, n_arms: int) -> tuple[bool, np.ndarray]:
    """Whether the comparison is paired, and which series enter it."""
    require_arms(n_arms)
    arms_played = pd.Series(arm).groupby(panel.units).transform("nunique").to_numpy()
    if arms_played.max() == 1:
        return False, arms_played == 1
    if arms_played.max() < n_arms:
        raise DataError(
            "Some matching groups have several treatments and none has all, so they cannot be "
            "permuted. Select some with --where."
        )
    return True, arms_played == n_arms


def cluster_moves(panel: Panel, labels: Ints) -> pd.DataFrame:
    """People by their cluster in one phase and in the next, with clusters counted from 1."""
    ids = panel.ids.assign(cluster=labels + 1)
    pairs = ids.join(ids.groupby("participant").shift(-1).add_prefix("next_")).dropna()
    counts = pairs.astype({"next_cluster": int}).groupby(
        ["phase", "next_phase", "cluster", "next_cluster"]
    )
    return counts.size().reset_index(name="people")


def _measures(
    panel: Panel, labels: Ints, model: HIQL | None, by: Ints | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each series' value of each measure, and its weight. Round effects are fitted within `by`."""
    values = pd.DataFrame({PRIMARY: game_means(panel, panel.own, by)})
    for k in range(labels.max() + 1):
        values[f"{CLUSTER_SHARE} {k + 1}"] = 1.0 * (labels == k)
    weights = pd.DataFrame(1.0, values.index, values.columns)
    if model is not None and model.n_intentions > 1:
        for k, share in enumerate(intention_shares(panel, model, by).T, start=1):
            values[f"{INTENTION_SHARE} {k}"] = np.nan_to_num(share)
            weights[f"{INTENTION_SHARE} {k}"] = (panel.horizons - 1.0) * np.isfinite(share)
    return values, weights


def intention_shares(panel: Panel, model: HIQL, by: Ints | None = None) -> Floats:
    """Each series' mean probability of each intention from round 2 on; NaN without a decision."""
    posterior = model.posterior_frame(panel).filter(like="intention_").to_numpy()
    totals = [np.nansum(expected_paths(panel, each, by)[:, 1:], axis=1) for each in posterior.T]
    return (np.array(totals) / np.where(panel.n_decisions > 0, panel.horizons - 1, np.nan)).T


def _smallest_p(sizes: list[int], paired: bool, n_permutations: int) -> float:
    """Relabelling arms of equal size leaves the statistic as it is, so the extreme is never unique."""
    k = len(sizes)
    arrangements = (
        sizes[0] * lgamma(k + 1)
        if paired
        else lgamma(sum(sizes) + 1) - sum(lgamma(n + 1) for n in sizes)
    )
    twins = sum(lgamma(count + 1) for count in Counter(sizes).values())
    return max(exp(twins - arrangements), 1 / (n_permutations + 1))


def _adjusted(p: pd.Series) -> pd.Series:
    """Holm's adjustment of the shares. The second of only two is the same test as the first."""
    shares = [p.filter(like=kind).dropna() for kind in (CLUSTER_SHARE, INTENTION_SHARE)]
    twins = {each.index[1]: each.index[0] for each in shares if len(each) == 2}
    family = p[[name for each in shares for name in each.index if name not in twins]]
    found = holm(family).to_dict()
    found |= {twin: found[first] for twin, first in twins.items()} | {PRIMARY: p[PRIMARY]}
    return pd.Series(found).reindex(p.index)


def holm(p: pd.Series) -> pd.Series:
    """Holm's adjustment, over those of the tests that were run."""
    ranked = p.dropna().astype(float).sort_values()
    return (ranked * np.arange(len(ranked), 0, -1)).cummax().clip(upper=1).reindex(p.index)
