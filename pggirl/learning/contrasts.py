"""Which rule describes a panel best?"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pggirl.core import DataError, Panel
from pggirl.core.describe import clustered_mean, contribution_levels
from pggirl.core.payoffs import round_payoffs
from pggirl.learning.fitting import LearningFit
from pggirl.learning.patterns import scored_decisions
from pggirl.learning.rules import RULES


def applicable_rules(panel: Panel) -> list[str]:
    """All rules if payoffs are known, else those that need none."""
    try:
        round_payoffs(panel)
    except DataError:
        return [name for name, rule in RULES.items() if not rule.needs_payoffs]
    return list(RULES)


def without_payoffs(panel: Panel) -> Panel:
    """The same play, as if every round had paid one endowment: a placebo for the learners."""
    # An unknown endowment gets one that leaves the number of levels as it is.
    endowment = contribution_levels(panel) - 1 if panel.endowment is None else panel.endowment
    return panel.assign(endowment=endowment, payoff_tokens=endowment)


def compare_rules(panel: Panel, fits: Mapping[str, LearningFit]) -> pd.DataFrame:
    """One row per fit. `as_good` marks a held-out error that is not significantly above the best."""
    table = pd.DataFrame(
        (name, f.log_likelihood, f.aic, f.mse, f.held_out_mse, " ".join(f.flags))
        for name, f in fits.items()
    ).set_axis(["model", "log_likelihood", "aic", "mse", "held_out_mse", "flags"], axis=1)
    errors = [fit.held_out_errors for fit in fits.values() if fit.held_out_errors is not None]
    if len(errors) < len(fits):
        return table.astype({"held_out_mse": float}).assign(as_good=True)
    best, units = min(errors, key=np.mean), scored_decisions(panel)["unit"].to_numpy()
    return table.assign(as_good=[clustered_mean(each - best, units).low <= 0 for each in errors])
