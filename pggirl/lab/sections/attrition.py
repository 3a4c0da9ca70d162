"""Drop-outs and missed rounds."""

import numpy as np
import pandas as pd

from pggirl.lab.findings import Findings
from pggirl.report.page import Page
from pggirl.report.wording import only_if


def attrition(page: Page, found: Findings) -> None:
    """Who left, by cell."""
    design, panel, gaps = found.design, found.panel, found.outcomes[0].gaps
    assert gaps is not None
    absent = np.bincount(design.absent_cells, minlength=len(design.cells))
    left = np.isnan(panel.grid(panel.own)[range(len(panel)), panel.horizons - 1])
    table = pd.DataFrame(
        {
            "treatment": design.labels,
            "people": np.bincount(design.cell) + absent,
            "left_early": np.bincount(design.cell[left], minlength=len(design.cells)),
            **({"missed_phase": absent} if absent.any() else {}),
            "missing": np.nanmean(gaps.missing, axis=0),
        }
    )
    typical = only_if(panel.matching_group is not None, " in the average matching group")
    shown = table.assign(name=design.headings, text=table["missing"].map("{:.1%}".format))
    page.table(
        "attrition",
        table,
        "People who left, or were left alone, before the last round, and the share of choices that are "
        f"missing{typical}."
        + only_if(absent.any(), " Whoever missed a phase counts in each arm that was open to them.")
        + only_if(
            design.factors,
            " If games of one arm differ in length by design, add a column for that to --by.",
        ),
        {
            "name": "",
            "people": "People",
            "left_early": "Left early",
            "missed_phase": "Missed the phase",
            "text": "Choices missing",
        },
        shown=shown,
    )
    least, most = table["missing"].idxmin(), table["missing"].idxmax()
    amount = f"{shown['text'][most]} of the choices{typical} are missing"
    if least != most:
        amount += (
            f" with {design.names[most]}, and {shown['text'][least]} with {design.names[least]}"
        )
    text = f"{amount}."
    if not panel.complete.all():
        text += " Means use an estimate for each missed round, as if it had followed the trend."
    if absent.any():
        text += (
            " The means of a phase are of those who played it. If some lack it by design, add a "
            "column for that to --by."
        )
        found.methods.append("Whoever missed a whole phase was left out of its means.")
    found.answers.append(("Drop-outs", text))
