"""Lines, shares and intervals from tidy frames. Column names become axis and legend titles."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from pggirl.charts import theme


def lines(
    frame: pd.DataFrame,
    x: str,
    y: str,
    colour: str,
    *,
    facet: str | None = None,
    columns: int = theme.PANELS_PER_ROW,
    band: tuple[str, str] | None = None,
    domain: tuple[float, float] | None = None,
    colours: Sequence[str] = theme.PALETTE,
    points: bool = False,
    height: int | None = None,
    for_print: bool = False,
    first_bold: bool = False,
) -> theme.Chart:
    """One line per colour, optionally in panels and with a band between two more columns.

    A line breaks at a missing value. `for_print` makes the chart narrower, and gives each line
    markers that need no colour. With `first_bold`, the first line shows where another covers it.
    """
    data = _roles(frame, band, x=x, y=y, colour=colour, facet=facet)
    width, columns = _layout(data, columns)
    width = min(width, theme.PRINT_WIDTH) if for_print else width
    ticks = max(3, width // 40)
    x_axis = alt.Axis(tickCount=ticks, grid=False)
    if ((places := data["x"][data["y"].notna()]) % 1 == 0).all():
        ticks = min(ticks, max(1, places.nunique() - 1))
        x_axis = alt.Axis(tickCount=ticks, grid=False, tickMinStep=1, format="d")
    scale = alt.Scale(domain=list(domain), clamp=True) if domain else alt.Scale(zero=False)
    base = alt.Chart(width=width, height=height or (110 if facet else 220)).encode(
        x=alt.X("x:Q", title=x, axis=x_axis).scale(zero=False, nice=False),
        color=_colour(data, colour, colours, 56 if for_print else 90),
    )
    stroke = alt.expr(f"datum.colour == {data['colour'][0]!r} ? 3.4 : 1.6") if first_bold else 1.8
    rounded: dict[str, Any] = {"strokeJoin": "round", "strokeCap": "round"}  # a lone value is a dot
    layers = [
        base.mark_line(point=points, strokeWidth=stroke, **rounded).encode(
            y=alt.Y("y:Q", title=y, scale=scale).axis(tickCount=5),
            tooltip=_tooltip(colour, x, y),
        )
    ]
    if band:
        layers.append(base.mark_area(opacity=0.15).encode(alt.Y("low:Q", title=y), y2="high:Q"))
    if for_print:
        shapes = theme.categorical(list(data["colour"].unique()), theme.SHAPES)
        shape = alt.Shape("colour:N", scale=shapes, legend=base.encoding.color["legend"])
        marks = base.mark_point(filled=True, opacity=1, size=45 if not facet else 12)
        layers.append(marks.encode(alt.Y("y:Q", title=y), shape=shape))
    return _faceted(alt.layer(*layers, data=data), data, columns).resolve_axis(
        x="independent" if facet else "shared"
    )


def shares(frame: pd.DataFrame, label: str, value: str, colour: str) -> theme.Chart:
    """One stacked, horizontal bar per label, so that every name has room."""
    data = _roles(frame, None, x=label, y=value, colour=colour)
    names = list(data["x"].unique())
    room = 7 * max(map(len, names))  # the reader's font may be wider than the one measured
    return (
        alt.Chart(data.assign(order=data.index), width=360, height=26 * len(names))
        .mark_bar()
        .encode(
            x=alt.X("y:Q", title=value).scale(domain=[0, 1]),
            y=alt.Y("x:N", title=None, sort=names).axis(labelLimit=0, ticks=False, minExtent=room),
            color=_colour(data, colour, theme.PALETTE),
            order="order:Q",
            tooltip=_tooltip(colour, label, value),
        )
    )


def intervals(
    frame: pd.DataFrame,
    label: str,
    value: str,
    colour: str,
    *,
    facet: str | None = None,
    columns: int = 2,
    domain: tuple[float, float] | None = None,
    reference: float | None = None,
) -> theme.Chart:
    """A point with its range from `low` to `high`, for each label and colour."""
    data = _roles(frame, ("low", "high"), x=label, y=value, colour=colour, facet=facet)
    width, columns = _layout(data, columns)
    shared = int(data.groupby(["x", *data.columns.intersection(["facet"])]).size().max())
    base = alt.Chart(width=width - 140 // columns, height=data["x"].nunique() * (12 + 10 * shared))
    rows = base.encode(
        y=alt.Y("x:N", title=None, sort=list(data["x"].unique())).axis(labelLimit=260, ticks=False),
        color=_colour(data, colour, theme.PALETTE),
    )
    if shared > 1:
        rows = rows.encode(yOffset=alt.YOffset("colour:N", sort=list(data["colour"].unique())))
    scale = alt.Scale(domain=list(domain), clamp=True) if domain else alt.Scale(zero=False)
    layers = [
        rows.mark_point(filled=True, size=45, opacity=1).encode(
            x=alt.X("y:Q", title=value, scale=scale).axis(tickCount=6),
            tooltip=_tooltip(colour, label, value),
        ),
        rows.mark_rule(strokeWidth=1.5).encode(x=alt.X("low:Q", title=value), x2="high:Q"),
    ]
    if reference is not None:
        layers.append(base.mark_rule(color="#999999").encode(x=alt.datum(reference)))
    return _faceted(alt.layer(*layers, data=data), data, columns)


def what_if(
    chart: theme.Chart, column: str, values: Sequence[int], papers: int, question: str
) -> theme.Chart:
    """Show the rows with one of these values in `column`, and let the reader choose which."""
    labels = [f"{value} (the paper's)" if value == papers else str(value) for value in values]
    buttons = alt.binding_radio(options=list(values), labels=labels, name=question)
    choice = alt.param("choice", papers if papers in values else values[-1], buttons)
    # The title is for the image, which has no buttons.
    title = alt.Title(alt.expr(f"{question + ': '!r} + choice"), color=theme.INK)
    shown = chart.transform_filter(alt.datum[column] == choice)
    grows = alt.AutoSizeParams(type="pad", resize=True)  # a choice may need another row of panels
    return shown.properties(params=[choice.param], title=title, autosize=grows)


def _roles(frame: pd.DataFrame, band: tuple[str, str] | None, **roles: str | None) -> pd.DataFrame:
    """Columns under fixed names, because Vega reads dots, brackets and quotes in a field's name."""
    roles |= dict(zip(("low", "high"), band or (), strict=False))
    data = pd.DataFrame({role: frame[name].to_numpy() for role, name in roles.items() if name})
    return data.replace([np.inf, -np.inf], np.nan).round(5)


