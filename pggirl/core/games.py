"""Who met whom, and which rounds each person's game had, whether or not they were seen in them."""

import numpy as np
import pandas as pd

WINDOW = ["game_start", "game_end"]
# Fewer people than this who stop in the same round are taken for drop-outs.
FEWEST_FINISHERS = 10


def series_keys(frame: pd.DataFrame) -> list[str]:
    """The columns that identify a series."""
    return [name for name in ("participant", "phase") if name in frame]


def meetings(frame: pd.DataFrame) -> pd.Series:
    """A number for each group in each round and matching group; NaN where any is missing."""
    keys = [name for name in ("phase", "round", "matching_group", "group") if name in frame]
    return frame.groupby(keys, sort=False).ngroup()


def of_partners(values: pd.Series, frame: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The sum of `values` over each row's partners, and their number; NaN for someone alone."""
    # Sorted first, so that the order of the rows cannot change the last digit of a sum.
    order, meeting = np.argsort(values.to_numpy()), meetings(frame).to_numpy()
    totals = values.iloc[order].groupby(meeting[order]).sum().to_numpy()
    partners = pd.Series(np.bincount(meeting)[meeting] - 1, frame.index)
    return totals[meeting] - values, partners.replace(0, np.nan)


def game_windows(rows: pd.DataFrame) -> pd.DataFrame:
    """The first and last round of each row's game, as the columns of `WINDOW`.

    A game lasts as long as anyone in its matching group plays. Whole groups can drop out too, so a
    game that lies within a longer one is its own length only if many stop just there: twice as
    many as in the rounds next to it, or, where nobody skips a round, a quarter of those playing.
    """
    person = series_keys(rows)
    unit = "matching_group" if "matching_group" in rows else "participant"
    by_game = rows.groupby([unit, *rows.columns.intersection(["phase"])], sort=False)["round"]
    spans = pd.DataFrame({"start": by_game.transform("min"), "end": by_game.transform("max")})
    seen = rows.groupby(person, sort=False)["round"].agg(["min", "max", "nunique"])
    no_gaps = bool((seen["max"] - seen["min"] < seen["nunique"]).all())

    windows, first = spans.to_numpy(copy=True), ~rows.duplicated(person).to_numpy()
    phase = pd.factorize(rows["phase"])[0] if "phase" in rows else np.zeros(len(rows), dtype=int)
    for here in (phase == each for each in np.unique(phase)):
        kind, kinds = pd.factorize(windows[here] @ [1, 1j], sort=True)
        start, end, people = kinds.real, kinds.imag, np.bincount(kind, first[here])
        within = (start <= start[:, None]) & (end >= end[:, None])  # row's span in column's
        beside = np.abs(kinds - kinds[:, None]) == 1
        stands_out = (people > 2 * beside @ people) | (no_gaps & (4 * people >= within @ people))
        is_game = (within.sum(axis=1) == 1) | ((people >= FEWEST_FINISHERS) & stands_out)
        shortest = np.where(within & is_game, end - start, np.inf).argmin(axis=1)
        windows[here] = np.column_stack([start, end])[shortest][kind]
    return pd.DataFrame(windows, rows.index, WINDOW)


def with_windows(panel: pd.DataFrame, windows: pd.DataFrame) -> pd.DataFrame:
    """Add the windows to a panel's rows, unless everyone is seen in their first and last round."""
    rounds = panel.groupby(series_keys(panel), sort=False)["round"]
    own = np.column_stack([rounds.transform("min"), rounds.transform("max")])
    windows = windows.loc[panel.index]
    return panel if np.array_equal(own, windows) else panel.join(windows)
