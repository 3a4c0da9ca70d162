"""The strategy method's tables, which a file repeats in every round or gives in only one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from pggirl.beyond.types.classic import strategy_types
from pggirl.core import Floats, Panel


class Stated(NamedTuple):
    """What people said that they would give."""

    kinds: pd.Series  # one per series; missing without a whole table, or if its tables disagree
    tables: Floats  # the one in force in each row
    doubt: str | None


NONE = Stated(pd.Series(dtype=object), np.empty((0, 0)), None)


def stated(panel: Panel, title_of: Callable[[str], str]) -> Stated:
    """Classify every version of everyone's table. `title_of` gives the file's name of a column."""
    frame = panel.kept.filter(regex=r"^strategy\d+$").astype(float)
    tables = frame.groupby(panel.owner).ffill().groupby(panel.owner).bfill()
    # A phase without a table of its own has the person's table from another.
    person, lacks = panel.column("participant"), tables.isna().all(axis=1)
    tables = tables.mask(lacks, tables.groupby(person).ffill().groupby(person).bfill(), axis=0)
    versions = tables.assign(owner=panel.owner).dropna().drop_duplicates().set_index("owner")
    if versions.empty:
        return NONE
    kinds = pd.Series(strategy_types(versions), versions.index).groupby(level=0)
    agree, doubt = kinds.nunique() == 1, None
    varies = frame.groupby(panel.owner).nunique() > 1
    if changing := int(varies.any(axis=1).sum()):
        person, column = np.argwhere(varies)[0]
        undecided = int((~agree).sum())
        doubt = (
            f"The strategy tables of {changing:,} people change between rounds, such as "
            f"{title_of(frame.columns[column])} of participant {panel.participants[person]}. "
            + (
                f"{undecided:,} would change type, and get none."
                if undecided
                else "No type changes."
            )
            + " Correct that column, or leave it empty in all rounds but the one that counts."
        )
    return Stated(kinds.first()[agree].reindex(range(len(panel))), tables.to_numpy(), doubt)


def at_belief(tables: Floats, belief: Floats) -> Floats:
    """What each row's table gives at its belief, a share, between the two nearest entries."""
    last, rows = tables.shape[1] - 1, np.arange(len(tables))
    place = np.nan_to_num(belief).clip(0, 1) * last
    below = np.floor(place + 1e-9).astype(int)
    lower, upper = tables[rows, below], tables[rows, np.minimum(below + 1, last)]
    return lower + (place - below) * (upper - lower)
