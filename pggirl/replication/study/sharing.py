"""Compute a result once, even when chapters that need it run in different processes."""

import functools
import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import joblib
from filelock import FileLock

from pggirl.core.parallel import cluster
from pggirl.methods.intentions.hiql import HIQL
from pggirl.replication import usage
from pggirl.replication.datasets import Sample
from pggirl.replication.parameters import Parameters

# Names a folder that lasts for one build, so that nothing in it can be stale.
SHARED_FOLDER = "PGGIRL_SHARED"
SCHEDULER = "PGGIRL_SCHEDULER"
SCREEN_ITER = 20
SCREEN_FROM = 500

Method = TypeVar("Method", bound=Callable[..., Any])
# A value, and the parameters that were read to compute it.
Known = tuple[Any, set[str]]


class Results:
    """Results for one sample under one set of parameters."""

    def __init__(self, sample: Sample, parameters: Parameters) -> None:
        self.sample, self.panel, self.parameters = sample, sample.panel, parameters
        self._known: dict[str, Known] = {}

    def model(self, protocol: str = "exact", **changes: Any) -> HIQL:
        """An unfitted HIQL with the book's parameters. Pass `discount` where rewards are shown."""
        p = self.parameters
        # The paper's protocol runs every start to its end, which a small panel can afford.
        unscreened = p.effort == "full" or (protocol == "paper" and len(self.panel) < SCREEN_FROM)
        # A parameter is read only if it is used, since reading it makes a chapter depend on it.
        settings = {
            name: getattr(p, name)
            for name in ("n_intentions", "n_bins", "n_init")
            if name not in changes
        }
        settings |= {
            "random_state": p.seed,
            "screen_iter": None if unscreened else SCREEN_ITER,
            "n_jobs": None,
        }
        return HIQL(protocol=protocol, **(settings | changes))


def shared(method: Method) -> Method:
    """Remember what a method of `Results` returns, for each tuple of arguments."""

    @functools.wraps(method)
    def remembered(self: Results, *arguments: Any) -> Any:
        key = repr((method.__qualname__, arguments, self.sample.name, self.parameters))

        def compute() -> Any:
            with cluster(os.environ.get(SCHEDULER)):
                return method(self, *arguments)

        if key not in self._known:
            self._known[key] = load_or_compute(key, compute)
        value, names = self._known[key]
        usage.note(*names)
        return value

    return cast(Method, remembered)


def remember(folder: Path, key: str, known: Known) -> None:
    """Store what `load_or_compute` should find."""
    (folder / joblib.hash(key)).write_bytes(pickle.dumps(known))


def load_or_compute(key: str, compute: Callable[[], Any]) -> Known:
    """Within a build, compute once for each key. Outside one, just compute."""
    if SHARED_FOLDER not in os.environ:
        return usage.watching(compute)
    file = Path(os.environ[SHARED_FOLDER]) / joblib.hash(key)
    with FileLock(file.with_suffix(".lock")):
        if file.exists():
            return cast(Known, pickle.loads(file.read_bytes()))
        known = usage.watching(compute)
        remember(file.parent, key, known)
        return known
