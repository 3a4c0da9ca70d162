"""The book's chapters, and the ledger and map that are gathered from them."""

from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from pggirl.core.resources import ROOT
from pggirl.replication.ledger import COLUMNS

# These only gather what the other chapters found, so they always run, and run last.
SUMMARIES = ("claims", "index")


def chapter_names() -> list[str]:
    """Every executable page, in the order of `_toc.yml`."""
    toc = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
    pages = [toc["root"], *(page["file"] for part in toc["parts"] for page in part["chapters"])]
    return [name for name in pages if source_of(name).exists()]


def analysis_names() -> list[str]:
    """The chapters that compute results."""
    return [name for name in chapter_names() if name not in SUMMARIES]


def source_of(chapter: str) -> Path:
    """The chapter's jupytext file."""
    return ROOT / "book" / f"{chapter}.py"


def title_of(chapter: str) -> str:
    """The chapter's first heading."""
    lines = source_of(chapter).read_text(encoding="utf-8").splitlines()
    return next(line.removeprefix("# # ") for line in lines if line.startswith("# # "))


def gather_ledger(book: Path) -> pd.DataFrame:
    """The claims of every chapter that has run, with its name and any specification curve's answer."""
    files = {name: book / "results" / f"{name}-claims.csv" for name in chapter_names()}
    parts = [
        pd.read_csv(file, dtype=str, keep_default_na=False)[COLUMNS].assign(chapter=name)
        for name, file in files.items()
        if file.exists()
    ]
    ledger = pd.concat(parts) if parts else pd.DataFrame(columns=[*COLUMNS, "chapter"])
    shares = book / "results" / "robustness-shares.csv"
    rows = pd.read_csv(shares).itertuples() if shares.exists() else ()
    firmness = {row.id: _firmness(row) for row in rows}
    found = [firmness.get(name, "") for name in ledger["id"]]
    return ledger.assign(robustness=found)


def _firmness(row: Any) -> str:
    split = f": {row.paper:.0%} by the paper's protocol, {row.exact:.0%} by the exact one"
    return (
        f"{row.share:.0%} of {row.analyses} analyses{split * (row.paper != row.exact)} "
        f"({row.headline.lower()})"
    )


def exhibit_map(book: Path) -> pd.DataFrame:
    """Each figure and table of the papers, its counterpart, and whether this build has it."""
    table = pd.read_csv(ROOT / "data" / "exhibits.csv", keep_default_na=False)
    return table.assign(built=[bool(name) and (book / name).is_file() for name in table["output"]])
