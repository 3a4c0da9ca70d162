"""Panels from tables in the paper's layout or in pggirl's own."""

from pathlib import Path

import pandas as pd

from pggirl.core.errors import DataError
from pggirl.core.panel import Panel
from pggirl.core.panel_checks import GAME, LABELS, REQUIRED
from pggirl.data.writers import unguarded

PAPER_LAYOUT = ("uid", "period", "contr_nrmd", "contr_oth_nrmd")
_RECOGNISED = {*REQUIRED, *PAPER_LAYOUT, *LABELS, *GAME, "simulated"}


def read_panel(source: str | Path | pd.DataFrame, *, encoding: str = "utf-8-sig") -> Panel:
    """Read a CSV file or a DataFrame with one row per participant and round.

    The columns are the paper's (`uid`, `period`, `contr_nrmd`, `contr_oth_nrmd`) or pggirl's
    (`participant`, `round`, `own`, `others`), in any order and letter case. Both hold shares of
    the endowment. The optional columns of `Panel` are understood, and other columns are kept.
    """
    if isinstance(source, pd.DataFrame):
        return _to_panel(source)
    try:
        return _to_panel(_read_csv(Path(source), encoding))
    except DataError as error:
        raise DataError(f"{source}: {error}") from None


def _read_csv(path: Path, encoding: str) -> pd.DataFrame:
    try:
        # As text, so that the id 007 stays 007 and the id NA stays NA.
        cells = pd.read_csv(path, header=None, dtype=str, keep_default_na=False, encoding=encoding)
    except OSError as error:
        raise DataError(f"Cannot open the file ({error.strerror}). Check the path.") from None
    except (UnicodeError, LookupError):
        raise DataError(
            f"The file is not {encoding.removesuffix('-sig')} text. Save it as a UTF-8 CSV file, "
            "or name its encoding with --encoding."
        ) from None
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise DataError(
            f"Not a comma-separated table ({str(error).strip()}). Save it with the column names "
            "in the first line, commas between cells and decimal points."
        ) from None
    cells = cells.apply(lambda column: column.str.strip())
    cells = cells.mask(cells == "").dropna(how="all").dropna(how="all", axis=1)
    if cells.empty:
        raise DataError("Every cell is empty. Check that this is the right file.")
    return unguarded(cells).iloc[1:].set_axis(list(cells.iloc[0]), axis=1)


def _to_panel(table: pd.DataFrame) -> Panel:
    given = [str(name).strip() for name in table.columns]
    names = [name.lower() if name.lower() in _RECOGNISED else name for name in given]
    layout = next((each for each in (REQUIRED, PAPER_LAYOUT) if set(each) <= set(names)), None)
    if layout is None:
        raise DataError(
            f"Found the columns {given}. Expected {', '.join(PAPER_LAYOUT)} or "
            f"{', '.join(REQUIRED)}, in the first line and separated by commas."
        )
    roles = dict(zip(layout, REQUIRED, strict=True))
    columns = pd.Index([roles.get(name, name) for name in names])
    if columns.has_duplicates:
        twice = columns[columns.duplicated()][0]
        raise DataError(f"Two columns could be {twice!r}. Remove or rename one of them.")
    frame = table.set_axis(columns, axis=1)
    if "simulated" in frame:
        frame["simulated"] = ~frame["simulated"].astype(str).str.lower().isin(["false", "0"])
    key_columns = [i for i, name in enumerate(columns) if name in ("participant", "phase", "round")]
    return Panel(frame, keys=table.iloc[:, key_columns])
