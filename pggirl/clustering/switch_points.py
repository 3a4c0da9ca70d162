"""When does a player change most?"""

import numpy as np
import pandas as pd

from pggirl.core import Floats, Panel, require

TIE_RULES = ("first", "shared")
# A threshold switcher falls at least this far, in a step that explains this much of the variance.
_THRESHOLD_SWITCHER = "depth >= 0.5 and fit >= 0.8"


def switching_weights(panel: Panel, ties: str) -> Floats:
    """Where each series' largest one-round change is: shape (series, longest − 1).

    `ties="first"` takes the earliest of equal changes, and so puts people who never change in the
    second round. `ties="shared"` splits a person between equal changes, and gives those nothing.
    No change is measured across a missed round.
    """
    require.panel(panel)
    require.choice("ties", ties, TIE_RULES)
    weights = np.zeros((len(panel), panel.horizons.max() - 1))
    # Rounded, so that changes of equally many tokens tie.
    changes = np.nan_to_num(np.abs(np.diff(panel.grid(panel.own))).round(9), nan=-1)
    for row, change in zip(weights, changes, strict=True):
        if ties == "first" and (change >= 0).any():
            row[change.argmax()] = 1
        elif (change > 0).any():
            largest = np.flatnonzero(change == change.max())
            row[largest] = 1 / len(largest)
    return weights


def switching_points(panel: Panel) -> pd.DataFrame:
    """People by the round of their largest change, counted from 1, under both rules for ties."""
    frames = []
    for ties in TIE_RULES:
        people = switching_weights(panel, ties).sum(axis=0)
        columns = {"ties": ties, "round": np.arange(len(people)) + 2, "people": people}
        frames.append(pd.DataFrame(columns).assign(share=people / (people.sum() or 1)))
    return pd.concat(frames, ignore_index=True)


def best_steps(panel: Panel) -> pd.DataFrame:
    """The single step that fits each series best: its first round, its depth, and its R².

    A threshold `switcher` has one deep step down. Rounds count from 1, and a step in a gap is
    dated to the first round seen after it.
    """
    require.panel(panel)
    rows = []
    for own, steps in zip(panel.split(panel.own), panel.split(panel.steps), strict=True):
        before = np.arange(1, len(own))
        lead = np.cumsum(own - own.mean())[:-1]
        explained = lead**2 * len(own) / (before * (len(own) - before))
        if not np.ptp(own):
            rows.append((2, 0.0, 0.0))
            continue
        cut = explained.argmax() + 1
        depth = own[:cut].mean() - own[cut:].mean()
        rows.append((steps[cut] + 1, depth, explained.max() / (own.var() * len(own))))
    table = pd.DataFrame(rows, columns=["round", "depth", "fit"])
    return table.assign(switcher=table.round(9).eval(_THRESHOLD_SWITCHER))
