"""Tables and files out."""

import hashlib
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from pggirl.core import Panel, PggirlError

# A spreadsheet runs a cell that starts like this, unless it is only a number.
_FORMULA = r"^(?![-+]?[\d.]+(?:[eE][-+]?\d+)?$)(?='*[=+\-@\t\r])"
_GUARDED = r"^'(?=(?![-+]?[\d.]+(?:[eE][-+]?\d+)?$)'*[=+\-@\t\r])"
_ROWS_AT_ONCE = 100_000


class WriteError(PggirlError, OSError):
    """A file that could not be written. What was there before is still whole."""

    @classmethod
    def of(cls, target: object, reason: str | None) -> "WriteError":
        """The error, with its remedies."""
        return cls(
            f"Cannot write {target} ({reason}). Free some disk space, close any program that has "
            "it open, or write elsewhere."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is complete."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device
            yield path
            return
        target = path.resolve()
        # Not in a temporary folder, whose private permissions a file on Windows would keep.
        draft = target.with_name(f".pggirl-{secrets.token_hex(8)}{path.suffix}")
        try:
            yield draft
            if target.exists():
                target.open("ab").close()  # a rename would ignore that it is read-only
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise WriteError.of(path, error.strerror) from None


def write_csv(frame: pd.DataFrame, target: Path | TextIO) -> None:
    """Write UTF-8 CSV. Text that a spreadsheet would run gets a leading apostrophe.

    Booleans are TRUE and FALSE, the only spelling that R reads as logical too.
    """
    opened = target.open("w", encoding="utf-8", newline="") if isinstance(target, Path) else None
    with opened or nullcontext(target) as file:
        for start in range(0, max(1, len(frame)), _ROWS_AT_ONCE):
            rows = _guarded(frame.iloc[start : start + _ROWS_AT_ONCE])
            rows.to_csv(file, index=False, header=not start, lineterminator="\n")


def _guarded(frame: pd.DataFrame) -> pd.DataFrame:
    plain = dict.fromkeys(frame.select_dtypes(["bool", "boolean", "category"]), object)
    safe = _replace_in_text(frame.astype(plain), _FORMULA, "'")
    for name in safe.columns[safe.dtypes.map(pd.api.types.is_object_dtype).to_numpy(bool)]:
        cells = [str(v).upper() if isinstance(v, bool | np.bool_) else v for v in safe[name]]
        safe[name] = pd.Series(cells, safe.index, object)
    safe.columns = safe.columns.astype(object).str.replace(_FORMULA, "'", regex=True)
    return safe


def unguarded(frame: pd.DataFrame) -> pd.DataFrame:
    """Undo the apostrophes of `write_csv`."""
    return _replace_in_text(frame, _GUARDED, "")


def write_panel(panel: Panel, target: Path | TextIO) -> None:
    """Write the tidy layout, which `read_panel` reads back with no options."""
    frame, keys = panel.to_frame(), panel.keys
    write_csv(frame.join(keys.drop(columns=keys.columns.intersection(frame.columns))), target)


def _replace_in_text(frame: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    frame, expression = frame.copy(deep=False), re.compile(pattern)
    for name in frame.select_dtypes(["object", "string"]):
        texts = (value for value in frame[name].unique() if isinstance(value, str))
        if changes := {
            text: expression.sub(replacement, text) for text in texts if expression.match(text)
        }:
            frame[name] = frame[name].map(lambda value, known=changes: known.get(value, value))
    return frame


def checksum(file: Path) -> str:
    """SHA-256 of a file; empty for a folder."""
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else ""
