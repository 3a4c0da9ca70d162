"""A file of any format as tables of cells. Each table's index is the row's number in the file."""

import gzip
import warnings
from pathlib import Path
from typing import Any

import pandas as pd
import xlrd

from pggirl.core import DataError
from pggirl.data.reading import delimited, statistical, workbooks
from pggirl.data.reading.options import ReaderOptions
from pggirl.data.reading.report import ReadingReport

MOST_BYTES = 500_000_000
MOST_WORKBOOK_BYTES = 50_000_000
MOST_ROWS = 5_000_000


def read_tables(
    path: Path, options: ReaderOptions, report: ReadingReport
) -> dict[str, pd.DataFrame]:
    """The chosen sheets by name, or the file's only table under an empty name."""
    suffix = path.suffix.lower()
    # z-Tree's .xls is Windows text.
    encoding = options.encoding or ("cp1252" if suffix == ".xls" else "utf-8")
    try:
        kind = xlrd.inspect_format(str(path)) if suffix.startswith(".xls") else None
        limit = MOST_WORKBOOK_BYTES if kind else MOST_BYTES
        _require_small(path.stat().st_size, limit, path)
        if kind or suffix in (".xlsx", ".xlsm"):
            _require_small(workbooks.unpacked_size(path), MOST_BYTES, path)
            return workbooks.read(path, kind == "xls", options, report)
        if suffix in (".rds", ".rda", ".rdata"):
            with warnings.catch_warnings(action="ignore"):  # of parts that rdata passes over
                frames = statistical.read_r(path, options, report)
            return {name: numbered(frame) for name, frame in frames.items()}
        if options.sheet:
            raise DataError(f"--sheet is for workbooks, and {path.name} is none. Drop the option.")
        if suffix == ".dta":
            return {"": numbered(statistical.read_stata(path, options.encoding))}
        if suffix in (".sav", ".zsav"):
            return {"": numbered(statistical.read_spss(path, options.encoding))}
        if suffix == ".parquet":
            return {"": numbered(pd.read_parquet(path, dtype_backend="pyarrow"))}
        opener: Any = gzip.open if suffix == ".gz" else open
        with opener(path, "rt", encoding=encoding) as file:
            text = file.read(MOST_BYTES + 1)
        _require_small(len(text), MOST_BYTES, path)
        require_few_rows(text.count("\n") - 1)
        return {"": delimited.read(text.removeprefix("\ufeff"), path.name, options, report)}
    except DataError:
        raise
    except OSError as error:
        raise DataError(
            f"Cannot open {path} ({error.strerror or error}). Check the path."
        ) from None
    except UnicodeError:
        usual = [each for each in ("utf-8", "cp1252", "utf-16") if each != encoding.lower()]
        raise DataError(
            f"{path.name} is not {encoding} text. Name its encoding, such as --encoding "
            f"{' or '.join(usual)}. If it is not text, save it as CSV."
        ) from None
    except Exception as error:  # each format's library has errors of its own for a damaged file
        raise DataError(
            f"Cannot read {path.name} ({str(error).strip()}). Check that its ending fits its "
            "format, or save it again as CSV."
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


def _require_small(size: int, limit: int, path: Path) -> None:
    if size > limit:
        raise DataError(
            f"{path.name} is larger than {limit // 10**6} MB, packed or unpacked. Save only the "
            "columns that you need, as CSV or Parquet."
        )
