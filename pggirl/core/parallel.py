"""Threads and seeds. Kernels are serial and release the GIL; the threads are started here."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import numba
import numpy as np

from pggirl.core import require
from pggirl.core.errors import PggirlError

Task = TypeVar("Task")
Result = TypeVar("Result")
_CONNECT_SECONDS = 10
_BATCHES_PER_THREAD = 8
# Unset in other threads and on the workers, so a task never sends out tasks of its own.
_THREAD = threading.local()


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
    """Like `map_threads`, for folds, resamples and grids: within `cluster`, they run there."""
    client = getattr(_THREAD, "client", None)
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


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Within this block, send folds, resamples and grids to the Dask scheduler at `address`.

    The workers need the same pggirl. Results equal those of one process, and the tasks of a worker
    that dies are run again. Workers that are still queued are waited for. With None, nothing changes.
    """
    if address is None or getattr(_THREAD, "client", None):
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise PggirlError(
            'A scheduler needs Dask. In the project\'s folder, run: pip install ".[dask]"'
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise PggirlError(
            f"No Dask scheduler answers at {address} ({error}). Check the address."
        ) from None
    _THREAD.client = client
    try:
        with client:
            if not client.nthreads():
                print(f"Waiting for a worker to join {address}. Ctrl-C stops.", file=sys.stderr)
                client.submit(int, pure=False).result()  # an adaptive cluster grows only for a task
            yield
    finally:
        _THREAD.client = None


def spawn_seeds(random_state: int | None, count: int) -> list[int]:
    """One seed per task, so that results do not depend on which thread runs what."""
    if random_state is not None:
        require.integer("random_state", random_state, 0)
    return np.random.SeedSequence(random_state).generate_state(count).tolist()
