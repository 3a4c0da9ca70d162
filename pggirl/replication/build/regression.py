"""Compare a build's results with those stored in `data/expected`."""

import tomllib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pggirl.core.resources import ROOT

EXPECTED = ROOT / "data" / "expected"
_MOST_SHOWN = 5


def differences(
    results: Path, dataset: str, chapters: list[str], stored: Path = EXPECTED
) -> list[str]:
    """One line for each value of these chapters that is outside its tolerance."""
    found = []
    for name, rule in _rules(dataset, chapters).items():
        ours, theirs = results / f"{name}.csv", stored / dataset / f"{name}.csv"
        if not (ours.exists() and theirs.exists()):
            found.append(f"{name}.csv is {'not stored' if ours.exists() else 'not in this build'}")
            continue
        lines = _compare(_checked_part(ours, rule), pd.read_csv(theirs), rule)
        more = [f"and {len(lines) - _MOST_SHOWN} more"] if len(lines) > _MOST_SHOWN else []
        found += [f"{name}.csv: {line}" for line in lines[:_MOST_SHOWN] + more]
    return found


def store(results: Path, dataset: str, chapters: list[str], stored: Path = EXPECTED) -> None:
    """Make these results the expected ones."""
    (stored / dataset).mkdir(parents=True, exist_ok=True)
    for name, rule in _rules(dataset, chapters).items():
        part = _checked_part(results / f"{name}.csv", rule)
        part.to_csv(stored / dataset / f"{name}.csv", index=False, float_format="%.11g")


def _rules(dataset: str, chapters: list[str]) -> dict[str, dict[str, Any]]:
    rules = tomllib.loads((EXPECTED / "tolerances.toml").read_text(encoding="utf-8"))
    prefixes = tuple(f"{chapter}-" for chapter in chapters)
    return {
        name: rule
        for name, rule in rules.items()
        if name.startswith(prefixes) and rule.get("only", dataset) == dataset
    }


def _checked_part(file: Path, rule: dict[str, Any]) -> pd.DataFrame:
    table = pd.read_csv(file)
    if "where" in rule:
        table = table[table[rule["where"]]]
    return table.filter([*rule["keys"], *rule.get("equal", []), *rule.get("within", {})])


def _compare(ours: pd.DataFrame, theirs: pd.DataFrame, rule: dict[str, Any]) -> list[str]:
    if list(ours.columns) != list(theirs.columns):
        return [f"has the columns {list(ours.columns)}, expected {list(theirs.columns)}"]
    ours, theirs = ours.set_index(rule["keys"]), theirs.set_index(rule["keys"])
    lines = [f"row {key} is missing" for key in theirs.index.difference(ours.index)]
    lines += [f"row {key} is new" for key in ours.index.difference(theirs.index)]
    for key in theirs.index.intersection(ours.index):
        for column in theirs:
            value, expected = ours.loc[key, column], theirs.loc[key, column]
            tolerance = rule.get("within", {}).get(column)
            if isinstance(tolerance, dict):
                tolerance = tolerance.get(key, tolerance["other"])
            if tolerance is None:
                same = value == expected
            else:
                same = np.isclose(value, expected, rtol=0, atol=tolerance, equal_nan=True)
            if not same:
                margin = "" if tolerance is None else f" ± {tolerance:g}"
                lines.append(f"{column} of {key} is {value}, expected {expected}{margin}")
    return lines
