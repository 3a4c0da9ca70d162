"""Columns that a tidy file has only if it needs them: its games' rounds, and the others' tokens."""

import numpy as np
import pandas as pd

from pggirl.core.games import WINDOW, game_windows
from pggirl.core.panel_checks import OF_OTHERS, people_who_met, with_others_tokens
from pggirl.data.reading import cells

COLUMNS = [*WINDOW, *OF_OTHERS]


def in_new_endowments(frame: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Let the others' tokens follow an endowment that replaces the file's, as one's own do."""
    tokens = frame.filter(OF_OTHERS)
    if tokens.empty or "endowment" not in frame or "endowment" not in table:
        return frame
    scale = (frame["endowment"] / cells.as_numbers(table["endowment"])).fillna(1)
    return frame.assign(**tokens.mul(scale, axis=0))


def in_every_file(frame: pd.DataFrame) -> pd.DataFrame:
    """Give a file that lacks another's columns the values that it would have if read alone."""
    played = frame.dropna(subset=frame.columns.difference([*COLUMNS, "others"]))
    for _, rows in played.groupby(level=0):
        if lacking := [name for name in rows.filter(COLUMNS) if rows[name].isna().all()]:
            frame = frame.fillna(_worked_out(rows.drop(columns=lacking))[lacking])
    return frame


def _worked_out(rows: pd.DataFrame) -> pd.DataFrame:
    if "group" in rows and "matching_group" not in rows:
        rows = rows.assign(matching_group=people_who_met(rows).to_numpy())
    whole = rows.get("endowment", np.nan)
    if_equal = {"others_tokens": rows["others"] * whole, "others_endowment": whole}
    return game_windows(rows).assign(**if_equal | dict(with_others_tokens(rows).filter(OF_OTHERS)))
