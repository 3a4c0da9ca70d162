"""Beliefs and strategy tables that nobody was asked for, which z-Tree stores as zeros."""

import numpy as np
import pandas as pd

from pggirl.core import Panel
from pggirl.lab.design import Design

# In a smaller session, everybody may really have answered 0.
FEWEST_PEOPLE = 12
# Where people give less than this, or just did, they may all expect nothing.
NEARLY_NOTHING = 0.1
_COLUMNS = {"belief": r"^belief$", "strategy": r"^strategy\d+$"}


def without_unasked(design: Design, roles: list[str], withdrawal: bool) -> tuple[Panel, list[str]]:
    """The panel with such zeros emptied, and a warning for each of the `roles` that had any.

    They show as a round in which whole groups have nothing else, throughout a session and cell.
    A withdrawal of 0 leaves the whole endowment.
    """
    panel, doubts = design.panel, []
    session = pd.Series(design.sessions[design.units])
    is_large = session.groupby([session, design.cell]).transform("size") >= FEWEST_PEOPLE
    room = [each[panel.owner] for each in (design.cell, np.where(is_large, session, -1))]
    group = [each[panel.owner] for each in (design.units, panel.per_series(panel.phase))]
    zero = withdrawal * (1 if panel.endowment is None else panel.endowment)
    for role in (each for each in roles if each in _COLUMNS):
        answers = panel.kept.filter(regex=_COLUMNS[role]).astype(float)
        is_zero = answers.eq(zero, axis=0)
        silent, unasked = (is_zero | answers.isna()).all(axis=1), is_zero.any(axis=1)
        for who in (room, group):
            unasked &= silent.groupby([*who, panel.steps]).transform("all")
        if role == "belief":
            amounts = pd.DataFrame({"now": panel.own, "before": panel.lag(panel.own)}) - withdrawal
            least = amounts.abs().groupby([*room, panel.steps]).transform("mean").min(axis=1)
            unasked &= (least > NEARLY_NOTHING) | silent.groupby(room).transform("all")
        if unasked.any():
            panel = panel.assign(**{name: each.mask(unasked) for name, each in answers.items()})
            doubts.append(
                f"--{role} is 0 for everybody in some rounds, sessions or arms. We take it that they "
                f"were not asked, and leave it empty in those {unasked.sum():,} rows."
            )
    return panel, doubts
