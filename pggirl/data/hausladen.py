"""What is particular to the published 10-round file of Hausladen, Schubert and Engel.

Its others' column is the sum of the three other members' shares divided by four. That is a
property of this file, not of its layout, so nothing here applies to other files.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from pggirl.core.panel import Panel
from pggirl.data.reading import reader

ENDOWMENT = 20
GROUP_SIZE = 4
# 24 participants had 0.5, but the file does not say who they are.
MPCR = 0.4


def read(path: Path) -> Panel:
    """The file as published, with its groups recovered."""
    panel = reader.read(path).panel
    # Members of a group share one total in every round; no two groups share all ten totals.
    totals = np.rint((panel.own + GROUP_SIZE * panel.others) * ENDOWMENT)
    group = pd.factorize(pd.Series([path.tobytes() for path in panel.split(totals)]))[0] + 1
    return panel.assign(
        group=np.repeat(group, panel.lengths), endowment=ENDOWMENT, group_size=GROUP_SIZE
    )


def corrected(panel: Panel) -> Panel:
    """The panel with the others' column rescaled to their mean, and so fit for payoffs."""
    mpcr = MPCR if panel.mpcr is None else panel.mpcr
    return panel.assign(others=panel.others * GROUP_SIZE / (GROUP_SIZE - 1), mpcr=mpcr)
