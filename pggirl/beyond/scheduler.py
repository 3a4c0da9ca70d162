"""The connection to a Dask scheduler, to which `map_tasks` then sends its work."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pggirl.core import PggirlError
from pggirl.core.parallel import THREAD

_CONNECT_SECONDS = 10


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Within this block, send folds, resamples and grids to the Dask scheduler at `address`.

    The workers need the same pggirl. Results equal those of one process, and the tasks of a worker
    that dies are run again. Workers that are still queued are waited for. With None, nothing changes.
    """
    if address is None or getattr(THREAD, "client", None):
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
    THREAD.client = client
    try:
        with client:
            if not client.nthreads():
                print(f"Waiting for a worker to join {address}. Ctrl-C stops.", file=sys.stderr)
                client.submit(int, pure=False).result()  # an adaptive cluster grows only for a task
            yield
    finally:
        THREAD.client = None
