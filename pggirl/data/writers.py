"""Tables out."""

import re
from pathlib import Path
from typing import TextIO

import pandas as pd

from pggirl.core.panel import Panel

# A spreadsheet runs a cell that starts like this, unless it is only a number.
_FORMULA = r"^(?![-+]?[\d.]+(?:[eE][-+]?\d+)?$)(?='*[=+\-@\t\r])"
_GUARDED = r"^'(?=(?![-+]?[\d.]+(?:[eE][-+]?\d+)?$)'*[=+\-@\t\r])"


def write_csv(frame: pd.DataFrame, target: Path | TextIO) -> None:
    """Write UTF-8 CSV. Text that a spreadsheet would run gets a leading apostrophe."""
    safe = _replace_in_text(frame, _FORMULA, "'")
    safe.columns = safe.columns.astype(object).str.replace(_FORMULA, "'", regex=True)
    safe.to_csv(target, index=False, lineterminator="\n")


def unguarded(frame: pd.DataFrame) -> pd.DataFrame:
    """Undo the apostrophes of `write_csv`."""
    return _replace_in_text(frame, _GUARDED, "")


def write_panel(panel: Panel, target: Path | TextIO) -> None:
    """Write the tidy layout, which `read_panel` reads back with no options."""
    frame, keys = panel.to_frame(), panel.keys
    write_csv(frame.join(keys.drop(columns=keys.columns.intersection(frame.columns))), target)


def _replace_in_text(frame: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    frame, expression = frame.copy(), re.compile(pattern)
    for name in frame.select_dtypes(["object", "string"]):
        texts = (value for value in frame[name].unique() if isinstance(value, str))
        if changes := {
            text: expression.sub(replacement, text) for text in texts if expression.match(text)
        }:
            frame[name] = frame[name].map(lambda value, known=changes: known.get(value, value))
    return frame
