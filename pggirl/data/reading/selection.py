"""Which games and which people the user wants."""

import re

import numpy as np
import pandas as pd

from pggirl.core.games import meetings, series_keys
from pggirl.core.panel_checks import natural_rank, people_who_met
from pggirl.data.reading import cells, columns, otree
from pggirl.data.reading.loading import Loaded
from pggirl.data.reading.options import Condition, ReaderOptions
from pggirl.data.reading.report import ReadingReport, examples

OUTSIDE_ROUNDS = "outside --rounds"


def chosen_games(
    frame: pd.DataFrame, loaded: Loaded, options: ReaderOptions, report: ReadingReport
) -> pd.DataFrame:
    """Apply `where` and `rounds`."""
    first, last = options.round_range()
    outside = (frame["round"] < first) | (frame["round"] > last)
    frame = report.deselect(frame, outside, OUTSIDE_ROUNDS)
    if not options.conditions("where"):
        return frame
    chosen = _selected(loaded, options)[frame.index]
    if "group" in frame:
        # Ids that also occur among the chosen rows belong to another game, not to a split group.
        keys = [*series_keys(frame), "round"]
        elsewhere = ~chosen & chosen.groupby([frame[k] for k in keys]).transform("any").eq(True)
        if (mixed := chosen[~elsewhere].groupby(meetings(frame[~elsewhere])).nunique() > 1).any():
            report.warnings.append(
                f"--where splits {mixed.sum():,} group-rounds, whose others' mean then covers the "
                "chosen members only, and whose matching groups may break up. To drop people but "
                "keep their effect on partners, use --exclude."
            )
    used = chosen.groupby(level=0).any()
    if used.any() and not used.all():
        report.warnings.append(f"--where selects nothing from {examples(list(used.index[~used]))}.")
    return report.deselect(frame, ~chosen, "not selected by --where")


def wanted_people(
    frame: pd.DataFrame,
    ids: pd.DataFrame,
    loaded: Loaded,
    options: ReaderOptions,
    report: ReadingReport,
) -> pd.DataFrame:
    """Apply `exclude`, and drop demos and bots unless asked for. Bots mark the rest as simulated.

    `ids` has the file's every row. An entry in a round that is not used excludes a person too.
    """
    table = loaded.table
    for condition in options.conditions("exclude"):
        entered = table[columns.find(table, condition.column, "exclude")].notna()
        counts = (entered & _selected(loaded, options)) | table.index.isin(frame.index)
        met = counts & _meets(loaded, condition, "exclude")
        unwanted = frame["participant"].isin(ids["participant"][met].unique())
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
    simulated = any(otree.flag(table, name)[frame.index].any() for name in marks)
    return frame.assign(simulated=True) if simulated else frame


def with_all_who_met(
    frame: pd.DataFrame,
    ids: pd.DataFrame,
    loaded: Loaded,
    options: ReaderOptions,
    report: ReadingReport,
) -> pd.DataFrame:
    """Matching groups that a selection does not break up. `ids` has the file's every row.

    People who met earlier, or through somebody who is excluded, are not independent.
    """
    selects = options.exclude or options.rounds or options.where
    if "group" not in frame or "matching_group" in frame or not selects:
        return frame
    if ids.duplicated([*series_keys(ids), "round"]).any():  # then other games have the same ids
        ids = ids[_selected(loaded, options)]
    earlier = _earlier(ids.dropna(), frame.index)
    sizes, usual = (
        each.groupby(meetings(each))["round"].transform("size") for each in (earlier, frame)
    )
    # A far larger group than those of the game only holds people who had none yet.
    met = pd.concat([frame[ids.columns], earlier[sizes <= 2 * usual.max()]])
    units = people_who_met(met).to_numpy()[: len(frame)]
    if len(met) > len(frame) and len(set(units)) < people_who_met(frame).nunique():
        report.understood.append(
            "People who met in earlier rounds or games are one matching group. If those were "
            "only practice, give --matching-group."
        )
    elif not options.exclude:
        return frame
    return frame.assign(matching_group=units)


def _earlier(ids: pd.DataFrame, used: pd.Index) -> pd.DataFrame:
    """The unused rows that come before a used one of the same person. Practice periods do not count."""
    time, person = ids["round"], ["participant"]
    if "phase" in ids and ids.duplicated([*person, "round"]).any():
        if all(re.search(r"\d", label) for label in ids["phase"].unique()):
            time = time + natural_rank(ids["phase"]) * (np.ptp(time) + 1)
        else:  # names do not tell the order of the games
            person.append("phase")
    last = time.where(is_used := ids.index.isin(used)).groupby([ids[each] for each in person])
    return ids[~is_used & (ids["round"] >= 1) & (time <= last.transform("max"))]


def _selected(loaded: Loaded, options: ReaderOptions) -> pd.Series:
    tests = {n: _meets(loaded, each, "where") for n, each in enumerate(options.conditions("where"))}
    return pd.DataFrame(tests, loaded.table.index).all(axis=1)


def _meets(loaded: Loaded, condition: Condition, option: str) -> pd.Series:
    name = columns.find(loaded.table, condition.column, option)
    return cells.meets(loaded.table[name], loaded.labelled[name], condition, option)
