"""Tidy results as a reader sees them: under the glossary's labels, and with their intervals."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from pggirl.data.resources import ROOT
from pggirl.replication.ledger import Verdict
from pggirl.report import wording
from pggirl.report.tables import TableView

GLOSSARY = tomllib.loads((ROOT / "data" / "glossary.toml").read_text("utf-8"))

_environment = jinja2.Environment(autoescape=True)
_environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
PIECES: Any = _environment.from_string(
    Path(__file__).with_suffix(".html.jinja").read_text("utf-8"),
    {"style": lambda verdict: "verdict-" + Verdict(verdict).name.lower().replace("_", "-")},
).module


def label(name: str) -> str:
    """A column's heading. Text that is no column's name stays as it is."""
    plain = name.replace("_", " ").capitalize() if re.fullmatch(r"[a-z]\w*", name) else name
    return GLOSSARY["columns"].get(name, plain)


def labelled(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame, with codes such as "mcc" in its cells spelled out."""
    return frame.replace(GLOSSARY["cells"])


def tabulate(estimates: Mapping[Any, Sequence[float]], *keys: str) -> pd.DataFrame:
    """One row for each `Estimate`: its key, in the columns `keys`, then `value`, `low` and `high`."""
    rows = [(*(key if len(keys) > 1 else [key]), *each) for key, each in estimates.items()]
    return pd.DataFrame(rows, columns=[*keys, "value", "low", "high"])


def titled(spec: Any) -> Any:
    """A chart's specification, with headings in place of the columns' names in its titles."""
    if isinstance(spec, list):
        return list(map(titled, spec))
    if not isinstance(spec, dict):
        return spec
    title = {"title": label(spec["title"])} if isinstance(spec.get("title"), str) else {}
    return {key: each if key == "datasets" else titled(each) for key, each in spec.items()} | title


def view_of(
    frame: pd.DataFrame, columns: Sequence[str], across: str | None, digits: int | Mapping[str, int]
) -> TableView:
    """See `Chapter.table`."""
    places = dict.fromkeys(frame, digits) if isinstance(digits, int) else dict(digits)
    shown = labelled(frame)
    for value, low, high in zip(frame, frame.columns[1:], frame.columns[2:], strict=False):
        if low.endswith("low") and high.endswith("high"):
            spec = f".{places.get(value, 2)}f"
            shown[value] = wording.with_interval(frame, value, low, high, spec)
            shown = shown.drop(columns=[low, high])
    shown = shown.filter(columns or shown.columns)
    if across:
        *keys, value = shown.columns.drop(across)
        shown = shown.pivot_table(value, keys, across, "first", sort=False).reset_index()
        places |= dict.fromkeys(shown, places.get(value, 2))
    headings = {name: label(name) for name in shown}
    return TableView.of(shown, "", headings, {label(name): n for name, n in places.items()})
