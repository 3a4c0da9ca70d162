"""The strategy method's tables, which a file repeats in every round or gives in only one."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pggirl.beyond.types.classic import strategy_types
from pggirl.core import Floats, Panel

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


def by_lengths(tables: pd.DataFrame, panel: Panel) -> Iterator[tuple[Any, pd.DataFrame]]:
    """The rows' tables, parted by how long a whole one may be.

    It has an entry for each token of one's own or the others' endowment, or else, where all give all
    or nothing, for each number of others who give.
    """
    known = panel.to_frame().filter(["endowment", "others_endowment"])
    lengths = [*(rounded(known[name]) + 1 for name in known for rounded in (np.floor, np.ceil))]
    if panel.group_size is not None and np.isin(panel.own, [0, 1]).all():
        lengths.append(pd.Series(panel.group_size))
    # A person's group may shrink in the course of a game, and their table stays.
    keys = [each.groupby(panel.owner).transform("first") for each in lengths]
    return iter(tables.groupby([*keys, np.full(len(tables), tables.shape[1])]))


def stated(panel: Panel, title_of: Callable[[str], str]) -> Stated:
    """Classify every version of everyone's table. `title_of` gives the file's name of a column."""
    frame = panel.kept.filter(regex=TABLE_COLUMNS).astype(float)
    tables = frame.groupby(panel.owner).ffill().groupby(panel.owner).bfill()
    # A phase without a table of its own has the person's table from another.
    person, lacks = panel.column("participant"), tables.isna().all(axis=1)
    tables = tables.mask(lacks, tables.groupby(person).ffill().groupby(person).bfill(), axis=0)
    parts = [
        rows.dropna(axis=1, how="all") if rows.notna().any().sum() in lengths else rows
        for lengths, rows in by_lengths(tables, panel)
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
