"""Our warping against tslearn's, on the data of the book."""

import warnings

import numpy as np

from pggirl.core.panel import Panel
from pggirl.methods.warping.dba import dba
from pggirl.methods.warping.dtw import dtw_matrix

N_SERIES = 40


def gaps_to_tslearn(panel: Panel) -> dict[str, float]:
    """The largest differences in distances and in a barycentre, on some series of equal length."""
    # Imported here because it compiles for seconds; it also warns about an optional package.
    with warnings.catch_warnings(action="ignore"):
        from tslearn.barycenters import dtw_barycenter_averaging
        from tslearn.metrics import dtw_path

    same_length = panel.take(panel.lengths == panel.lengths[0])
    series = np.array(same_length.series()[:N_SERIES])
    # The barycentre compiles dtw_path anyway, where cdist_dtw would compile a kernel more.
    distances = [[dtw_path(first, second)[1] for second in series] for first in series]
    theirs = dtw_barycenter_averaging(series, init_barycenter=series[0].copy())
    return {
        "series": len(series),
        "distance": float(np.abs(dtw_matrix(series) - distances).max()),
        "barycentre": float(np.abs(dba(series, init=series[0]) - theirs).max()),
    }
