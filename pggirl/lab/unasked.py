"""Zeros that stand for no answer, as z-Tree stores them, and blanks that stand for a zero."""

import numpy as np
import pandas as pd

from pggirl.core import Ints, Panel
from pggirl.data.reading.recorded import FEWEST_ENTRIES, TAKEN
from pggirl.lab.design import Design
from pggirl.lab.outcomes import others_endowment, own_endowment
from pggirl.lab.strategies import TABLE_COLUMNS, of_one_length

# In a smaller session, everybody may really have answered 0.
FEWEST_PEOPLE = 12
# Where people give less than this, or just did, they may all expect nothing.
NEARLY_NOTHING = 0.1
_COLUMNS = {"belief": r"^belief$", "strategy": TABLE_COLUMNS}


def without_unasked(design: Design, roles: list[str]) -> tuple[Panel, list[str]]:
    """The panel with those mended, and a warning for each of the `roles` that had any.

    Such zeros show as a round in which a whole session has nothing else; without sessions, a whole cell.
    """
    panel, doubts = design.panel, []
    session = design.sessions[design.units]
    is_large = pd.Series(panel.participants).groupby(session).transform("nunique") >= FEWEST_PEOPLE
    rooms = np.where(is_large, session, -1 - design.cell)
    for role in (each for each in roles if each in _COLUMNS):
        answers = panel.kept.filter(regex=_COLUMNS[role]).astype(float)
        unasked = _only_zeros(panel, answers, rooms)
        if role == "belief":  # tables of zeros can fill a cell, if groups are sorted by them
            unasked |= _only_zeros(panel, answers, design.cell)
        if unasked.any():
            panel = panel.assign(**{name: each.mask(unasked) for name, each in answers.items()})
            doubts.append(
                f"--{role} is 0 for everybody in some rounds, sessions or arms. We take it that they "
                f"were not asked, and leave it empty in those {unasked.sum():,} rows."
            )
    if "strategy" in roles:
        panel = _without_padding(panel, design, doubts)
    if "punishment" in roles:
        panel = _with_blanks_as_zeros(panel, design.cell[panel.owner], doubts)
    return panel, doubts


def _without_padding(panel: Panel, design: Design, doubts: list[str]) -> Panel:
    """Empty the zeros after a short table. They show where most tables peak, and then all are 0."""
    tables = panel.kept.filter(regex=TABLE_COLUMNS).astype(float)
    padding = pd.DataFrame(False, tables.index, tables.columns)
    # Tables of withdrawals were turned round in reading, perhaps before a tidy file was saved.
    for as_filed in (tables, tables.rsub(own_endowment(panel), axis=0).iloc[:, ::-1]):
        for rows in of_one_length(as_filed, design):
            used = rows[(rows > 0).any(axis=1)]
            if used.empty:
                continue
            end = np.flatnonzero((used > 0).any())[-1] + 1
            peaks = (
                (used.iloc[:, end - 1] == used.max(axis=1)).groupby(panel.owner[used.index]).all()
            )
            if end >= FEWEST_ENTRIES and peaks.sum() > max(1, len(peaks) / 2):
                padding.loc[rows.index, rows.columns[end:]] |= rows.iloc[:, end:] == 0
    if not padding.any(axis=None):
        return panel
    doubts.append(
        "In some arm or role, strategy tables rise to the same entry, and then are 0 for everybody. "
        "We take it that those entries were not asked, and leave them empty."
    )
    return panel.assign(**tables.mask(padding))


def _with_blanks_as_zeros(panel: Panel, cell: Ints, doubts: list[str]) -> Panel:
    """In a cell that never has a 0, blanks are no points, from the first round that has any."""
    points = pd.Series(panel.column("punishment").astype(float))
    begins = pd.Series(panel.steps).where(points.notna()).groupby(cell).transform("min")
    never_zero = points.abs().groupby(cell).transform("min") > 0
    if not (blank := points.isna() & never_zero & (panel.steps >= begins)).any():
        return panel
    doubts.append(
        f"--punishment is never 0 in an arm, but empty in {blank.sum():,} of its rows. We take it "
        "that nobody punished there."
    )
    return panel.assign(punishment=points.mask(blank, 0))


def _only_zeros(panel: Panel, answers: pd.DataFrame, rooms: Ints) -> pd.Series:
    """The rows in whose round nobody of the room or the matching group has an answer but 0."""
    phase = panel.per_series(panel.phase)[panel.owner]
    room, group = ([each[panel.owner], phase] for each in (rooms, panel.units))
    # A withdrawal of 0 leaves the whole endowment.
    withdrawal = panel.column(TAKEN).astype(float) if TAKEN in panel.columns else 0
    whole = others_endowment(panel) if "belief" in answers else own_endowment(panel)
    is_zero = answers.eq(withdrawal * whole, axis=0)
    silent, found = (is_zero | answers.isna()).all(axis=1), is_zero.any(axis=1)
    for who in (room, group):
        found &= silent.groupby([*who, panel.steps]).transform("all")
    if "belief" not in answers:
        return found
    # One round in which the zeros cannot be meant shows that the question was not always asked.
    amounts = pd.DataFrame({"now": panel.own, "before": panel.lag(panel.own)})
    given = amounts.sub(withdrawal, axis=0).abs().groupby([*room, panel.steps])
    total, most, people = map(given.transform, ["sum", "max", "count"])
    # Among a few people, one lone giver would lift the mean, and need not move any belief.
    least = ((total - most * (people < FEWEST_PEOPLE)) / people).min(axis=1)
    implausible = (found & (least > NEARLY_NOTHING)).groupby(room).transform("any")
    return found & (implausible | silent.groupby(room).transform("all"))
