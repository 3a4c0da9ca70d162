"""`read_panel`, step by step."""

import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from pggirl.core.errors import DataError, PggirlWarning
from pggirl.core.panel import Panel
from pggirl.data.reading import cells, checks, columns, files, otree, play, ztree
from pggirl.data.reading.options import ReaderOptions, listed
from pggirl.data.reading.report import ReadingReport
from pggirl.data.reading.roles import Roles, settle
from pggirl.data.writers import unguarded

Source: TypeAlias = str | Path | pd.DataFrame


class Reading(NamedTuple):
    """A panel, and how it was arrived at."""

    panel: Panel
    report: ReadingReport
    kept_as: dict[str, str]  # each name in `keep`, and its column in the panel


def read_panel(source: Source | Sequence[Source], *, verbose: bool = True, **options: Any) -> Panel:
    """Read one or several lab exports, with one row per participant and round.

    Takes CSV, TSV, xlsx, Stata and Parquet files, DataFrames, oTree's per-app and wide exports,
    and z-Tree session files. Usual column names are recognised, and anything ambiguous is refused.
    `docs/reading.md` gives the rules.

    Parameters
    ----------
    participant, group, matching_group, keep : column name, or a list of them
    round, contribution, others, session, phase : column name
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
    >>> rows = {"Subject": [1, 2], "Period": 1, "Group": 1, "Contribution": [5, 20]}
    >>> read_panel(pd.DataFrame(rows), endowment=20, verbose=False).others
    array([1.  , 0.25])
    """
    panel, report, _ = read(source, **options)
    if verbose:
        print(report, file=sys.stderr)
    for doubt in report.warnings:
        warnings.warn(doubt, PggirlWarning, stacklevel=2)
    return panel


def read(source: Source | Sequence[Source], **given: Any) -> Reading:
    """`read_panel` without printing."""
    options, report = ReaderOptions.checked(given), ReadingReport()
    table, roles = _load(source, options, report)
    frame = play.identified(table, roles)
    frame = _select(frame, table, options, report)
    frame = play.with_shares(frame, table.loc[frame.index], roles, options, report)
    frame = report.drop(
        frame, ~otree.flag(table, otree.VISITED, True)[frame.index], "they never started"
    )
    frame = frame.dropna(subset=["own", "round"], how="all")  # notes below the table
    frame = report.drop(frame, frame["own"].isna(), "no contribution")
    _require_rows(frame, report)

    boundaries = [
        n
        for n in table
        if n in roles["session"] or n == "file" or columns.field_of(n) in columns.TREATMENT_NAMES
    ]
    frame = play.without_repeats(frame, boundaries, report)
    frame = _with_others(
        frame, table.loc[frame.index, [] if roles.tidy else boundaries], roles, report
    )
    frame, simulated = _without_unwanted_people(frame, table, options, report)
    _require_rows(frame, report)
    frame = play.unbroken(frame, report)
    return _assemble(
        frame.assign(simulated=True) if simulated else frame,
        table.loc[frame.index],
        roles,
        options,
        report,
    )


