"""Missed rounds make no distance, no cluster and no change."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from sklearn.metrics import adjusted_rand_score
from tslearn import metrics

import pggirl
from pggirl import DTWClustering, ManhattanWard, Panel
from pggirl.clustering import switch_points
from pggirl.clustering.profiles import cluster_profiles, trajectory_measures

ROUNDING = 1e-12
LEAST_SQUARES = 1e-9
# Arms that differ by chance alone would have p = 0.5 on average. Twins must be closer than that.
TWINS_P = 0.5
_ = np.nan


def panel_of(paths):
    """One game per path, in which NaN is a missed round."""
    rows = [
        (person, step + 1, own, 0.5, 1, len(path))
        for person, path in enumerate(paths)
        for step, own in enumerate(path)
    ]
    columns = ["participant", "round", "own", "others", "game_start", "game_end"]
    return Panel(pd.DataFrame(rows, columns=columns).dropna())


def with_blanks(rng, lengths):
    paths = [np.where(rng.random(n) < rng.choice([0, 0.6]), _, rng.random(n)) for n in lengths]
    return [path for path in paths if np.isfinite(path).any()]


def shared_rounds(x, y):
    missed = {*np.flatnonzero(np.isnan(x)), *np.flatnonzero(np.isnan(y))}
    kept = [[t for t in range(len(path)) if t not in missed] for path in (x, y)]
    return kept if all(kept) else [np.flatnonzero(np.isfinite(path)) for path in (x, y)]


def twins(panel, rng, kind):
    """The panel, and then a copy with blanks or drop-outs."""
    frame = panel.to_frame()[["participant", "round", "own", "others"]]
    if kind == "blanks":
        seen = (rng.random(len(frame)) > 0.25) | (panel.steps == panel.owner % 10)
    else:
        seen = panel.steps < rng.integers(1, 11, len(panel))[panel.owner]
    arms = [frame.assign(participant=panel.owner), frame.assign(participant=panel.owner + 10**4)]
    return Panel(pd.concat([arms[0], arms[1][seen]]).assign(game_start=1, game_end=10))


@pytest.mark.parametrize("band", [None, 1])
def test_distances_equal_tslearn_on_the_shared_rounds(rng, band):
    paths = with_blanks(rng, rng.choice([3, 7], 40))
    window = {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": band} if band else {}

    def distance(x, y):
        i, j = shared_rounds(x, y)
        scale = max(len(x), len(y)) / max(len(i), len(j))
        return metrics.dtw(x[i], y[j], **window) * np.sqrt(scale)

    expected, panel = np.array([[distance(x, y) for y in paths] for x in paths]), panel_of(paths)
    np.testing.assert_allclose(pggirl.dtw_matrix(panel, band=band), expected, atol=ROUNDING)
    to_some = pggirl.dtw_matrix(panel, panel[:9], band=band, n_jobs=3)
    np.testing.assert_allclose(to_some, expected[:, :9], atol=ROUNDING)


def test_a_step_of_dba_aligns_each_member_with_its_own_rounds(rng):
    paths, start = with_blanks(rng, [8] * 30), rng.random(8)
    aligned = [[] for _ in start]
    for path in paths:
        seen = np.flatnonzero(np.isfinite(path))
        for i, j in metrics.dtw_path(start[seen], path[seen])[0]:
            aligned[seen[i]].append(path[seen[j]])
    centre = pggirl.dba(panel_of(paths), init=np.column_stack([start, [0.5] * 8]), max_iter=1)
    np.testing.assert_allclose(centre[:, 0], list(map(np.mean, aligned)), atol=ROUNDING)


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ([[0.8, 0.8, 0, 0], [0.8, _, _, _], [0.8, 0.8, 0, _]], [0.8, 0.8, 0, 0]),
        ([[0.6, 0.4, _, _], [_, _, 0.2, 0]], [0.6, 0.4, 0.2, 0]),
        ([[1, _, 0], [0.8, _, 0]], [0.9, 0.45, 0]),
    ],
)
def test_a_barycentre_is_as_long_as_the_game(paths, expected):
    np.testing.assert_allclose(pggirl.dba(panel_of(paths))[:, 0], expected, atol=ROUNDING)


@pytest.mark.parametrize("kind", ["blanks", "drop-outs"])
@pytest.mark.parametrize(
    "model",
    [
        DTWClustering(),
        DTWClustering(affinity="local"),
        DTWClustering(affinity="local", n_landmarks=100),
        DTWClustering(algorithm="ward", metric="euclidean"),
        DTWClustering(algorithm="dba-kmeans", n_init=2),
        ManhattanWard(n_resamples=2),
    ],
    ids=repr,
)
def test_twin_arms_have_the_same_clusters(simulated, rng, kind, model):
    whole, holed = model.fit(twins(simulated, rng, kind)).labels_.reshape(2, -1)
    counts = [np.bincount(arm, minlength=6) for arm in (whole, holed)]
    assert counts[0].all()
    assert chi2_contingency(counts).pvalue > TWINS_P


def test_a_drop_out_does_not_tie_together_those_it_resembles():
    panel = panel_of([[1, 1, 1, _], [1, 1, 1, 1], [1, 1, 1, 0], [0, 0, 0, 0]])
    assert list(DTWClustering(3).fit(panel).labels_[1:]) == [2, 1, 0]


def test_drop_outs_who_could_be_anyone_are_spread_over_the_clusters():
    paths = [[1, 0, 0]] * 30 + [[1, 1, 1]] * 10 + [[1, _, _]] * 20
    labels = DTWClustering(2).fit(panel_of(paths)).labels_
    assert np.bincount(labels[40:]) == pytest.approx([15, 5], abs=1)


@pytest.mark.parametrize(
    "model", [ManhattanWard(3, n_resamples=1), DTWClustering(3, algorithm="ward")]
)
def test_where_drop_outs_go_does_not_depend_on_the_ids(model, rng):
    paths = rng.integers(0, 3, (60, 6)) / 2
    paths[40:, 2:] = _

    def members(in_order):
        return sorted(zip(map(str, in_order), model.fit(panel_of(in_order)).labels_, strict=True))

    assert members(paths) == members(rng.permutation(paths))


def test_fitted_clusters_serve_a_panel_with_gaps(rng):
    kinds = np.repeat([0, 1, 2], 12)
    paths = np.array([[0] * 6, [0.6, 0.6, 0.6, 0.3, 0.3, 0.3], [0.9] * 6])[kinds]
    paths += 0.05 * rng.random(paths.shape)
    paths[::2, 2], paths[::3, 4:] = _, _
    panel = panel_of(paths)
    model = DTWClustering(3).fit(panel)
    assert list(model.labels_) == list(model.predict(panel)) == list(kinds)
    assert model.stability(panel, 5).confidence.max() == 1
    indices = pggirl.cluster_indices(panel, [2, 3, 4]).set_index("n_clusters")
    assert indices["silhouette"].idxmax() == 3
    assert adjusted_rand_score(kinds, ManhattanWard(3, n_resamples=2).fit(panel).labels_) == 1


def test_kmeans_names_its_need_for_complete_series():
    with pytest.raises(pggirl.DataError, match="missed no round, and there are 1"):
        DTWClustering(2, "kmeans").fit(panel_of([[0, 1, 0], [1, _, 0], [0, 0, _]]))


def test_profiles_and_numbering_allow_for_the_round():
    falling = [[0.9, 0.6, 0.3, 0.0]] * 3 + [[0.9, 0.6, _, _]] * 2
    panel = panel_of(falling + [[0.5] * 4] * 3)
    labels = DTWClustering(2).fit(panel).labels_
    assert list(labels) == [0] * 5 + [1] * 3
    profile = cluster_profiles(panel, labels).loc[0, ["mean_own", "last_own", "decline"]]
    assert list(profile) == pytest.approx([0.45, 0, 0.9], abs=LEAST_SQUARES)


def test_no_change_is_measured_across_a_gap():
    panel = panel_of([[1, _, 0, 0, 0.2], [_, _, 1, 1, 0], [0, _, 1, _, 0]])
    for ties in switch_points.TIE_RULES:
        weights = switch_points.switching_weights(panel, ties)
        assert weights.tolist() == [[0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 0]]
    assert switch_points.best_steps(panel)["round"][1] == 5
    np.testing.assert_array_equal(trajectory_measures(panel)["back_and_forth"], [0, 0, _])


@pytest.mark.filterwarnings("error")
def test_paper_types_of_a_ten_round_game_with_gaps():
    types = pggirl.assign_paper_types(panel_of([[0] * 10, [0] * 6 + [_] * 4]).assign(others=0.25))
    assert list(types["paper_type_name"]) == ["free riders"] * 2
