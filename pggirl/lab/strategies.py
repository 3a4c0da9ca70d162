"""The strategy method's tables, which a file repeats in every round or gives in only one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from pggirl.beyond.types.classic import strategy_types
from pggirl.core import Floats, Panel
from pggirl.data.reading.recorded import FEWEST_ENTRIES
from pggirl.lab.design import Design
from pggirl.lab.outcomes import others_endowment, own_endowment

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
    """The rows' tables, apart for cells and endowments, which set how much the others can give."""
    panel, whole = design.panel, own_endowment(design.panel)
    unequal = pd.Series(whole != others_endowment(panel)).groupby(panel.owner).transform("any")
    return [rows for _, rows in tables.groupby([design.cell[panel.owner], whole, unequal])]


def _trimmed(rows: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    """Without empty ends, if several people's tables end there, or one has an entry per token."""
    filled = np.flatnonzero(rows.notna().any())
    if len(filled) < FEWEST_ENTRIES:
        return rows
    short = rows.iloc[:, filled[0] : filled[-1] + 1]
    several = len(set(panel.owner[short.dropna().index])) > 1
    by_token = short.shape[1] == own_endowment(panel)[rows.index[0]] + 1
    return short if several or by_token else rows


def stated(design: Design, title_of: Callable[[str], str]) -> Stated:
    """Classify every version of everyone's table. `title_of` gives the file's name of a column."""
    panel = design.panel
    frame = panel.kept.filter(regex=TABLE_COLUMNS).astype(float)
    tables = frame.groupby(panel.owner).ffill().groupby(panel.owner).bfill()
    # A phase without a table of its own has the person's table from another.
    person, lacks = panel.column("participant"), tables.isna().all(axis=1)
    tables = tables.mask(lacks, tables.groupby(person).ffill().groupby(person).bfill(), axis=0)
    parts = [_trimmed(rows, panel) for rows in of_one_length(tables, design)]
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
