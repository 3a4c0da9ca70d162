import pickle
from itertools import combinations

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score, homogeneity_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from tslearn.metrics import cdist_dtw

import pggirl
from pggirl import DataError, DTWClustering, Panel, ParameterError
from pggirl.clustering.profiles import cluster_profiles
from pggirl.clustering.spectral import affinity_to
from pggirl.lab.default_clusters import default_clustering

PRINTED_DIGIT = 0.005
SEEDS_AGREE = 0.9


def planted(rng):
    """Keepers, switchers at any round, and givers, in games of unequal length."""
    kinds = np.repeat([0, 1, 2], 15)
    own = []
    for kind in kinds:
        length = rng.integers(8, 12)
        switch = [0, rng.integers(2, 7), length][kind]
        own.append(np.abs((np.arange(length) < switch) - 0.05 * rng.random(length)))
    return Panel.from_arrays(own, [np.full(len(each), 0.5) for each in own]), kinds


def test_planted_types_come_back_in_order_of_mean(rng):
    panel, kinds = planted(rng)
    assert np.array_equal(DTWClustering(3).fit(panel).labels_, kinds)


def test_row_order_and_threads_change_nothing(simulated):
    shuffled = Panel(simulated.to_frame().sample(frac=1, random_state=0))
    first, second = DTWClustering(n_jobs=1).fit(simulated), DTWClustering(n_jobs=2).fit(shuffled)
    assert np.array_equal(first.labels_, second.labels_)


def test_clone_pickle_and_summary(simulated):
    model = DTWClustering(4, band=2).fit(simulated)
    assert np.array_equal(clone(model).fit_predict(simulated), model.labels_)
    assert str(pickle.loads(pickle.dumps(model))) == model.summary()
    assert set(model.to_frame()["cluster"]) == {1, 2, 3, 4}


def test_too_few_distinct_series():
    own = np.vstack([np.zeros((30, 5)), np.ones(5), np.full(5, 0.5)])
    panel = Panel.from_arrays(own, np.zeros_like(own))
    with pytest.raises(DataError, match="4 clusters from 3 distinct"):
        DTWClustering(4).fit(panel)
    assert list(np.bincount(DTWClustering(3).fit(panel).labels_)) == [30, 1, 1]
    assert not DTWClustering(1).fit(np.zeros((5, 3))).labels_.any()


def test_a_disconnected_graph_still_gives_k_clusters(rng):
    series = np.repeat([0, 10, 20, 30], 8)[:, None] + 0.01 * rng.random((32, 4))
    for k in (2, 4, 6):
        assert len(set(DTWClustering(k, bandwidth=0.01).fit(series).labels_)) == k


@pytest.mark.parametrize(
    "wrong", [{"n_clusters": 0}, {"affinity": "x"}, {"algorithm": "x"}, {"bandwidth": -1}]
)
def test_impossible_settings(simulated, wrong):
    with pytest.raises(ParameterError, match=next(iter(wrong))):
        DTWClustering(**wrong).fit(simulated)


