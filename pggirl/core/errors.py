"""Errors that a user can put right. Each message gives the cause and the remedy."""

from collections.abc import Collection
from numbers import Integral, Real


class PggirlError(ValueError):
    """A mistake in the input. The command line prints it and exits with status 2."""


class DataError(PggirlError):
    """Data that are missing, malformed, or too poor for the method."""


class ParameterError(PggirlError):
    """A setting that is unknown or impossible."""


class PggirlWarning(UserWarning):
    """A result that exists but needs care."""


def require_integer(name: str, value: object, minimum: int) -> None:
    """Refuse anything but a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ParameterError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")


def require_number(name: str, value: object, minimum: float, below: float = float("inf")) -> None:
    """Refuse anything outside [minimum, below)."""
    if not isinstance(value, Real) or not minimum <= float(value) < below:
        upper = f" and below {below:g}" if below < float("inf") else ""
        raise ParameterError(
            f"{name} must be a number of at least {minimum:g}{upper}, not {value!r}."
        )


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse anything that is not one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ParameterError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
