"""All sources as one long table of text, and the roles of its columns."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from pggirl.core import DataError
from pggirl.data.reading import cells, columns, files, labels, otree, wide, ztree, ztree_games
from pggirl.data.reading.options import GAME, ReaderOptions
from pggirl.data.reading.recorded import recorded_columns
from pggirl.data.reading.report import ReadingReport
from pggirl.data.reading.roles import Roles, is_tidy, settle

Source: TypeAlias = str | Path | pd.DataFrame

_SUMMARY = re.compile(
    r"(grand |overall )?(means?|averages?|avg|totals?|sum|median|sd|std\.? ?dev\.?):?",
    re.IGNORECASE,
)
# How many rows of statistics may follow a table, and how far they may be rounded.
_MOST_SUMMARIES, _ROUNDED = 6, 0.051


class Loaded(NamedTuple):
    """Cells as text, indexed by (source, row, serial number)."""

    table: pd.DataFrame
    words: pd.DataFrame  # the value labels of those columns that have any
    missing: Collection[str]  # the codes that `--values` names as missing
    roles: Roles
    padded: bool  # the layout has blanks for rounds that were never part of the game
    all_treatments: pd.DataFrame | None  # z-Tree's rows, chosen or not
    earlier_apps: pd.DataFrame | None  # the rows that `otree.MET` marks

    def labelled(self, name: str) -> pd.Series:
        """A column with its value labels. A tidy file holds them in a column beside it."""
        codes, beside = self.table[name], self.table.get(f"{name}_label")
        if (words := self.words.get(name + cells.LABELLED)) is not None:
            return labels.everywhere(codes, words.reindex(codes.index), self.missing)
        if self.roles.tidy and beside is not None and labels.are_numbers(codes, beside):
            return beside.fillna(codes)
        return codes


def load(
    source: Source | Sequence[Source], options: ReaderOptions, report: ReadingReport
) -> Loaded:
    """Read, reshape and stack the sources."""
    tables: dict[str, pd.DataFrame] = {}
    per_round, fixed, all_treatments = False, {}, None
    for name, raw, origin in _raw_tables(source, options, report):
        files.require_few_rows(len(raw))
        table = _as_text(raw, name)
        if otree.is_export(table):
            table = otree.to_long(table, options, report)
        elif wide.is_per_round(table, options):
            table, per_round = wide.to_long(table, options), True
            report.understood.append(f"{options.choice} has a column per round.")
        if is_tidy(table):
            table = _with_lab_session(table)
        # The same column may be spelled differently in another file.
        known = [c for earlier in tables.values() for c in earlier]
        spelled = {columns.simplified(c): c for c in known if c not in table}
        new = [c for c in table if c not in known]
        names = {c: spelled.get(columns.simplified(c), c) for c in new}
        names |= {k + cells.LABELLED: v + cells.LABELLED for k, v in names.items()}
        table = table.rename(columns=names)
        tables[name] = table.assign(**{k: v for k, v in origin.items() if k not in table})
        if "sheet" in origin and columns.simplified(options.phase) != "sheet":
            fixed = {"session": ["sheet"]}
    table = pd.concat(tables)
    files.require_few_rows(len(table))
    # A wide row gives several rounds, so a third level makes the index unique.
    table = table.set_index(pd.RangeIndex(len(table)), append=True).apply(cells.spelled_alike)
    words = table.filter(like=cells.LABELLED)
    table, earlier_apps = table.drop(columns=words.columns), None
    if otree.MET in table:
        added = table[otree.MET].notna()
        earlier_apps, table = table[added], table[~added].drop(columns=otree.MET)

    if is_otree := otree.is_export(table):
        fixed |= otree.fixed_roles(table)
    elif options.app:
        raise DataError("--app is for oTree exports, and this is none. Drop the option.")
    if ztree.SESSION in table:
        table, all_treatments, fixed, options = ztree_games.prepare(table, options, report)
    elif options.ztree_treatment is not None:
        raise DataError(
            "--ztree-treatment is for z-Tree session files, and this is none. Drop the option."
        )
    roles = settle(table, options, fixed, prefixes=is_otree)
    choice = roles["contribution"][0]
    for name, part in tables.items():
        if choice not in part:
            raise DataError(
                f"{name} has no column {choice}. Give files with the same columns. {wide.RECIPE}"
            )
    report.understood = list(dict.fromkeys([*report.understood, f"Columns: {roles}."]))
    if not roles.tidy:
        table = _without_summaries(table, roles, report)
    loaded = Loaded(
        table,
        words,
        options.missing_codes(),
        roles,
        is_otree or per_round,
        all_treatments,
        earlier_apps,
    )
    return loaded._replace(table=_with_amounts(loaded, options, report))


def _with_amounts(loaded: Loaded, options: ReaderOptions, report: ReadingReport) -> pd.DataFrame:
    """The table, with amounts that stand in labels. Ids keep their codes, for merging."""
    table, roles = loaded.table, loaded.roles
    choices = [*roles["contribution"], *roles["others"], *roles["others_total"]]
    amounts = [name for role in ("round", "payoff", *GAME) for name in roles[role]]
    for name in sorted({*choices, *amounts, *recorded_columns(table, options).values()}):
        if name + cells.LABELLED in loaded.words:
            values = options.value_map() if name in choices else options.missing_codes()
            given = labels.amounts(table[name], loaded.labelled(name), values)
            if not given.equals(table[name]):
                table = table.assign(**{name: given})
                report.understood.append(f"{name} is read by its labels, not their codes.")
    return table


def _raw_tables(
    source: Source | Sequence[Source], options: ReaderOptions, report: ReadingReport
) -> Iterator[tuple[str, pd.DataFrame, dict[str, str]]]:
    """Each table with its name, and the columns that say where it is from."""
    sources = [source] if isinstance(source, str | Path | pd.DataFrame) else list(source)
    if not sources:
        raise DataError("There is nothing to read. Give at least one file.")
    paths = [each for each in sources if not isinstance(each, pd.DataFrame)]
    short = len({Path(path).name for path in paths}) == len(paths)
    for number, each in enumerate(sources, start=1):
        if isinstance(each, pd.DataFrame):
            name, sheets = f"table {number}", {"": files.numbered(each)}
        else:
            name = Path(each).name if short else str(each)
            sheets = files.read_tables(Path(each), options, report)
        origin = {"file": name} if len(sources) > 1 else {}
        for sheet, raw in sheets.items():
            if len(sheets) == 1:
                yield name, raw, origin
            else:
                session = "/".join([*origin.values(), sheet])
                yield f"{name}, sheet {sheet}", raw, origin | {"sheet": session}


def _with_lab_session(table: pd.DataFrame) -> pd.DataFrame:
    """A tidy table may have its sessions only under the user's name for them."""
    theirs = list(filter(columns.names_sessions, table))
    if "lab_session" in table or not theirs:
        return table
    return table.assign(lab_session=table[theirs[0]])


