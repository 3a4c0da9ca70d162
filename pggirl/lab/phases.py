"""Several games of the same people: in which order they came, and who missed one."""

import re

import numpy as np
import pandas as pd

from pggirl.core import DataError, Flags, Floats, Ints, Panel

_OWN_GAME = "the arm's own"
ORDER_NAMES = re.compile("(?<!b)(?<!dis)order|(?<!con)sequence", re.IGNORECASE)


def order_of_play(panel: Panel) -> Ints | None:
    """Each series' place among its group's games, if the rounds show that groups differ in order."""
    if panel.phase is None:
        return None
    phase, first, _, precedes = _spans(panel, panel.units)
    anywhere = precedes.any(axis=0)
    if not (anywhere & anywhere.T).any():
        return None
    # A group that missed an earlier game has the place of those who began this one when it did.
    places = pd.Series(1 + precedes.sum(axis=1)[panel.units, phase])
    return places.groupby([phase, first[panel.units, phase]]).transform("max").to_numpy()


def crossed(cells: pd.DataFrame, periods: list[str], steady: list[str]) -> pd.DataFrame:
    """The cells, less those of a period in which a factor does not vary as it does in another.

    Such a period, as a common baseline is, compares no arms. `periods` name the phase and the order.
    The `steady` factors, to which people keep, do not count: they vary in a baseline too.
    """
    kept, changing = pd.Series(True, cells.index), cells.columns.difference(steady).union(periods)
    for period in periods:
        varies = cells[changing].groupby(period, observed=True).transform("nunique") > 1
        kept &= (varies == varies.any()).all(axis=1)
    return cells[kept] if kept.any() else cells


def with_own_games_as_one(phase: pd.Categorical, arms: list[pd.Categorical]) -> pd.Categorical:
    """If each combination of `arms` has one game beside those that all play, these are one phase."""
    played = pd.crosstab(arms, phase) > 0
    own = played.columns[~played.all()]
    if len(own) == len(played.columns) or (played[own].sum(axis=1) != 1).any():
        return phase
    merged = pd.Series(phase).cat.add_categories(_OWN_GAME).mask(phase.isin(own), _OWN_GAME)
    return pd.Categorical(merged.cat.remove_unused_categories())


def next_starts(panel: Panel) -> Floats:
    """The round in which each series' group begins its next game. Infinite if the rounds show none."""
    if panel.phase is None:
        return np.full(len(panel), np.inf)
    phase, first, _, precedes = _spans(panel, panel.units)
    return np.where(precedes, first[:, None], np.inf).min(axis=2)[panel.units, phase]


def require_one_at_a_time(panel: Panel) -> None:
    """Where rounds run on, refuse a phase that is really two games, as a treatment played twice is."""
    if panel.phase is None or panel.to_frame().duplicated(["participant", "round"]).any():
        return
    (person, people), names = pd.factorize(panel.participants), pd.unique(panel.phase)
    _, first, last, precedes = _spans(panel, person)
    # Whoever lacks the other phase is held to the round in which the last people move on to it.
    latest = np.where(precedes, first[:, None], -np.inf).max(axis=0)
    begins = np.where(np.isnan(first[:, None]), latest, first[:, None])
    for who, a, b in np.argwhere((first[..., None] < begins) & (begins <= last[..., None])):
        raise DataError(
            f"Participant {people[who]} plays phase {names[a]} from round {first[who, a]:g} to "
            f"{last[who, a]:g}, but {names[b]} begins in round {begins[who, a, b]:g}. Give as --phase "
            "a column that numbers the games, and their treatment in --by."
        )


def absences(panel: Panel, cell: Ints, deselected: pd.DataFrame | None) -> tuple[Ints, Ints]:
    """The matching group and the cell of each whole game that somebody missed.

    That is a phase which they lack, and which others who played all their cells have. If neither
    those nor their own group show which cell it would have been, they are missing from each.
    """
    if panel.phase is None:
        return cell[:0], cell[:0]
    (person, people), (phase, names) = pd.factorize(panel.participants), pd.factorize(panel.phase)
    unit = panel.units[np.unique(person, return_index=True)[1]]
    of_cell = _has(cell, phase).argmax(1)
    played, attended = _has(person, cell), _has(person, phase)
    if deselected is not None and len(deselected):
        games = pd.MultiIndex.from_frame(deselected[["participant", "phase"]])
        attended |= pd.MultiIndex.from_product([people, names]).isin(games).reshape(attended.shape)
    routes, route = np.unique(played, axis=0, return_inverse=True)
    expected = np.array([routes[(routes >= each).all(axis=1)].any(axis=0) for each in routes])
    possible = _has(panel.units, cell) | ~_has(panel.units, phase)[:, of_cell]
    who, where = np.nonzero(expected[route.ravel()] & possible[unit] & ~attended[:, of_cell])
    return unit[who], where


def _spans(panel: Panel, who: Ints) -> tuple[Ints, Floats, Floats, Flags]:
    """Each series' phase; by `who` and phase, the first and last round, and which phases come after."""
    phase = pd.factorize(panel.phase)[0]
    rounds = pd.Series(panel.rounds).groupby([who[panel.owner], phase[panel.owner]])
    first, last = (each.unstack().to_numpy(float) for each in (rounds.min(), rounds.max()))
    return phase, first, last, last[:, :, None] < first[:, None]


def _has(rows: Ints, columns: Ints) -> Flags:
    """Which pairs of codes occur."""
    table = np.zeros((rows.max() + 1, columns.max() + 1), dtype=bool)
    table[rows, columns] = True
    return table
