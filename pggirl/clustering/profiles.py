"""Measured descriptions of clusters."""

import numpy as np
import pandas as pd

from pggirl.core import Floats, Ints, Panel, require
from pggirl.core.rounds import whole_paths

LOW, HIGH = 0.25, 0.75
TREND = 0.25
VOLATILE = 0.15
# Finer steps, for games in which nearly everyone is low or high.
NEAR_LIMIT, SLOW_TREND, UNEVEN, MIXED = 0.05, 0.1, 0.05, 0.2
_DETAILS = {
    "mean_own": "gives",
    "mean_others": "others give",
    "first_own": "starts at",
    "last_own": "ends at",
}


def by_rising_mean(labels: Ints, means: Floats) -> Ints:
    """Renumber clusters from 0 by their mean; ties go by first member."""
    codes = pd.factorize(labels)[0]
    cluster_means = np.bincount(codes, means) / np.bincount(codes)
    return np.argsort(np.argsort(cluster_means, kind="stable"))[codes]


def trajectory_measures(panel: Panel, labels: Ints | None = None) -> pd.DataFrame:
    """Per series: means, first and last contribution, trend and back-and-forth movement.

    `decline` is the first third's mean less the last third's. `back_and_forth` is the mean change
    per round that a later change undoes, so that one clean switch scores zero. It uses adjacent
    observed rounds only, and is NaN where gaps leave no two changes to compare. The others are of
    the whole game, and allow for missed rounds by what the cluster did in them.
    """
    horizons = panel.horizons
    length, starts = np.repeat(horizons, horizons), np.cumsum(horizons) - horizons
    steps = np.arange(len(length)) - np.repeat(starts, horizons)
    in_game = np.arange(horizons.max()) < horizons[:, None]
    own, others = (whole_paths(panel, each, labels)[in_game] for each in (panel.own, panel.others))
    third = np.maximum(1, length // 3)
    early_less_late = (1.0 * (steps < third) - (steps >= length - third)) / third
    change = np.nan_to_num(panel.own - panel.lag(panel.own))
    undone = panel.totals(np.abs(change)) - np.abs(panel.totals(change))
    measured = panel.complete | (panel.n_decisions > 1)
    columns = {
        "mean_own": np.add.reduceat(own, starts) / horizons,
        "mean_others": np.add.reduceat(others, starts) / horizons,
        "first_own": own[starts],
        "last_own": own[starts + horizons - 1],
        "decline": np.add.reduceat(own * early_less_late, starts),
        "back_and_forth": np.where(measured, undone / np.maximum(1, panel.n_decisions), np.nan),
    }
    return pd.DataFrame(columns)


def cluster_profiles(panel: Panel, labels: Ints) -> pd.DataFrame:
    """One row per cluster, counted from 1: size, mean measures, and a name of its own."""
    labels = require.labels(labels, panel)
    measures, cluster = trajectory_measures(panel, labels), pd.Series(labels + 1, name="cluster")
    table = measures.groupby(cluster).mean()
    drift = measures["decline"].abs().groupby(cluster).mean()
    spread = measures["mean_own"].groupby(cluster).std(ddof=0)
    words = table.assign(drift=drift, spread=spread).round(9).apply(_describe, axis=1)
    names = pd.concat(_told_apart(str(name), alike) for name, alike in table.groupby(words))
    first = pd.DataFrame({"name": names, "size": cluster.value_counts()}, table.index)
    return first.join(table).reset_index()


def _describe(profile: pd.Series) -> str:
    mean, decline, undone = profile[["mean_own", "decline", "back_and_forth"]]
    ends = {"starting": profile["first_own"], "ending": profile["last_own"]}
    level = {
        "mixed levels": profile["spread"] > MIXED,
        "near zero": mean < NEAR_LIMIT,
        "low": mean < LOW,
        "near full": mean > 1 - NEAR_LIMIT,
        "high": mean > HIGH,
        "middling": True,
    }
    direction = "falling" if decline > 0 else "rising"
    edge, level_there = max(ends.items(), key=lambda end: abs(end[1] - mean))
    # Along a straight line, the ends would differ by only one and a half times the decline.
    is_abrupt = abs(ends["starting"] - ends["ending"]) > TREND * max(1, abs(decline) / SLOW_TREND)
    trend = {
        direction: abs(decline) > TREND,
        f"{edge} {'higher' if level_there > mean else 'lower'}": is_abrupt,
        f"slowly {direction}": abs(decline) > SLOW_TREND,
        "mixed trends": profile["drift"] > TREND,
    }
    movement = {"volatile": undone > VOLATILE, "uneven": undone > UNEVEN}
    firsts = (next(filter(each.get, each), None) for each in (level, trend, movement))
    words = list(filter(None, firsts))
    is_steady = len(words) == 1 and profile["drift"] <= SLOW_TREND and undone <= UNEVEN
    return ", ".join([*words, "steady"] if is_steady else words)


def _told_apart(name: str, alike: pd.DataFrame) -> pd.Series:
    """Add the measure that best separates clusters of one name, or failing that their numbers."""
    if len(alike) == 1:
        return pd.Series(name, alike.index)
    percent = (100 * alike[list(_DETAILS)]).round().astype(int)
    gaps = np.diff(np.sort(percent, axis=0), axis=0).min(axis=0)
    if not gaps.any():
        return alike.index.to_series().map(lambda cluster: f"{name} (cluster {cluster})")
    best = percent.columns[gaps.argmax()]
    return percent[best].map(lambda share: f"{name} ({_DETAILS[best]} {share}%)")