def _as_text(raw: pd.DataFrame, name: str) -> pd.DataFrame:
    """Cells as text, without empty rows, repeated headers, or columns that identify people."""
    labels = ["" if pd.isna(label) else str(label).strip() for label in raw.columns]
    found: dict[str, pd.Series] = {}
    headings: dict[str, str] = {}
    for position, (heading, (_, values)) in enumerate(zip(labels, raw.items(), strict=True)):
        if columns.is_private(heading):
            continue
        column, label = cells.as_text(values), heading or f"column {position + 1}"
        if label in found and not found[label].equals(column):
            label = f"{label} "  # the same simplified name, so a role is refused as ambiguous
        if heading or column.notna().any():
            found[label], headings[label] = column, columns.simplified(heading)
    table = pd.DataFrame(found, copy=False)
    words = list({label for label in labels if re.search(r"[^\W\d]", label)})
    hits, empty = np.zeros(len(table), dtype=np.int64), np.ones(len(table), dtype=bool)
    for column in found.values():
        hits += column.isin(words).to_numpy()
        empty[empty] = pd.isna(column.to_numpy()[empty])
    is_header = hits > max(1, len(words) / 2)
    for row, again in table[is_header].fillna("").iterrows():
        if list(map(columns.simplified, again)) != list(headings.values()):
            raise DataError(
                f"{name}, row {row} is a second header, with other columns or another order. Save "
                "each part as a file of its own, and give all the files."
            )
    if (unwanted := is_header | empty).all():
        raise DataError(f"{name} has no rows of data. Check that it is the right file.")
    return table[~unwanted] if unwanted.any() else table


def _without_summaries(table: pd.DataFrame, roles: Roles, report: ReadingReport) -> pd.DataFrame:
    """Leave out means and totals below a table, which are labelled so or are what they seem."""
    ids, choice = [*roles["participant"], *roles["round"]], roles["contribution"][0]
    used, unwanted = list(dict.fromkeys([choice, *ids, *roles["group"]])), []
    for source in table.index.levels[0]:
        part = table.loc[[source]] if len(table.index.levels[0]) > 1 else table
        numbers = part.index.get_level_values(1)
        for number in np.sort(pd.unique(numbers))[:0:-1][:_MOST_SUMMARIES]:
            rows, above = part[numbers == number], numbers < number
            row = rows.iloc[0]
            nameless = row[ids].isna().any()
            nobody = nameless or (cells.numbers_among(row[ids]) % 1 > 0).any()
            said = (row if nameless else row[ids]).dropna()
            is_labelled = any(map(_SUMMARY.fullmatch, said))
            if is_labelled or (nobody and _sums_up(row, part.loc[above, used])):
                unwanted += list(rows.index)
                report.understood.append(
                    f"{cells.place(rows.index[0])} is a row of means or totals, and is left out."
                )
            elif pd.notna(row[choice]):
                break
    return table.drop(unwanted) if unwanted else table


def _sums_up(row: pd.Series, above: pd.DataFrame) -> bool:
    """Whether the first column, and any other with a number in this row, has its mean or sum."""
    numbers = cells.numbers_among(row[above.columns])
    if pd.isna(numbers.iloc[0]):
        return False
    gaps = above.apply(cells.numbers_among).agg(["mean", "sum"]) - numbers
    return bool(((gaps.abs() < _ROUNDED).any() | numbers.isna()).all())
