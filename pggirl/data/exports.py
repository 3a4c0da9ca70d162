"""Reading a user's files, one of which may be the paper's own, known by its numbers."""

import sys
import warnings
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from pggirl.core import DataError, Panel, PggirlWarning
from pggirl.core.panel_checks import KNOWN
from pggirl.data import hausladen
from pggirl.data.reading import cells, columns, reader
from pggirl.data.reading.loading import Source
from pggirl.data.reading.options import ReaderOptions
from pggirl.data.reading.report import ReadingReport

_SELECTIONS = ("where", "exclude", "rounds")


def read_panel(source: Source | Sequence[Source], *, verbose: bool = True, **options: Any) -> Panel:
    """Read one or several lab exports, with one row per participant and round.

    Takes text, Excel, Stata, SPSS, R and Parquet files, DataFrames, oTree's per-app and wide
    exports, and z-Tree session files. Usual column names are recognised, and anything ambiguous is
    refused. `docs/reading.md` gives the rules.

    Parameters
    ----------
    participant, group, matching_group, session, keep : column name, or a list of them
    round, others, others_total, payoff, phase : column name
    contribution, withdrawal : column name, or the stem of a column per round
    belief, punishment, strategy : column name; for the strategy table, the stem of its columns
    endowment, mpcr, group_size : number or column name
    where, exclude : "COL=A,B" or "COL!=A,B", a list of those, or a dict
        `where` selects games before the others' mean is computed; `exclude` drops people after.
    rounds : "FIRST:LAST" or a pair
    sheet, app, ztree_treatment, encoding
    values : "TEXT=NUMBER,..." or a dict, for contributions that are written as words
    verbose : bool
        Print to standard error what was understood and left out. Doubts are always warnings.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = {"Subject": [1, 2], "Period": 1, "Group": 1, "Contribution": [5, 20]}
    >>> read_panel(pd.DataFrame(rows), endowment=20, verbose=False).others
    array([1.  , 0.25])
    """
    panel, report = tidied(source, **options)
    if verbose:
        print(report, file=sys.stderr)
    for doubt in report.warnings:
        warnings.warn(doubt, PggirlWarning, stacklevel=2)
    return panel


def tidied(source: Source | Sequence[Source], **options: Any) -> tuple[Panel, ReadingReport]:
    """A panel that needs no options: kept columns, other than ids and arms, have no missing codes."""
    reading, _ = read_files(source, **options)
    panel, report = reading.panel, reading.report
    if not (codes := ReaderOptions.checked(options).missing_codes()):
        return panel, report
    named = [reading.kept_as[name] for name in columns.parts(reading.table, options.get("keep"))]
    emptied = without_codes(panel, named := measured(reading, named), codes)
    for name in named:
        if lost := pd.isna(emptied.column(name)).sum() - pd.isna(panel.column(name)).sum():
            report.understood.append(f"{name} has a missing code in {lost:,} rows, now empty.")
    return emptied, report


def measured(reading: reader.Reading, names: Iterable[str]) -> list[str]:
    """Those of the panel's columns in which a missing code is one: not its ids and arms."""
    free = {*names} - {*KNOWN, *reading.panel.keys, *reading.group_numbers}
    return sorted(name for name in free if not columns.names_arms(name.removesuffix("_label")))


def without_codes(panel: Panel, names: Iterable[str], codes: Collection[str]) -> Panel:
    """Empty the cells of these columns, and of the numbers behind labels, that hold a missing code."""
    for name in names if codes else []:
        pair = {name, name.removesuffix("_label")}.intersection(panel.columns)
        both = pd.DataFrame({each: panel.column(each) for each in pair})
        coded = both.apply(cells.is_coded, codes=codes).any(axis=1)
        panel = panel.assign(**both.mask(coded, axis=0)) if coded.any() else panel
    return panel


def read_files(source: Source | Sequence[Source], **options: Any) -> tuple[reader.Reading, bool]:
    """The reading, and whether it is of the paper's file, or of the panel that was loaded from it.

    That file gets its groups, and the game's parameters unless they are given. `others` stays as
    published; `others_tokens`, which payoffs use, is the true mean.
    """
    reading = reader.read(source, **options)
    panel = whole = reading.panel
    if 0 < hausladen.N_ROWS - panel.n_observations == len(reading.report.left_out):
        with suppress(DataError):  # then it is no copy of a file that reads whole
            whole = reader.read(source, **options | dict.fromkeys(_SELECTIONS)).panel
    if hausladen.has_its_numbers(whole):
        frame = panel.to_frame()
        known = frame[["participant", "round"]].merge(
            hausladen.with_groups(whole).to_frame(), how="left"
        )
        panel = panel.assign(**{name: known[name] for name in known if name not in frame})
    if not hausladen.is_as_published(panel):
        return reading, False
    true = hausladen.corrected(panel)
    tokens = hausladen.ENDOWMENT if panel.endowment is None else panel.endowment
    panel = panel.assign(mpcr=true.mpcr, endowment=tokens, others_tokens=true.others * tokens)
    report = reading.report
    report.warnings = [text for text in report.warnings if not text.startswith("The column ")]
    report.understood.append(
        "This is the file of Hausladen et al. Its groups are recovered. Its others' column is "
        "three quarters of their mean, and is corrected for payoffs."
    )
    return reading._replace(panel=panel), True
