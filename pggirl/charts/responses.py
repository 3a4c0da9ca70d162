"""Contributions against the others' last mean."""

import altair as alt
import pandas as pd

from pggirl.charts import theme

_AFTER = {True: "After giving more than half", False: "After giving half or less"}


def response_chart(curves: pd.DataFrame, columns: int = 3) -> theme.Chart:
    """Response curves by `panel`. Those whose `source` is "model" are dashed and have no bars."""
    data = curves.assign(after=curves["gave_much"].map(_AFTER))
    data[["low", "high"]] = data[["low", "high"]].clip(0, 1)
    columns = min(columns, max(1, data["panel"].nunique()))
    colour = alt.Color("after:N", scale=theme.categorical(list(_AFTER.values())), title=None)
    base = alt.Chart(width=theme.panel_width(columns), height=130).encode(
        x=alt.X("others:Q", title="Others' last mean")
        .scale(domain=[0, 1])
        .axis(tickCount=3, grid=False),
        color=colour,
    )
    y = alt.Y("mean:Q", title="Own contribution").scale(domain=[0, 1])
    seen, predicted = (
        base.transform_filter(alt.datum.source == each) for each in ("data", "model")
    )
    chart = alt.layer(
        seen.mark_line(point=True).encode(y, tooltip=alt.Tooltip("mean:Q", format=".2f")),
        seen.mark_rule().encode(alt.Y("low:Q", title="Own contribution"), y2="high:Q"),
        predicted.mark_line(strokeDash=[5, 3]).encode(y),
        data=data,
    )
    panels = alt.Facet("panel:N", sort=list(data["panel"].unique()), header=theme.header())
    return chart.facet(panels, columns=columns, spacing=14)
