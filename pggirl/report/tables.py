"""A table as it is read, whether in the book, in a report or in LaTeX."""

import re
from collections.abc import Mapping
from typing import NamedTuple, Self

import pandas as pd

from pggirl.report import wording

# An estimate with its interval, a p-value, or nothing: these line up like numbers.
_NUMBER = re.compile(r"(< )?[−+]?[\d.,]*%?( \(.*\)| to −?[\d.,]+)?|–|not identified")


class TableView(NamedTuple):
    """Headings and cells as text."""

    caption: str
    headings: list[str]
    rows: list[list[str]]
    numeric: list[bool]

    @property
    def subheadings(self) -> list[bool]:
        """Which rows hold only a name for the rows below them."""
        return [len(row) > 1 and not any(row[1:]) for row in self.rows]

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        caption: str,
        columns: Mapping[str, str] | None = None,
        digits: int | Mapping[str, int] = 2,
    ) -> Self:
        """Those of `columns` that the frame has, under their headings. `digits` go by heading."""
        frame = frame.filter(list(columns)) if columns else frame
        headings = [(columns or {}).get(column, column) for column in frame]
        places = [digits if isinstance(digits, int) else digits.get(each, 2) for each in headings]
        rows = [list(map(wording.cell, row, places)) for row in frame.itertuples(index=False)]
        numeric = [
            dtype.kind in "iuf"
            or (place > 0 and all(_NUMBER.fullmatch(row[place]) for row in rows))
            for place, dtype in enumerate(frame.dtypes)
        ]
        return cls(wording.minus_signs(caption), headings, rows, numeric)
