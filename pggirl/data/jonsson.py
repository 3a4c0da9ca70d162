"""The control arm of Jonsson and Jonsson (2025). Their other arms are threshold games."""

from pathlib import Path

import pandas as pd

from pggirl.core.panel import Panel

ENDOWMENT = 20
GROUP_SIZE = 4
MPCR = 0.4


def read(path: Path) -> Panel:
    """160 people in fixed groups of four, for 20 rounds."""
    sheet = pd.read_excel(path, "DiffTreatments").query("Treatment == 'Control'")
    group = sheet["Country"] + "/" + sheet["Group"].astype(str)
    tokens = sheet["Contribution"]
    total = tokens.groupby([group, sheet["Round"]]).transform("sum")
    columns = {
        "participant": sheet["Country"] + "/" + sheet["Session/Player"],
        "round": sheet["Round"],
        "own": tokens / ENDOWMENT,
        "others": (total - tokens) / ((GROUP_SIZE - 1) * ENDOWMENT),
        "group": group,
    }
    return Panel(
        pd.DataFrame(columns).assign(endowment=ENDOWMENT, mpcr=MPCR, group_size=GROUP_SIZE)
    )
