"""What `pggirl build -p NAME=VALUE` can change."""

from typing import Literal

from pydantic import Field

from pggirl.report.settings import CommonSettings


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
