"""Threads and seeds. Kernels are serial and release the GIL; the threads are started here."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import numba
import numpy as np

from pggirl.core import require

Task = TypeVar("Task")
Result = TypeVar("Result")
_BATCHES_PER_THREAD = 8
# Holds any Dask `client`. Unset in other threads and on the workers, so tasks send out none.
THREAD = threading.local()


def thread_count(n_jobs: int | None) -> int:
    """Threads to use. None and -1 follow numba, which uses every core unless told otherwise."""
    if n_jobs is None or n_jobs == -1:
        return numba.get_num_threads()
    require.integer("n_jobs", n_jobs, 1)
    return n_jobs


def map_threads(
    function: Callable[[Task], Result], tasks: Iterable[Task], n_jobs: int | None = None
) -> list[Result]:
    """Apply `function` to every task, and return the results in the tasks' order."""
    n_threads = thread_count(n_jobs)
    if n_threads == 1:
        return [function(task) for task in tasks]
    # Not joblib: it polls for results every 10 ms, which is longer than many of these calls take.
    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(function, tasks))


def map_tasks(
    function: Callable[[Task], Result], tasks: Iterable[Task], n_jobs: int | None = None
) -> list[Result]:
    """Like `map_threads`, for folds, resamples and grids: within `pggirl.cluster`, run there."""
    client = getattr(THREAD, "client", None)
    if client is None:
        return map_threads(function, tasks, n_jobs)
    listed = list(tasks)
    # Every batch carries a copy of the function, and with it the panel.
    size = 1 + len(listed) // (_BATCHES_PER_THREAD * max(1, sum(client.nthreads().values())))
    batches = [
        client.submit(partial(map_threads, function, listed[start : start + size], 1), pure=False)
        for start in range(0, len(listed), size)
    ]
    return [result for batch in client.gather(batches) for result in batch]


def spawn_seeds(random_state: int | None, count: int) -> list[int]:
    """One seed per task, so that results do not depend on which thread runs what."""
    if random_state is not None:
        require.integer("random_state", random_state, 0)
    return np.random.SeedSequence(random_state).generate_state(count).tolist()
