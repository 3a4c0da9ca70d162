"""What all estimators share."""

import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.validation import check_is_fitted

from pggirl.core.errors import PggirlWarning


class Plotted:
    """Something fitted that can draw itself."""

    def plot(self) -> Any:
        """An Altair chart of what was fitted."""
        if isinstance(self, BaseEstimator):
            check_is_fitted(self)
        # Looked up only now, as pandas does with its backend: fitting never needs the charts.
        return import_module("pggirl.charts.estimators").plot(self)


class Estimator(Plotted, BaseEstimator):
    """A scikit-learn estimator that, once fitted, prints diagnostics and then estimates."""

    def summary(self) -> str:
        """Diagnostics and estimates, as text."""
        check_is_fitted(self)
        return f"{self!r}, fitted"

    def __str__(self) -> str:
        return self.summary() if is_fitted(self) else repr(self)

    if not TYPE_CHECKING:  # or mypy would let any attribute pass

        def __getattr__(self, name: str) -> Any:
            """Whichever method asks for a result before `fit`, it gets scikit-learn's error."""
            if not is_fitted(self) and ("_" in (name[0], name[-1]) or hasattr(type(self), name)):
                raise NotFittedError(f"{type(self).__name__} is not fitted yet. Call fit first.")
            return object.__getattribute__(self, name)


def is_fitted(estimator: object) -> bool:
    """Whether it has results, which by convention end in an underscore."""
    return any(name.endswith("_") and not name.startswith("_") for name in vars(estimator))


def warn_about(converged: bool, problem: str, flags: Sequence[str] = ()) -> None:
    """Warn whoever called `fit`: once if it did not converge, and once of its flags."""
    if not converged:
        warnings.warn(problem, ConvergenceWarning, stacklevel=3)
    if flags:
        warnings.warn(" ".join(flags), PggirlWarning, stacklevel=3)


def report(lines: list[str], *tables: pd.DataFrame) -> str:
    """Lines of diagnostics above tables of estimates."""
    shown = [table.to_string(index=False, float_format="{:.3f}".format) for table in tables]
    return "\n\n".join(["\n".join(lines), *shown])
