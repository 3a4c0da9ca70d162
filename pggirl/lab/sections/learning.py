"""Horita et al.'s rules."""

import numpy as np
import pandas as pd

from pggirl.core import Panel
from pggirl.core.folds import independent
from pggirl.lab.fits import Fits
from pggirl.learning.contrasts import applicable_rules, compare_rules
from pggirl.learning.rules import RULES
from pggirl.report.page import Page
from pggirl.report.wording import with_interval

_MEANINGS = {
    "alpha1": "Response to the others' last mean (log-odds)",
    "alpha2": "Constant (log-odds)",
    "alpha3": "Response to the own last choice (log-odds)",
    "alpha4": "Interaction of the two (log-odds)",
    "beta": "Sensitivity to the payoff",
    "A": "Payoff that satisfies, in endowments",
    "p1": "Level before learning, fitted to later rounds",
    "X": "Share from which giving counts as cooperating",
    "phi": "Weight of the latest payoff",
    "lambda": "Precision of choice",
    "sigma": "Noise",
}


def learning(page: Page, fits: Fits) -> None:
    """Which rule predicts best, and from which payoffs."""
    rules, payoffs = fits.learning, _payoffs(fits.panel)
    page.say(
        "Each rule predicts a contribution from the rounds before it. They are reconstructions of "
        "Horita et al.'s. A rule can fit through habit alone, so a good fit does not show that "
        "people learn from payoffs. The rules pool all arms and rounds, so a treatment or a common "
        f"trend passes for a response to the others: for that, read the types. {payoffs}"
    )
    unseen = "groups" if len(set(independent(fits.panel))) < fits.panel.n_participants else "people"
    table = compare_rules(fits.subsample, rules)
    page.table(
        "learning",
        table.assign(rule=[RULES[name].title for name in table["model"]]),
        f"Mean squared error of the predicted share, on {unseen} that the fit did not see.",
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
        for name, fit in rules.items()
    )
    texts = with_interval(estimates, "estimate", "low", "high")
    with page.folded():
        page.table(
            "learning-estimates",
            estimates,
            "Estimates of the learning rules.",
            {"rule": "Rule", "meaning": "Parameter", "text": "Estimate"},
            shown=estimates.assign(
                text=np.where(estimates["estimate"].isna(), "not identified", texts)
            ),
        )
    fits.models |= {f"learning-{name}": fit for name, fit in rules.items()}
    fits.found.methods.append(
        "Reconstructions of the learning rules of Horita et al. (2017) were compared by "
        f"cross-validation in up to {fits.settings.n_folds} folds. {payoffs}"
    )


def _payoffs(panel: Panel) -> str:
    """What the rules that learn from payoffs took them to be."""
    if "bm" not in applicable_rules(panel):
        lacking = "--mpcr" if panel.mpcr is None else "--group-size"
        return f"The rules that learn from payoffs are left out, for want of {lacking} or --payoff."
    if "payoff_tokens" in panel.columns:
        return "Payoffs are those that the experiment recorded."
    returns = " to ".join(dict.fromkeys(f"{f(panel.column('mpcr')):g}" for f in (np.min, np.max)))
    return f"Payoffs are those of the linear game at an MPCR of {returns}, before any punishment."
