"""Heatmaps: participants by rounds, and small matrices."""

import base64
import io
from collections.abc import Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd
from PIL import Image, ImageColor

from pggirl.charts import theme
from pggirl.core import Panel

CHANNEL_NAMES = {"own": "Own", "others": "Others"}
# Above this many rows a participant is thinner than a pixel: rows are averaged.
MAX_ROWS = 400
_PIXELS = 240


def trajectories(
    panels: Mapping[str, Panel], channels: Sequence[str] = ("own", "others"), height: int = 130
) -> theme.Chart:
    """One column per panel, one row per channel; participants sorted by mean contribution."""
    names = list(panels)
    width = theme.panel_width(min(len(names), theme.PANELS_PER_ROW))
    bands = [
        names[i : i + theme.PANELS_PER_ROW] for i in range(0, len(names), theme.PANELS_PER_ROW)
    ]
    # Games are aligned at their starts, also where the rounds run on from one phase to the next.
    first = min(int((each.rounds - each.steps).min()) for each in panels.values())
    return alt.vconcat(
        *(_band({n: panels[n] for n in band}, channels, first, width, height) for band in bands)
    )


def matrices(
    frame: pd.DataFrame,
    x: str,
    y: str,
    value: str,
    facet: str,
    *,
    diverging: bool = False,
    digits: int = 2,
    columns: int = 2,
) -> theme.Chart:
    """Small matrices side by side, with their values printed where there is room."""
    data = frame[[x, y, value, facet]].set_axis(["x", "y", "value", "facet"], axis=1)
    top = float(data["value"].abs().max()) or 1.0
    scale = (
        alt.Scale(scheme="purpleorange", domain=[-top, top])
        if diverging
        else alt.Scale(scheme="viridis", domain=[0, max(1.0, top)])
    )
    dark = f"abs(datum.value) > {0.6 * top}" if diverging else f"datum.value < {0.55 * max(1, top)}"
    base = alt.Chart(width=theme.panel_width(columns) - 40, height=150).encode(
        x=alt.X(
            "x:O",
            title=x,
            sort=list(data["x"].unique()),
            axis=alt.Axis(labelOverlap=True, labelAngle=0),
        ),
        y=alt.Y("y:O", title=y, sort=list(data["y"].unique()), axis=alt.Axis(labelOverlap=True)),
    )
    layers = [
        base.mark_rect().encode(
            color=alt.Color("value:Q", scale=scale, title=value),
            tooltip=[
                alt.Tooltip("y:O", title=y),
                alt.Tooltip("x:O", title=x),
                alt.Tooltip("value:Q", title=value, format=".3f"),
            ],
        )
    ]
    if data["x"].nunique() <= 8:
        layers.append(
            base.mark_text(fontSize=11).encode(
                text=alt.Text("value:Q", format=f".{digits}f"),
                color=alt.condition(dark, alt.value("white"), alt.value(theme.INK)),
            )
        )
    panels = alt.Facet("facet:N", sort=list(data["facet"].unique()), header=theme.header())
    return alt.layer(*layers, data=data).facet(panels, columns=columns)


def _band(
    panels: Mapping[str, Panel], channels: Sequence[str], first: int, width: int, height: int
) -> theme.Chart:
    tiles = [_tile(name, panels[name], channel, first) for name in panels for channel in channels]
    base = alt.Chart(width=width, height=height).encode(
        x=alt.X("start:Q", title="Round")
        .scale(zero=False, nice=False)
        .axis(tickMinStep=1, tickCount=max(3, width // 35), grid=False, domain=False, format="d"),
        x2="stop:Q",
        y=alt.value(0),
        y2=alt.value(height),
    )
    # A raster, because a rectangle per cell is slow and washes out below one pixel.
    image = base.mark_image(aspect=False, smooth=False, aria=False).encode(url="url:N")
    hover = base.mark_rect(fillOpacity=0, aria=False).encode(
        color=alt.Color("mean:Q", title="Share of the endowment").scale(
            scheme="viridis", domain=[0, 1]
        ),
        tooltip=alt.Tooltip("mean:Q", format=".2f"),
    )
    return (
        alt.layer(image, hover, data=pd.DataFrame(tiles))
        .facet(
            column=alt.Column("panel:N", sort=list(panels), header=theme.header()),
            row=alt.Row("channel:N", sort=[CHANNEL_NAMES[c] for c in channels], title=None),
            spacing={"row": 6, "column": 14},
        )
        .resolve_scale(
            x="shared" if len({p.horizons.max() for p in panels.values()}) == 1 else "independent"
        )
    )


def _tile(name: str, panel: Panel, channel: str, first: int) -> dict[str, str | float]:
    """One raster, and its `cells` by person and round, which charts.js reads for tooltips."""
    order = np.argsort(panel.mean_own, kind="stable")
    cells = pd.DataFrame(panel.grid(panel.column(channel))[order], panel.participants[order])
    cells.columns += first
    if len(panel) > MAX_ROWS:
        strips = cells.groupby(np.arange(len(panel)) * MAX_ROWS // len(panel))
        cells = strips.mean().set_axis([f"mean of {size}" for size in strips.size()])
    values = cells.to_numpy()
    return {
        "panel": name,
        "channel": CHANNEL_NAMES[channel],
        "start": first - 0.5,
        "stop": first + values.shape[1] - 0.5,
        "mean": np.nanmean(values).round(5),
        "url": _png(values),
        "cells": cells[::-1].to_json(orient="split", double_precision=3),
    }


def _png(values: np.ndarray) -> str:
    """The first row at the bottom, and rounds that were not played transparent."""
    anchors = np.array([ImageColor.getrgb(colour) for colour in theme.VIRIDIS])
    stops, shares = np.linspace(0, 1, len(anchors)), np.nan_to_num(values)
    colours = [np.interp(shares, stops, channel) for channel in anchors.T]
    cells = np.dstack([*colours, 255 * np.isfinite(values)]).round().astype(np.uint8)[::-1]
    # Enlarged, so that viewers that smooth images still show sharp cells.
    tall, wide = (max(1, _PIXELS // size) for size in values.shape)
    file = io.BytesIO()
    Image.fromarray(cells.repeat(tall, axis=0).repeat(wide, axis=1)).save(file, "png")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
