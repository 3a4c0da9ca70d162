"""The control arm of Jonsson and Jonsson (2025). Their other arms are threshold games."""

from pathlib import Path

from pggirl.core.panel import Panel
from pggirl.data.reading import reader

ENDOWMENT = 20
GROUP_SIZE = 4
MPCR = 0.4


def read(path: Path) -> Panel:
    """160 people in fixed groups of four, for 20 rounds."""
    return reader.read(
        path,
        sheet="DiffTreatments",
        where="Treatment=Control",
        participant="Country,Session/Player",
        group="Country,Group",
        endowment=ENDOWMENT,
        mpcr=MPCR,
        group_size=GROUP_SIZE,
    ).panel
