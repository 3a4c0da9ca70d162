"""The strategy method's tables, which a file repeats in every round or gives in only one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from pggirl.beyond.types.classic import strategy_types
from pggirl.core import Floats
from pggirl.data.reading.recorded import FEWEST_ENTRIES
from pggirl.lab.design import Design

TABLE_COLUMNS = r"^strategy\d+$"


class Stated(NamedTuple):
    """What people said that they would give."""

    kinds: pd.Series  # one per series; missing without a whole table, or if its tables disagree
    tables: list[pd.DataFrame]  # the one in force in each row, apart for each length
    doubt: str | None

    def at(self, belief: Floats) -> Floats:
        """What each row's table gives at its belief, a share, between the two nearest entries."""
        given = np.empty(len(belief))
        for part in self.tables:
            tables, last, rows = part.to_numpy(), part.shape[1] - 1, np.arange(len(part))
            place = np.nan_to_num(belief[part.index]).clip(0, 1) * last
            below = np.floor(place + 1e-9).astype(int)
            lower, upper = tables[rows, below], tables[rows, np.minimum(below + 1, last)]
            given[part.index] = lower + (place - below) * (upper - lower)
        return given


NONE = Stated(pd.Series(dtype=object), [], None)


def of_one_length(tables: pd.DataFrame, design: Design) -> list[pd.DataFrame]:
    """The rows' tables by cell and endowment, on which it depends how much the others can give."""
    panel = design.panel
    keys = [design.cell[panel.owner], *([] if panel.endowment is None else [panel.endowment])]
    return [rows for _, rows in tables.groupby(keys)]


def stated(design: Design, title_of: Callable[[str], str]) -> Stated:
    """Classify every version of everyone's table. `title_of` gives the file's name of a column."""
    panel = design.panel
    frame = panel.kept.filter(regex=TABLE_COLUMNS).astype(float)
    tables = frame.groupby(panel.owner).ffill().groupby(panel.owner).bfill()
    # A phase without a table of its own has the person's table from another.
    person, lacks = panel.column("participant"), tables.isna().all(axis=1)
    tables = tables.mask(lacks, tables.groupby(person).ffill().groupby(person).bfill(), axis=0)
    parts = [
        rows.dropna(axis=1, how="all") if rows.notna().any().sum() >= FEWEST_ENTRIES else rows
        for rows in of_one_length(tables, design)
    ]
    owned = (part.assign(owner=panel.owner[part.index]).dropna() for part in parts)
    versions = [each.drop_duplicates().set_index("owner") for each in owned if len(each)]
    if not versions:
        return NONE
    kinds = pd.concat(pd.Series(strategy_types(v), v.index) for v in versions).groupby(level=0)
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
    return Stated(kinds.first()[agree].reindex(range(len(panel))), parts, doubt)
