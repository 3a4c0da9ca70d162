"""Text with separators as a table. No row may vanish, and no cell slip into another column."""

import csv
import io
import sys
from collections import Counter

import pandas as pd

from pggirl.core import DataError
from pggirl.data.reading import ztree
from pggirl.data.reading.header import TOP, Header, find_header
from pggirl.data.reading.options import ReaderOptions
from pggirl.data.reading.report import ReadingReport

SEPARATORS = (",", ";", "\t", "|")


def read(text: str, name: str, options: ReaderOptions, report: ReadingReport) -> pd.DataFrame:
    """The table under the header, indexed by line."""
    if not text.strip() or "\0" in text:
        remedy = "" if options.encoding else ", and give --encoding utf-16 if it is that"
        raise DataError(f"{name} is empty or not text. Check the file{remedy}.")
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    lines = list(io.StringIO(text))
    grids = {sep: [_cells(line, sep) for line in lines[:TOP]] for sep in (*SEPARATORS, " ")}
    for sep in SEPARATORS:
        if ztree.is_session(grids[sep]):
            # z-Tree itself never quotes; a spreadsheet that saved the file again may have.
            plain = sep == "\t" and '"Period"' not in text[:100_000]
            split = (line.rstrip("\n").split(sep) if plain else _cells(line, sep) for line in lines)
            return ztree.subjects(split, name)
    sep, header = _separator(grids, options)
    header.announce(name, report)
    lines = [line.strip(" \n") + "\n" for line in lines] if sep == " " else lines
    rows = _records(lines, header.position, sep, name)
    names = rows.pop(header.position + 1)
    widths = Counter(len(row) for row in rows.values() if row != names and len(row) > 1)
    width = len(names)
    if len(widths) == 1 and min(widths) > width:
        body = [row for row in rows.values() if len(row) > width]
        if not any("".join(row[width:]).strip() for row in body):  # separators that end each row
            rows = {line: row[:width] for line, row in rows.items()}
        elif (
            min(widths) == width + 1
            and (sep != "," or lines[header.position].startswith('"'))
            and len({row[0] for row in body}) == len(body)
        ):
            names, width = ["", *names], width + 1  # R leaves its row names without a heading
    for line, row in rows.items():
        if len(row) > width or (sep == " " and len(row) < width and any(map(str.isdigit, row))):
            remedy = {
                ",": "If decimal commas stand between commas, save the file with semicolons.",
                " ": "Write NA in empty cells, or save the file as CSV.",
            }.get(sep, "Put quotes around text that holds the separator.")
            raise DataError(
                f"{name}, line {line} has {len(row)} cells, but the header has {width}. {remedy}"
            )
        row += [""] * (width - len(row))
    return pd.DataFrame(list(rows.values()), list(rows), names, dtype=object)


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


def _records(lines: list[str], skip: int, sep: str, name: str) -> dict[int, list[str]]:
    """The rows from the header on that are not empty, by the line that each starts in."""
    reader = csv.reader(lines[skip:], delimiter=sep, skipinitialspace=True)
    rows: dict[int, list[str]] = {}
    start = skip
    for row in reader:
        end = skip + reader.line_num
        if end > start + 1 and rows:
            # A comment may run over several lines, but those do not look like rows of the table.
            split = (line.rstrip("\n").split(sep) for line in lines[start:end])
            width = len(rows[skip + 1])
            if sum(len(each) >= width and any(map(str.isdigit, each)) for each in split) > 1:
                raise DataError(
                    f"{name}, line {start + 1}: a quote mark opens here, and swallows the rows up "
                    f"to line {end}. Delete the mark."
                )
        if any(row) or not rows:
            rows[start + 1] = list(map(sys.intern, row))
        start = end
    return rows
