"""The figures that several chapters draw from clusters and intentions."""

import textwrap
from collections.abc import Callable, Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd

from pggirl.charts import heatmaps, plots, theme
from pggirl.core import Flags, Floats, Ints, Panel

_PATH_COLOURS = (theme.INK, "#9a9a9a", *theme.PALETTE[5::-1], *theme.PALETTE[6:])
_CHANNELS = {"own": "Own contribution", "others": "Others' mean"}


def titles(names: Sequence[str], prefix: str = "") -> list[str]:
    """Cluster names with their numbers, wrapped to fit above narrow panels."""
    return [textwrap.fill(f"{prefix}{n}: {name}", 16) for n, name in enumerate(names, start=1)]


def clusters(
    panel: Panel,
    labels: Ints,
    names: Sequence[str] | None = None,
    channels: Sequence[str] = ("own", "others"),
    height: int = 130,
    prefix: str = "",
) -> theme.Chart:
    """Every participant's path, by cluster. A `prefix` tells these numbers from another partition's."""
    present = sorted(set(labels))
    headings = titles(names, prefix) if names else {c: f"Cluster {prefix}{c + 1}" for c in present}
    members = {
        f"{headings[label]}\nn = {(labels == label).sum():,}": panel.take(labels == label)
        for label in present
    }
    return heatmaps.trajectories(members, channels, height)


def partitions(
    panel: Panel,
    labels: Mapping[str, Ints],
    *,
    names: Mapping[str, Sequence[str]] | None = None,
    prefixes: Mapping[str, str] | None = None,
    keep: Callable[[Ints], Sequence[int]] | None = None,
    among: Mapping[str, Flags] | None = None,
) -> theme.Chart:
    """Own contributions, one row per partition: of the clusters to `keep`, or `among` some people."""
    rows = {}
    for title, each in labels.items():
        shown = np.isin(each, keep(each)) if keep else among[title] if among else each >= 0
        named, prefix = (names or {}).get(title), (prefixes or {}).get(title, "")
        rows[title] = clusters(panel.take(shown), each[shown], named, ["own"], 85, prefix)
    return stacked(rows)


def stacked(charts: Mapping[str, theme.Chart]) -> theme.Chart:
    """Charts one below the other, each under its title."""
    return alt.vconcat(
        *(
            chart.properties(title=alt.Title(title, color=theme.INK, fontWeight="bold"))
            for title, chart in charts.items()
        )
    )


def barycentre_frame(barycentres: Sequence[Floats]) -> pd.DataFrame:
    """Barycentres as one tidy frame, with clusters and rounds counted from 1."""
    return pd.concat(
        pd.DataFrame(centre, columns=list(_CHANNELS)[: centre.shape[1]]).assign(
            cluster=number, round=range(1, len(centre) + 1)
        )
        for number, centre in enumerate(barycentres, start=1)
    ).filter(["cluster", "round", *_CHANNELS])


def paths(
    frames: Mapping[str, pd.DataFrame],
    y: str = "Share",
    columns: int = theme.PANELS_PER_ROW,
    height: int = 110,
) -> theme.Chart:
    """One panel per frame: `own`, `others` and each `intention_k` that it has, over `round`."""
    long = pd.concat(
        frame.filter(regex=r"^(round|own|others|intention_\d+)$")
        .rename(columns=lambda name: _CHANNELS.get(name, name.replace("_", " ").capitalize()))
        .melt("Round", var_name="Series", value_name=y)
        .assign(panel=title)
        for title, frame in frames.items()
    )
    n_channels = long["Series"].drop_duplicates().isin(_CHANNELS.values()).sum()
    colours = (*_PATH_COLOURS[:n_channels], *_PATH_COLOURS[2:])
    return plots.lines(
        long,
        "Round",
        y,
        "Series",
        facet="panel",
        columns=columns,
        domain=(0, 1),
        colours=colours,
        height=height,
        first_bold=n_channels > 0,
    )


def by_cluster(frame: pd.DataFrame, names: Sequence[str], y: str = "Share") -> theme.Chart:
    """`paths` with one panel for each value of the frame's `cluster` column."""
    headings = titles(names)
    return paths({headings[number - 1]: rows for number, rows in frame.groupby("cluster")}, y)


def policies(frame: pd.DataFrame, value: str) -> theme.Chart:
    """The `probability` or `reward` of `HIQL.to_frame()`, in the states that occur."""
    n_bins = frame["action"].max()
    bins = {i + 1: f"{i / n_bins:.2g}–{(i + 1) / n_bins:.2g}" for i in range(n_bins)}
    seen = frame[frame["state_count"] > 0].sort_values(["intention", "state", "action"])
    data = pd.DataFrame(
        {
            "Own contribution": seen["action"].map(bins),
            "Others, the round before": seen["state"].map(bins),
            value.capitalize(): seen[value],
            "panel": "Intention " + seen["intention"].astype(str),
        }
    )
    reward = value == "reward"
    x, y, cell, facet = data.columns
    return heatmaps.matrices(data, x, y, cell, facet, diverging=reward, digits=1 if reward else 2)
