"""People who met earlier, or through somebody who is excluded, are not independent."""

import re

import numpy as np
import pandas as pd

from pggirl.core.games import meetings
from pggirl.core.panel_checks import people_who_met
from pggirl.data.reading import cells, columns
from pggirl.data.reading.loading import Loaded
from pggirl.data.reading.otree import MET
from pggirl.data.reading.play import identified, joined_labels
from pggirl.data.reading.report import ReadingReport
from pggirl.data.reading.selection import FileRows
from pggirl.data.reading.ztree import TREATMENT

# Such a column numbers the games of the same people. A `game` or `match` may have other people.
_PARTS = re.compile(r"(part|block|supergame|stage|phase)(nr|no|num|number|id)?")


def with_all_who_met(frame: pd.DataFrame, rows: FileRows, report: ReadingReport) -> pd.DataFrame:
    """Matching groups that a selection does not break up."""
    options = rows.options
    selects = options.exclude or options.rounds or options.where or options.ztree_treatment
    selects = selects or rows.loaded.earlier_apps is not None
    if frame.empty or "group" not in frame or "matching_group" in frame or not selects:
        return frame
    choices = _in_time(rows, frame.index)
    used = pd.Series(choices.index.isin(frame.index), choices.index)
    together, usual = used.groupby(meetings(choices)), frame.groupby(meetings(frame)).size().max()
    # A group with used rows may share its number with another game's. A huge one is a placeholder.
    unused = ~together.transform("any") & (together.transform("size") <= 2 * usual)
    by_series = choices["time"].where(used).groupby([choices["participant"], choices["series"]])
    last = by_series.transform("max")
    earlier = unused & (choices["time"] < last)
    apps = _in_earlier_apps(rows.loaded, 2 * usual)

    def units_with(more: pd.Series) -> pd.Series:
        linking = pd.concat([choices.loc[frame.index], choices[more], apps])
        return people_who_met(linking)[: len(frame)]

    units, elsewhere = units_with(earlier), last.isna().groupby(choices["series"]).transform("all")
    if elsewhere.any() and units_with(earlier | (unused & elsewhere)).nunique() < units.nunique():
        report.warnings.append(
            "Games that are not selected have the same ids in other groups. If those are the same "
            "people and came first, these groups are not independent: give --matching-group."
        )
    if (earlier.any() or apps is not None) and units.nunique() < people_who_met(frame).nunique():
        report.understood.append(
            "People who met in earlier rounds or games are one matching group. If those were only "
            "practice, give --matching-group."
        )
    elif not options.exclude:
        return frame
    return frame.assign(matching_group=units.to_numpy())


def _in_earlier_apps(loaded: Loaded, placeholder: int) -> pd.DataFrame | None:
    """The meetings in oTree's earlier apps, as a phase of their own, below a `placeholder`'s size."""
    if (table := loaded.earlier_apps) is None:
        return None
    people = joined_labels(table, loaded.roles.identifying("participant"), may_be_missing=False)
    groups = joined_labels(table, [*loaded.roles["session"], MET])
    met = pd.DataFrame({"participant": people, "phase": -1, "round": 0, "group": groups})
    return met[met.groupby("group")["group"].transform("size") < placeholder].dropna()


def _in_time(rows: FileRows, used: pd.Index) -> pd.DataFrame:
    """The ids of all choices in the file, with a phase for each game, a `series` and a `time`.

    Times compare only within a series: games of the same people, whose order is known.
    """
    ids, games = _choices(rows, used)

    def tells_apart(labels: pd.Series, time: pd.Series) -> bool:
        return labels.groupby([ids["participant"], time]).nunique(dropna=False).max() > 1

    places = {name: _places(games[name], name in rows.loaded.roles["phase"]) for name in games}
    counters = [name for name in games if places[name].nunique() > 1]
    time, agree = ids["round"], all(places[name].equals(places[counters[0]]) for name in counters)
    if counters and agree and (TREATMENT in counters or tells_apart(games[counters[0]], time)):
        time = time + places[counters[0]] * (np.ptp(time) + 1)
    others = [games[name] for name in games if tells_apart(games[name], time)]
    series = ids.groupby(others or np.zeros(len(ids)), dropna=False).ngroup()
    game = ids.groupby([ids.get("phase", series), series, time - ids["round"]], dropna=False)
    return ids.assign(phase=game.ngroup(), series=series, time=time)


def _choices(rows: FileRows, used: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ids of the rows that could link people, and the columns that may name their games."""
    loaded, roles = rows.loaded, rows.loaded.roles
    asked = (each.column for each in rows.options.conditions("where"))
    names = {*roles["phase"], *(columns.find(loaded.table, name, "where") for name in asked)}
    if loaded.all_treatments is not None:
        table, names = loaded.all_treatments.dropna(subset=roles["participant"]), {TREATMENT}
        rows = FileRows(
            identified(table, roles, rows.options), loaded._replace(table=table), rows.options
        )
    ids = rows.ids[rows.has_choice | rows.ids.index.isin(used)].dropna(subset=["round", "group"])
    games = rows.loaded.table.loc[ids.index, sorted(names)].apply(cells.without_points)
    keys = [ids.drop(columns="group"), games[list(filter(_numbers_games, games))]]
    # If ids restart, other sessions have other people.
    if roles["session"] and pd.concat(keys, axis=1).duplicated().any():
        session = joined_labels(rows.loaded.table, roles["session"])[ids.index]
        ids = ids[session.isin(session[used])]
    return ids, games.loc[ids.index]


def _places(labels: pd.Series, is_phase: bool) -> pd.Series:
    """Where each row's game comes in the order of play, or NaN if this column does not tell."""
    names = pd.Index(cells.distinct(labels), dtype=object)
    numbers = names.str.extract(r"^\D*(\d+)$", expand=False).astype(float)
    is_named = _numbers_games(labels.name)
    counts_up = (is_phase or is_named) and (np.diff(np.sort(numbers)) == 1).all()
    tells = counts_up or (is_named and names.str.isdecimal().all())
    return labels.map(dict(zip(names, numbers, strict=True)) if tells else {}).astype(float)


def _numbers_games(name: object) -> bool:
    return name == TREATMENT or bool(_PARTS.fullmatch(columns.field_of(name)))
