"""Carry over the chapters of the previous book that a rebuild could not change."""

import hashlib
import shutil
from importlib.metadata import distributions
from typing import Any

import pandas as pd

from pggirl.core.resources import PACKAGE, ROOT
from pggirl.replication.datasets import Dataset
from pggirl.replication.output import OutputFolder


def fingerprint(dataset: Dataset) -> str:
    """Changes with the data, the library, the chapters, the printed tables or any installed version."""
    installed = sorted(f"{each.name} {each.version}" for each in distributions())
    digest = hashlib.sha256(repr((installed, dataset.description, str(dataset.reading))).encode())
    for sample in filter(None, [dataset.pooled, dataset.dilemmas, *dataset.horizons.values()]):
        digest.update(pd.util.hash_pandas_object(sample.panel.to_frame()).to_numpy().tobytes())
    for files in (PACKAGE.rglob("*.py"), ROOT.glob("book/*.py"), ROOT.glob("data/printed/*")):
        for file in sorted(files):
            digest.update(file.read_bytes())
    return digest.hexdigest()


def carry_over(
    chapter: str, output: OutputFolder, settings: dict[str, Any]
) -> dict[str, Any] | None:
    """Copy a chapter's files if nothing that it read has changed, and return what it read."""
    previous = output.settings
    if any(previous.get(name) != settings[name] for name in ("fingerprint", "data")):
        return None
    read = previous["chapters"].get(chapter)
    if read is None or any(settings["parameters"][name] != value for name, value in read.items()):
        return None
    prefixes = (f"notebooks/{chapter}.ipynb", f"figures/{chapter}-", f"results/{chapter}-")
    files = [name for name in output.written() if name.startswith(prefixes)]
    if not all(map(output.is_untouched, files)):
        return None
    for name in files:
        shutil.copyfile(output.path / name, output.staging / name)
    return dict(read)
