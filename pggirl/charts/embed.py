"""Charts as images, and as HTML that needs no network."""

import base64
import json
from html import escape
from typing import Any

import altair as alt
import vl_convert

from pggirl.charts import theme


def specification(chart: theme.Chart, stamp: str | None = None) -> dict[str, Any]:
    """The chart's Vega-Lite specification, themed, with `stamp` written above it."""
    with alt.data_transformers.disable_max_rows():
        spec = chart.to_dict(validate=False)
    return spec | {"config": theme.CONFIG} | ({"title": stamp} if stamp else {})


def svg(spec: dict[str, Any]) -> str:
    """The chart as an SVG image."""
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def images(spec: dict[str, Any]) -> dict[str, bytes]:
    """The chart by file type: vector SVG and PDF, and a PNG at 300 dots per inch."""
    image = svg(spec)
    return {
        "svg": image.encode(),
        "png": vl_convert.svg_to_png(image, ppi=300),
        "pdf": vl_convert.svg_to_pdf(image),
    }


def figure_html(spec: dict[str, Any] | None, image: str, caption: str) -> str:
    """A still image, and any specification from which `charts.js` draws the live chart."""
    source = "data:image/svg+xml;base64," + base64.b64encode(image.encode()).decode()
    # Escaping < stops a user's id from closing the script element.
    data = json.dumps(spec, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return (
        f'<figure class="pggirl-figure"><div class="pggirl-chart">'
        f'<img src="{source}" alt="{escape(caption)}" style="max-width:100%">'
        + (f'<script type="application/json">{data}</script>' if spec else "")
        + f"</div><figcaption>{escape(caption)}</figcaption></figure>"
    )


def javascript() -> str:
    """Vega, Vega-Lite and Vega-Embed, in a function so that their names cannot clash."""
    return f"(function () {{\n{vl_convert.javascript_bundle()}\n}})();\n"  # type: ignore[call-arg]
