"""Where in a grid of cells the header is."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pggirl.data.reading import columns
from pggirl.data.reading.options import ReaderOptions
from pggirl.data.reading.report import ReadingReport

# Rows that are searched.
TOP = 50
_KNOWN = {name for names in columns.USUAL_NAMES.values() for name in names}


class Header(NamedTuple):
    """A row that may be the header. The greater is the likelier."""

    known_names: int
    cells: int
    position: int

    def announce(self, source: str, report: ReadingReport) -> None:
        """Say so if rows above it are skipped."""
        if self.position:
            report.understood.append(f"{source}: the header is in row {self.position + 1}.")


def find_header(rows: Sequence[Sequence[Any]], options: ReaderOptions) -> Header:
    """The first row with most names that we need, or failing that with most cells."""
    known = {*_KNOWN, "code", "idinsubsession", *map(columns.field_of, options.named_columns())}

    def rated(position: int, row: Sequence[Any]) -> Header:
        cells = [cell for cell in row if cell is not None and str(cell).strip()]
        return Header(len(known.intersection(map(columns.field_of, cells))), len(cells), position)

    candidates = (rated(*each) for each in enumerate(rows[:TOP]))
    return max(candidates, key=lambda each: each[:2], default=Header(0, 0, 0))
