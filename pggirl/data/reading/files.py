"""A file or a DataFrame as a table of cells, with the header found."""

import csv
import io
import zipfile
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from pggirl.core.errors import DataError
from pggirl.data.reading import ztree
from pggirl.data.reading.columns import header_score
from pggirl.data.reading.options import ReaderOptions
from pggirl.data.reading.report import ReadingReport

MOST_BYTES = 500_000_000
MOST_WORKBOOK_BYTES = 50_000_000
MOST_ROWS = 5_000_000
SEPARATORS = (",", ";", "\t", "|")
# Rows that are searched for the header.
TOP = 50


def read_table(path: Path, options: ReaderOptions, report: ReadingReport) -> pd.DataFrame:
    """The file's table. Its index is the row's number in the file."""
    suffix = path.suffix.lower()
    is_workbook = suffix in (".xlsx", ".xlsm")
    if options.sheet and not is_workbook:
        raise DataError(f"--sheet is for xlsx workbooks, and {path.name} is none. Drop the option.")
    try:
        limit = MOST_WORKBOOK_BYTES if is_workbook else MOST_BYTES
        if path.stat().st_size > limit:
            raise DataError(
                f"{path.name} is larger than {limit // 10**6} MB. Save only the columns that you "
                "need, as CSV or Parquet."
            )
        if is_workbook:
            return _workbook(path, options, report)
        if suffix == ".dta":
            return numbered(pd.read_stata(path, convert_categoricals=False, convert_dates=False))
        if suffix == ".parquet":
            return numbered(pd.read_parquet(path))
        # z-Tree's .xls is Windows text.
        encoding = options.encoding or ("cp1252" if suffix == ".xls" else "utf-8")
        return _delimited(
            path.read_text(encoding).removeprefix("\ufeff"), path.name, options, report
        )
    except DataError:
        raise
    except OSError as error:
        raise DataError(
            f"Cannot open {path} ({error.strerror or error}). Check the path."
        ) from None
    except UnicodeError:
        raise DataError(
            f"{path.name} is not {encoding} text. Name its encoding, such as --encoding cp1252 or "
            "utf-16. Save an old Excel workbook as xlsx first."
        ) from None
    except Exception as error:  # each format's library has errors of its own for a damaged file
        raise DataError(
            f"Cannot read {path.name} ({str(error).strip()}). Check its format and --encoding, or "
            "save it again as CSV."
        ) from None


def numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """A frame with its named index levels as columns, and rows numbered from 1."""
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(named) if named else frame
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


def require_few_rows(count: int) -> None:
    """Refuse a table that is far larger than any experiment."""
    if count > MOST_ROWS:
        raise DataError(
            f"There are {count:,} rows, and the limit is {MOST_ROWS:,}. Split the data."
        )


def _delimited(text: str, name: str, options: ReaderOptions, report: ReadingReport) -> pd.DataFrame:
    require_few_rows(text.count("\n"))
    if not text.strip() or "\0" in text:
        raise DataError(
            f"{name} is empty or not text. Check the file, and --encoding if it is UTF-16."
        )
    top = list(islice(io.StringIO(text), TOP))
    grids = {
        sep: [next(csv.reader([line], delimiter=sep), []) for line in top] for sep in SEPARATORS
    }
    for sep, grid in grids.items():
        if ztree.is_session(grid):
            return ztree.subjects(csv.reader(io.StringIO(text), delimiter=sep))
    sep = max(grids, key=lambda each: _header(grids[each], options)[0])
    skip = _header(grids[sep], options)[1]
    try:
        cells = pd.read_csv(
            io.StringIO(text[sum(map(len, top[:skip])) :]),
            sep=sep,
            header=None,
            dtype=object,
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise DataError(
            f"{name}: a row does not fit the header ({str(error).split('error: ')[-1].strip()}, "
            "counting from the header). If decimal commas stand between commas, save the file "
            "with semicolons."
        ) from None
    return _under_header(cells.set_axis(cells.index + skip), 0, name, report)


def _workbook(path: Path, options: ReaderOptions, report: ReadingReport) -> pd.DataFrame:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
            raise DataError(
                f"{path.name} unpacks to more than {MOST_BYTES // 10**6} MB. Save it as CSV."
            )
    with pd.ExcelFile(path, engine="openpyxl") as book:

        def cells(sheet: str, rows: int | None = None) -> pd.DataFrame:
            return pd.read_excel(
                book, sheet, header=None, dtype=object, keep_default_na=False, nrows=rows
            )

        names = book.sheet_names
        if options.sheet:
            chosen = [
                name
                for name in names
                if name.strip().casefold() == options.sheet.strip().casefold()
            ]
        else:
            chosen = [
                n
                for n in names
                if len(names) == 1 or _header(cells(n, TOP).values.tolist(), options)[0][0] > 1
            ]
        if len(chosen) != 1:
            raise DataError(
                f"{path.name} has the sheets {', '.join(names)}. Choose one with --sheet."
            )
        grid = cells(chosen[0])
    report.understood.append(f"{path.name}: sheet {chosen[0]}.")
    if grid.empty:
        raise DataError(
            f"The sheet {chosen[0]} of {path.name} is empty. Choose another with --sheet."
        )
    top = grid.head(TOP).values.tolist()
    if ztree.is_session(top):
        return ztree.subjects(grid.values.tolist())
    return _under_header(grid, _header(top, options)[1], path.name, report)


def _header(rows: list[list[Any]], options: ReaderOptions) -> tuple[tuple[int, int], int]:
    """The score and position of the row with most known names, or failing that with most cells."""
    named = options.named_columns()
    scores = [
        (header_score(row, named), sum(bool(str(cell).strip()) for cell in row)) for row in rows
    ]
    best = max(scores, default=(0, 0))
    return best, scores.index(best) if scores else 0


def _under_header(
    grid: pd.DataFrame, header: int, name: str, report: ReadingReport
) -> pd.DataFrame:
    if above := grid.index[header]:
        report.understood.append(f"{name}: the header is in row {above + 1}.")
    names = grid.iloc[header]
    body = grid.iloc[header + 1 :]
    repeated = body.iloc[:, :3].eq(names.iloc[:3]).all(axis=1)
    return body[~repeated].set_axis(list(names), axis=1).set_axis(body.index[~repeated] + 1)
