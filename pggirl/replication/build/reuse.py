"""Carry over what a rebuild could not change: whole chapters, and cached results."""

import hashlib
import shutil
from importlib.metadata import distributions
from typing import Any

import pandas as pd

from pggirl.data.resources import PACKAGE, ROOT
from pggirl.replication import ledger
from pggirl.replication.datasets import Dataset
from pggirl.report.output import OutputFolder


def fingerprint(dataset: Dataset) -> str:
    """Changes with the data, the library, the printed tables or any installed version."""
    installed = sorted(f"{each.name} {each.version}" for each in distributions())
    digest = hashlib.sha256(repr((installed, dataset.description, str(dataset.reading))).encode())
    for sample in [dataset.pooled, *dataset.samples]:
        digest.update(repr(sample).encode())
        digest.update(pd.util.hash_pandas_object(sample.panel.to_frame()).to_numpy().tobytes())
    code = (
        f
        for f in PACKAGE.rglob("*")
        if f.suffix in (".py", ".jinja") and "book" not in f.parts[-2:]
    )
    for file in [*sorted(code), *sorted(ROOT.glob("data/printed/*")), ROOT / "data/glossary.toml"]:
        digest.update(file.read_bytes())
    return digest.hexdigest()


def signature(chapter: str, notebook: Any) -> str:
    """Changes with the chapter's cells, which hold its parameters, and with its claims."""
    cells = [(cell.source, cell.metadata.get("tags")) for cell in notebook.cells]
    return hashlib.sha256(repr((cells, ledger.claims_of(chapter))).encode()).hexdigest()


def carry_over(output: OutputFolder, *prefixes: str) -> bool:
    """Stage the previous build's files that start like this, if nobody has changed any of them."""
    files = [name for name in output.written() if name.startswith(prefixes)]
    if not all(map(output.is_untouched, files)):
        return False
    for name in files:
        (output.staging / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(output.path / name, output.staging / name)
    return True
