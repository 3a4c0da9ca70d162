"""The one look that all figures share."""

from collections.abc import Sequence
from typing import Any

import altair as alt
from matplotlib import colormaps
from matplotlib.colors import to_hex

Chart = Any  # Altair's single, layered, faceted and stacked charts share no useful base class

WIDTH = 600
PANELS_PER_ROW = 6
INK = "#222222"
# Okabe and Ito's colours, which stay apart under colour blindness; then matplotlib's.
_DISTINCT = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777")
PALETTE = (*_DISTINCT, *(to_hex(colormaps["tab20b"](i * 3 % 20)) for i in range(20)))
_FONT = "Liberation Sans, Arial, Helvetica, sans-serif"

CONFIG = {
    "font": _FONT,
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
    "header": {"labelFontSize": 11, "labelPadding": 4, "labelLimit": 300, "titleFontSize": 12},
    "legend": {
        "orient": "bottom",
        "labelFontSize": 11,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "labelLimit": 300,
        "gradientOpacity": 1,
        "gradientThickness": 10,
        "symbolOpacity": 1,
    },
    "title": {"anchor": "start", "fontSize": 12, "fontWeight": "normal", "color": "#a33b00"},
}


def categorical(names: Sequence[str], colours: Sequence[str] = PALETTE) -> alt.Scale:
    """Colours by position, so that cluster 3 has the third colour in every figure."""
    return alt.Scale(domain=list(names), range=list(colours[: len(names)]))


def header() -> alt.Header:
    """Panel titles, broken into lines at newlines."""
    return alt.Header(labelExpr="split(datum.label, '\\n')", title=None, labelBaseline="bottom")


def panel_width(n_columns: int) -> int:
    """Width of each of `n_columns` panels side by side."""
    return min(WIDTH - 60, (WIDTH - 16 * (n_columns - 1)) // n_columns)