def _load(
    source: Source | Sequence[Source], options: ReaderOptions, report: ReadingReport
) -> tuple[pd.DataFrame, Roles]:
    """All sources as one table of text, indexed by (source, row, repeat), and the roles in it."""
    sources = [source] if isinstance(source, str | Path | pd.DataFrame) else list(source)
    if not sources:
        raise DataError("There is nothing to read. Give at least one file.")
    paths = [each for each in sources if not isinstance(each, pd.DataFrame)]
    short = len({Path(path).name for path in paths}) == len(paths)
    tables: dict[str, pd.DataFrame] = {}
    for number, each in enumerate(sources, start=1):
        if isinstance(each, pd.DataFrame):
            name, raw = f"table {number}", files.numbered(each)
        else:
            name, raw = (
                Path(each).name if short else str(each),
                files.read_table(Path(each), options, report),
            )
        files.require_few_rows(len(raw))
        table = _as_text(raw, name)
        table = otree.to_long(table, options, report) if otree.is_export(table) else table
        # The same column may be spelled differently in another file.
        spelled = {columns.simplified(c): c for earlier in tables.values() for c in earlier}
        table = table.rename(
            columns={
                c: spelled.get(columns.simplified(c), c) for c in table if c not in spelled.values()
            }
        )
        tables[name] = (
            table.assign(file=name) if len(sources) > 1 and "file" not in table else table
        )
    table = pd.concat(tables)
    files.require_few_rows(len(table))
    # A wide row gives several rounds, so a third level makes the index unique.
    table = table.set_index(pd.RangeIndex(len(table)), append=True)

    is_otree = otree.is_export(table) and not {"own", "others"} <= set(table)
    fixed = otree.ROLES if is_otree else {}
    if ztree.SESSION in table:
        table, fixed = ztree.prepare(table, options, report)
    elif options.ztree_treatment is not None:
        raise DataError(
            "--ztree-treatment is for z-Tree session files, and this is none. Drop the option."
        )
    if options.app and not is_otree:
        raise DataError("--app is for oTree exports, and this is none. Drop the option.")
    roles = settle(table, options, fixed, prefixes=is_otree)
    for name, part in tables.items():
        if len(tables) > 1 and roles["contribution"][0] not in part:
            raise DataError(
                f"{name} has no column {roles['contribution'][0]}. Give files with the same "
                "columns."
            )
    report.understood = list(dict.fromkeys([*report.understood, f"Columns: {roles}."]))
    return table, roles


def _as_text(raw: pd.DataFrame, name: str) -> pd.DataFrame:
    """Cells as text, without empty rows, nameless empty columns, or columns that identify people."""
    found: dict[str, pd.Series] = {}
    for position, label in enumerate(raw.columns):
        label = "" if pd.isna(label) else str(label).strip()
        if columns.is_private(label):
            continue
        column = cells.as_text(raw.iloc[:, position])
        if label in found and not found[label].equals(column):
            label = f"{label} "  # the same simplified name, so a role is refused as ambiguous
        if label or column.notna().any():
            found[label or f"column {position + 1}"] = column
    table = pd.DataFrame(found).dropna(how="all")
    if table.empty:
        raise DataError(f"{name} has no rows of data. Check that it is the right file.")
    return table


def _select(
    frame: pd.DataFrame, table: pd.DataFrame, options: ReaderOptions, report: ReadingReport
) -> pd.DataFrame:
    """Apply `where` and `rounds`."""
    first, last = options.round_range()
    frame = report.drop(
        frame, (frame["round"] < first) | (frame["round"] > last), "outside --rounds"
    )
    if not (conditions := options.conditions("where")):
        return frame
    tests = [
        cells.meets(table[columns.find(table, c.column, "where")], c, "where") for c in conditions
    ]
    chosen = pd.concat(tests, axis=1).all(axis=1)[frame.index]
    if "group" in frame:
        # Ids that also occur among the chosen rows belong to another game, not to a split group.
        keys = [*play.series_keys(frame), "round"]
        elsewhere = ~chosen & chosen.groupby([frame[k] for k in keys]).transform("any").eq(True)
        mixed = (
            chosen[~elsewhere]
            .groupby([frame.loc[~elsewhere, k] for k in play.meeting_keys(frame)])
            .nunique()
            > 1
        )
        if mixed.any():
            report.warnings.append(
                f"--where splits {mixed.sum():,} group-rounds, whose others' mean then covers the "
                "chosen members only. To drop people but keep their effect on partners, use "
                "--exclude."
            )
    return report.drop(frame, ~chosen, "not selected by --where")


