"""Compare every table and outcome of a build with `data/expected`."""

import tomllib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pggirl.core import PggirlError
from pggirl.data.resources import ROOT

EXPECTED = ROOT / "data" / "expected"
# Every draw is seeded, so results differ between machines by rounding error alone. Where a search
# magnifies that error, `tolerances.toml` allows more.
ROUNDING = 1e-5
# Of claims and findings, only these are stored. Their numbers are in the tables that they link to.
_OUTCOMES = ["id", "data", "outcome", "verdict", "file"]
_MOST_SHOWN = 5


def differences(
    results: Path, dataset: str, chapters: list[str], stored: Path = EXPECTED
) -> list[str]:
    """One line for each value of these chapters that is outside its tolerance."""
    ours, theirs = _files(results, chapters), _files(stored / dataset, chapters)
    tolerances = _tolerances(stored)
    found = [f"{name}.csv is not stored" for name in sorted(ours.keys() - theirs.keys())]
    found += [f"{name}.csv is not in this build" for name in sorted(theirs.keys() - ours.keys())]
    for name in sorted(ours.keys() & theirs.keys()):
        lines = _compare(_storable(ours[name]), pd.read_csv(theirs[name]), tolerances.get(name, {}))
        more = [f"and {len(lines) - _MOST_SHOWN} more"] if len(lines) > _MOST_SHOWN else []
        found += [f"{name}.csv: {line}" for line in lines[:_MOST_SHOWN] + more]
    return found


def store(results: Path, dataset: str, chapters: list[str], stored: Path = EXPECTED) -> None:
    """Make these results the expected ones."""
    (folder := stored / dataset).mkdir(parents=True, exist_ok=True)
    for file in _files(folder, chapters).values():
        file.unlink()
    for file in _files(results, chapters).values():
        _storable(file).to_csv(folder / file.name, index=False, float_format="%.9g")


def _files(folder: Path, chapters: list[str]) -> dict[str, Path]:
    return {file.stem: file for chapter in chapters for file in folder.glob(f"{chapter}-*.csv")}


def _storable(file: Path) -> pd.DataFrame:
    """The table; or, since we ship nobody's data, sums that change whenever one of its values does."""
    table = pd.read_csv(file).drop(columns="dataset", errors="ignore")
    if "participant" not in table:
        return table.filter(_OUTCOMES) if "id" in table else table
    values = table.apply(lambda c: c if c.dtype.kind in "fi" else pd.factorize(c)[0])
    by_place = values.mul(np.linspace(0, 2, len(values)), axis=0)
    sums = {"count": values.count(), "sum": values.sum(), "sum_by_place": by_place.sum()}
    return pd.DataFrame(sums).reset_index(names="column")


def _tolerances(stored: Path) -> dict[str, dict[str, float]]:
    tolerances = tomllib.loads((stored / "tolerances.toml").read_text(encoding="utf-8"))
    for name, allowed in tolerances.items():
        tables = [pd.read_csv(file) for file in stored.glob(f"*/{name}.csv")]
        known = {each for table in tables for each in (*table.columns, *table.iloc[:, 0])}
        if unknown := sorted(allowed.keys() - known - {"all"}):
            raise PggirlError(f"tolerances.toml names {unknown[0]}, which no stored {name} has.")
    return tolerances


def _compare(ours: pd.DataFrame, theirs: pd.DataFrame, allowed: dict[str, float]) -> list[str]:
    if list(ours.columns) != list(theirs.columns) or len(ours) != len(theirs):
        return [
            f"has {len(ours)} rows of {', '.join(ours)}; expected {len(theirs)} of {', '.join(theirs)}"
        ]
    lines = []
    for column in theirs:
        cells = zip(theirs.iloc[:, 0], ours[column], theirs[column], strict=True)
        for row, (key, value, expected) in enumerate(cells, start=1):
            tolerance = max(ROUNDING, *(allowed.get(name, 0) for name in ("all", column, key)))
            if not _same(value, expected, tolerance):
                lines.append(f"{column} of row {row} ({key}) is {value}, expected {expected}")
    return lines


def _same(value: Any, expected: Any, tolerance: float) -> bool:
    if isinstance(value, str) or isinstance(expected, str):
        return bool(value == expected)
    return bool(np.isclose(value, expected, tolerance, tolerance, equal_nan=True))
