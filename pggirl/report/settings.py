"""What `-p NAME=VALUE` can change."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pggirl.core import ParameterError


class CommonSettings(BaseModel):
    """What the book and `analyze` both take, checked before any work. A description gives the range."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    n_bins: int = Field(5, ge=2, le=21, description="the number of bins, from 2 to 21")
    discount: float = Field(
        0.99, ge=0, lt=1, description="the discount factor, at least 0 and below 1"
    )
    n_folds: int = Field(5, ge=2, le=20, description="the number of folds, from 2 to 20")
    n_init: int = Field(
        10, ge=1, le=1000, description="the number of random starts per fit, from 1 to 1000"
    )
    n_bootstrap: int = Field(
        199, ge=2, le=9999, description="the number of bootstrap resamples, from 2 to 9999"
    )
    # The seed of the first author's tutorial.
    seed: int = Field(42, ge=0, lt=2**32, description="the random seed, from 0 to 4294967295")

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        """The settings, or an error with the right name or range."""
        try:
            return cls(**values)
        except ValidationError as error:
            names = dict.fromkeys(str(problem["loc"][0]) for problem in error.errors())
            raise ParameterError(" ".join(cls._explain(n, values[n]) for n in names)) from None

    @classmethod
    def from_pairs(cls, pairs: Iterable[str]) -> Self:
        """The settings from texts of the form NAME=VALUE."""
        values: dict[str, str] = {}
        for pair in pairs:
            name, equals, value = (part.strip() for part in pair.partition("="))
            if not equals:
                raise ParameterError(f"Write a parameter as NAME=VALUE, not {pair!r}.")
            if values.setdefault(name, value) != value:
                raise ParameterError(f"{name} is given twice, with different values. Give it once.")
        return cls.checked(values)

    @classmethod
    def _explain(cls, name: str, value: object) -> str:
        if name not in cls.model_fields:
            return unknown("parameter", name, list(cls.model_fields))
        return f"{name}={value} is not possible. {name} is {cls.model_fields[name].description}."


def unknown(kind: str, name: str, choices: list[str]) -> str:
    """What to say of a name that is none of the choices."""
    close = difflib.get_close_matches(name, choices, n=1)
    hint = f"Did you mean {close[0]}? " if close else ""
    return f"There is no {kind} {name}. {hint}Choose from {', '.join(choices)}."
