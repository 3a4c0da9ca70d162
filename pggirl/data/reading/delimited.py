"""Text with separators as a table. No row may vanish, and no cell slip into another column."""

import csv
import io
import sys
from array import array
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from pggirl.core import DataError, Ints
from pggirl.data.reading import ztree
from pggirl.data.reading.header import TOP, Header, find_header
from pggirl.data.reading.options import ReaderOptions
from pggirl.data.reading.report import ReadingReport

SEPARATORS = (",", ";", "\t", "|")


class _Records(NamedTuple):
    """Rows that are not empty, the header first. A list for each would take far more memory."""

    cells: list[str]
    widths: Ints
    lines: Ints  # in which each starts

    def rows(self, which: Iterable[int]) -> Iterator[list[str]]:
        ends = self.widths.cumsum()
        return (self.cells[ends[row] - self.widths[row] : ends[row]] for row in which)


def read(text: str, name: str, options: ReaderOptions, report: ReadingReport) -> pd.DataFrame:
    """The table under the header, indexed by line."""
    if not text.strip() or "\0" in text:
        remedy = "" if options.encoding else ", and give --encoding utf-16 if it is that"
        raise DataError(f"{name} is empty or not text. Check the file{remedy}.")
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    lines = _lines(text)
    top = list(islice(_lines(text), TOP))
    grids = {sep: [_cells(line, sep) for line in top] for sep in (*SEPARATORS, " ")}
    for sep in SEPARATORS:
        if ztree.is_session(grids[sep]):
            # z-Tree itself never quotes; a spreadsheet that saved the file again may have.
            plain = sep == "\t" and '"Period"' not in text[:100_000]
            split = (line.rstrip("\n").split(sep) if plain else _cells(line, sep) for line in lines)
            return ztree.subjects(split, name)
    sep, header = _separator(grids, options)
    header.announce(name, report)
    lines = (line.strip(" \n") + "\n" for line in lines) if sep == " " else lines
    records = _records(lines, header.position, sep, name)
    names, ignored = _names(records, sep, quoted=top[header.position].startswith('"'))
    width, widths = len(names), records.widths
    odd = np.flatnonzero((widths > width + ignored) | ((sep == " ") & (widths < width)))
    for number, row in zip(odd, records.rows(odd), strict=True):
        if number and (len(row) > width or any(map(str.isdigit, row))):
            remedy = {
                ",": "If decimal commas stand between commas, save the file with semicolons.",
                " ": "Write NA in empty cells, or save the file as CSV.",
            }.get(sep, "Put quotes around text that holds the separator.")
            problem = f"has {len(row)} cells, but the header has {width}"
            raise DataError(f"{name}, line {records.lines[number]} {problem}. {remedy}")
    grid = np.full((len(widths), width + ignored), "", dtype=object)
    grid[np.arange(width + ignored) < widths[:, None]] = np.fromiter(records.cells, object)
    return pd.DataFrame(grid[1:, :width], records.lines[1:], names, dtype=object, copy=False)


def _names(records: _Records, sep: str, quoted: bool) -> tuple[list[str], int]:
    """The columns' names, and how many empty cells end each row."""
    widths, (names,) = records.widths, records.rows([0])
    longer, rest = (np.flatnonzero(each) for each in (widths > widths[0], widths <= widths[0]))
    extra = np.unique(widths[longer]) - len(names)
    if len(extra) != 1 or not all(row == names or len(row) < 2 for row in records.rows(rest)):
        return names, 0
    if not any("".join(row[len(names) :]).strip() for row in records.rows(longer)):
        return names, int(extra[0])
    # R leaves its row names without a heading.
    has_row_names = len({row[0] for row in records.rows(longer)}) == len(longer)
    return ["", *names] if extra == 1 and (sep != "," or quoted) and has_row_names else names, 0


def _lines(text: str) -> Iterator[str]:
    """One at a time. A `StringIO` would hold four bytes for each letter."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")


def _cells(line: str, sep: str) -> list[str]:
    return next(csv.reader([line.strip(" \n")], delimiter=sep, skipinitialspace=True), [])


def _separator(grids: dict[str, list[list[str]]], options: ReaderOptions) -> tuple[str, Header]:
    headers = {sep: find_header(grid, options) for sep, grid in grids.items()}
    sep = max(SEPARATORS, key=lambda each: headers[each][:2])
    # Titles and comments hold spaces too, so spaces count only if they line the rows up.
    spaced, widths = headers[" "], [len(row) for row in grids[" "] if row]
    lined_up = sum(0 <= width - spaced.cells <= 1 for width in widths) > len(widths) / 2
    if headers[sep].known_names < 2 and spaced[:2] > headers[sep][:2] and lined_up:
        sep = " "
    return sep, headers[sep]


def _records(lines: Iterable[str], skip: int, sep: str, name: str) -> _Records:
    reader = csv.reader(islice(lines, skip, None), delimiter=sep, skipinitialspace=True)
    cells: list[str] = []
    widths, firsts, start = array("q"), array("q"), skip + 1
    for row in reader:
        end = skip + reader.line_num
        if end > start and widths:
            # A comment may run over several lines, but those do not look like rows of the table.
            split = (line.split(sep) for line in sep.join(row).split("\n"))
            if sum(len(each) >= widths[0] and any(map(str.isdigit, each)) for each in split) > 1:
                problem = f"a quote mark opens here, and swallows the rows up to line {end}"
                raise DataError(f"{name}, line {start}: {problem}. Delete the mark.")
        if any(row) or not widths:
            cells += map(sys.intern, row)
            widths.append(len(row))
            firsts.append(start)
        start = end + 1
    return _Records(cells, np.asarray(widths), np.asarray(firsts))
