"""People who met earlier, or through somebody who is excluded, are not independent."""

import re

import numpy as np
import pandas as pd

from pggirl.core import Floats
from pggirl.core.games import meetings
from pggirl.core.panel_checks import people_who_met
from pggirl.data.reading import cells, columns
from pggirl.data.reading.play import identified
from pggirl.data.reading.report import ReadingReport
from pggirl.data.reading.selection import FileRows
from pggirl.data.reading.ztree import TREATMENT

# Such a column numbers the games of the same people. A `game` or `treatment` may have other people.
_PARTS = re.compile(r"(part|block|supergame|match|stage|phase)(nr|no|num|number|id)?")


def with_all_who_met(frame: pd.DataFrame, rows: FileRows, report: ReadingReport) -> pd.DataFrame:
    """Matching groups that a selection does not break up."""
    options = rows.options
    selects = options.exclude or options.rounds or options.where or options.ztree_treatment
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

    def units_with(more: pd.Series) -> pd.Series:
        return people_who_met(pd.concat([choices.loc[frame.index], choices[more]]))[: len(frame)]

    units, elsewhere = units_with(earlier), last.isna().groupby(choices["series"]).transform("all")
    if elsewhere.any() and units_with(earlier | (unused & elsewhere)).nunique() < units.nunique():
        report.warnings.append(
            "Games that are not selected have the same ids in other groups. If those are the same "
            "people and came first, these groups are not independent: give --matching-group."
        )
    if earlier.any() and units.nunique() < people_who_met(frame).nunique():
        report.understood.append(
            "People who met in earlier rounds or games are one matching group. If those were only "
            "practice, give --matching-group."
        )
    elif not options.exclude:
        return frame
    return frame.assign(matching_group=units.to_numpy())


def _in_time(rows: FileRows, used: pd.Index) -> pd.DataFrame:
    """The ids of all choices in the file, with a phase for each game, a `series` and a `time`.

    Times compare only within a series: games of the same people, whose order is known.
    """
    loaded, phases = rows.loaded, rows.loaded.roles["phase"]
    asked = (each.column for each in rows.options.conditions("where"))
    names = phases + [columns.find(loaded.table, name, "where") for name in asked]
    if loaded.all_treatments is not None:
        table, names = loaded.all_treatments.dropna(subset=loaded.roles["participant"]), [TREATMENT]
        rows = FileRows(identified(table, loaded.roles), loaded._replace(table=table), rows.options)
    ids = rows.ids[rows.has_choice | rows.ids.index.isin(used)].dropna(subset=["round", "group"])
    ids = ids.assign(phase=pd.factorize(ids["phase"])[0] if phases else 0)
    games = (
        rows.loaded.table.loc[ids.index, list(set(names))].apply(cells.without_points).fillna("")
    )
    places = {name: _places(games[name], name in phases) for name in names}
    series, time = pd.Series(0, ids.index), ids["round"]
    for name in sorted(places, key=lambda name: places[name] is None):
        labels, place = games[name], places[name]
        if labels.groupby([ids["participant"], series, time]).nunique().max() > 1:
            ids["phase"] = ids.groupby(["phase", labels]).ngroup()
            if place is None:
                series = series.groupby([series, labels]).ngroup()
            else:
                time = time + place * (np.ptp(time) + 1)
    return ids.assign(series=series, time=time)


def _places(labels: pd.Series, is_phase: bool) -> Floats | None:
    """Where each row's game comes in the order of play, if this column tells."""
    codes, names = pd.factorize(labels)
    numbers = names.str.extract(r"^\D*(\d+)$", expand=False).astype(float).to_numpy()
    counts_up = is_phase and (np.diff(np.sort(numbers)) == 1).all()
    is_named = labels.name == TREATMENT or _PARTS.fullmatch(columns.field_of(labels.name))
    return numbers[codes] if np.isfinite(numbers).all() and (counts_up or is_named) else None
