from fractions import Fraction

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.metrics import adjusted_rand_score, davies_bouldin_score
from tslearn.metrics import cdist_dtw

import pggirl
from pggirl import DTWClustering, Panel
from pggirl.clustering import switch_points
from pggirl.clustering.estimator import ALGORITHMS
from pggirl.clustering.kmeans import fill_empty_clusters

ROUNDING = 1e-9
PRINTED_DIGIT = 0.005


@pytest.fixture
def planted(rng):
    kinds = np.repeat([0, 1, 2], 12)
    switch = np.choose(kinds, [0, rng.integers(3, 7, len(kinds)), 10])
    return np.abs((np.arange(10) < switch[:, None]) - 0.05 * rng.random((len(kinds), 10))), kinds


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_finds_planted_types(planted, algorithm):
    series, kinds = planted
    assert np.array_equal(DTWClustering(3, algorithm).fit(series).labels_, kinds)


def test_dba_kmeans_ends_at_a_fixed_point_by_tslearns_distances(simulated):
    model = DTWClustering(5, "dba-kmeans", n_init=3).fit(simulated)
    distances = cdist_dtw(simulated.series(), model.barycentres_)
    assert np.array_equal(distances.argmin(axis=1), model.labels_)
    assert model.inertia_ == pytest.approx(np.mean(distances.min(axis=1) ** 2))
    assert model.inertia_ <= DTWClustering(5, "dba-kmeans", n_init=1).fit(simulated).inertia_


def test_enough_starts_free_spectral_clusters_from_the_seed(rng):
    series = rng.random((60, 6))

    def agreement(n_init):
        first, second = (DTWClustering(4, n_init=n_init, random_state=seed) for seed in (0, 1))
        return adjusted_rand_score(first.fit_predict(series), second.fit_predict(series))

    assert agreement(1) < agreement(300) == 1


def test_empty_clusters_take_the_worst_fitted_that_can_be_spared():
    labels, cost = np.array([0, 0, 0, 1]), np.array([1.0, 3.0, 2.0, 9.0])
    fill_empty_clusters(labels, cost, 4)
    assert list(labels) == [0, 2, 3, 1]


def test_euclidean_ward_and_davies_bouldin_are_the_textbook_ones(rng):
    series = rng.random((60, 6))
    model = DTWClustering(4, "ward", metric="euclidean")
    labels = model.fit_predict(series)
    assert adjusted_rand_score(labels, fcluster(ward(series), 4, "maxclust")) == 1
    index = pggirl.cluster_indices(series, [4], model)["davies_bouldin"].item()
    assert index == pytest.approx(davies_bouldin_score(series, labels))


@pytest.mark.parametrize(
    "model",
    [
        pggirl.ManhattanWard(n_resamples=1),
        DTWClustering(6, "ward", metric="euclidean", channels=["own"]),
        DTWClustering(6, "average", channels=["own"]),
    ],
    ids=repr,
)
def test_ties_between_merges_do_not_go_by_the_ids(model, rng):
    own, order = rng.integers(3, size=(80, 8)) / 2, rng.permutation(80)
    first = model.fit_predict(Panel.from_arrays(own, own))
    renamed = model.fit_predict(Panel.from_arrays(own[order], own[order]))
    assert adjusted_rand_score(first[order], renamed) == 1


@pytest.mark.parametrize("method", [DTWClustering().fit, pggirl.dtw_matrix, pggirl.dba])
def test_the_rounds_of_a_long_table_do_not_pass_for_series(simulated, method):
    with pytest.raises(pggirl.DataError, match="read_panel"):
        method(simulated.to_frame()[["round", "own", "others"]])


def test_indices_choose_the_planted_number(planted):
    indices = pggirl.cluster_indices(planted[0], range(2, 8))
    assert indices.set_index("n_clusters")["average"].idxmax() == 3


def test_stability_tells_planted_clusters_from_noise(planted, rng):
    firm, loose = (
        DTWClustering(3).fit(x).stability(x, 15) for x in (planted[0], rng.random((36, 10)))
    )
    assert firm.confidence.min() == firm.jaccard.min() == 1
    assert loose.jaccard.mean() < 0.8


def test_round_by_round_methods_refuse_unequal_lengths():
    with pytest.raises(pggirl.DataError, match="round by round"):
        DTWClustering(2, metric="euclidean").fit([[0, 1], [0, 1, 1], [1, 1]])


def test_ties_between_changes():
    own = [[0.3, 0.1, 0.1, 0.3], [0.5] * 4, [0, 0, 1, 1]]
    points = (
        pggirl.switching_points(Panel.from_arrays(own, own)).groupby("ties")["people"].agg(list)
    )
    assert points.to_dict() == {"first": [2, 1, 0], "shared": [0.5, 1, 0.5]}


def test_the_best_step_equals_brute_force(simulated):
    for own, fit in zip(
        simulated.split(simulated.own), switch_points.best_steps(simulated)["fit"], strict=True
    ):
        residual = min(own[:t].var() * t + own[t:].var() * (10 - t) for t in range(1, 10))
        assert (1 - fit) * own.var() * 10 == pytest.approx(residual, abs=ROUNDING)


def test_published_switching_points_in_exact_arithmetic(published):
    counts = np.zeros(9)
    for own in published.split(published.own):
        changes = list(np.abs(np.diff([Fraction(x).limit_denominator(1000) for x in own])))
        counts[changes.index(max(changes))] += 1
    points = pggirl.switching_points(published).groupby("ties")["people"].agg(list)
    assert points["first"] == list(counts)
    assert list(np.round(points["shared"])) == [33, 32, 43, 53, 34, 26, 26, 30, 48]


def test_the_tutorials_agreement_between_algorithms(published):
    methods = [("kmeans", "euclidean"), ("average", "dtw"), ("spectral", "dtw")]
    a, b, c = (
        DTWClustering(6, x, metric=m, random_state=42).fit_predict(published) for x, m in methods
    )
    ours = [adjusted_rand_score(*pair) for pair in [(a, b), (a, c), (b, c)]]
    np.testing.assert_allclose(ours, [0.28, 0.33, 0.27], atol=PRINTED_DIGIT)
