"""Beliefs and strategy tables that nobody was asked for, which z-Tree stores as zeros."""

from itertools import product

import numpy as np
import pandas as pd

from pggirl.core import Ints, Panel
from pggirl.lab.design import Design
from pggirl.lab.strategies import TABLE_COLUMNS

# In a smaller session, everybody may really have answered 0.
FEWEST_PEOPLE = 12
# Whoever's partners give this near to a limit, or just did, may expect it. So may a few others.
NEARLY, FEWEST_MISTAKEN = 0.1, 6
_COLUMNS = {"belief": r"^belief$", "strategy": TABLE_COLUMNS}
# As shares of the endowment. A withdrawal of 0 leaves all of it.
_LIMITS = {0: "0", 1: "at the full contribution"}


def without_unasked(design: Design, roles: list[str]) -> tuple[Panel, list[str]]:
    """The panel with such zeros emptied, and a warning for each of the `roles` that had any.

    They show as a round in which a whole session has nothing else; without sessions, a whole cell.
    """
    panel, doubts = design.panel, []
    session = design.sessions[design.units]
    is_large = pd.Series(panel.participants).groupby(session).transform("nunique") >= FEWEST_PEOPLE
    rooms = np.where(is_large, session, -1 - design.cell)
    for role, limit in product((each for each in roles if each in _COLUMNS), _LIMITS):
        answers = panel.kept.filter(regex=_COLUMNS[role]).astype(float)
        unasked = _all_at(limit, panel, answers, rooms)
        # Not so for tables: zeros can fill a cell, if groups are sorted by them.
        if role == "belief":
            unasked |= _all_at(limit, panel, answers, design.cell)
        if unasked.any():
            panel = panel.assign(**{name: each.mask(unasked) for name, each in answers.items()})
            doubts.append(
                f"--{role} is {_LIMITS[limit]} for everybody in some rounds, sessions or arms. We take "
                f"it that they were not asked, and leave it empty in those {unasked.sum():,} rows."
            )
    return panel, doubts


def _all_at(limit: int, panel: Panel, answers: pd.DataFrame, rooms: Ints) -> pd.Series:
    """The rows in whose round nobody of the room or the matching group has another answer."""
    phase = panel.per_series(panel.phase)[panel.owner]
    room, group = ([each[panel.owner], phase] for each in (rooms, panel.units))
    at_limit = answers.eq(limit * (1 if panel.endowment is None else panel.endowment), axis=0)
    silent, found = (at_limit | answers.isna()).all(axis=1), at_limit.any(axis=1)
    for who in (room, group):
        found &= silent.groupby([*who, panel.steps]).transform("all")
    if "belief" not in answers:
        return found
    # One round in which such beliefs cannot be meant shows that the question was not always asked.
    seen = pd.DataFrame({"now": panel.others, "before": panel.lag(panel.others)})
    know_better = ((seen - limit).abs().min(axis=1) > NEARLY).groupby([*room, panel.steps])
    implausible = (know_better.transform("sum") >= FEWEST_MISTAKEN) | know_better.transform("all")
    never_asked = silent.groupby(room).transform("all") & (limit == 0)
    return found & (never_asked | (found & implausible).groupby(room).transform("any"))
