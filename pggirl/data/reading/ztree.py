"""z-Tree's session files: interleaved tables, each row led by session, treatment and table."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from pggirl.core.errors import DataError
from pggirl.data.reading import columns
from pggirl.data.reading.options import ReaderOptions
from pggirl.data.reading.report import ReadingReport, examples

# Marks a table as z-Tree's until `prepare` gives these two columns their public names.
SESSION, TREATMENT = "\0session", "\0treatment"


def is_session(rows: Iterable[Sequence[Any]]) -> bool:
    """Whether one of these rows is the header of a z-Tree table."""
    return any(list(row[2:4]) in (["globals", "Period"], ["subjects", "Period"]) for row in rows)


def subjects(rows: Iterable[Sequence[Any]]) -> pd.DataFrame:
    """The `subjects` table of all treatments. Its header repeats, and may change, in every period."""
    records: dict[int, dict[Any, Any]] = {}
    header: Sequence[Any] = ()
    for number, row in enumerate(rows, start=1):
        if (
            len(row) < 4
            or str(row[2]).strip().casefold() != "subjects"
            or str(row[1]).strip() == "-1"
        ):
            continue
        if row[3] == "Period":
            header = row[3:]
        else:
            cells = {
                name: None if cell == "-" else cell
                for name, cell in zip(header, row[3:], strict=False)
                if name
            }
            records[number] = {SESSION: row[0], TREATMENT: row[1], **cells}
    if not records:
        raise DataError("This z-Tree file has no subjects table. Use the session's own .xls file.")
    return pd.DataFrame.from_dict(records, orient="index", dtype=object)


def prepare(
    table: pd.DataFrame, options: ReaderOptions, report: ReadingReport
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The rows of the chosen treatments, and the roles that z-Tree fixes."""
    taken = {columns.simplified(name) for name in table}
    session, treatment = (
        f"ztree_{name}" if name in taken else name for name in ("session", "treatment")
    )
    table = table.rename(columns={SESSION: session, TREATMENT: treatment})
    if options.ztree_treatment is not None:
        chosen = table[treatment] == str(options.ztree_treatment)
        if not chosen.any():
            raise DataError(
                f"--ztree-treatment {options.ztree_treatment}: the treatments are "
                f"{examples(table[treatment], 20)}."
            )
        table = table[chosen].dropna(axis=1, how="all")
    variable = columns.find_all(table, options.contribution, "contribution") or columns.recognise(
        table, "contribution", [], False
    )
    if variable:
        table = table[
            table[variable[0]].notna().groupby([table[session], table[treatment]]).transform("any")
        ]
        several = table.groupby(session)[treatment].nunique().max() > 1
        if several and not (options.phase or options.where):
            raise DataError(
                f"Treatments {examples(table[treatment], 20)} all hold {variable[0]}. Choose one "
                f"with --ztree-treatment, or take them as phases with --phase {treatment}."
            )
    report.understood.append(f"z-Tree, subjects table, treatment {examples(table[treatment], 20)}.")
    if options.rounds is None and (pd.to_numeric(table["Period"], errors="coerce") < 1).any():
        report.warnings.append(
            "z-Tree numbers practice periods below 1. Leave them out with --rounds 1:."
        )
    return table, {"session": [session], "participant": ["Subject"], "round": ["Period"]}
