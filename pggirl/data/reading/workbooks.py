"""Excel's sheets as tables. Cells that are merged downwards all hold their value."""

import io
import warnings
import zipfile
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import xlrd

from pggirl.core.errors import DataError
from pggirl.data.reading import ztree
from pggirl.data.reading.cells import SPREADSHEET_ERROR
from pggirl.data.reading.header import TOP, find_header
from pggirl.data.reading.options import ReaderOptions, listed
from pggirl.data.reading.report import ReadingReport

Grid: TypeAlias = list[list[Any]]


def read(
    path: Path, old_format: bool, options: ReaderOptions, report: ReadingReport
) -> dict[str, pd.DataFrame]:
    """The chosen sheets, by name."""
    grids = _xls(path) if old_format else _xlsx(path)
    tables = {}
    for name in chosen(grids, path.name, options):
        grid = grids[name]
        report.understood.append(f"{path.name}: sheet {name}.")
        if ztree.is_session(grid[:TOP]):
            tables[name] = ztree.subjects(grid, path.name)
            continue
        header = find_header(grid, options)
        if not header.cells:
            raise DataError(f"The sheet {name} of {path.name} is empty. Check the file.")
        header.announce(path.name, report)
        first = header.position + 1
        body = [
            [_located(cell, row, column) for column, cell in enumerate(cells)]
            for row, cells in enumerate(grid[first:], first)
        ]
        rows = range(first + 1, len(grid) + 1)
        tables[name] = pd.DataFrame(body, rows, grid[header.position], dtype=object)
    return tables


def chosen(grids: dict[str, Grid], file: str, options: ReaderOptions) -> list[str]:
    """The sheets that `--sheet` names, or else the only one that holds data."""
    known, every = {name.strip().casefold(): name for name in grids}, ", ".join(grids)
    wanted = [
        part.strip()
        for text in listed(options.sheet or None)
        for part in ([text] if text.strip().casefold() in known else text.split(","))
    ]
    if absent := [name for name in wanted if name.casefold() not in known]:
        raise DataError(f"{file} has no sheet {absent[0]}. Its sheets are {every}.")
    if wanted:
        return list(dict.fromkeys(known[name.casefold()] for name in wanted))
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


def _xlsx(path: Path) -> dict[str, Grid]:
    import openpyxl  # slow to import, and text files do not need it

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of styles it skips
        book = openpyxl.load_workbook(file, data_only=True)
    return {
        sheet.title: _filled_down(
            [list(row) for row in sheet.values],
            [(each.min_row - 1, each.max_row, each.min_col - 1) for each in sheet.merged_cells],
        )
        for sheet in book.worksheets
    }


def _xls(path: Path) -> dict[str, Grid]:
    def value(cell: Any) -> Any:
        is_error = cell.ctype == xlrd.XL_CELL_ERROR
        return xlrd.error_text_from_code[cell.value] if is_error else cell.value

    # Its remarks would otherwise go to standard output, into the table that `tidy` prints.
    book = xlrd.open_workbook(str(path), logfile=io.StringIO(), formatting_info=True)
    return {
        sheet.name: _filled_down(
            [list(map(value, row)) for row in sheet.get_rows()],
            [each[:3] for each in sheet.merged_cells],
        )
        for sheet in book.sheets()
    }


def _filled_down(grid: Grid, merged: list[tuple[int, int, int]]) -> Grid:
    for top, bottom, column in merged:
        for row in grid[top + 1 : bottom]:
            row[column] = grid[top][column]
    return grid


def _located(cell: Any, row: int, column: int) -> Any:
    """A failed formula, with its address."""
    failed = isinstance(cell, str) and SPREADSHEET_ERROR.match(cell)
    return f"{cell} in cell {xlrd.cellname(row, column)}" if failed else cell