def _with_others(
    frame: pd.DataFrame, boundaries: pd.DataFrame, roles: Roles, report: ReadingReport
) -> pd.DataFrame:
    if "group" in frame:
        checks.check_groups(frame, boundaries, "others" not in frame, report)
    if "others" in frame:
        doubt = checks.doubt_about_others(checks.whole_groups(frame) if roles.tidy else frame)
        first = frame["round"] == frame["round"].min()
        if not doubt and frame.loc[first, "others"].isna().all():
            doubt = "looks lagged: it is empty in the first round"
        if doubt:
            report.warnings.append(f"The column {roles['others'][0]} {doubt}.")
        return report.drop(frame, frame["others"].isna(), "no value for the others")
    frame = play.with_others(frame)
    if "group_size" not in frame:
        present = frame.groupby(play.meeting_keys(frame))["own"].transform("size")
        frame["group_size"] = present
    return report.drop(frame, frame["others"].isna(), "alone in the group")


def _without_unwanted_people(
    frame: pd.DataFrame, table: pd.DataFrame, options: ReaderOptions, report: ReadingReport
) -> tuple[pd.DataFrame, bool]:
    """Apply `exclude`, and drop demos and bots unless asked for. Also says if the rest is simulated."""
    for condition in options.conditions("exclude"):
        met = cells.meets(
            table[columns.find(table, condition.column, "exclude")], condition, "exclude"
        )
        unwanted = met[frame.index].groupby(frame["participant"]).transform("any")
        frame = report.drop(frame, unwanted, f"--exclude {condition.column}")
    asked = [
        columns.find(table, condition.column, "where") for condition in options.conditions("where")
    ]
    for name, words in [(otree.DEMO, "demo sessions"), (otree.BOT, "bots")]:
        marked = otree.flag(table, name)[frame.index]
        if marked.any() and (marked.all() or name in asked):
            report.understood.append(
                f"{marked.sum():,} of {len(marked):,} rows are from {words}, and are kept."
            )
        else:
            frame = report.drop(frame, marked, words)
    marks = [otree.BOT, *(name for name in table if columns.simplified(name) == "simulated")]
    return frame, any(otree.flag(table, name)[frame.index].any() for name in marks)


def _require_rows(frame: pd.DataFrame, report: ReadingReport) -> None:
    if frame.empty:
        raise DataError(
            " ".join(
                [
                    "No rows are left. Check the options.",
                    *(f"Left out {line}" for line in report.left_out_lines()),
                ]
            )
        )


def _assemble(
    frame: pd.DataFrame,
    table: pd.DataFrame,
    roles: Roles,
    options: ReaderOptions,
    report: ReadingReport,
) -> Reading:
    """The panel, with the user's key columns and kept columns beside ours."""
    labels = [name for role in ("participant", "phase", "group") for name in roles[role]]
    checks.check_spelling(table, labels + roles["keep"], report)
    key_names = list(
        dict.fromkeys(roles["session"] + roles["participant"] + roles["phase"] + roles["round"])
    )
    used = {
        name for role in roles.columns if role not in ("keep", "session") for name in roles[role]
    }
    kept = roles["keep"] + [
        name for name in table if roles.tidy and name not in {*used, "simulated"}
    ]
    if roles.tidy:
        table = unguarded(table)
        frame = unguarded(frame)
    names = {name: _free_name(name, table[name], frame) for name in [*kept, *key_names]}
    extras = {names[name]: table[name].infer_objects() for name in kept if names[name] not in frame}
    panel = Panel(frame.assign(**extras), keys=table[key_names].rename(columns=names))
    report.understood.append(
        f"{panel!r}"
        + (
            f"; {panel.units.max() + 1:,} matching groups."
            if "group" in frame or "matching_group" in frame
            else "."
        )
    )
    asked = {text: names[columns.find_all(table, text, "keep")[0]] for text in listed(options.keep)}
    return Reading(panel, report, asked)


def _free_name(name: str, column: pd.Series, frame: pd.DataFrame) -> str:
    """The user's name for a column, unless the panel uses that for something else."""
    reserved = name in (*columns.USUAL_NAMES, "own", "simulated") and name not in (
        "session",
        "contribution",
    )
    same = name in frame and cells.as_text(frame[name]).equals(column)
    return name if same or not reserved else f"{name}_original"
