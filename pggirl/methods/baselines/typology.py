"""What the two mixtures share: a posterior over types for each series."""

import warnings

import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from pggirl.core.arrays import Floats
from pggirl.core.errors import PggirlWarning


def warn_about(converged: bool, problem: str, flags: list[str]) -> None:
    """One warning if the fit did not converge, and one for its flags."""
    if not converged:
        warnings.warn(problem, ConvergenceWarning, stacklevel=3)
    if flags:
        warnings.warn(" ".join(flags), PggirlWarning, stacklevel=3)


class PosteriorTypes:
    """A tidy table of `posterior_`."""

    posterior_: Floats
    _ids: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """One row per series: the most probable type, counted from 1, and each probability."""
        check_is_fitted(self)
        return self._ids.assign(
            type=self.posterior_.argmax(axis=1) + 1,
            confidence=self.posterior_.max(axis=1),
            **{f"type_{k + 1}": column for k, column in enumerate(self.posterior_.T)},
        )