def _layout(data: pd.DataFrame, columns: int) -> tuple[int, int]:
    columns = min(columns, data["facet"].nunique()) if "facet" in data else 1
    return theme.panel_width(columns), columns


def _colour(data: pd.DataFrame, title: str, colours: Sequence[str], letters: int = 90) -> alt.Color:
    names = list(data["colour"].unique())
    per_row = max(1, min(len(names), letters // (4 + max(len(str(name)) for name in names))))
    legend = alt.Legend(title=None, columns=per_row, columnPadding=24) if len(names) > 1 else None
    return alt.Color(
        "colour:N", scale=theme.categorical(names, colours), legend=legend, title=title
    )


def _tooltip(colour: str, x: str, y: str) -> list[alt.Tooltip]:
    return [
        alt.Tooltip("colour:N", title=colour),
        alt.Tooltip("x:N", title=x),
        alt.Tooltip("y:Q", title=y, format=".3f"),
    ]


def _faceted(chart: theme.Chart, data: pd.DataFrame, columns: int) -> theme.Chart:
    if "facet" not in data:
        return chart
    panels = alt.Facet("facet:N", sort=list(data["facet"].unique()), header=theme.header())
    # Unless aligned, a panel with a shorter title rises above the axis that its row shares.
    return chart.facet(panels, columns=columns, spacing=14, align="each")
