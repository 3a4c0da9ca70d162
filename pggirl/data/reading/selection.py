"""Which games and which people the user wants."""

import pandas as pd

from pggirl.core.games import meetings, series_keys
from pggirl.core.panel_checks import people_who_met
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
                "chosen members only. To drop people but keep their effect on partners, use "
                "--exclude."
            )
    used = chosen.groupby(level=0).any()
    if used.any() and not used.all():
        report.warnings.append(f"--where selects nothing from {examples(list(used.index[~used]))}.")
    return report.deselect(frame, ~chosen, "not selected by --where")


def wanted_people(
    frame: pd.DataFrame, loaded: Loaded, options: ReaderOptions, report: ReadingReport
) -> pd.DataFrame:
    """Apply `exclude`, and drop demos and bots unless asked for. Bots mark the rest as simulated."""
    table = loaded.table
    for condition in options.conditions("exclude"):
        met = _meets(loaded, condition, "exclude")[frame.index]
        unwanted = met.groupby(frame["participant"]).transform("any")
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
    frame: pd.DataFrame, ids: pd.DataFrame, loaded: Loaded, options: ReaderOptions
) -> pd.DataFrame:
    """Matching groups that `exclude` and `rounds` do not break up. `ids` has the file's every row.

    People who met in earlier rounds, or through somebody who is left out, are not independent.
    """
    if "group" not in frame or "matching_group" in frame or not (options.exclude or options.rounds):
        return frame
    earlier = ids[ids["round"].between(1, options.round_range()[0], "left")]
    earlier = earlier[_selected(loaded, options)[earlier.index]].dropna()
    earlier = earlier[earlier["participant"].isin(frame["participant"].unique())]
    # A larger group than those of the game only holds people who had none yet.
    size, largest = (
        each.groupby(meetings(each))["round"].transform("size") for each in (earlier, frame)
    )
    met = pd.concat([frame[ids.columns], earlier[size <= largest.max()]])
    return frame.assign(matching_group=people_who_met(met).to_numpy()[: len(frame)])


def _selected(loaded: Loaded, options: ReaderOptions) -> pd.Series:
    tests = {n: _meets(loaded, each, "where") for n, each in enumerate(options.conditions("where"))}
    return pd.DataFrame(tests, loaded.table.index).all(axis=1)


def _meets(loaded: Loaded, condition: Condition, option: str) -> pd.Series:
    name = columns.find(loaded.table, condition.column, option)
    return cells.meets(loaded.table[name], loaded.labelled[name], condition, option)
