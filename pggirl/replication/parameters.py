"""What `-p NAME=VALUE` can change."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pggirl.core.errors import ParameterError


class Settings(BaseModel):
    """Named values that are checked before any work starts. A description gives the range."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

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
        if name in cls.model_fields:
            return (
                f"{name}={value} is not possible. {name} is {cls.model_fields[name].description}."
            )
        close = difflib.get_close_matches(name, cls.model_fields, n=1)
        hint = f"Did you mean {close[0]}? " if close else ""
        return f"There is no parameter {name}. {hint}Choose from {', '.join(cls.model_fields)}."


class CommonSettings(Settings):
    """What the book and `analyze` both take."""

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


class Parameters(CommonSettings):
    """The book's parameters. Defaults are the paper's wherever it states one."""

    n_clusters: int = Field(6, ge=2, le=20, description="the number of clusters, from 2 to 20")
    n_intentions: int = Field(2, ge=1, le=8, description="the number of intentions, from 1 to 8")
    max_intentions: int = Field(
        5, ge=2, le=8, description="the largest number of intentions compared, from 2 to 8"
    )
    horizon: int | None = Field(
        None, ge=2, description="the length of the games to study, at least 2 rounds"
    )
    n_repeats: int = Field(
        10, ge=1, le=1000, description="how often cross-validation is repeated, from 1 to 1000"
    )
    n_simulations: int = Field(
        19, ge=2, le=9999, description="the number of panels simulated per test, from 2 to 9999"
    )
    effort: Literal["default", "full"] = Field(
        "default", description="default, or full for the slow studies and unscreened restarts"
    )


class AnalysisSettings(CommonSettings):
    """The parameters of `pggirl analyze`."""

    n_clusters: Annotated[int, Field(ge=1, le=20)] | Literal["auto"] = Field(
        "auto", description="the number of clusters, from 1 to 20, or auto"
    )
    max_clusters: int = Field(
        6,
        ge=2,
        le=20,
        description="the clusters that auto forms if the sample allows, from 2 to 20",
    )
    min_cluster_size: int | None = Field(
        None, ge=1, description="the smallest cluster that auto allows, at least 1"
    )
    n_types: Annotated[int, Field(ge=1, le=12)] | Literal["auto"] = Field(
        "auto", description="the number of response types, from 1 to 12, or auto"
    )
    channels: Literal["both", "own"] = Field("both", description="what is clustered: both, or own")
    n_intentions: Annotated[int, Field(ge=1, le=8)] | Literal["auto"] = Field(
        2, description="the number of intentions, from 1 to 8, or auto"
    )
    max_intentions: int = Field(
        5, ge=2, le=8, description="the most intentions that auto considers, from 2 to 8"
    )
    horizon: Annotated[int, Field(ge=2)] | Literal["each", "pooled"] = Field(
        "each", description="each, pooled, or one length of game of at least 2 rounds"
    )
    n_permutations: int = Field(
        9999, ge=19, le=99999, description="the permutations per test, from 19 to 99999"
    )
    uncertainty: bool = Field(
        False, description="true to add bootstrap intervals and cluster stability, or false"
    )
