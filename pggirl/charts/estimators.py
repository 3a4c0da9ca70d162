"""The picture of each fitted estimator, which its `plot` returns."""

from typing import Any

import numpy as np
import pandas as pd

from pggirl.charts import figures, heatmaps, plots, theme


def plot(model: Any) -> theme.Chart:
    """Typical paths, responses or policies; for anything else, its estimates."""
    if hasattr(model, "response_frame"):
        x, y = "Others' mean", "Own contribution"
        curves = model.response_frame().query("seen")
        curves = curves.rename(columns={"others": x, "contribution": y, "name": "Type"})
        return plots.lines(curves, x, y, "Type", domain=(0, 1), points=True)
    if hasattr(model, "barycentres_") or hasattr(model, "centres_"):
        centres = model.centres_[..., None] if hasattr(model, "centres_") else model.barycentres_
        frame = figures.barycentre_frame([centre[:, :2] for centre in centres])
        return figures.paths({f"Cluster {k}": rows for k, rows in frame.groupby("cluster")})
    if hasattr(model, "rewards_"):
        frame = model.to_frame()
        if model.edges is None and frame["state"].max() == frame["action"].max():
            return figures.policies(frame, "probability")
        frame = frame[frame["state_count"] > 0].rename(columns=str.capitalize)
        frame["Intention"] = "Intention " + frame["Intention"].astype(str)
        return heatmaps.matrices(frame, "Action", "State", "Probability", "Intention")
    table = model.estimates() if hasattr(model, "estimates") else model.to_frame()
    if "coefficient" in table:
        table = table.melt("coefficient", var_name="type", value_name="estimate")
        table = table.rename(columns={"coefficient": "parameter"})
    margin = 1.96 * table.get("standard_error", np.nan)
    shown = pd.DataFrame(
        {
            "Parameter": table["parameter"],
            "Estimate": table["estimate"].mask(np.isinf(margin) & table["estimate"].notna()),
            "Type": table.get("type", "Estimate"),
            "low": table.get("low", table["estimate"] - margin),
            "high": table.get("high", table["estimate"] + margin),
        }
    )
    return plots.intervals(
        shown.astype({"Type": str}), "Parameter", "Estimate", "Type", reference=0
    )
