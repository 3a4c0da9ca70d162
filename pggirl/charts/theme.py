"""The one look that all figures share."""

from collections.abc import Sequence
from typing import Any

import altair as alt

from pggirl.charts.images import FONT

Chart = Any  # Altair's single, layered, faceted and stacked charts share no useful base class

WIDTH, PRINT_WIDTH = 600, 420
SHAPES = ("circle", "triangle-up", "square", "cross", "diamond")
PANELS_PER_ROW = 6
INK = "#222222"
# Okabe and Ito's colours, which stay apart under colour blindness; then D3's category20b.
_DISTINCT = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777")
_MORE = (
    "#393b79 #9c9ede #b5cf6b #bd9e39 #843c39 #e7969c #ce6dbd #5254a3 #637939 #cedb9c "
    "#e7ba52 #ad494a #7b4173 #de9ed6 #6b6ecf #8ca252 #8c6d31 #e7cb94 #d6616b #a55194"
)
PALETTE = (*_DISTINCT, *_MORE.split())
# Evenly spaced colours of viridis, for rasters. Legends use Vega's scheme of that name.
VIRIDIS = (
    *("#440154", "#48186a", "#472d7b", "#424086", "#3b528b", "#33638d", "#2c728e", "#26828e"),
    *("#21918c", "#1fa088", "#28ae80", "#3fbc73", "#5ec962", "#84d44b", "#addc30", "#d8e219"),
    "#fde725",
)

CONFIG = {
    "font": FONT,
    "background": "white",
    "padding": 8,
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 11,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "gridColor": "#ebebeb",
        "domainColor": "#999999",
        "tickColor": "#999999",
    },
    "axisX": {"labelSeparation": 8},
    "range": {"category": list(_DISTINCT)},
    "header": {"labelFontSize": 11, "labelPadding": 4, "labelLimit": 300, "titleFontSize": 12},
    "legend": {
        "orient": "bottom",
        "labelFontSize": 11,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "labelLimit": 0,
        "gradientOpacity": 1,
        "gradientThickness": 10,
        "symbolOpacity": 1,
    },
    "title": {"anchor": "start", "fontSize": 12, "fontWeight": "normal", "color": "#a33b00"},
}


def specification(chart: Chart, stamp: str | None = None) -> dict[str, Any]:
    """The chart's Vega-Lite specification, themed, with `stamp` written above it."""
    with alt.data_transformers.disable_max_rows():
        spec = chart.to_dict(validate=False)
    if stamp:
        own = title["text"] if isinstance(title := spec.get("title"), dict) else title
        spec["title"] = {"text": stamp, "subtitle": own} if own else stamp
    return spec | {"config": CONFIG}


def categorical(names: Sequence[str], colours: Sequence[str] = PALETTE) -> alt.Scale:
    """Colours by position, so that cluster 3 has the third colour in every figure."""
    return alt.Scale(domain=list(names), range=list(colours[: len(names)]))


def header() -> alt.Header:
    """Panel titles, broken into lines at newlines."""
    return alt.Header(labelExpr="split(datum.label, '\\n')", title=None, labelBaseline="bottom")


def panel_width(n_columns: int) -> int:
    """Width of each of `n_columns` panels side by side."""
    return min(WIDTH - 60, (WIDTH - 16 * (n_columns - 1)) // n_columns)
