"""Several games of the same people: in which order they came, and who missed one."""

import numpy as np
import pandas as pd

from pggirl.core import DataError, Flags, Ints, Panel


def order_of_play(panel: Panel) -> Ints | None:
    """Each series' place among its group's games, if the rounds show that groups differ in order."""
    if panel.phase is None:
        return None
    phase, owner = pd.factorize(panel.phase)[0], panel.owner
    rounds = pd.Series(panel.rounds).groupby([panel.units[owner], phase[owner]])
    first, last = (each.unstack().to_numpy() for each in (rounds.min(), rounds.max()))
    precedes = last[:, :, None] < first[:, None]  # by matching group, phase and phase
    anywhere = precedes.any(axis=0)
    if not (anywhere & anywhere.T).any():
        return None
    # A group that missed an earlier game has the place of those who began this one when it did.
    places = pd.Series(1 + precedes.sum(axis=1)[panel.units, phase])
    return places.groupby([phase, first[panel.units, phase]]).transform("max").to_numpy()


def require_one_at_a_time(panel: Panel) -> None:
    """Where rounds run on through the phases, refuse a game during which somebody played another."""
    if panel.phase is None or panel.to_frame().duplicated(["participant", "round"]).any():
        return
    start = (panel.rounds - panel.steps)[np.diff(panel.owner, prepend=-1) > 0]
    games = panel.ids.assign(start=start, end=start + panel.horizons - 1).sort_values("start")
    games = games.join(games.groupby("participant").shift(-1).add_suffix("_next"))
    for game in games[games["start_next"] <= games["end"]].itertuples():
        raise DataError(
            f"Phase {game.phase} lasts from round {game.start} to {game.end}, but participant "
            f"{game.participant} played {game.phase_next} meanwhile. Give as --phase a column that "
            "numbers the games, and in --by their treatment and whatever sets their length."
        )


def absences(panel: Panel, cell: Ints, deselected: pd.DataFrame | None) -> tuple[Ints, Ints]:
    """The matching group and the cell of each whole game that somebody missed.

    That is a phase which they lack, and which others who played all their cells have. If neither
    those nor their own group show which cell it would have been, they are missing from each.
    """
    if panel.phase is None:
        return cell[:0], cell[:0]
    (person, people), (phase, names) = pd.factorize(panel.participants), pd.factorize(panel.phase)
    unit, of_cell = (
        panel.units[np.unique(person, return_index=True)[1]],
        _has(cell, phase).argmax(1),
    )
    played, attended = _has(person, cell), _has(person, phase)
    if deselected is not None and len(deselected):
        games = pd.MultiIndex.from_frame(deselected[["participant", "phase"]])
        attended |= pd.MultiIndex.from_product([people, names]).isin(games).reshape(attended.shape)
    routes, route = np.unique(played, axis=0, return_inverse=True)
    expected = np.array([routes[(routes >= each).all(axis=1)].any(axis=0) for each in routes])
    possible = _has(panel.units, cell) | ~_has(panel.units, phase)[:, of_cell]
    who, where = np.nonzero(expected[route.ravel()] & possible[unit] & ~attended[:, of_cell])
    return unit[who], where


def _has(rows: Ints, columns: Ints) -> Flags:
    """Which pairs of codes occur."""
    table = np.zeros((rows.max() + 1, columns.max() + 1), dtype=bool)
    table[rows, columns] = True
    return table
