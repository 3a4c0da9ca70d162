"""Landmarks, and work on a Dask cluster."""

import os
import pickle
import socket
import threading
import time
import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from sklearn.cluster import spectral_clustering
from sklearn.metrics import adjusted_rand_score

import pggirl
from pggirl import DTWClustering
from pggirl.clustering import spectral
from pggirl.core.parallel import map_tasks

# How much lower the ARI with the exact partition may be than that between exact seeds.
LANDMARK_LOSS = 0.03


def test_a_fitted_clustering_gives_its_distances_and_does_not_hold_them():
    panel = pggirl.simulate(400, 10)
    model, distances = DTWClustering().fit(panel), pggirl.dtw_matrix(panel)
    assert np.array_equal(model.distances_, distances)
    assert len(pickle.dumps(model)) < distances.nbytes / 4


def test_landmarks_agree_with_the_exact_partition():
    panel = pggirl.simulate(3000, 10)
    distances = pggirl.dtw_matrix(panel)
    exact = [
        DTWClustering(random_state=seed).fit(panel, distances=distances).labels_
        for seed in range(3)
    ]
    between_seeds = np.mean([adjusted_rand_score(*pair) for pair in combinations(exact, 2)])
    approximate = DTWClustering(n_landmarks=1000).fit(panel)
    assert (
        np.mean([adjusted_rand_score(approximate.labels_, each) for each in exact])
        >= between_seeds - LANDMARK_LOSS
    )
    assert "1,000 landmarks" in str(approximate)


def test_a_large_graph_is_cut_as_scikit_learn_cuts_it():
    distances = pggirl.dtw_matrix(pggirl.simulate(1100, 10))
    graph = spectral.affinity_to(distances, "local", "std")(distances)
    expected = spectral_clustering(graph, n_clusters=6, n_init=10, random_state=3)
    ours = spectral.spectral_labels(distances, "local", "std", 6, 10, 3)
    assert adjusted_rand_score(ours, expected) == 1


def test_a_large_panel_never_gets_a_full_matrix():
    panel = pggirl.simulate(12_000, 4)
    tracemalloc.start()
    model = DTWClustering(3).fit(panel)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(panel) ** 2 / 4
    assert len(model.landmarks_) == 1000
    with pytest.raises(pggirl.DataError, match="1 distinct"):
        model.fit(panel.assign(own=0.0, others=0.0))


@pytest.fixture(scope="module")
def address():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as local:
        yield local.scheduler_address


def test_a_cluster_gives_the_results_of_one_process(address, simulated):
    def work():
        model = pggirl.HIQL(2, n_init=2)
        return [
            pggirl.cross_validate(model, simulated).to_frame(),
            pggirl.bootstrap_intentions(model.fit(simulated), simulated, 6),
            pggirl.specification_curve(simulated, n_clusters=[3], n_bins=[3], n_init=1, n_folds=2),
            pggirl.fit_learning_model(simulated, "cc", n_bootstrap=5).to_frame(),
        ]

    with pggirl.cluster(address):
        remote = work()
        processes = set(map_tasks(lambda _: time.sleep(0.1) or os.getpid(), range(4)))
    assert len(processes - {os.getpid()}) == len(processes) == 2
    for there, here in zip(remote, work(), strict=True):
        pd.testing.assert_frame_equal(there, here, check_exact=True)


def test_the_tasks_of_a_worker_that_dies_run_again(address, tmp_path):
    def square(number):
        time.sleep(0.02)
        if number == 7 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return number**2

    with pggirl.cluster(address):
        assert map_tasks(square, range(20)) == [number**2 for number in range(20)]
    assert (tmp_path / "died").exists()


def test_workers_that_are_still_queued_are_waited_for(capsys):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=0, **options) as local:

        def start_a_worker_once_asked():
            while not local.scheduler.tasks:
                time.sleep(0.02)
            local.scale(1)

        threading.Thread(target=start_a_worker_once_asked, daemon=True).start()
        with pggirl.cluster(local.scheduler_address):
            assert os.getpid() not in map_tasks(lambda _: os.getpid(), range(3))
    assert "Waiting for a worker" in capsys.readouterr().err


def test_an_address_without_a_scheduler(monkeypatch):
    monkeypatch.setattr("pggirl.beyond.scheduler._CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with (
            pytest.raises(pggirl.PggirlError, match="No Dask scheduler"),
            pggirl.cluster(f"tcp://127.0.0.1:{unused.getsockname()[1]}"),
        ):
            pass
