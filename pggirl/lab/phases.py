"""Several games of the same people: in which order they came, and who missed one."""

import numpy as np
import pandas as pd

from pggirl.core import Flags, Ints, Panel


def order_of_play(panel: Panel) -> Ints | None:
    """Each series' place among its group's games, if the rounds show that groups differ in order."""
    if panel.phase is None:
        return None
    phase, owner = pd.factorize(panel.phase)[0], panel.owner
    rounds = pd.Series(panel.rounds).groupby([panel.units[owner], phase[owner]])
    first, last = (each.unstack().to_numpy() for each in (rounds.min(), rounds.max()))
    precedes = last[:, :, None] < first[:, None]  # by matching group, phase and phase
    anywhere = precedes.any(axis=0)
    return 1 + precedes.sum(axis=1)[panel.units, phase] if (anywhere & anywhere.T).any() else None


def absences(panel: Panel, cell: Ints) -> tuple[Ints, Ints]:
    """The matching group and the cell of each whole game that somebody missed.

    That is a phase which they lack, and which others who played all their cells have. If neither
    those nor their own group show which cell it would have been, they are missing from each.
    """
    if panel.phase is None:
        return cell[:0], cell[:0]
    person, in_phase = pd.factorize(panel.participants)[0], _has(cell, pd.factorize(panel.phase)[0])
    same_phase, unit = in_phase @ in_phase.T, panel.units[np.unique(person, return_index=True)[1]]
    played, by_group = _has(person, cell), _has(panel.units, cell)[unit]
    routes, route = np.unique(played, axis=0, return_inverse=True)
    expected = np.array([routes[(routes >= each).all(axis=1)].any(axis=0) for each in routes])
    possible = by_group | ~(by_group @ same_phase)
    who, where = np.nonzero(expected[route.ravel()] & possible & ~(played @ same_phase))
    return unit[who], where


def _has(rows: Ints, columns: Ints) -> Flags:
    """Which pairs of codes occur."""
    table = np.zeros((rows.max() + 1, columns.max() + 1), dtype=bool)
    table[rows, columns] = True
    return table
