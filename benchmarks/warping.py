"""DTW against dtaidistance's C."""

from collections.abc import Iterator

import numpy as np
from dtaidistance import dtw_ndim

import pggirl
from benchmarks.harness import Comparison, race

SHAPES = [(1110, 7), (498, 20), (968, 30)]
ROUNDING = 1e-12


def matrices() -> Iterator[Comparison]:
    """All pairs of random two-channel series, exact and in float64."""
    for n, rounds in SHAPES:
        series = np.random.default_rng(0).random((n, rounds, 2))
        (ours, theirs), (mine, peers) = race(
            lambda series=series: pggirl.dtw_matrix(series, n_jobs=1),
            lambda series=series: dtw_ndim.distance_matrix_fast(series, parallel=False),
        )
        np.testing.assert_allclose(mine, peers, atol=ROUNDING)
        yield Comparison(f"DTW matrix, {n:,} × {rounds}", "dtaidistance (C)", ours, theirs, 8)
