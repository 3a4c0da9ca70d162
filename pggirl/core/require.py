"""Checks of arguments. Each raises an error that says what would do."""

from collections.abc import Collection
from numbers import Integral, Real

from numpy.typing import ArrayLike

from pggirl.core.arrays import Ints
from pggirl.core.errors import DataError, ParameterError
from pggirl.core.panel import Panel


def integer(name: str, value: object, minimum: int) -> None:
    """Refuse anything but a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ParameterError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")


def number(name: str, value: object, minimum: float, below: float = float("inf")) -> None:
    """Refuse anything outside [minimum, below)."""
    if not isinstance(value, Real) or not minimum <= float(value) < below:
        upper = f" and below {below:g}" if below < float("inf") else ""
        raise ParameterError(
            f"{name} must be a number of at least {minimum:g}{upper}, not {value!r}."
        )


def choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse anything that is not one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ParameterError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def kind(name: str, value: object, expected: type) -> None:
    """Refuse anything of another class."""
    if not isinstance(value, expected):
        raise ParameterError(f"{name} takes {expected.__name__}, not {type(value).__name__}.")


def labels(values: ArrayLike, of: Panel) -> Ints:
    """Each series' cluster, as an array of whole numbers."""
    found = of.per_series(values)
    if found.dtype.kind not in "iubf" or (found != abs(found // 1)).any():
        raise DataError("labels count the clusters from 0. Number names with pandas.factorize.")
    return found.astype(int)


def panel(value: object) -> None:
    """Refuse anything that is not a panel."""
    if not isinstance(value, Panel):
        raise DataError(
            f"Expected a Panel, not {type(value).__name__}. "
            "Make one with pggirl.read_panel or Panel.from_arrays."
        )
