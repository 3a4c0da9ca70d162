"""What the mixtures share: a posterior over types for each series."""

import pandas as pd

from pggirl.baselines.lagged import Lagged
from pggirl.core import DataError, Floats, Panel


def decisions_to_fit(panel: Panel) -> tuple[Lagged, list[str]]:
    """The decisions, and a flag if some series have none."""
    data = Lagged.of(panel, least_rounds=3)
    if not data.varies.any():
        raise DataError(
            "Nobody ever changes their contribution in the rounds that follow an observed one, so "
            "there is no rule to estimate."
        )
    idle = (data.counts == 0).sum()
    flag = f"{idle} series have no two rounds in a row; their posterior is the types' shares."
    return data, [flag] if idle else []


class PosteriorTypes:
    """A tidy table of `posterior_`."""

    posterior_: Floats
    _ids: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """One row per series: the most probable type, counted from 1, and each probability."""
        return self._ids.assign(
            type=self.posterior_.argmax(axis=1) + 1,
            confidence=self.posterior_.max(axis=1),
            **{f"type_{k + 1}": column for k, column in enumerate(self.posterior_.T)},
        )
