import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tslearn import barycenters, metrics

import pggirl

ROUNDING = 1e-12
PRINTED_DIGITS = 1e-9
tokens = st.lists(st.integers(0, 4), min_size=1, max_size=5)


def cheapest_path(x, y, radius=np.inf, i=0, j=0):
    """Try every path."""
    slack = len(y) - len(x)
    if i == len(x) or j == len(y) or not min(0, slack) - radius <= j - i <= max(0, slack) + radius:
        return np.inf
    cost = (x[i] - y[j]) ** 2
    if (i, j) == (len(x) - 1, len(y) - 1):
        return cost
    return cost + min(
        cheapest_path(x, y, radius, i + a, j + b) for a, b in [(1, 1), (1, 0), (0, 1)]
    )


def ragged(rng, n, channels):
    return [rng.random((rng.integers(1, 12), channels)) for _ in range(n)]


@settings(derandomize=True, deadline=None, database=None)
@given(tokens, tokens, st.none() | st.integers(0, 3))
def test_distance_and_path_equal_brute_force(x, y, band):
    expected = cheapest_path(x, y, np.inf if band is None else band)
    path, distance = pggirl.dtw_path(x, y, band=band)
    assert pggirl.dtw(x, y, band=band) == distance == np.sqrt(expected)
    assert sum((x[i] - y[j]) ** 2 for i, j in path) == expected


@pytest.mark.parametrize(("channels", "band"), [(1, None), (2, None), (2, 0), (3, 2)])
def test_matrices_equal_tslearn(rng, channels, band):
    series, others = ragged(rng, 70, channels), ragged(rng, 9, channels)
    window = (
        {} if band is None else {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": band}
    )
    for second in (None, others):
        np.testing.assert_allclose(
            pggirl.dtw_matrix(series, second, band=band),
            metrics.cdist_dtw(series, second, **window),
            atol=ROUNDING,
        )


def test_threads_change_nothing(rng):
    series = ragged(rng, 150, 2)
    assert np.array_equal(pggirl.dtw_matrix(series, n_jobs=1), pggirl.dtw_matrix(series, n_jobs=3))


def test_tied_paths_break_as_in_tslearn(rng):
    for x, y in rng.integers(0, 3, (50, 2, 8, 2)).astype(float):
        assert [tuple(step) for step in pggirl.dtw_path(x, y)[0]] == metrics.dtw_path(x, y)[0]


@pytest.mark.parametrize("equal_lengths", [True, False])
def test_barycentre_equals_tslearn_from_the_median(rng, equal_lengths):
    series = list(rng.random((41, 9, 2))) if equal_lengths else ragged(rng, 41, 2)
    median = sorted(series, key=lambda each: each[:, 0].mean())[20]
    expected = barycenters.dtw_barycenter_averaging(series, init_barycenter=median.copy())
    np.testing.assert_allclose(pggirl.dba(series), expected, atol=ROUNDING)


def test_published_distances(published):
    distances = pggirl.dtw_matrix(published)
    np.testing.assert_allclose(
        [distances[0, 1], distances.mean(), distances.var()],
        [0.8100925873, 1.5526365857, 0.3895897567],
        atol=PRINTED_DIGITS,
    )


@pytest.mark.parametrize(
    ("series", "message"),
    [
        ([[0, 1], [0, 1, np.nan]], "Series 1 .* round 3"),
        ([[0, 1], []], "Series 1 is empty"),
        ([], "no series"),
        ([np.ones((3, 2)), np.ones((3, 1))], "channels"),
        ([["a"]], "numbers"),
    ],
)
@pytest.mark.parametrize("function", ["dtw_matrix", "dba"])
def test_bad_series_are_named(function, series, message):
    with pytest.raises(pggirl.DataError, match=message):
        getattr(pggirl, function)(series)


def test_a_matrix_beyond_memory_is_refused():
    with pytest.raises(pggirl.DataError, match="landmarks"):
        pggirl.dtw_matrix(np.zeros((600_000, 1, 1)))
