"""Which rule describes a panel best?"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pggirl.core import DataError, Panel, require
from pggirl.core.describe import clustered_mean
from pggirl.core.folds import independent
from pggirl.core.payoffs import round_payoffs
from pggirl.learning.fitting import LearningFit
from pggirl.learning.history import is_scored
from pggirl.learning.rules import RULES


def applicable_rules(panel: Panel) -> list[str]:
    """All rules if payoffs are known, else those that need none."""
    try:
        round_payoffs(panel)
    except DataError:
        return [name for name, rule in RULES.items() if not rule.needs_payoffs]
    return list(RULES)


def compare_rules(panel: Panel, fits: Mapping[str, LearningFit]) -> pd.DataFrame:
    """One row per fit. `as_good` marks a held-out error that is not significantly above the best."""
    require.kind("fits", fits, Mapping)
    table = pd.DataFrame(
        (name, f.log_likelihood, f.aic, f.mse, f.held_out_mse, " ".join(f.flags))
        for name, f in fits.items()
    ).set_axis(["model", "log_likelihood", "aic", "mse", "held_out_mse", "flags"], axis=1)
    errors = [fit.held_out_errors for fit in fits.values() if fit.held_out_errors is not None]
    if len(errors) < len(fits):
        return table.astype({"held_out_mse": float}).assign(as_good=pd.NA)
    best, units = min(errors, key=np.mean), independent(panel)[panel.owner[is_scored(panel)]]
    if {*map(len, errors)} != {len(units)}:
        raise DataError("compare_rules needs the panel that all the rules were fitted to.")
    return table.assign(as_good=[clustered_mean(each - best, units).low <= 0 for each in errors])
