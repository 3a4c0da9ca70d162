"""Beliefs and strategy tables that nobody was asked for, which z-Tree stores as zeros."""

import numpy as np
import pandas as pd

from pggirl.core import Ints, Panel
from pggirl.lab.design import Design
from pggirl.lab.strategies import TABLE_COLUMNS

# In a smaller session, everybody may really have answered 0.
FEWEST_PEOPLE = 12
# Where people give less than this, or just did, they may all expect nothing.
NEARLY_NOTHING = 0.1
_COLUMNS = {"belief": r"^belief$", "strategy": TABLE_COLUMNS}


def without_unasked(design: Design, roles: list[str], withdrawal: bool) -> tuple[Panel, list[str]]:
    """The panel with such zeros emptied, and a warning for each of the `roles` that had any.

    They show as a round in which a whole session has nothing else; without sessions, a whole cell.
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
    return panel, doubts


def _only_zeros(panel: Panel, answers: pd.DataFrame, rooms: Ints, withdrawal: bool) -> pd.Series:
    """The rows in whose round nobody of the room or the matching group has an answer but 0."""
    phase = panel.per_series(panel.phase)[panel.owner]
    room, group = ([each[panel.owner], phase] for each in (rooms, panel.units))
    # A withdrawal of 0 leaves the whole endowment.
    is_zero = answers.eq(withdrawal * (1 if panel.endowment is None else panel.endowment), axis=0)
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
