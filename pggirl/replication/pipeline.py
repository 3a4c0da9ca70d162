"""The few steps that several chapters take. All are pure, so a build can cache them."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar, cast

import joblib
import pandas as pd

from pggirl.clustering.estimator import DTWClustering
from pggirl.clustering.profiles import cluster_profiles
from pggirl.core import Ints, Panel, estimator
from pggirl.core.folds import at_most
from pggirl.hiql.estimator import SCREEN_ITER
from pggirl.replication.datasets import Dataset, Sample, open_dataset

# A build names a folder here, and empties it when the data, the library or a version changes.
CACHE_FOLDER = "PGGIRL_CACHE"
# And here, the data as it has read them, with the user's options.
DATASET_FILE = "PGGIRL_DATASET"
PAPER_NAMES = (
    "free riders",
    "volatile explorers",
    "threshold switchers",
    "complex fluctuators",
    "unconditional cooperators",
    "consistent cooperators",
)
SCREEN_FROM = 500

Function = TypeVar("Function", bound=Callable[..., Any])


def cached(function: Function) -> Function:
    """A function of the library that, in a build, is not run twice with the same arguments."""
    # A function from a cell may read any variable of its chapter, which no key would show.
    if CACHE_FOLDER not in os.environ or not function.__module__.startswith("pggirl."):
        return function
    return cast(Function, joblib.Memory(os.environ[CACHE_FOLDER], verbose=0).cache(function))


def dataset(source: str | None) -> Dataset:
    """The data that `published`, `simulated` or a file's path stands for."""
    if DATASET_FILE in os.environ:
        return cast(Dataset, joblib.load(os.environ[DATASET_FILE]))
    return open_dataset(source)


def affordable(sample: Sample, effort: str, seed: int) -> Sample:
    """For slow comparisons: a random part with about 4,000 rows, or everyone at full effort."""
    if effort == "full":
        return sample
    people = max(100, 4000 // int(sample.panel.horizons.mean()))
    return replace(sample, panel=at_most(sample.panel, people, seed))


def clusters(panel: Panel, n_clusters: int, seed: int) -> DTWClustering:
    """The paper's partition, as the chapter on clusters makes it."""
    return DTWClustering(n_clusters, random_state=seed).fit(panel)


def profiles(sample: Sample, labels: Ints) -> pd.DataFrame:
    """One row per cluster. The paper's names belong to six clusters of the published file alone."""
    table = cluster_profiles(sample.panel, labels)
    named = sample.is_published_file and len(table) == len(PAPER_NAMES)
    return table.assign(name=PAPER_NAMES) if named else table


def screening(protocol: str, panel: Panel, effort: str) -> int | None:
    """After how many iterations only the best random starts go on, or None for never."""
    # The paper's protocol runs every start to its end, which a small panel can afford.
    small = protocol == "paper" and len(panel) < SCREEN_FROM
    return None if effort == "full" or small else SCREEN_ITER


fitted = cached(estimator.fitted)