@pytest.mark.parametrize("n", [5, 40, 120])
def test_local_affinity_by_its_definition(rng, n):
    distances = pggirl.dtw_matrix(rng.integers(0, 3, (n, 4)))
    scales = [sorted(row[row > 0])[: max(7, n // 10)][-1] for row in distances]
    expected = np.exp(-(distances**2) / np.outer(scales, scales))
    np.testing.assert_allclose(affinity_to(distances, "local", "std")(distances), expected)


@pytest.mark.parametrize("n_landmarks", [None, 80])
def test_outliers_do_not_lump_the_others_together(rng, n_landmarks):
    kinds = np.repeat([0, 1, 2], 50)
    low = 0.05 * kinds[:, None] + 0.03 * rng.random((150, 6))
    own = np.vstack([low, rng.random((6, 6))])
    template = DTWClustering(n_landmarks=n_landmarks)
    model = default_clustering(Panel.from_arrays(own, 0 * own), template)
    assert homogeneity_score(kinds, model.labels_[:150]) == pytest.approx(1)


def test_the_default_number_follows_the_sample(simulated):
    def number(panel, **limits):
        return default_clustering(panel, DTWClustering(), **limits).n_clusters

    assert [number(simulated[:n]) for n in (120, 45, 12, 1)] == [6, 4, 1, 1]
    assert number(simulated, max_clusters=8) == 8
    floored = default_clustering(simulated, DTWClustering(), min_size=20)
    assert floored.n_clusters > 1
    assert np.bincount(floored.labels_).min() >= 20
    assert number(simulated.assign(own=simulated.owner % 3 / 2, others=0.0)) == 3


def test_default_clusters_do_not_hang_on_the_seed(simulated):
    fits = [default_clustering(simulated, DTWClustering(random_state=seed)) for seed in range(4)]
    for a, b in combinations(fits, 2):
        assert adjusted_rand_score(a.labels_, b.labels_) >= SEEDS_AGREE


def test_names_are_distinct_and_true():
    named = {
        "near zero, steady (others give 10%)": ([0] * 6, 0.1),
        "near zero, steady (others give 60%)": ([0] * 6, 0.6),
        "low, slowly falling": ([0.2, 0.2, 0.1, 0.1, 0, 0], 0),
        "low, ending higher, uneven": ([0, 0.3, 0.1, 0.1, 0, 0.35], 0),
        "middling, falling": ([1, 1, 1, 0, 0, 0], 0),
        "middling, volatile": ([1, 0, 0, 0, 0, 1], 0),
        "near full, steady (cluster 7)": ([1] * 6, 1),
        "near full, steady (cluster 8)": ([1] * 6, 1),
    }
    own, others = zip(*named.values(), strict=True)
    panel = Panel.from_arrays(list(own), [[each] * 6 for each in others])
    assert list(cluster_profiles(panel, np.arange(8))["name"]) == list(named)
    opposed = Panel.from_arrays([[0, 0.5, 1], [1, 0.5, 0]], np.zeros((2, 3)))
    assert cluster_profiles(opposed, np.array([0, 0]))["name"][0] == "middling, mixed trends"
    apart = Panel.from_arrays([[0, 0, 0], [1, 1, 1]], np.zeros((2, 3)))
    assert cluster_profiles(apart, np.array([0, 0]))["name"][0] == "mixed levels, steady"


@pytest.mark.parametrize("use", [DTWClustering(2).fit, pggirl.dtw_matrix, pggirl.cluster_indices])
@pytest.mark.parametrize("n", [4, 30])
def test_a_distance_matrix_is_not_taken_for_series(simulated, use, n):
    with pytest.raises(DataError, match="distances=matrix"):
        use(pggirl.dtw_matrix(simulated[:n]))


@pytest.mark.parametrize("series", [[[0, 1], [1, 0]], 1 - np.eye(4), (1 - np.eye(9))[:, :, None]])
def test_series_that_only_look_like_distances(series):
    assert pggirl.dtw_matrix(series)[0, 1] > 0


def test_scikit_learn_scores_a_panel(simulated):
    panel, folds = simulated, KFold(3, shuffle=True, random_state=0)
    expected = []
    for train, test in folds.split(np.arange(len(panel))):
        centres = DTWClustering(3).fit(panel.take(train)).barycentres_
        expected.append(-np.mean(cdist_dtw(panel.take(test).series(), centres).min(axis=1) ** 2))
    assert cross_val_score(DTWClustering(3), panel, cv=folds) == pytest.approx(expected)
    search = GridSearchCV(DTWClustering(), {"n_clusters": [1, 2, 3]}, cv=folds).fit(panel)
    assert search.best_params_ == {"n_clusters": 3}


def test_the_papers_six_clusters(published):
    model = DTWClustering(random_state=42).fit(published)
    profiles = cluster_profiles(published, model.labels_)
    assert list(profiles["size"]) == [37, 156, 80, 55, 19, 15]
    means = [[0.03, 0.36, 0.43, 0.64, 0.91, 0.99], [0.19, 0.28, 0.22, 0.56, 0.43, 0.70]]
    np.testing.assert_allclose(profiles[["mean_own", "mean_others"]].T, means, atol=PRINTED_DIGIT)
    assert model.silhouette_ == pytest.approx(0.166, abs=PRINTED_DIGIT / 10)
    median = clone(model).set_params(bandwidth="median").fit_predict(published)
    assert adjusted_rand_score(model.labels_, median) == pytest.approx(0.43, abs=PRINTED_DIGIT)


@pytest.mark.parametrize("other", [{"metric": "euclidean"}, {"band": 1}, {"channels": ["own"]}])
def test_a_matrix_cannot_override_the_settings(simulated, other):
    with pytest.raises(DataError, match="other series, channels or metric"):
        DTWClustering(3, **other).fit(simulated, distances=pggirl.dtw_matrix(simulated))


def test_means_are_of_own_contributions_whichever_channel_is_first(simulated):
    table = DTWClustering(3, channels=["others", "own"]).fit(simulated).to_frame()
    assert table["mean_own"].to_numpy() == pytest.approx(simulated.mean_own)
    assert table.groupby("cluster")["mean_own"].mean().is_monotonic_increasing


def test_stability_is_not_of_other_people_of_the_same_number():
    with pytest.raises(DataError, match="was fitted to"):
        DTWClustering(3).fit(pggirl.simulate(24, 6)).stability(pggirl.simulate(24, 6, seed=9))


def test_a_refused_refit_leaves_the_fit_whole(simulated):
    model = DTWClustering(3).fit(simulated)
    before = model.to_frame()
    with pytest.raises(DataError):
        model.fit(simulated[:2])
    assert model.to_frame().equals(before)


def test_a_panels_rows_are_not_taken_for_series(simulated):
    with pytest.raises(DataError, match="Expected a Panel"):
        DTWClustering(3).fit(simulated.to_frame()[["own", "others"]])


def test_a_euclidean_fit_does_not_warp_games_of_another_length(simulated):
    model = pggirl.DTWClustering(2, "ward", metric="euclidean").fit(simulated[:20])
    with pytest.raises(pggirl.DataError, match="needs games of 10 rounds"):
        model.predict(pggirl.simulate(8, 15))
