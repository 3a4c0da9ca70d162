"""z-Tree's session files: interleaved tables, each row led by session, treatment and table."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from pggirl.core import DataError

# Marks a table as z-Tree's until `ztree_games.prepare` gives these two columns their public names.
SESSION, TREATMENT = "\0session", "\0treatment"


def is_session(rows: Iterable[Sequence[Any]]) -> bool:
    """Whether one of these rows is the header of a z-Tree table."""
    return any(list(row[2:4]) in (["globals", "Period"], ["subjects", "Period"]) for row in rows)


def subjects(rows: Iterable[Sequence[Any]], file: str) -> pd.DataFrame:
    """The `subjects` table of all treatments, with each period's `globals`.

    Its header repeats, and may grow, in every period.
    """
    records: dict[int, dict[Any, Any]] = {}
    header: Sequence[Any] = ()
    shared: dict[tuple[Any, ...], dict[Any, Any]] = {}
    shared_names: list[Any] = []
    variables: dict[tuple[Any, Any], set[Any]] = {}
    for number, row in enumerate(rows, start=1):
        if any("\tsubjects\t" in str(cell) for cell in row[:1]):
            raise _damaged(file, number, "has another separator than the rows before it")
        if len(row) < 4 or str(row[1]).strip() == "-1":
            continue
        table, period = str(row[2]).strip().casefold(), (row[0], row[1], row[3])
        if table == "globals" and row[3] == "Period":
            shared_names = list(map(of_globals, row[4:]))
        elif table == "globals":
            shared[period] = _cells(shared_names, row[4:])
        elif table != "subjects":
            continue
        elif row[3] == "Period":
            header = row[3:]
            if lost := variables.get((row[0], row[1]), set()) - {*header, None, ""}:
                raise _damaged(file, number, f"lacks {lost.pop()}, which the period before has")
            variables[row[0], row[1]] = set(header)
        elif any(row[3 + len(header) :]):
            raise _damaged(file, number, "has more cells than its header")
        else:
            values = shared.get(period, {}) | _cells(header, row[3:])
            records[number] = {SESSION: row[0], TREATMENT: row[1], **values}
    if not records:
        raise DataError(f"{file} has no subjects table. Use the session's own .xls file.")
    return pd.DataFrame.from_dict(records, orient="index", dtype=object)


def _cells(names: Sequence[Any], row: Sequence[Any]) -> dict[Any, Any]:
    pairs = zip(names, row, strict=False)
    return {name: None if cell == "-" else cell for name, cell in pairs if name not in (None, "")}


def of_globals(name: Any) -> Any:
    """With this prefix, a variable is used only on request, and yields to one of `subjects`."""
    return name and f"globals.{name}"


def _damaged(file: str, row: int, problem: str) -> DataError:
    return DataError(f"{file}, row {row} {problem}. Use the file as z-Tree wrote it.")
