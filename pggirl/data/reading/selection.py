"""Which games and which people the user wants."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from pggirl.core import DataError
from pggirl.core.games import meetings, series_keys
from pggirl.core.panel_checks import LABELS
from pggirl.data.reading import cells, columns, otree
from pggirl.data.reading.loading import Loaded
from pggirl.data.reading.options import Condition, ReaderOptions
from pggirl.data.reading.report import ReadingReport, examples

OUTSIDE_ROUNDS = "outside --rounds"


@dataclass
class FileRows:
    """Every row of the file, also those that are then left out."""

    ids: pd.DataFrame
    loaded: Loaded
    options: ReaderOptions

    @cached_property
    def selected(self) -> pd.Series:
        """Which meet all of `where`."""
        tests = [_meets(self.loaded, each, "where") for each in self.options.conditions("where")]
        return pd.DataFrame(dict(enumerate(tests)), self.ids.index).all(axis=1)

    @cached_property
    def given(self) -> pd.Series:
        """Which have a contribution."""
        return self.loaded.table[self.loaded.roles["contribution"][0]].notna()

    @cached_property
    def has_choice(self) -> pd.Series:
        """Which have one other than in a practice period."""
        return self.given & (self.ids["round"] >= 1)

    def could_flag(self, unflagged: pd.Series) -> pd.Series:
        """The selected rows of played rounds, and of any quiz in which somebody is `unflagged`.

        A quiz is a round without contributions. What all have in one is a default.
        """
        rounds = [self.ids[name] for name in self.ids.columns.intersection(["phase", "round"])]
        signs = pd.DataFrame({"played": self.has_choice, "given": self.given, "varies": unflagged})
        found = signs.groupby([*rounds, self.selected], dropna=False).transform("any")
        return self.selected & (found["played"] | (found["varies"] & ~found["given"]))


def chosen_games(frame: pd.DataFrame, rows: FileRows, report: ReadingReport) -> pd.DataFrame:
    """Apply `where` and `rounds`."""
    first, last = rows.options.round_range()
    outside = (frame["round"] < first) | (frame["round"] > last)
    frame = report.deselect(frame, outside, OUTSIDE_ROUNDS)
    if not (conditions := rows.options.conditions("where")):
        return frame
    played = frame[rows.has_choice[frame.index]]
    for condition in conditions:
        _require_every_round(played, rows.loaded, condition)
    chosen = rows.selected[frame.index]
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


def wanted_people(frame: pd.DataFrame, rows: FileRows, report: ReadingReport) -> pd.DataFrame:
    """Apply `exclude`, and drop demos and bots unless asked for. Bots mark the rest as simulated.

    An entry in an unused row of the selected games counts too, such as that of a quiz.
    """
    table, options = rows.loaded.table, rows.options
    for condition in options.conditions("exclude"):
        entered = table[columns.find(table, condition.column, "exclude")].notna()
        met = _meets(rows.loaded, condition, "exclude")
        counts = met & ((entered & rows.could_flag(entered & ~met)) | table.index.isin(frame.index))
        unwanted = frame["participant"].isin(rows.ids["participant"][counts].unique())
        if not counts.any() and (missed := _of_other_rounds(frame, rows.ids[met & entered])):
            report.warnings.append(
                f"--exclude {condition.column} drops nobody: {missed} match only in rows that are "
                "not used. To drop them, flag all their rows."
            )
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


def _of_other_rounds(frame: pd.DataFrame, ids: pd.DataFrame) -> str:
    """Which of the frame's people have these rows, unless all do.

    An id that has one of the frame's rounds again may be somebody else's.
    """
    ids = ids[ids["participant"].isin(frame["participant"].unique())]
    keys = [*series_keys(frame), "round"]
    known = pd.MultiIndex.from_frame(ids[keys]).isin(pd.MultiIndex.from_frame(frame[keys]))
    people = ids["participant"][~known]
    return examples(people) if people.nunique() < frame["participant"].nunique() else ""


def _require_every_round(played: pd.DataFrame, loaded: Loaded, condition: Condition) -> None:
    """Refuse what tells people apart but stands in only one of their rounds, as an arm may."""
    column = loaded.table[columns.find(loaded.table, condition.column, "where")][played.index]
    if column.notna().all() or column.nunique() < 2:
        return
    series = [played[name] for name in series_keys(played)]
    counts = played["round"].where(column.notna()).groupby(series).nunique()
    if counts.max() == 1 and ((counts == 1) & column.isna().groupby(series).any()).mean() > 0.5:
        raise DataError(
            f"--where {condition.column}: people have it in only one of their rounds, so rounds "
            "would be selected and not people. Fill it in, or name the unwanted in --exclude."
        )


def _meets(loaded: Loaded, condition: Condition, option: str) -> pd.Series:
    name = columns.find(loaded.table, condition.column, option)
    is_id = any(name in loaded.roles[role] for role in (*LABELS, "session"))  # shown by its codes
    return cells.meets(loaded.table[name], loaded.labelled(name), condition, option, is_id)
