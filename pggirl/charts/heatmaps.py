"""Heatmaps: participants by rounds, and small matrices."""

import base64
import io
from collections.abc import Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd
from PIL import Image, ImageColor

from pggirl.charts import theme
from pggirl.core.panel import Panel

CHANNEL_NAMES = {"own": "Own", "others": "Others"}
# Above this many rows a participant is thinner than a pixel: rows are averaged, without tooltips.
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
    return alt.vconcat(
        *(_band({name: panels[name] for name in band}, channels, width, height) for band in bands)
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
            tooltip=alt.Tooltip("value:Q", title=value, format=".3f"),
        )
    ]
    if data["x"].nunique() <= 8:
        layers.append(
            base.mark_text(fontSize=10).encode(
                text=alt.Text("value:Q", format=f".{digits}f"),
                color=alt.condition(dark, alt.value("white"), alt.value(theme.INK)),
            )
        )
    panels = alt.Facet("facet:N", sort=list(data["facet"].unique()), header=theme.header())
    return alt.layer(*layers, data=data).facet(panels, columns=columns)


def _band(
    panels: Mapping[str, Panel], channels: Sequence[str], width: int, height: int
) -> theme.Chart:
    tiles = [_tile(name, panel, channel) for name, panel in panels.items() for channel in channels]
    base = alt.Chart(width=width, height=height).encode(
        x=alt.X("start:Q", title="Round")
        .scale(zero=False, nice=False)
        .axis(tickMinStep=1, tickCount=max(3, width // 35), grid=False, domain=False, format="d"),
        x2="stop:Q",
        y=alt.Y("bottom:Q", axis=None).scale(domain=[0, 1]),
        y2="top:Q",
    )
    # A raster, because a rectangle per cell is slow and washes out below one pixel.
    image = (
        base.transform_filter("isValid(datum.url)")
        .mark_image(aspect=False, smooth=False, aria=False)
        .encode(url="url:N")
    )
    hover = base.mark_rect(fillOpacity=0, aria=False).encode(
        color=alt.Color("mean:Q", title="Share of the endowment").scale(
            scheme="viridis", domain=[0, 1]
        ),
        tooltip=[alt.Tooltip("participant:N"), alt.Tooltip("mean:Q", format=".2f")],
    )
    return (
        alt.layer(image, hover, data=pd.concat(tiles, ignore_index=True))
        .facet(
            column=alt.Column("panel:N", sort=list(panels), header=theme.header()),
            row=alt.Row("channel:N", sort=[CHANNEL_NAMES[c] for c in channels], title=None),
            spacing={"row": 6, "column": 14},
        )
        .resolve_scale(
            x="shared" if len({p.horizons.max() for p in panels.values()}) == 1 else "independent"
        )
    )


def _tile(name: str, panel: Panel, channel: str) -> pd.DataFrame:
    """The image in the first row, then one invisible strip per participant for tooltips."""
    order = np.argsort(panel.mean_own, kind="stable")
    values = panel.grid(panel.column(channel))[order]
    rows = pd.DataFrame(
        {"participant": ["all"], "mean": np.nanmean(values), "bottom": 0.0, "top": 1.0}
    )
    if len(panel) > MAX_ROWS:
        strips = np.arange(len(panel)) * MAX_ROWS // len(panel)
        values = pd.DataFrame(values).groupby(strips).mean().to_numpy()
    else:
        edges = np.linspace(0, 1, len(panel) + 1)
        people = {"participant": panel.participants[order], "mean": np.nanmean(values, axis=1)}
        rows = pd.concat([rows, pd.DataFrame(people).assign(bottom=edges[:-1], top=edges[1:])])
    first = int((panel.rounds - panel.steps).min())
    return rows.round(4).assign(
        panel=name,
        channel=CHANNEL_NAMES[channel],
        start=first - 0.5,
        stop=first + values.shape[1] - 0.5,
        url=[_png(values), *[None] * (len(rows) - 1)],
    )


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
