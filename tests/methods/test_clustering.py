import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from pggirl import DataError, DTWClustering, Panel, ParameterError
from pggirl.methods.clustering.profiles import cluster_profiles, shared_cluster_rates

PRINTED_DIGIT = 0.005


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


@pytest.mark.parametrize("wrong", [{"n_clusters": 0}, {"algorithm": "x"}, {"bandwidth": -1}])
def test_impossible_settings(simulated, wrong):
    with pytest.raises(ParameterError, match=next(iter(wrong))):
        DTWClustering(**wrong).fit(simulated)


def test_shared_cluster_rates_by_counting_pairs(simulated, rng):
    labels = rng.integers(3, size=len(simulated))
    i, j = np.triu_indices(len(simulated), 1)
    mates, together = simulated.units[i] == simulated.units[j], labels[i] == labels[j]
    expected = together[mates].mean(), together[~mates].mean()
    assert shared_cluster_rates(simulated, labels) == pytest.approx(expected)


def test_the_papers_six_clusters(published):
    model = DTWClustering(random_state=42).fit(published)
    profiles = cluster_profiles(published, model.labels_)
    assert list(profiles["size"]) == [37, 156, 80, 55, 19, 15]
    means = [[0.03, 0.36, 0.43, 0.64, 0.91, 0.99], [0.19, 0.28, 0.22, 0.56, 0.43, 0.70]]
    np.testing.assert_allclose(profiles[["mean_own", "mean_others"]].T, means, atol=PRINTED_DIGIT)
    assert model.silhouette_ == pytest.approx(0.166, abs=PRINTED_DIGIT / 10)
    median = clone(model).set_params(bandwidth="median").fit_predict(published)
    assert adjusted_rand_score(model.labels_, median) == pytest.approx(0.43, abs=PRINTED_DIGIT)
