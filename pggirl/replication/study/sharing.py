"""Compute a result once, even when chapters that need it run in different processes."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import joblib
from filelock import FileLock

from pggirl.methods.intentions.hiql import HIQL
from pggirl.replication.datasets import Sample
from pggirl.replication.parameters import Parameters

# Names a folder that lasts for one build, so that nothing in it can be stale.
SHARED_FOLDER = "PGGIRL_SHARED"
SCREEN_ITER = 20
SCREEN_FROM = 500

Method = TypeVar("Method", bound=Callable[..., Any])


class Results:
    """Results for one sample under one set of parameters."""

    def __init__(self, sample: Sample, parameters: Parameters) -> None:
        self.sample, self.panel, self.parameters = sample, sample.panel, parameters
        self._known: dict[str, Any] = {}

    def model(self, protocol: str = "exact", **changes: Any) -> HIQL:
        """An unfitted HIQL with the book's parameters."""
        p = self.parameters
        # The paper's protocol runs every start to its end, which a small panel can afford.
        unscreened = p.effort == "full" or (protocol == "paper" and len(self.panel) < SCREEN_FROM)
        settings: dict[str, Any] = {
            "n_intentions": p.n_intentions,
            "n_bins": p.n_bins,
            "discount": p.discount,
            "n_init": p.n_init,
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
        if key not in self._known:
            self._known[key] = load_or_compute(key, lambda: method(self, *arguments))
        return self._known[key]

    return cast(Method, remembered)


def remember(folder: Path, key: str, value: Any) -> None:
    """Store what `load_or_compute` should find."""
    joblib.dump(value, folder / joblib.hash(key))


def load_or_compute(key: str, compute: Callable[[], Any]) -> Any:
    """Within a build, compute once for each key. Outside one, just compute."""
    if SHARED_FOLDER not in os.environ:
        return compute()
    file = Path(os.environ[SHARED_FOLDER]) / joblib.hash(key)
    with FileLock(file.with_suffix(".lock")):
        if file.exists():
            return joblib.load(file)
        value = compute()
        remember(file.parent, key, value)
        return value
