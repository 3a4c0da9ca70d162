"""Zeros that stand for no answer, as z-Tree stores them, and blanks that stand for a zero."""

import numpy as np
import pandas as pd

from pggirl.core import Floats, Ints, Panel
from pggirl.lab.design import Design
from pggirl.lab.strategies import TABLE_COLUMNS, by_lengths

# In a smaller session, everybody may really have answered 0.
FEWEST_PEOPLE = 12
# Where people give less than this, or just did, they may all expect nothing.
NEARLY_NOTHING = 0.1
_COLUMNS = {"belief": r"^belief$", "strategy": TABLE_COLUMNS}


def without_unasked(design: Design, roles: list[str], withdrawal: bool) -> tuple[Panel, list[str]]:
    """The panel with those mended, and a warning for each of the `roles` that had any.

    Such zeros show as a round in which a whole session has nothing else; without sessions, a whole cell.
    """
    panel, doubts = design.panel, []
    session = design.sessions[design.units]
    is_large = pd.Series(panel.participants).groupby(session).transform("nunique") >= FEWEST_PEOPLE
    rooms = np.where(is_large, session, -1 - design.cell)
    for role in (each for each in roles if each in _COLUMNS):
        answers = panel.kept.filter(regex=_COLUMNS[role]).astype(float)
        unasked = _only_zeros(panel, answers, rooms, withdrawal)
        if role == "belief":  # tables of zeros can fill a cell, if groups are sorted by them
            unasked |= _only_zeros(panel, answers, design.cell, withdrawal)
        if unasked.any():
            panel = panel.assign(**{name: each.mask(unasked) for name, each in answers.items()})
            doubts.append(
                f"--{role} is 0 for everybody in some rounds, sessions or arms. We take it that they "
                f"were not asked, and leave it empty in those {unasked.sum():,} rows."
            )
    if "strategy" in roles:
        tables = panel.kept.filter(regex=TABLE_COLUMNS).astype(float)
        if (padding := _padding(panel, tables, withdrawal)).any(axis=None):
            panel = panel.assign(**tables.mask(padding))
            doubts.append(
                "Some strategy tables are 0 for everybody beyond what their others could give. We "
                "take it that those entries were not asked, and leave them empty."
            )
    if "punishment" in roles:
        points = pd.Series(panel.column("punishment").astype(float))
        never_zero = points.abs().groupby(design.cell[panel.owner]).transform("min") > 0
        if (blank := never_zero & points.isna()).any():
            panel = panel.assign(punishment=points.mask(blank, 0))
            doubts.append(
                f"--punishment is never 0 in an arm, but empty in {blank.sum():,} rows. We take it "
                "that nobody punished there."
            )
    return panel, doubts


def _padding(panel: Panel, tables: pd.DataFrame, withdrawal: bool) -> pd.DataFrame:
    """Which entries are zeros after the end of a table that is shorter than the file's columns."""
    as_filed = (
        tables.rsub(_whole(panel, "endowment"), axis=0).iloc[:, ::-1] if withdrawal else tables
    )
    found = pd.DataFrame(False, as_filed.index, as_filed.columns)
    for lengths, rows in by_lengths(as_filed, panel):
        used = np.flatnonzero((rows > 0).any())
        if len(used):
            end = int(min(each for each in lengths if each > used[-1]))
            found.iloc[rows.index, end:] = rows.iloc[:, end:] == 0
    return found


def _whole(panel: Panel, column: str) -> Floats | float:
    """The own or the others' endowment, which is what a withdrawal of 0 leaves."""
    name = column if column in panel.columns else "endowment"
    return panel.column(name) if name in panel.columns else 1.0


def _only_zeros(panel: Panel, answers: pd.DataFrame, rooms: Ints, withdrawal: bool) -> pd.Series:
    """The rows in whose round nobody of the room or the matching group has an answer but 0."""
    phase = panel.per_series(panel.phase)[panel.owner]
    room, group = ([each[panel.owner], phase] for each in (rooms, panel.units))
    whole = _whole(panel, "others_endowment" if "belief" in answers else "endowment")
    is_zero = answers.eq(withdrawal * whole, axis=0)
    silent, found = (is_zero | answers.isna()).all(axis=1), is_zero.any(axis=1)
    for who in (room, group):
        found &= silent.groupby([*who, panel.steps]).transform("all")
    if "belief" not in answers:
        return found
    # One round in which the zeros cannot be meant shows that the question was not always asked.
    amounts = pd.DataFrame({"now": panel.own, "before": panel.lag(panel.own)}) - withdrawal
    given = amounts.abs().groupby([*room, panel.steps])
    total, most, people = map(given.transform, ["sum", "max", "count"])
    # Among a few people, one lone giver would lift the mean, and need not move any belief.
    least = ((total - most * (people < FEWEST_PEOPLE)) / people).min(axis=1)
    implausible = (found & (least > NEARLY_NOTHING)).groupby(room).transform("any")
    return found & (implausible | silent.groupby(room).transform("all"))
