"""The paper's six types as a yardstick for new people."""

import json
import warnings

import numpy as np
import pandas as pd

from pggirl.clustering.profiles import UNEVEN, trajectory_measures
from pggirl.core import Floats, Panel, PggirlWarning, require
from pggirl.data.hausladen import GROUP_SIZE, has_its_numbers, is_as_published
from pggirl.data.resources import ROOT
from pggirl.warping.dtw import dtw_matrix
from pggirl.warping.series import SeriesSet

REFERENCE = ROOT / "data" / "paper_types.json"
PUBLISHED_SCALE = (GROUP_SIZE - 1) / GROUP_SIZE
OTHER_HORIZON = "Hausladen et al.'s clusters come from 10-round games, and you have other lengths."


def assign_paper_types(
    panel: Panel, *, published_scale: bool = False, warn: bool = True
) -> pd.DataFrame:
    """Each series' nearest barycentre among the six of our reconstruction of the paper.

    The published others' column is three quarters of the others' mean, so yours is scaled likewise
    first, unless it is that column, or `published_scale` says that it is like it. The distance is
    divided by the root of the longer game's length. `poor_match` marks one that is larger than for
    95% of the paper's own participants, and a "volatile explorer" who plays evenly: that cluster's
    barycentre is middling, and so is near to all who keep to the middle. Rounds that a person missed
    are left out of the barycentres.
    """
    require.panel(panel)
    reference = json.loads(REFERENCE.read_text("utf-8"))
    centres = np.array(reference["barycentres"])
    if warn and (panel.horizons != centres.shape[1]).any():
        warnings.warn(OTHER_HORIZON, PggirlWarning, stacklevel=2)
    # A part of the paper's panel is known by its designs, and a bare copy by its numbers.
    is_scaled = published_scale or is_as_published(panel) or has_its_numbers(panel)
    scale = 1.0 if is_scaled else PUBLISHED_SCALE
    distances = scaled_distances(panel, centres, scale)
    nearest = distances.argmin(axis=1)
    names = np.array(reference["names"])[nearest]
    is_even = trajectory_measures(panel)["back_and_forth"].to_numpy() < UNEVEN
    is_even &= panel.n_decisions > 1
    is_far = distances.min(axis=1) > reference["poor_beyond"]
    return panel.ids.assign(
        paper_type=nearest + 1,
        paper_type_name=names,
        paper_type_distance=distances.min(axis=1),
        poor_match=is_far | (is_even & (names == "volatile explorers")),
    )


def scaled_distances(panel: Panel, centres: Floats, scale: float) -> Floats:
    """DTW distances per root of a round, with the others' column multiplied by `scale`."""
    played = SeriesSet.from_panel(panel)
    series = SeriesSet(played.values * [1, scale], played.lengths)
    return (
        dtw_matrix(series, centres) / np.sqrt(np.maximum(panel.horizons, centres.shape[1]))[:, None]
    )
