"""People who met earlier, or through somebody who is excluded, are not independent."""

import numpy as np
import pandas as pd

from pggirl.core.games import meetings, series_keys
from pggirl.core.panel_checks import people_who_met
from pggirl.data.reading import cells, columns, play, ztree
from pggirl.data.reading.loading import Loaded
from pggirl.data.reading.report import ReadingReport
from pggirl.data.reading.selection import FileRows

# Such a column numbers the games of the same people. A `game` or `treatment` may have other people.
_PART_NAMES = ("part", "block", "supergame")


def with_all_who_met(frame: pd.DataFrame, rows: FileRows, report: ReadingReport) -> pd.DataFrame:
    """Matching groups that a selection does not break up."""
    options = rows.options
    selects = options.exclude or options.rounds or options.where or options.ztree_treatment
    if frame.empty or "group" not in frame or "matching_group" in frame or not selects:
        return frame
    ids = _with_parts(rows)[rows.has_choice | rows.ids.index.isin(frame.index)].dropna()
    if ids.duplicated([*series_keys(ids), "round"]).any():  # then other games have the same ids
        ids = ids[rows.selected[ids.index]]
    used = pd.Series(ids.index.isin(frame.index), ids.index)
    before = _come_before(ids, used)
    if (unread := _in_earlier_treatments(rows.loaded, frame.index)) is not None:
        ids = pd.concat([ids.drop(unread.index, errors="ignore"), unread])
        used = used.reindex(ids.index, fill_value=False)
        before = before.reindex(ids.index, fill_value=True) | ids.index.isin(unread.index)
    together = used.groupby(meetings(ids))
    size, usual = together.transform("size"), frame.groupby(meetings(frame)).size().max()
    # A group with used rows may share its number with another game's. A huge one is a placeholder.
    earlier = before & ~together.transform("any") & (size <= 2 * usual)
    units = people_who_met(pd.concat([ids.loc[frame.index], ids[earlier]])).to_numpy()[: len(frame)]
    if earlier.any() and len(set(units)) < people_who_met(frame).nunique():
        report.understood.append(
            "People who met in earlier rounds or games are one matching group. If those were only "
            "practice, give --matching-group."
        )
    elif not options.exclude:
        return frame
    return frame.assign(matching_group=units)


def _with_parts(rows: FileRows) -> pd.DataFrame:
    """The ids of all rows. A part that `where` selects is a phase, unless there are others."""
    if "phase" in rows.ids or rows.loaded.all_treatments is not None:
        return rows.ids
    for condition in rows.options.conditions("where"):
        if columns.field_of(condition.column) in _PART_NAMES:
            name = columns.find(rows.loaded.table, condition.column, "where")
            return rows.ids.assign(phase=cells.without_points(rows.loaded.table[name]).fillna(""))
    return rows.ids


def _in_earlier_treatments(loaded: Loaded, used: pd.Index) -> pd.DataFrame | None:
    """The ids of those who chose in z-Tree's treatments before the used ones, and their groups."""
    if (table := loaded.all_treatments) is None:
        return None
    count, session = cells.as_numbers(table[ztree.TREATMENT]), table[ztree.SESSION]
    if (table := table[count < session.map(count[used].groupby(session[used]).min())]).empty:
        return None
    ids = play.identified(table, loaded.roles)
    ids["group"] += " in " + table[ztree.TREATMENT]
    return ids[table[loaded.roles["contribution"][0]].notna() & (ids["round"] >= 1)].dropna()


def _come_before(ids: pd.DataFrame, used: pd.Series) -> pd.Series:
    """Which rows come before a used one of the same person."""
    time, person = ids["round"], ["participant"]
    if "phase" in ids and ids.duplicated([*person, "round"]).any():
        codes, names = pd.factorize(ids["phase"])
        numbers = names.str.extract(r"^\D*(\d+)$", expand=False).astype(float).to_numpy()
        if (np.diff(np.sort(numbers)) == 1).all():
            time = time + numbers[codes] * (np.ptp(time) + 1)
        else:  # other names do not tell the order of the games
            person.append("phase")
    return time < time.where(used).groupby([ids[each] for each in person]).transform("max")
