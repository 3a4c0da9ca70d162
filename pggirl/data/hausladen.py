"""What is particular to the published 10-round file of Hausladen, Schubert and Engel.

Its others' column is the sum of the three other members' shares divided by four. That is a
property of this file, not of its layout, so nothing here applies to other files.
"""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

from pggirl.core import Floats, Panel
from pggirl.data.reading import reader

N_ROWS = 3620
ENDOWMENT = 20
GROUP_SIZE = 4
# 24 participants had 0.5, but the file does not say who they are.
MPCR = 0.4
# These first people, and their partners, only ever give nothing, half or all. We infer that they
# are the study of this size in Table S.1, and had three options.
WITH_THREE_OPTIONS = 102
DESIGNS = ("three options", "any amount")
_CHECKSUM_OF_PLAY = "15fb35db770d3fdc"


def read(path: Path) -> Panel:
    """The file as published, with its groups and its two designs recovered."""
    return with_groups(reader.read(path).panel)


def has_its_numbers(panel: Panel) -> bool:
    """Whether this is all the play of the file, however it was saved since."""
    if panel.n_observations != N_ROWS:
        return False
    tokens = np.rint(np.append(panel.own, panel.others) * GROUP_SIZE * ENDOWMENT).astype(np.uint8)
    return hashlib.sha256(tokens.tobytes()).hexdigest().startswith(_CHECKSUM_OF_PLAY)


def with_groups(panel: Panel) -> Panel:
    """The whole file's play, with what can be recovered."""
    panel = Panel(panel.to_frame()[["participant", "round", "own", "others"]], panel.keys)
    # Members of a group share one total in every round; no two groups share all ten totals.
    totals = np.rint((panel.own + GROUP_SIZE * panel.others) * ENDOWMENT)
    group = pd.factorize(pd.Series([path.tobytes() for path in panel.split(totals)]))[0] + 1
    design = np.where(panel.owner < WITH_THREE_OPTIONS, *DESIGNS)
    return panel.assign(
        group=group[panel.owner],
        endowment=ENDOWMENT,
        group_size=GROUP_SIZE,
        design=design,
        others_tokens=_true_mean(panel) * ENDOWMENT,  # which payoffs use
    )


def has_its_designs(panel: Panel) -> bool:
    """Whether the panel has the column of designs that `read` adds."""
    return "design" in panel.columns and set(panel.first("design")) <= set(DESIGNS)


def is_as_published(panel: Panel) -> bool:
    """Whether this is what `read` gave, or a part of it, with the others' column not corrected."""
    if not has_its_designs(panel):
        return False
    tokens = panel.others * GROUP_SIZE * ENDOWMENT
    return bool(np.allclose(tokens, np.rint(tokens)))


def agrees_with(panel: Panel, published: Panel) -> bool:
    """Whether the options agree with the groups and the game of the published panel."""
    return bool(
        np.array_equal(panel.units, published.units)
        and (panel.column("mpcr") == MPCR).all()
        and (panel.column("group_size") == GROUP_SIZE).all()
        # An endowment of 1 only says that the file holds shares.
        and np.isin(panel.column("endowment"), [1, ENDOWMENT]).all()
    )


def corrected(panel: Panel) -> Panel:
    """The panel with the others' column rescaled to their mean, and with the game's MPCR."""
    return panel.assign(others=_true_mean(panel), mpcr=MPCR if panel.mpcr is None else panel.mpcr)


def _true_mean(panel: Panel) -> Floats:
    return panel.others * GROUP_SIZE / (GROUP_SIZE - 1)
