"""Permutation tests between treatments, with the matching group as the unit."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from math import exp, lgamma

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import permutation_test

from pggirl.core.arrays import Floats, Ints
from pggirl.core.errors import DataError, require_integer
from pggirl.core.panel import Panel
from pggirl.methods.estimator import report
from pggirl.methods.intentions.hiql import HIQL

MOST_ARMS = 20
OMNIBUS = "All cluster shares"
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True, repr=False)
class TreatmentComparison:
    """Means per arm, and a p-value for each measure."""

    means: pd.DataFrame  # measures by arms
    p_values: pd.DataFrame  # p, and p adjusted by Holm's method over the single measures
    units_per_arm: dict[str, int]
    paired: bool
    smallest_p: float
    unit: str

    @property
    def design(self) -> str:
        """The test, its units and its resolution, in a sentence."""
        arms = ", ".join(f"{arm}: {count}" for arm, count in self.units_per_arm.items())
        kind = "Paired permutation" if self.paired else "Permutation"
        return (
            f"{kind} tests on {self.unit}s ({arms}). The smallest attainable p-value is "
            f"{self.smallest_p:.2g}."
        )

    def to_frame(self) -> pd.DataFrame:
        """One row per measure."""
        return pd.concat([self.means, self.p_values], axis=1).reset_index(names="measure")

    def __repr__(self) -> str:
        return report([self.design], self.to_frame())


def compare_treatments(
    panel: Panel,
    arms: ArrayLike,
    labels: Ints,
    intentions: HIQL | None = None,
    *,
    n_permutations: int = 9999,
    random_state: int | None = 0,
) -> TreatmentComparison:
    """Compare mean contributions, cluster shares and the dynamics of intentions between arms.

    `arms` and `labels` have one entry per series; the clusters and `intentions` must have been
    fitted without regard to the arms. If each matching group is in one arm, groups are permuted
    between arms. If groups play every arm in phases, arms are permuted within groups. With few
    groups all arrangements are tried, and the p-value is exact.
    """
    require_integer("n_permutations", n_permutations, 1)
    arm, names = pd.factorize(pd.Series(np.asarray(arms)).astype(str), sort=True)
    paired, chosen = design_of(panel, arm, len(names))
    measures = _measures(panel, labels, intentions)
    # A cell is one matching group in one arm. Each measure is a ratio of sums over cells.
    cell, cells = pd.factorize(panel.units[chosen] * len(names) + arm[chosen], sort=True)
    sums = np.zeros((len(cells), 2, len(measures)))
    np.add.at(sums, cell, np.array(list(measures.values())).T[chosen])
    samples = [np.flatnonzero(cells % len(names) == index) for index in range(len(names))]
    overall = sums[:, 0].sum(axis=0) / np.maximum(sums[:, 1].sum(axis=0), 1e-300)
    is_share = np.array([name.startswith("Share in cluster") for name in measures])

    def statistic(*picked: Ints, axis: int) -> Floats:
        totals = np.array([sums[each.astype(np.int64)].sum(axis=-3) for each in picked])
        excess = totals[..., 0, :] - overall * totals[..., 1, :]
        spread = (excess**2 / np.maximum(totals[..., 1, :], 1e-300)).sum(axis=0)
        chi_square = (spread / np.maximum(overall, 1e-300))[..., is_share].sum(
            axis=-1, keepdims=True
        )
        return np.concatenate([spread, chi_square], axis=-1).round(9)

    p = np.ones(len(measures) + 1)
    sizes = [len(each) for each in samples]
    smallest = 1.0
    if min(sizes) > 1:
        result = permutation_test(
            samples,
            statistic,
            permutation_type="samples" if paired else "independent",
            vectorized=True,
            n_resamples=n_permutations,
            batch=max(1, _CELLS_AT_ONCE // sums.size),
            alternative="greater",
            axis=-1,
            random_state=random_state,
        )
        p, smallest = result.pvalue, _smallest_p(sizes, paired, n_permutations)
    with np.errstate(invalid="ignore"):
        means = {
            name: np.divide(*sums[each].sum(axis=0))
            for name, each in zip(names, samples, strict=True)
        }
    return TreatmentComparison(
        pd.DataFrame(means, index=list(measures)),
        pd.DataFrame({"p": p, "p_holm": [*_holm(p[:-1]), np.nan]}, index=[*measures, OMNIBUS]),
        dict(zip(names, sizes, strict=True)),
        paired,
        smallest,
        "participant" if panel.matching_group is None else "matching group",
    )


def design_of(panel: Panel, arm: Ints, n_arms: int) -> tuple[bool, np.ndarray]:
    """Whether the comparison is paired, and which series enter it."""
    if not 2 <= n_arms <= MOST_ARMS:
        raise DataError(
            f"A comparison needs 2 to {MOST_ARMS} treatments, and there are {n_arms}. Check the "
            "column."
        )
    arms_played = pd.Series(arm).groupby(panel.units).transform("nunique").to_numpy()
    if arms_played.max() == 1:
        return False, arms_played == 1
    if (
        panel.phase is None
        or (pd.Series(arm).groupby([panel.units, panel.phase]).nunique() > 1).any()
    ):
        raise DataError(
            "People of one matching group are in different treatments, so the groups cannot be "
            "compared. If group numbers restart, add the treatment to --group. For a trait of "
            "persons, use --compare-with."
        )
    if arms_played.max() < n_arms:
        raise DataError(
            "No matching group plays every treatment, so they cannot be paired. Select some with "
            "--where."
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
    panel: Panel, labels: Ints, model: HIQL | None
) -> Mapping[str, tuple[Floats, Floats]]:
    """Each series' numerator and denominator."""
    one = np.ones(len(panel))
    found: dict[str, tuple[Floats, np.ndarray]] = {"Mean contribution": (panel.mean_own, one)}
    found |= {
        f"Share in cluster {k + 1}": (1.0 * (labels == k), one) for k in range(labels.max() + 1)
    }
    if model is not None and model.n_intentions > 1:
        posterior = model.posterior_frame(panel).filter(like="intention_").fillna(0).to_numpy()
        moves = model.expected_moves(panel)
        for k in range(model.n_intentions):
            found[f"Share of decisions with intention {k + 1}"] = (
                panel.totals(posterior[:, k]),
                panel.lengths - 1.0,
            )
            found[f"Probability of keeping intention {k + 1}"] = (
                moves[:, k, k],
                moves[:, k].sum(axis=1),
            )
    return found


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


def _holm(p: Floats) -> Floats:
    order = np.argsort(p, kind="stable")
    adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]
