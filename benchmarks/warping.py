"""DTW, DBA and DBA k-means against dtaidistance and tslearn."""

import subprocess
import venv
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from dtaidistance import dtw_barycenter, dtw_ndim

import pggirl
from benchmarks.harness import Comparison, once, race

SHAPES = [(1110, 7), (498, 20), (968, 30)]
ROUNDING = 1e-12
FEW = 300
AEON = Path(__file__).parents[1] / ".venv-aeon" / "bin" / "python"


def matrices() -> Iterator[Comparison]:
    """All pairs of random two-channel series, exact and in float64."""
    for n, rounds in SHAPES:
        series = np.random.default_rng(0).random((n, rounds, 2))
        (ours, theirs), (mine, peers) = race(
            lambda series=series: pggirl.dtw_matrix(series, n_jobs=1),
            lambda series=series: dtw_ndim.distance_matrix_fast(series, parallel=False),
        )
        np.testing.assert_allclose(mine, peers, atol=ROUNDING)
        yield Comparison(f"DTW matrix, {n:,} × {rounds}", "dtaidistance (C)", ours, theirs)


def threads() -> Iterator[Comparison]:
    """Two threads against one."""
    series = np.random.default_rng(0).random((*SHAPES[-1], 2))
    (two, one), _ = race(*(lambda n=n: pggirl.dtw_matrix(series, n_jobs=n) for n in (2, 1)))
    yield Comparison("DTW matrix, 968 × 30, two threads", "pggirl, one thread", two, one)


def slower_peers() -> Iterator[Comparison]:
    """aeon and tslearn, on fewer series. aeon pins an older numba, so it has its own environment."""
    with warnings.catch_warnings(action="ignore"):
        from tslearn.metrics import cdist_dtw

    if not AEON.exists():
        venv.create(AEON.parents[1], with_pip=True)
    subprocess.run([AEON, "-m", "pip", "install", "--quiet", "--no-compile", "aeon"], check=True)
    _, rounds = SHAPES[1]
    series = np.random.default_rng(0).random((FEW, rounds, 2))
    (ours, theirs), (mine, peers) = race(
        lambda: pggirl.dtw_matrix(series, n_jobs=1), lambda: cdist_dtw(series)
    )
    np.testing.assert_allclose(mine, peers, atol=ROUNDING)
    yield Comparison(f"DTW matrix, {FEW} × {rounds}", "tslearn", ours, theirs)
    script = Path(__file__).with_name("aeon_peer.py")
    seconds, total = map(
        float, subprocess.check_output([AEON, "-I", script, str(FEW), str(rounds)]).split()
    )
    np.testing.assert_allclose(mine.sum(), total, rtol=ROUNDING)
    yield Comparison(f"DTW matrix, {FEW} × {rounds}", "aeon", ours, seconds)


def barycentres() -> Iterator[Comparison]:
    """Ten iterations of DBA from the same start."""
    series = np.random.default_rng(0).random((498, 20, 2))
    (ours, theirs), (mine, peers) = race(
        lambda: pggirl.dba(series, init=series[0], max_iter=10, tol=0),
        lambda: dtw_barycenter.dba_loop(
            series, c=series[0].copy(), max_it=10, thr=None, use_c=True
        ),
    )
    np.testing.assert_allclose(mine, peers, atol=ROUNDING)
    yield Comparison("DBA, 498 × 20, 10 iterations", "dtaidistance (C)", ours, theirs)


def kmeans() -> Iterator[Comparison]:
    """DBA k-means. One run's inertia is luck, so both sides are averaged over the same seeds."""
    with warnings.catch_warnings(action="ignore"):
        from tslearn.clustering import TimeSeriesKMeans

    series = np.array(pggirl.simulate(362, 10).series())
    models = (
        lambda seed: pggirl.DTWClustering(6, "dba-kmeans", n_init=2, random_state=seed, n_jobs=1),
        lambda seed: TimeSeriesKMeans(6, metric="dtw", n_init=2, random_state=seed),
    )
    for model in models:
        model(0).fit(series[:30])  # compiles
    runs = [
        [once(lambda m=model, s=seed: m(s).fit(series).inertia_) for model in models]
        for seed in range(8)
    ]
    (ours, mine), (theirs, peers) = np.mean(runs, axis=0)
    yield Comparison(
        f"DBA k-means, 362 × 10; inertia {mine:.3f} against {peers:.3f}",
        "tslearn",
        ours,
        theirs,
    )
