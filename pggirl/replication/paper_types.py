"""The paper's six types as a yardstick for new people."""

import json
import warnings
from typing import Any

import numpy as np
import pandas as pd

from pggirl.core.arrays import Floats
from pggirl.core.errors import PggirlWarning
from pggirl.core.panel import Panel, require_panel
from pggirl.data.hausladen import GROUP_SIZE
from pggirl.data.resources import ROOT
from pggirl.warping.dtw import dtw_matrix
from pggirl.warping.series import SeriesSet

REFERENCE = ROOT / "data" / "paper_types.json"
FORMAT_VERSION = 1
POOR_QUANTILE = 0.95
PUBLISHED_SCALE = (GROUP_SIZE - 1) / GROUP_SIZE
OTHER_HORIZON = (
    "The paper's types come from 10-round games, and some of these are not. Compare with care."
)


def assign_paper_types(
    panel: Panel, *, published_scale: bool = False, warn: bool = True
) -> pd.DataFrame:
    """Each series' nearest barycentre among the six of our reconstruction of the paper.

    The published others' column is three quarters of the others' mean, so yours is scaled likewise
    first, unless `published_scale` says that it already is. The distance is divided by the root of
    the longer game's length. `poor_match` marks one that is larger than for 95% of the paper's
    own participants. Rounds that a person missed are left out of the barycentres too.
    """
    require_panel(panel)
    reference = json.loads(REFERENCE.read_text("utf-8"))
    centres = np.array(reference["barycentres"])
    if warn and (panel.horizons != centres.shape[1]).any():
        warnings.warn(OTHER_HORIZON, PggirlWarning, stacklevel=2)
    distances = _distances(panel, centres, 1.0 if published_scale else PUBLISHED_SCALE)
    nearest = distances.argmin(axis=1)
    return panel.ids.assign(
        paper_type=nearest + 1,
        paper_type_name=np.array(reference["names"])[nearest],
        paper_type_distance=distances.min(axis=1),
        poor_match=distances.min(axis=1) > reference["poor_beyond"],
    )


def make_reference() -> dict[str, Any]:
    """The content of `data/paper_types.json`, computed from the published panel."""
    from pggirl.data.registry import load_published
    from pggirl.replication import pipeline

    panel = load_published()
    centres = np.array(pipeline.clusters(panel, len(pipeline.PAPER_NAMES), seed=42).barycentres_)
    return {
        "format": FORMAT_VERSION,
        "names": list(pipeline.PAPER_NAMES),
        "poor_beyond": round(
            float(np.quantile(_distances(panel, centres, 1.0).min(axis=1), POOR_QUANTILE)),
            8,
        ),
        "barycentres": centres.round(8).tolist(),
    }


def _distances(panel: Panel, centres: Floats, scale: float) -> Floats:
    played = SeriesSet.from_panel(panel)
    series = SeriesSet(played.values * [1, scale], played.lengths)
    return (
        dtw_matrix(series, centres) / np.sqrt(np.maximum(panel.horizons, centres.shape[1]))[:, None]
    )


if __name__ == "__main__":
    REFERENCE.write_text(json.dumps(make_reference()) + "\n", "utf-8")
