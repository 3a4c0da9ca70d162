"""Excel's sheets as tables. Cells that are merged downwards all hold their value."""

import io
import warnings
import zipfile
from bisect import bisect
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import xlrd

from pggirl.core import DataError
from pggirl.data.reading import ztree
from pggirl.data.reading.cells import FAILED, UNCOMPUTED
from pggirl.data.reading.header import TOP, find_header
from pggirl.data.reading.options import ReaderOptions, folded, separated
from pggirl.data.reading.report import ReadingReport

Grid: TypeAlias = list[list[Any]]
# The cells that hold something, by row and column, from 0. Formatting may reach much further.
Sheet: TypeAlias = dict[int, dict[int, Any]]
_MOST_DAYS = 2_900_000  # a date ends with the year 9999


def read(
    path: Path, old_format: bool, options: ReaderOptions, report: ReadingReport
) -> dict[str, pd.DataFrame]:
    """The chosen sheets, by name."""
    sheets = _xls(path) if old_format else _xlsx(path)
    tops = {name: _grid(sheet, range(TOP)) for name, sheet in sheets.items()}
    tables = {}
    for name in chosen(tops, path.name, options):
        sheet = sheets[name]
        report.understood.append(f"{path.name}: sheet {name}.")
        if ztree.is_session(tops[name]):
            tables[name] = ztree.subjects(_grid(sheet, range(max(sheet) + 1)), path.name)
            continue
        header = find_header(tops[name], options)
        if not header.cells:
            raise DataError(f"The sheet {name} of {path.name} is empty. Check the file.")
        header.announce(path.name, report)
        rows = [row for row in sorted(sheet) if row > header.position]
        headings, *body = _grid(sheet, [header.position, *rows])
        tables[name] = pd.DataFrame(body, [row + 1 for row in rows], headings, dtype=object)
    return tables


def chosen(grids: dict[str, Grid], file: str, options: ReaderOptions) -> list[str]:
    """The sheets that `--sheet` names, or else the only one that holds data."""
    known, every = {folded(name): name for name in grids}, ", ".join(grids)
    wanted = separated(options.sheet or None, lambda text: folded(text) in known)
    if absent := [name for name in wanted if folded(name) not in known]:
        raise DataError(f"{file} has no sheet {absent[0].strip()}. Its sheets are {every}.")
    if wanted:
        return list(dict.fromkeys(known[folded(name)] for name in wanted))
    headers = {name: find_header(grid, options) for name, grid in grids.items()}
    found = [name for name in grids if headers[name].known_names > 1] or [
        name for name in grids if headers[name].cells or len(grids) == 1
    ]
    if len(found) != 1:
        raise DataError(
            f"{file} has the sheets {every}. Choose one with --sheet, or several as sessions with "
            "--sheet A,B."
        )
    return found


def unpacked_size(path: Path) -> int:
    """The bytes of a workbook once it is opened."""
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _xlsx(path: Path) -> dict[str, Sheet]:
    import openpyxl  # slow to import, and text files do not need it

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of styles it skips
        book = openpyxl.load_workbook(file, read_only=True)
        return {sheet.title: _streamed(sheet, book) for sheet in book.worksheets}


def _streamed(sheet: Any, book: Any) -> Sheet:
    """Only openpyxl's parser shows both a formula and its value, and keeps no empty cells."""
    from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

    class Parser(WorkSheetParser):
        def parse_cell(self, element: Any) -> tuple[int, Any]:
            cell = super().parse_cell(element)
            if cell["value"] is None and element.find(FORMULA_TAG) is not None:
                is_empty_text = element.get("t") == "str" and element.find(VALUE_TAG) is not None
                cell["value"] = None if is_empty_text else UNCOMPUTED
            return cell["column"] - 1, cell["value"]

    found: Sheet = {}
    with sheet._get_source() as source:
        styles = book.epoch, book._date_formats, book._timedelta_formats
        parser = Parser(source, sheet._shared_strings, True, *styles)
        for number, row in parser.parse():
            parser.row_dimensions.clear()
            if filled := _filled(number - 1, row):
                found[number - 1] = filled
    merged = parser.merged_cells.mergeCell if parser.merged_cells else []
    return _filled_down(found, [(m.min_row - 1, m.max_row, m.min_col - 1) for m in merged])


def _xls(path: Path) -> dict[str, Sheet]:
    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < _MOST_DAYS:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return moment if cell.value >= 1 else moment.time()
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    def cells(sheet: Any) -> Sheet:
        rows = (_filled(n, enumerate(map(value, sheet.row(n)))) for n in range(sheet.nrows))
        return {number: row for number, row in enumerate(rows) if row}

    # Its remarks would otherwise go to standard output, into the table that `tidy` prints.
    book = xlrd.open_workbook(
        str(path), logfile=io.StringIO(), formatting_info=True, ragged_rows=True
    )
    return {
        sheet.name: _filled_down(cells(sheet), [each[:3] for each in sheet.merged_cells])
        for sheet in book.sheets()
    }


def _filled(row: int, cells: Iterable[tuple[int, Any]]) -> dict[int, Any]:
    """The cells of a row that hold something. A failed formula gets its address."""
    return {
        column: f"{cell} in cell {xlrd.cellname(row, column)}"
        if isinstance(cell, str) and FAILED.match(cell)
        else cell
        for column, cell in cells
        if cell not in (None, "")
    }


def _filled_down(sheet: Sheet, merged: list[tuple[int, int, int]]) -> Sheet:
    rows = sorted(sheet)
    for top, bottom, column in merged:
        if column in sheet.get(top, {}):
            for row in rows[bisect(rows, top) : bisect(rows, bottom - 1)]:
                sheet[row][column] = sheet[top][column]
    return sheet


def _grid(sheet: Sheet, rows: Sequence[int]) -> Grid:
    """These rows, as far to the right as any of them holds something."""
    width = max((max(sheet[row]) + 1 for row in rows if row in sheet), default=0)
    return [[sheet.get(row, {}).get(column) for column in range(width)] for row in rows]
