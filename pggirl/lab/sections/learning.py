"""Horita et al.'s rules."""

import numpy as np
import pandas as pd

from pggirl.lab.findings import Findings
from pggirl.methods.learning.contrasts import compare_rules
from pggirl.methods.learning.rules import RULES
from pggirl.replication.page import Page
from pggirl.replication.wording import with_interval

_MEANINGS = {
    "alpha1": "Response to the others' last mean (log-odds)",
    "alpha2": "Constant (log-odds)",
    "alpha3": "Response to the own last choice (log-odds)",
    "alpha4": "Interaction of the two (log-odds)",
    "beta": "Sensitivity to the payoff",
    "A": "Payoff that satisfies, in endowments",
    "p1": "Expected first contribution",
    "X": "Share from which giving counts as cooperating",
    "phi": "Weight of the latest payoff",
    "lambda": "Precision of choice",
    "sigma": "Noise",
}


def learning(page: Page, found: Findings) -> None:
    """Which rule predicts best, and from which payoffs."""
    fits = found.learning
    page.say(
        "Each rule predicts a contribution from the rounds before it. They are reconstructions of "
        "Horita et al.'s. A rule can fit through habit alone, so a good fit does not show that "
        f"people learn from payoffs. {found.payoffs_used}"
    )
    table = compare_rules(found.subsample, fits)
    page.table(
        "learning",
        table.assign(rule=[RULES[name].title for name in table["model"]]),
        "Mean squared error of the predicted share, on groups that the fit did not see.",
        {
            "rule": "Rule",
            "held_out_mse": "Error",
            "as_good": "Not significantly worse than the best",
        },
        4,
    )
    estimates = pd.concat(
        fit.identified().assign(
            meaning=lambda table: table["parameter"].map(_MEANINGS), rule=RULES[name].title
        )
        for name, fit in fits.items()
    )
    texts = with_interval(estimates, "estimate", "low", "high")
    found.diagnostics.table(
        "learning-estimates",
        estimates,
        "Estimates of the learning rules.",
        {"rule": "Rule", "meaning": "Parameter", "text": "Estimate"},
        shown=estimates.assign(
            text=np.where(estimates["estimate"].isna(), "not identified", texts)
        ),
    )
    found.models |= {f"learning-{name}": fit for name, fit in fits.items()}
