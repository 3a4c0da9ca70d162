"""A fitted HIQL as tidy tables and as text."""

from typing import Any

import numpy as np
import pandas as pd

from pggirl.core import Panel
from pggirl.core.estimator import report


class IntentionTables:
    """The methods of `HIQL` that only present what it has fitted."""

    def to_frame(self: Any) -> pd.DataFrame:
        """Policy and reward for each intention, state and action, all counted from 1."""
        intention, state, action = np.indices(self.parameters.policy.shape).reshape(3, -1)
        columns = {"intention": intention + 1, "state": state + 1, "action": action + 1}
        return pd.DataFrame(columns).assign(
            probability=self.policy_.ravel(),
            reward=self.rewards_.ravel(),
            state_count=self.state_counts_[state],
        )

    def posterior_frame(self: Any, panel: Panel) -> pd.DataFrame:
        """The panel's rows with `intention_1`, `intention_2`, ...; empty where no decision is."""
        frame = panel.to_frame().filter(["participant", "phase", "round", "own", "others"])
        posterior = np.full((len(frame), self.n_intentions), np.nan)
        posterior[self.decisions(panel).rows] = self.predict_proba(panel)
        return frame.assign(**{f"intention_{k + 1}": w for k, w in enumerate(posterior.T)})

    def intention_frame(self: Any) -> pd.DataFrame:
        """One row per intention: its use, its mean contribution, Π and its row of Λ."""
        numbers = np.arange(1, len(self.parameters.initial) + 1)
        return pd.DataFrame({"intention": numbers}).assign(
            share=self.occupancy_,
            mean_own=self.mean_action_,
            initial=self.initial_,
            **{f"to_{k}": column for k, column in zip(numbers, self.transition_.T, strict=True)},
            unused=self.unused_,
        )

    def summary(self: Any) -> str:
        """Diagnostics and the chain of intentions, as text."""
        table = self.intention_frame()
        stop = "converged" if self.converged_ else "stopped at the cap, not converged,"
        lines = [
            f"HIQL, K = {self.n_intentions}, {self.protocol} protocol: "
            f"{stop} after {self.n_iter_} iterations",
            f"Log-likelihood {self.log_likelihood_:.2f} over {self.n_decisions_:,} decisions "
            f"({self.log_likelihood_ / self.n_decisions_:.3f} each)",
        ]
        return report(lines, table)
