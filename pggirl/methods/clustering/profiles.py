"""Measured descriptions of clusters."""

import numpy as np
import pandas as pd

from pggirl.core.arrays import Floats, Ints
from pggirl.core.panel import Panel

LOW, HIGH = 0.25, 0.75
TREND = 0.25
VOLATILE = 0.15


def by_rising_mean(labels: Ints, means: Floats) -> Ints:
    """Renumber clusters from 0 by their mean; ties go by first member."""
    codes = pd.factorize(labels)[0]
    cluster_means = np.bincount(codes, means) / np.bincount(codes)
    return np.argsort(np.argsort(cluster_means, kind="stable"))[codes]


def trajectory_measures(panel: Panel) -> pd.DataFrame:
    """Per series: means, first and last contribution, trend and back-and-forth movement.

    `decline` is the first third's mean less the last third's. `back_and_forth` is the mean change
    per round that a later change undoes, so that one clean switch scores zero.
    """
    own, steps, lengths = panel.own, panel.steps, panel.lengths
    first, last = panel.first("own"), own[np.cumsum(lengths) - 1]
    third, length = np.repeat(np.maximum(1, lengths // 3), lengths), np.repeat(lengths, lengths)
    early_less_late = (1.0 * (steps < third) - (steps >= length - third)) / third
    movement = panel.totals(np.abs(own - np.roll(own, 1)) * (steps > 0))
    columns = {
        "mean_own": panel.mean_own,
        "mean_others": panel.totals(panel.others) / lengths,
        "first_own": first,
        "last_own": last,
        "decline": panel.totals(own * early_less_late),
        "back_and_forth": np.maximum(0, movement - np.abs(last - first))
        / np.maximum(1, lengths - 1),
    }
    return pd.DataFrame(columns)


def cluster_profiles(panel: Panel, labels: Ints) -> pd.DataFrame:
    """One row per cluster, counted from 1: size, mean measures, and a description in words."""
    clusters = trajectory_measures(panel).groupby(pd.Series(labels + 1, name="cluster"))
    table = clusters.mean()
    table.insert(0, "size", clusters.size())
    table.insert(0, "name", [_describe(row) for _, row in table.iterrows()])
    return table.reset_index()


def shared_cluster_rates(panel: Panel, labels: Ints) -> tuple[float, float] | None:
    """How often two people share a cluster: within matching groups, and between them."""

    def pairs(counts: Ints) -> int:
        return int((counts * (counts - 1)).sum() // 2)

    table = pd.crosstab(panel.units, labels).to_numpy()
    mates, everyone = pairs(table.sum(axis=1)), pairs(table.sum(keepdims=True))
    if mates in (0, everyone):
        return None
    return pairs(table) / mates, (pairs(table.sum(axis=0)) - pairs(table)) / (everyone - mates)


def _describe(profile: pd.Series) -> str:
    mean, decline = profile["mean_own"], profile["decline"]
    words = ["low" if mean < LOW else "high" if mean > HIGH else "middling"]
    if abs(decline) > TREND:
        words.append("falling" if decline > 0 else "rising")
    if profile["back_and_forth"] > VOLATILE:
        words.append("volatile")
    return ", ".join(words if len(words) > 1 else [*words, "steady"])
